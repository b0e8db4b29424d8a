//! `cartwheel test` on scripts: the Lua API, its messages, and its sandbox.

use crate::project::{Project, Ran};

const GAME: &str = "
local player = { x = 0, bag = { 'key' } }
local jumps = 0
lives = 3
function player:move(dx) self.x = self.x + dx return self.x, self end
function owns(thing) return thing == player end
function TIC()
  if btn(3) then player:move(1) end
  if btnp(4) then jumps = jumps + 1 trace('jump') end
  if btn(5) then exit() end
  if btn(6) then error('boom') end
  pointer = { mouse() }
  cls(lives) rect(player.x, 9, 8, 8, 12)
end";

/// The script's first line boots the game.
fn project(script: &str) -> Project {
    let script = format!("local game = boot '../game.lua'\n{script}");
    Project::with(&[("game.lua", GAME), ("tests/a_test.lua", &script)])
}

#[track_caller]
fn passes(script: &str) {
    project(script).run("test").exits(0);
}

#[track_caller]
fn fails(script: &str, message: &str) -> Ran {
    project(script).run("test").exits(1).prints(message)
}

#[test]
fn a_script_plays_the_game() {
    passes(
        "assert_eq(game.frame, 1)
         game:hold('right', 5) game:run(10) game:run()
         assert_eq({ game.vars.player.x, game.frame }, { 5, 17 })
         game:press 'a' game:press 'key.z' game:hold('a', 3) game:hold('a', 3)
         assert_eq(game.traces, { 'jump', 'jump', 'jump' })
         assert_eq(game:hold_until('right', function() return game.vars.player.x == 12 end), 7)
         assert_eq(game:run_until(function() return true end), 0)
         game:press 'mouse=30,40 mouse.left'
         assert_eq({ table.unpack(game.vars.pointer, 1, 3) }, { 30, 40, false })
         local before = game.frame
         game:hold('b', 100)
         assert(game.exited and game.frame == before + 1)",
    );
}

#[test]
fn a_script_reads_sets_and_calls_what_the_cart_has() {
    passes(
        "local vars, player = game.vars, game.vars.player
         vars.lives, vars.jumps = 5, 10
         game:press 'a'
         assert_eq({ vars.jumps, vars.pix(0, 0), game:peek(0), vars.missing }, { 11, 5, 0x55 })
         local x, same = player:move(4)
         assert(x == 4 and same == player and vars.owns(player) and not vars.owns { x = 4 })
         table.insert(player.bag, { name = 'map' })
         assert_eq(vars.player.bag, { 'key', { name = 'map' } })
         local loop = {} loop.again = loop vars.loop = loop
         assert(vars.loop.again == vars.loop) assert_eq(vars.loop, loop)
         game:poke(0x8000, 9) assert_eq(vars.mget(0, 0), 9)
         assert_near({ 1.04, { 2 } }, { 1, { 2.01 } }, 0.05)",
    );
}

#[test]
fn the_carts_operators_and_traces_work_from_a_script() {
    passes(
        "local vector = game.vars.require('vmath').vector3
         assert(2 * -vector(1, 2, 3) + vector(1, 1, 1) == vector(-1, -3, -5))
         assert(vector(1, 2, 3) ~= vector(1, 2, 4) and game.vars.player ~= game.vars.player.bag)
         assert(not pcall(function() return game.vars.player + 1 end))
         game.vars.trace 'called'
         assert_eq(game.traces, { 'called' })",
    );
}

#[test]
fn boot_takes_a_setup_and_files() {
    let project = project(
        "local other = boot('../game.lua', { seed = 7, epoch = 5, pmem = { [0] = 9 }, map = 'm.csv', lib = 'lib' })
         assert_eq({ other.vars.tstamp(), other.vars.pmem(0), other.vars.mget(1, 0) }, { 5, 9, 2 })
         assert(other.vars.math.random() ~= game.vars.math.random())
         assert_eq({ (other.vars.require 'four'), require 'lib.four' }, { 4, 4 })",
    );
    project.write("tests/m.csv", "1,2");
    project.write("tests/lib/four.lua", "return 4");
    project.run("test").exits(0);
}

#[test]
fn looking_at_a_game_disturbs_neither_its_chance_nor_its_table_order() {
    let project = project(
        "local function play(look)
           local game = boot '../dice.lua'
           for _ = 1, 30 do
             if look then math.random() for k, v in pairs(game.vars.things) do assert(k ~= v) end print(game.vars._G) end
             game:run()
           end
           return game.traces
         end
         assert_eq(play(true), play(false))",
    );
    project.write(
        "dice.lua",
        "things = {} function TIC()
           things[{}], things[function() end] = math.random(99), math.random(99)
           for k, v in pairs(things) do trace(tostring(k) .. v) end
         end",
    );
    project.run("test").exits(0);
}

