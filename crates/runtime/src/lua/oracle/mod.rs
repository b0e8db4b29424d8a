//! Lua's own dispatch loop as the oracle of ours: a program must not be able to tell them apart.

mod library;

use std::env;

use mlua::{Function, Lua};

use super::compile::Compiler;
use super::layout::cw_hosting;
use crate::Compilation;

/// How many random programs to run, unless `CARTWHEEL_ORACLE_SEEDS` gives another number. `CARTWHEEL_ORACLE_FIRST` is the
/// first seed.
const SEEDS: i64 = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Loop {
    Stock,
    Ours,
    /// Ours, with each function compiled at its first call.
    Compiled,
    /// The same until the compiler's memory of so many bytes is full. Its code then keeps leaving to the interpreter.
    #[cfg_attr(not(compiles), expect(dead_code, reason = "nothing is compiled here"))]
    PartlyCompiled(usize),
}

fn state(on: Loop) -> Lua {
    // SAFETY: the programs use `debug` only for hooks and tracebacks. Two fields are set, and the
    // stack is untouched.
    unsafe {
        let lua = Lua::unsafe_new();
        let stock = (on == Loop::Stock).into();
        let compiles = if matches!(on, Loop::Stock | Loop::Ours) {
            Compilation::Off
        } else {
            Compilation::Always
        } as u8;
        let choose = |state| {
            ((*cw_hosting(state)).use_stock_loop, (*cw_hosting(state)).compiles) = (stock, compiles)
        };
        lua.exec_raw::<()>((), choose).unwrap();
        lua
    }
}

/// Gives the result of `work`, and the compiler that served it.
fn with_state<T>(on: Loop, work: impl FnOnce(&Lua) -> T) -> (T, Compiler) {
    let mut compiler = Compiler::default();
    let room = if let Loop::PartlyCompiled(room) = on { room } else { usize::MAX };
    compiler.configure(Compilation::Always, room);
    // SAFETY: the state lives and dies within the call.
    let result =
        unsafe { Compiler::serving(&mut compiler, std::ptr::null_mut(), || work(&state(on))) };
    #[cfg(compiles)]
    if !matches!(on, Loop::PartlyCompiled(_)) {
        assert_eq!(compiler.has_compiled(), on == Loop::Compiled, "on {on:?}");
    }
    (result, compiler)
}

fn random(lua: &Lua) -> Function {
    lua.load(include_str!("random.lua")).set_name("=random").eval().unwrap()
}

fn transcript(on: Loop, program: &str, seed: i64, with_steps: bool) -> (String, Compiler) {
    let (ran, compiler) = with_state(on, |lua| {
        let stage: Function =
            lua.load(include_str!("stage.lua")).set_name("=stage").call(random(lua))?;
        let seen: String = stage.call((program, seed))?;
        let mut steps = 0;
        // SAFETY: one field is read, and the stack is untouched.
        unsafe { lua.exec_raw::<()>((), |state| steps = (*cw_hosting(state)).steps) }?;
        mlua::Result::Ok(if with_steps { format!("{seen}\n{steps} steps") } else { seen })
    });
    (ran.unwrap_or_else(|error| panic!("seed {seed} on {on:?}: {error}\n{program}")), compiler)
}

/// Checks that `program` returns `expected` on both loops.
#[track_caller]
fn assert_gives(program: &str, expected: &str) {
    for on in [Loop::Stock, Loop::Ours, Loop::Compiled] {
        let (result, _): (String, _) =
            with_state(on, |lua| lua.load(program).set_name("=program").eval().unwrap());
        assert_eq!(result, expected, "on {on:?}");
    }
}

