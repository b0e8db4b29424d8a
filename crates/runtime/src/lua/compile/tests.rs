//! What the compiler spends, counted in blocks and bytes. `src/lua/oracle` checks what its code does.

use mlua::{Function, Lua};

use super::*;

/// For the oracle, which must know that its programs did meet the compiler.
impl Compiler {
    pub fn has_compiled(&self) -> bool {
        self.clock > 0
    }

    pub fn is_full(&self) -> bool {
        self.is_full
    }
}

/// A state with a compiler, and a function `frame` that some code has returned.
struct Game {
    frame: Function,
    state: *mut lua_State,
    compiler: Compiler,
    _lua: Lua,
}

impl Game {
    fn new(compilation: Compilation, memory_limit: usize, code: &str) -> Self {
        let (lua, mut state, mut compiler) = (Lua::new(), null_mut(), Compiler::default());
        compiler.configure(compilation, memory_limit);
        // SAFETY: one field is set, and the stack is untouched.
        unsafe {
            let prepare = |raw| (state, (*cw_hosting(raw)).compiles) = (raw, compilation as u8);
            lua.exec_raw::<()>((), prepare).unwrap();
        }
        Self { frame: lua.load(code).eval().unwrap(), state, compiler, _lua: lua }
    }

    fn hot(code: &str) -> Self {
        Self::new(Compilation::Hot, usize::MAX, code)
    }

    /// The last frame's result.
    fn play(&mut self, frames: usize) -> i64 {
        // SAFETY: the state is idle, and has no other compiler.
        let frame = |_| unsafe {
            Compiler::serving(&mut self.compiler, self.state, || self.frame.call(()).unwrap())
        };
        (0..frames).map(frame).fold(0, |_, result| result)
    }

    fn blocks(&self) -> u64 {
        self.compiler.clock
    }
}

#[test]
fn what_follows_a_hot_loop_and_runs_once_is_not_compiled() {
    let mut game = Game::hot(
        "local calls = ('s = s + (function() return 1 end)() '):rep(100)
         return load('local s = 0 for i = 1, 1000000 do s = s + 1 end ' .. calls
           .. 'return s + #{' .. ('1, 0, 7, 3,'):rep(1000) .. '}')",
    );
    assert_eq!(game.play(1), 1_004_100);
    assert!((1..=3).contains(&game.blocks()), "{}", game.blocks());
}

#[test]
fn functions_that_end_as_soon_as_they_are_hot_get_few_blocks() {
    for body in ["'s = s + 1'", "'s = s + 1 if i == 1 then ' .. ('s = s * 1 '):rep(200) .. 'end'"] {
        let mut game = Game::hot(&format!(
            "local code = 'local s = 0 for i = 1, 4300 do ' .. {body} .. ' end return s'
             return function() return load(code)() end"
        ));
        assert_eq!(game.play(1000), 4300);
        // A block takes about as long as 2,000 of those turns.
        assert!((1..1000 * 4300 / 2000 / 2).contains(&game.blocks()), "{}", game.blocks());
    }
}

#[test]
fn a_long_function_that_stays_hot_is_compiled_whole_in_the_end() {
    let mut game = Game::hot(
        "local body = ('s = s + id(i) % 2 '):rep(100)
         local id = 'local function id(n) return n or function() end end '
         return load(id .. 'local s = 0 for i = 1, 1000 do ' .. body .. 'end return s')",
    );
    assert_eq!(game.play(100), 50_000);
    let (blocks, credit) = (game.blocks(), game.compiler.budget.clone());
    assert!(blocks >= 100, "{blocks}");
    assert_eq!(game.play(10), 50_000);
    assert_eq!(game.blocks(), blocks);
    assert!(game.compiler.budget == credit, "the interpreter has earned more");
}

#[test]
fn code_that_keeps_leaving_to_the_interpreter_goes_cold() {
    let mut game = Game::hot(
        "local o = setmetatable({}, { __add = function(_, n) return n end })
         local function add() local s = 0 for i = 1, 100000 do s = o + i end return s end
         -- So near the limit of C calls, a metamethod is left to the interpreter.
         local function deepest() local ok, s = pcall(deepest) return ok and s or add() end
         return deepest",
    );
    game.play(1);
    assert!(game.blocks() > 0, "the loop was never compiled");
    let credit = game.compiler.budget.clone();
    assert_eq!(game.play(1), 100_000);
    assert!(game.compiler.budget != credit, "the interpreter has not had the loop back");
}

const SMALL_LIMIT: usize = 4 << 20;
const MANY_SCRIPTS: &str = "local scripts = {}
    for n = 1, 40 do
      local body = ('s = (s * 3 + t.a) % 1000003 if s % 2 == 0 then s = s + 1 end '):rep(30)
      scripts[n] = load('local s, t = ... for i = 1, 500 do ' .. body .. 'end return s')
    end
    return function()
      local s = 0
      for n, script in ipairs(scripts) do s = script(s, { a = n }) end
      return s
    end";

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_cart_that_outgrows_the_limit_keeps_its_code_for_a_while_and_its_results_for_good() {
    let step = |s: i64, n: i64| ((s * 3 + n) % 1_000_003) | 1;
    let expected = (1..=40).fold(0, |s, n| (0..500 * 30).fold(s, |s, _| step(s, n)));
    for compilation in [Compilation::Hot, Compilation::Always] {
        let mut game = Game::new(compilation, SMALL_LIMIT, MANY_SCRIPTS);
        let (mut full_frames, mut flushes) = (0, 0);
        for _ in 0..100 {
            let flushed_at = game.compiler.flushed_at;
            assert_eq!(game.play(1), expected);
            assert!(game.compiler.size < SMALL_LIMIT * 9 / 8, "{}", game.compiler.size);
            full_frames += usize::from(game.compiler.is_full);
            flushes += usize::from(game.compiler.flushed_at != flushed_at);
        }
        assert!(flushes > 0, "the limit was not met with {compilation:?}");
        if compilation == Compilation::Hot {
            assert!(full_frames > 3 * flushes, "{full_frames} full frames, {flushes} flushes");
        }
    }
}
