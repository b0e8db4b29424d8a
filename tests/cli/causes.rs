//! A failing test is explained by the version that passed, and a bless does not hide a play that has lost its way.

use crate::project::Project;

pub const GAME: &str = "local rules = require 'rules'
local x, room = 0, 1
local function draw_hud() print('room ' .. room, 4, 4, 12) end
local function enter_cave() room = 2 end
local function draw_cave() circ(120, 68, 30, 3) end
function TIC()
  if btn(3) then x = x + rules.walk end
  if x >= 100 and room == 1 then enter_cave() end
  cls(0)
  if room == 2 then draw_cave() end
  rect(x, 60, 8, 8, 6)
  draw_hud()
end";

/// A game and its tests, which have passed.
pub fn blessed() -> Project {
    let project = Project::with(&[
        ("game.lua", GAME),
        ("rules.lua", "return {\n  walk = 2,\n}"),
        ("tests/cave.tape", "cart ../game.lua\n5 right\nsnap 20 way\nsnap 60 cave\n"),
        ("tests/step.tape", "cart ../game.lua\n9 right\nsnap 12 step\n"),
    ]);
    project.run("test --bless").exits(0);
    project
}

#[test]
fn failures_with_one_cause_are_one_finding_in_every_report() {
    let project = blessed();
    project.edit("rules.lua", "walk = 2", "walk = 3 --[[<b>]]");
    let ran = project.run("test --junit junit.xml").exits(1);
    assert_eq!(ran.stdout.matches("cause:").count(), 1, "{}", ran.stdout);
    ran.prints("2 tests fail for one reason")
        .prints("cause:    rules.lua:2 is `walk = 3")
        .prints("frame 5: x is 3, was 2")
        .prints("set at game.lua:7")
        .prints("tests/step.tape, whose picture first differs in frame 9");

    let page = project.read("test-results/report.html");
    let cause = page.find("rules.lua:2").unwrap();
    assert!(cause < page.find("data:image/png").unwrap());
    assert!(page.contains("rect(3, 60, 8, 8, 6)") && !page.contains("[[<b>"));
    let junit = project.read("junit.xml");
    assert!(junit.contains("rules.lua:2") && !junit.contains("[[<b>"));
}

#[test]
fn a_script_is_explained_with_what_it_did_to_the_game() {
    let project = blessed();
    let script = "local game = boot '../game.lua'
        game.vars.x = 90
        game:hold('right', 3)
        assert_eq(game.vars.x, 96)";
    project.write("tests/near_test.lua", script);
    project.run("test").exits(0);
    project.edit("rules.lua", "walk = 2", "walk = 3");
    project.run("test -f near").exits(1).prints("rules.lua:2").prints("x is 93, was 92");
}

#[test]
fn a_bless_leaves_the_goldens_of_a_play_that_has_lost_its_way_until_it_is_forced() {
    let project = blessed();
    let (cave, step) = ("tests/cave.golden/cave.png", "tests/step.golden/step.png");
    let (old_cave, old_step) = (project.picture(cave), project.picture(step));
    project.edit("rules.lua", "walk = 2", "walk = 1");
    for _ in 0..2 {
        project
            .run("test --bless")
            .exits(1)
            .prints("not blessed, as the play has lost its way")
            .prints("enter_cave (game.lua:4")
            .prints("--force");
        assert!(project.picture(cave) == old_cave);
    }
    assert!(project.picture(step) != old_step);

    project.run("test --bless --force").exits(0);
    assert!(project.picture(cave) != old_cave);
    project.run("test").exits(0);
}

#[test]
fn a_tape_that_is_recorded_again_is_blessed_if_it_gets_as_far() {
    let project = blessed();
    project.edit("rules.lua", "walk = 2", "walk = 1");
    project.edit("tests/cave.tape", "snap 60", "snap 70");
    project.run("test --bless").exits(1).prints("lost its way");
    project.edit("tests/cave.tape", "snap 70", "snap 120");
    project.run("test --bless").exits(0);
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_bless_does_not_cry_wolf() {
    for (old, new) in [
        ("4, 4, 12", "90, 4, 12"),
        ("30, 3)", "30, 4)"),
        ("draw_cave", "paint_cave"),
        ("rules.walk", "rules.walk * 1.5"),
        ("  draw_hud()\n", ""),
        ("circ(120, 68, 30, 3)", "circ(120, 68, 30 + math.random(3), 3)"),
    ] {
        let project = blessed();
        project.edit("game.lua", old, new);
        project.edit("game.lua", "cls(0)", "cls(1)");
        project.run("test").exits(1);
        project.run("test --bless").exits(0);
    }
}

#[test]
fn a_changed_test_is_not_blamed_on_the_game() {
    let project = blessed();
    project.edit("tests/step.tape", "9 right", "8 right");
    project.run("test").exits(1).prints("it is the test or its goldens").omits("cause:");
}