#[test]
fn each_test_has_its_own_state_and_line() {
    let project = project(
        "test('moves', function() game:hold('right', 3) leak = true end)
         test('breaks', function() error('no') end)
         test('starts afresh', function() assert(game.vars.player.x == 0 and not leak) end)",
    );
    let lines = "ok   tests/a_test.lua: moves\nFAIL tests/a_test.lua: breaks\nok   tests/a_test.lua: starts afresh";
    project.run("test --jobs 1").exits(1).prints(lines);
    project.run("test --filter afresh").exits(0).prints("1 passed");
}

#[test]
fn a_failure_names_the_scripts_line_and_what_was_wrong() {
    for (script, message) in [
        ("assert_eq(game.vars.lives, 4, 'lives')", "lives: expected 4, got 3"),
        ("assert_eq(game.vars.player.bag, { 'map' })", "at [1]: expected \"map\", got \"key\""),
        ("assert_eq({ a = 1, b = 2 }, { a = 1 })", "at .b: expected nil, got 2"),
        ("assert_eq(0.1 + 0.2, 0.3)", "expected 0.3, got 0.30000000000000004"),
        ("assert_near(1.2, 1, 0.1)", "expected 1 within 0.1, got 1.2"),
        ("assert_near(0 / 0, 1, 9)", "expected 1 within 9, got "),
        ("assert(game.exited, 'still running')", "still running"),
        ("error { code = 3 }", "{code = 3}"),
        ("local x = game.vars.nothing.x", "attempt to index a nil value (field 'nothing')"),
        ("game:press 'rihgt'", "unknown input `rihgt`; did you mean `right`?"),
        ("game:hold 'right'", "nil is not a number of frames"),
        ("game.run(1)", "call a game's methods with a colon"),
        ("game.lives = 1", "a game has no field `lives`"),
        ("game:run_until(function() end, 5)", "the condition is still false after 5 frames"),
        ("game:press 'x'", "the cart failed: game.lua:11: boom"),
        ("game:press 'b' game:run()", "the cart exited in frame 2"),
        ("game.vars.f = print", "a function of the test cannot go into the cart"),
        ("game:peek(-1)", "an address must be a whole number"),
        ("game:snap '../a'", "`../a` cannot name a snap"),
        ("boot('../game.lua', { sede = 1 })", "unknown option `sede`; did you mean `seed`?"),
        ("test('a', print) test('a', print)", "there is already a test named \"a\""),
        ("x = = 1", "unexpected symbol near '='"),
    ] {
        fails(script, &format!("\n  tests/a_test.lua:2: {message}"));
    }
    fails("local function check() assert_eq(1, 2) end\ncheck()", "called from tests/a_test.lua:3");
    fails("print('at', { x = 1 }) error()", "output:\n    at\t{x = 1}");
}

