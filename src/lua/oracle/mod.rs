//! Lua's own dispatch loop as the oracle of ours: a program must not be able to tell them apart.

use std::env;

use mlua::{Function, Lua};

use super::layout::cw_hosting;

/// How many random programs to run, unless `CARTWHEEL_ORACLE_SEEDS` gives another number.
const SEEDS: i64 = 250;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Loop {
    Stock,
    Ours,
}

fn state(on: Loop) -> Lua {
    // SAFETY: the programs use `debug` only for hooks and tracebacks. One field is set, and the
    // stack is untouched.
    unsafe {
        let lua = Lua::unsafe_new();
        let stock = (on == Loop::Stock).into();
        lua.exec_raw::<()>((), |state| (*cw_hosting(state)).use_stock_loop = stock).unwrap();
        lua
    }
}

/// The function that one of the Lua files here returns, when it is given `random.lua`.
fn module(lua: &Lua, name: &str, source: &str) -> Function {
    let random: Function = lua.load(include_str!("random.lua")).set_name("=random").eval().unwrap();
    lua.load(source).set_name(name).call(random).unwrap()
}

fn transcript(on: Loop, program: &str, seed: i64) -> String {
    let lua = state(on);
    let stage = module(&lua, "=stage", include_str!("stage.lua"));
    stage.call((program, seed)).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{program}"))
}

/// Checks that `program` returns `expected` on both loops.
#[track_caller]
fn assert_gives(program: &str, expected: &str) {
    for on in [Loop::Stock, Loop::Ours] {
        let result: String = state(on).load(program).set_name("=program").eval().unwrap();
        assert_eq!(result, expected, "on {on:?}");
    }
}

#[test]
fn random_programs_give_the_same_transcript_on_both_loops() {
    let seeds = env::var("CARTWHEEL_ORACLE_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let lua = state(Loop::Stock);
    let generate = module(&lua, "=generate", include_str!("generate.lua"));
    for seed in 1..=seeds {
        let program: String = generate.call(seed).unwrap();
        let [stock, ours] = [Loop::Stock, Loop::Ours].map(|on| transcript(on, &program, seed));
        let same = stock.lines().zip(ours.lines()).take_while(|(a, b)| a == b).count();
        let near = |text: &str| {
            text.lines().skip(same.saturating_sub(4)).take(8).collect::<Vec<_>>().join("\n")
        };
        assert!(
            stock == ours,
            "{program}\nseed {seed} differs after {same} lines\nLua:\n{}\nours:\n{}",
            near(&stock),
            near(&ours)
        );
    }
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
        "setmetatable({}, { __gc = set }) repeat local _ = {} until done",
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
