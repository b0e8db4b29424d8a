//! What a test says that its play is for: `reach`, `always`, snaps that follow a goal, and scripts that use tapes.

use crate::project::Project;

/// Holding right gives the key in frame 10, and opens the door in frame 20.
const GAME: &str = "local SPEED = 2
local hero = { x = 0, bag = {} }
function TIC()
  if btn(3) then hero.x = hero.x + SPEED end
  if hero.x >= 20 and #hero.bag == 0 then hero.bag[1] = 'key' end
  if hero.x >= 40 then door = { open = true } end
  cls(door and 5 or 0)
  print(#hero.bag)
end";

fn with_tape(lines: &str) -> Project {
    let tape = format!("cart ../game.lua\nframes 30\n1 right\n{lines}\n");
    Project::with(&[("game.lua", GAME), ("tests/walk.tape", &tape)])
}

#[test]
fn goals_must_be_met_in_their_order() {
    with_tape("reach key #hero.bag == 1 -- a length\nreach door door.open").run("test").exits(0);
    with_tape("reach key #hero.bag == 1\nreach too hero.x == 20").run("test").exits(0);
    with_tape("reach door door.open\nreach start hero.x < 10")
        .run("test")
        .exits(1)
        .prints("`reach start` was not met by frame 30")
        .prints("hero.x = 60")
        .prints("`reach door` was met in frame 20");
}

#[test]
fn a_rule_fails_in_the_first_frame_that_breaks_it_and_waits_for_its_variables() {
    with_tape("always door.open").run("test").exits(0);
    with_tape("always hero.x < 7")
        .run("test")
        .exits(1)
        .prints("in frame 4, `always hero.x < 7` is false")
        .prints("hero.x = 8");
}

#[test]
fn an_expression_that_never_has_a_value_shows_its_error() {
    for line in ["always heroine.x > 0", "reach far heroine.x > 0"] {
        with_tape(line).run("test").exits(1).prints("has failed in every frame").prints("heroine");
    }
    with_tape("reach far hero.x >").run("test").exits(1).prints("has no valid expression");
}

#[test]
fn working_out_an_expression_changes_nothing() {
    let project = with_tape("snap 30 end\npin sound");
    project.edit("game.lua", "print(#hero.bag)", "print(hero.x .. ' ' .. math.random(1000))");
    project.run("test --bless").exits(0);
    let meddler = "always (function() hero.x = hero.x + 1 cls(3) return math.random(9) end)()";
    project.edit("tests/walk.tape", "pin sound", &format!("pin sound\n{meddler}"));
    project.run("test").exits(0);
}

#[test]
fn a_snap_follows_its_goal_and_no_bless_excuses_a_missed_one() {
    let project = with_tape("snap door\nreach door door.open");
    project.run("test --bless").exits(0);
    project.edit("game.lua", "SPEED = 2", "SPEED = 3");
    project.run("test").exits(0);

    let golden = project.picture("tests/walk.golden/door.png");
    project.edit("game.lua", "SPEED = 3", "SPEED = 1");
    for flags in ["", "--bless", "--bless --force"] {
        project.run(&format!("test {flags}")).exits(1).prints("`reach door` was not met");
    }
    assert!(project.picture("tests/walk.golden/door.png") == golden);
}

#[test]
fn a_snap_of_no_goal_is_an_error_on_its_line() {
    with_tape("reach door door.open\nsnap dor").run("test").exits(1).prints("walk.tape:5");
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_fuzzing_writes_a_test_that_breaks_the_rule() {
    let project = Project::with(&[("game.lua", GAME)]);
    project.run("fuzz game.lua --always hero.x<30 --time 20").exits(1);
    let [tape] = &project.list("tests")[..] else { panic!("{:?}", project.list("tests")) };
    assert!(project.read(&format!("tests/{tape}")).contains("always hero.x<30"));
    project.run("test").exits(1).prints("`always hero.x<30` is false");
    project.edit("game.lua", "hero.x + SPEED", "math.min(hero.x + SPEED, 29)");
    project.run("test").exits(0);
}

#[test]
fn fuzzing_does_not_pass_a_rule_that_it_could_never_work_out() {
    let project = Project::with(&[("game.lua", GAME)]);
    project.run("fuzz game.lua --always heroine.x<30 --time 1").exits(2).complains("heroine");
    project.run("fuzz game.lua --always hero.x<").exits(2);
}

#[test]
fn a_script_plays_a_tape_by_its_frame_numbers() {
    let script = "local game = boot '../game.lua'
        game:run(4)
        game:play('input/walk.tape', 12)
        assert_eq({ game.frame, game.vars.hero.x }, { 12, 6 })
        game:play 'input/walk.tape'
        assert_eq({ game.frame, game.vars.hero.x }, { 20, 20 })
        assert(not pcall(game.play, game, 'input/walk.tape', 3))";
    let project = Project::with(&[
        ("game.lua", GAME),
        ("tests/input/walk.tape", "10 right\n20\n"),
        ("tests/walk_test.lua", script),
    ]);
    project.run("test tests/walk_test.lua").exits(0);
}

#[test]
fn a_script_writes_its_tape_only_in_a_bless_and_never_over_a_persons() {
    let script = "local game = boot '../game.lua'
        game:hold_until('right', function() return game.vars.door end)
        local again = boot '../game.lua'
        again:play(game:tape 'bot.tape')
        assert_eq(again.vars.hero.x, 40)";
    let project = Project::with(&[("game.lua", GAME), ("tests/bot_test.lua", script)]);
    project.run("test").exits(0);
    assert_eq!(project.list("tests"), ["bot_test.lua"]);

    project.run("test --bless").exits(0);
    project.write("tests/bot.tape", project.read("tests/bot.tape") + "reach door door.open\n");
    project.run("test").exits(0).prints("2 passed");

    project.write("tests/bot.tape", "cart ../game.lua\n");
    project.run("test --bless").exits(0);
    assert_eq!(project.read("tests/bot.tape"), "cart ../game.lua\n");

    project.edit("tests/bot_test.lua", "'bot.tape'", "'../bot.tape'");
    project.run("test --bless").exits(1).prints("in the script's folder or below");
}