/// `inspect` sees the compiler of each pair's second loop.
fn assert_agree(pair_for_seed: impl Fn(i64) -> [Loop; 2], mut inspect: impl FnMut(&Compiler)) {
    let seeds = env::var("CARTWHEEL_ORACLE_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let lua = state(Loop::Stock);
    let generate: Function =
        lua.load(include_str!("generate.lua")).set_name("=generate").eval().unwrap();
    let (mut finished, mut lines) = (0, 0);
    let first = env::var("CARTWHEEL_ORACLE_FIRST").map_or(1, |seed| seed.parse().unwrap());
    for seed in first..first + seeds {
        let roll: Function = random(&lua).call(seed).unwrap();
        let program: String = generate.call((roll, seed % 2 == 0)).unwrap();
        let pair = pair_for_seed(seed);
        let [(want, _), (got, compiler)] =
            pair.map(|on| transcript(on, &program, seed, !pair.contains(&Loop::Stock)));
        let same = want.lines().zip(got.lines()).take_while(|(a, b)| a == b).count();
        let near = |text: &str| {
            text.lines().skip(same.saturating_sub(4)).take(8).collect::<Vec<_>>().join("\n")
        };
        assert!(
            want == got,
            "{program}\nseed {seed} differs after {same} lines\n{pair:?}:\n{}\nand:\n{}",
            near(&want),
            near(&got)
        );
        inspect(&compiler);
        finished += i64::from(want.lines().any(|line| line.starts_with("'finished'")));
        lines += same as i64;
    }
    // Programs that fail at once agree too. Only a hook that raises an error may cut one short.
    assert!(finished > seeds * 9 / 10, "only {finished} of {seeds} programs ran to their end");
    assert!(lines > seeds * 100, "the programs showed only {lines} lines");
}

#[test]
fn random_programs_give_the_same_transcript_on_both_loops() {
    assert_agree(|_| [Loop::Stock, Loop::Ours], |_| {});
}

/// A rewind replays frames with other code compiled than at first, so not even the steps may differ.
#[test]
fn compiling_random_programs_changes_neither_their_transcripts_nor_their_steps() {
    assert_agree(|_| [Loop::Ours, Loop::Compiled], |_| {});
}

#[cfg(compiles)]
#[test]
fn the_interpreter_can_take_over_at_any_stub() {
    let (mut programs, mut cut_short) = (0, 0);
    let pair = |seed| [Loop::Ours, Loop::PartlyCompiled(seed as usize % 64 * 20_000)];
    assert_agree(pair, |compiler| {
        programs += 1;
        cut_short += usize::from(compiler.has_compiled() && compiler.is_full());
    });
    assert!(cut_short > programs / 2, "only {cut_short} of {programs} programs met the limit");
}

/// Only ours decodes instructions, which takes memory.
#[test]
fn the_switch_chooses_the_loop() {
    let program = "collectgarbage 'stop'
        local function f() end
        local function used() return collectgarbage 'count' end
        local function growth(call) local before = used() call() return used() - before end
        growth(used) -- makes the stack big enough
        return growth(f) > 0";
    let decodes = [Loop::Stock, Loop::Ours].map(|on| state(on).load(program).eval().ok());
    assert_eq!(decodes, [Some(false), Some(true)]);
}

#[test]
fn a_count_hook_sees_the_jump_of_a_comparison_that_has_yielded() {
    assert_gives(
        "local count, o = 0, setmetatable({}, { __lt = coroutine.yield })
        local thread = coroutine.create(function() if o < o then count = 100 end end)
        coroutine.resume(thread)
        debug.sethook(thread, function() count = count + 1 end, '', 1)
        coroutine.resume(thread, false)
        return count",
        "2",
    );
}

#[test]
fn a_hook_set_within_an_instruction_sees_the_next_line() {
    for instruction in [
        "local _ = o + 1",
        "local _ = o.x",
        "o.x = 1",
        "local _ = #o",
        "local _ = o .. 'x'",
        "local _ = o < o",
        "for _ in set do end",
        "setmetatable({}, { __gc = set }) repeat kept = {} until done",
        "setmetatable({}, { __gc = set }) repeat local c; c = function() return c end until done",
    ] {
        let program = format!(
            "local seen, done = {{}}
            local function set() done = true debug.sethook(function(_, line) seen[line] = 'seen' end, 'l') end
            local o = setmetatable({{}}, {{ __add = set, __index = set, __newindex = set, __len = set, __concat = set, __lt = set }})
            {instruction}
            local _ = 5
            debug.sethook()
            return seen[5] or [[missed after {instruction}]]"
        );
        assert_gives(&program, "seen");
    }
}

/// The line event that is then still due looks at the last position traced, which is in the hook.
#[test]
fn a_count_hook_may_clear_the_line_hook() {
    assert_gives(
        "local calls = 0
        local function count() calls = calls + 1 end
        for _ = 1, 50 do
          local clearing = load 'local f = ... return function() debug.sethook() f() end'
          debug.sethook(clearing(count), 'l', 1)
          load 'local _ = 1'()
        end
        return calls",
        "50",
    );
}

#[test]
fn a_loop_over_next_blames_no_line_for_an_invalid_key() {
    for key in ["'absent'", "1.0", "2"] {
        let program =
            format!("return select(2, pcall(function() for _ in next, {{ 1 }}, {key} do end end))");
        assert_gives(&program, "invalid key to 'next'");
    }
}

/// Lua's own loop takes the same short ways through the library, so these have their answers written out.
#[test]
fn the_librarys_short_ways_give_luas_answers() {
    assert_gives(
        "local list, holed, said = {}, { 1, nil, 3, nil }, {}
        for n = 1, 9 do table.insert(list, n % 4 * 10 + n) end
        table.insert(holed, 'x')
        table.sort(list, function(a, b, none) return not none and a > b or nil end)
        local loud = setmetatable({ 1, nil }, { __newindex = function(_, key) said[#said + 1] = key end })
        table.insert(loud, 5)
        setmetatable({}, { __gc = function() said[#said + 1] = 'gone' end })
        collectgarbage()
        local locked = setmetatable({}, { __metatable = 1 })
        return table.concat(list, ' ') .. ', ' .. holed[2] .. ', ' .. table.concat(said, ' ') .. ', '
            .. select('#', setmetatable({}, {})) .. ', ' .. select(2, pcall(setmetatable, locked, {}))",
        "37 33 26 22 19 15 11 8 4, x, 2 gone, 1, cannot change a protected metatable",
    );
}

/// Too large for a random program: constants, list positions and a jump that outgrow their operands.
#[test]
fn a_huge_function_runs() {
    assert_gives(
        "local items = {}
        for n = 1, 262200 do items[n] = n end
        local skipped = 'if not ... then return 0.5 end if ... == 1 then return {' .. ('1,'):rep(70000) .. '} end '
        local huge = assert(load(skipped .. 'return {' .. table.concat(items, ',') .. '}'))
        local list = huge(true)
        return #list .. ' ' .. list[25551] .. ' ' .. list[262200] .. ' ' .. huge(false)",
        "262200 25551 262200 0.5",
    );
}