#[test]
fn a_failure_leaves_a_tape_that_leads_to_its_frame() {
    let project =
        project("test('t', function() game:hold('right', 9) game:run(2) assert(false) end)");
    let stdout = project.run("test").exits(1).stdout;
    let (_, command) = stdout.split_once("see it:     cartwheel ").unwrap();
    let command = command.lines().next().unwrap().replace("--stop-at 12", "--headless --frames 12");
    project.run(&format!("{command} --screenshot replayed.png")).exits(0);
    let actual = stdout.split_once("screen:").unwrap().1.lines().next().unwrap().trim();
    assert_eq!(project.picture("replayed.png"), project.picture(actual));
    let (_, command) = stdout.split_once("share it:   cartwheel ").unwrap();
    project.run(command.lines().next().unwrap()).exits(0);
    assert!(project.read("bug.html").contains(r#"data-stop-at="12" data-dev="true""#));
    assert!(!stdout.contains("input only"));
    project.run("test . --list").prints("tests/a_test.lua: t\n");
    fails("game.vars.lives = 1 assert(false)", "those replay input only");
}

#[test]
fn snaps_are_blessed_for_the_tests_that_ran() {
    let script = |second: &str| {
        format!(
            "test('one', function() boot '../game.lua':snap 'first' end)
             test('two', function() local game = boot '../game.lua' game:hold('right', 9) {second} end)"
        )
    };
    let project =
        Project::with(&[("game.lua", GAME), ("tests/a_test.lua", &script("game:snap 'second'"))]);
    project.run("test").exits(1).prints("there is no golden");
    project.run("test --bless").exits(0);
    project.run("test").exits(0);

    project.write("tests/a_test.lua", script("game:snap 'first'"));
    project
        .run("test --bless")
        .exits(1)
        .prints("first.png belongs to the test `tests/a_test.lua: one`");
    project.write("tests/a_test.lua", script("game:snap 'third' assert(false)"));
    project.run("test --bless").exits(1);
    project.run("test --bless --filter one").exits(0);
    assert_eq!(project.list("tests/a_test.golden"), ["first.png", "second.png"]);
    project.write("tests/a_test.lua", script("game:snap 'third'"));
    project.run("test --bless").exits(0);
    assert_eq!(project.list("tests/a_test.golden"), ["first.png", "third.png"]);
}

#[test]
fn a_script_is_sandboxed() {
    passes(
        "assert(not (io or os or debug or package or dofile or loadfile))
         assert(not load(string.dump(function() end), 'x', 'b') and load('return 1')() == 1)
         assert(not pcall(require, '../game') and not pcall(setmetatable, {}, { __gc = print }))
         assert(require 'vmath')",
    );
}

#[test]
fn a_script_is_limited_whatever_it_catches() {
    for (script, flags, message) in [
        ("while true do pcall(function() while true do end end) end", "--timeout 0.3", "--timeout"),
        ("\nrepeat until false", "--timeout 0.3", "a_test.lua:3: the test's own code ran"),
        ("('a'):rep(40):find(('a-'):rep(40) .. 'b')", "--timeout 0.3", "--timeout"),
        ("local t = {} for i = 1, 1e9 do t[i] = {} end", "--memory 8", "--memory"),
        ("while pcall(game.run, game, 100) do end", "--script-timeout 1", "--script-timeout"),
        ("local t = {} for i = 1, 99 do t[i] = boot '../game.lua' end", "", "16 games at once"),
        ("local function f() return 1 + f() end f()", "", "stack overflow"),
    ] {
        let project = project(&format!("test('bad', function() {script} end) test('good', print)"));
        project.run(&format!("test {flags}")).exits(1).prints(message).prints("1 passed, 1 failed");
    }
    passes("for seed = 1, 40 do boot('../game.lua', { seed = seed }):run() end");
}

#[test]
fn a_name_that_modules_share_must_be_picked_in_vars() {
    let module = |n| format!("local n, same = {n}, 0 return function() return n, same end");
    let script = "local vars = boot('../game.lua').vars
        for _, try in ipairs { function() return vars.n end, function() vars.n = 5 end, function() vars.same = 5 end } do
          assert(select(2, pcall(try)):find('(a.lua, b.lua)', 1, true))
        end
        vars['b::n'] = 7
        assert_eq({ vars['a::n'], vars['b.lua::n'], vars.same, (vars.b()) }, { 1, 7, 0, 7 })";
    Project::with(&[
        ("game.lua", "a, b = require 'a', require 'b' function TIC() end"),
        ("a.lua", &module(1)),
        ("b.lua", &module(2)),
        ("tests/a_test.lua", script),
    ])
    .run("test")
    .exits(0);
}

#[test]
fn a_cart_can_neither_see_nor_call_what_a_test_does_to_it() {
    let game = "local lives, step = 3, coroutine.wrap(function() while true do coroutine.yield(1) end end)
        heard, found = 0, 0
        local main, known = coroutine.running(), { [step] = true }
        for _, library in ipairs { _G, coroutine, debug } do for _, f in pairs(library) do known[f] = true end end
        local function pry()
          for level = 0, 9 do
            local call = debug.getinfo(main, level, 'fS')
            if call and call.what == 'C' and not known[call.func] then
              found = found + 1
              assert(select('#', call.func(step, step)) == 0 and not debug.getlocal(main, level, 1))
            end
          end
        end
        trap = setmetatable({}, { __index = pry, __newindex = pry, __len = function() pry() return 0 end })
        function litter() setmetatable({}, { __gc = pry }) collectgarbage() end
        function in_coroutine()
          local hooked = coroutine.create(function() return tostring(1) end)
          debug.sethook(hooked, pry, 'crl')
          assert(coroutine.resume(hooked))
        end
        function unhook() debug.sethook() end
        function TIC()
          assert(step() == 1 and lives)
          debug.sethook(function() heard = heard + 1 pry() end, 'crl', 1)
        end";
    let script = "local game = boot '../game.lua'
        local vars = game.vars
        local heard = vars.heard
        vars.lives = 1
        for _, act in ipairs {
          function() return vars.trap.x end, function() vars.trap.x = {} end, function() return #vars.trap end,
          vars.litter, vars.in_coroutine,
        } do
          local found = vars.found
          act()
          assert(vars.found > found)
        end
        assert_eq({ vars.heard, vars.lives }, { heard, 1 })
        game:run(1)
        assert(vars.heard > heard)
        vars.unhook()
        assert_eq({ (vars.debug.gethook()) }, {})";
    Project::with(&[("game.lua", game), ("tests/a_test.lua", script)]).run("test").exits(0);
}

#[test]
fn reading_a_game_runs_none_of_its_finalizers() {
    let game = "finalized, things = 0, {}
        function TIC() setmetatable({}, { __gc = function() finalized = finalized + 1 end }) end";
    let script = "local vars = boot('../game.lua').vars
        for n = 1, 3000 do assert(not vars.things[('x'):rep(999) .. n]) end
        assert_eq(vars.finalized, 0)";
    Project::with(&[("game.lua", game), ("tests/a_test.lua", script)]).run("test").exits(0);
}
