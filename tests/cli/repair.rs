//! `cartwheel test --repair`: new input for a tape that an edit has put out of step.

use cartwheel_machine::{Input, Tape};

use super::solve::DUNGEON;
use crate::project::Project;

/// Both rooms by hand.
const PLAY: &str = "# Down to the second floor.
cart ../game.lua
seed 9
5 a      # start
6
50 down
82 right # along the bottom
138 up
154 left
194 right
234 down
250 left
306 up
338 right
410 down # through the door
447
460 down
492 right
548 up
564 left
604 right
644 down
660 left
716 up
748 right
820 down
frames 870
snap 3 title
snap 190 key # just before it
snap 870 end
";

/// A game whose tape has passed.
fn blessed(goals: &str) -> Project {
    let project =
        Project::with(&[("game.lua", DUNGEON), ("tests/a.tape", &format!("{PLAY}{goals}"))]);
    project.run("test --bless").exits(0);
    project
}

fn tape_of(project: &Project) -> Tape {
    Tape::parse("a.tape", project.read("tests/a.tape").as_bytes()).unwrap()
}

/// An expression over the variables `v`, after a frame of the tape.
fn value_at(project: &Project, frame: u64, expression: &str) -> String {
    project.write(
        "probe_test.lua",
        format!(
            "local game = boot('game.lua', {{ seed = 9 }}) game:play('tests/a.tape', {frame})
         local v = game.vars error('=' .. tostring({expression}) .. '=')"
        ),
    );
    let ran = project.run("test probe_test.lua").exits(1);
    ran.stdout.split('=').nth(1).unwrap().into()
}

/// The moves that are held for a while, in order.
fn long_moves(tape: &Tape) -> Vec<Input> {
    let inputs: Vec<_> = (1..=tape.last_frame()).map(|frame| tape.input(frame)).collect();
    let long = inputs.chunk_by(|a, b| a == b).filter(|it| it.len() >= 6 && it[0].is_pressing());
    let mut moves: Vec<_> = long.map(|held| held[0]).collect();
    moves.dedup();
    moves
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_tape_that_has_lost_its_way_is_mended_to_look_as_it_did() {
    for (old, new) in [("= 1, 40", "= 0.75, 40"), ("= 1, 40", "= 0.6, 40"), ("= 1, 40", "= 1, 140")]
    {
        let project = blessed("");
        let (before, golden) = (tape_of(&project), project.picture("tests/a.golden/end.png"));
        project.edit("game.lua", old, new);
        project.run("test --bless").exits(1).prints("Mend it with --repair");
        project
            .run("test --repair -j 1")
            .exits(0)
            .prints("mended tests/a.tape")
            .prints("snap end is in frame");

        let (tape, text) = (tape_of(&project), project.read("tests/a.tape"));
        assert_eq!(project.picture("tests/a.golden/end.png"), golden);
        assert_eq!(long_moves(&tape), long_moves(&before), "{new}\n{text}");
        assert!(text.starts_with(&PLAY[..PLAY.find("6\n").unwrap()]), "{text}");
        for comment in ["# along the bottom", "# through the door", "key # just before it"] {
            assert!(text.contains(comment), "{text}");
        }
        let [(title, _), (key, _), (end, _)] = &tape.snaps[..] else { panic!("{text}") };
        assert_eq!((*title, *end), (3, tape.last_frame()));
        assert_eq!(
            value_at(&project, *key, "math.abs(v.hero.x - 31) <= 3 and v.hero.y // 8 == 3"),
            "true"
        );
        assert_eq!(value_at(&project, *end, "v.scene"), "won");
        project.run("test tests --bless").exits(0);
        project.run("test tests --repair").exits(0).prints("nothing to mend");
        assert_eq!(project.read("tests/a.tape"), text);
    }
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_missed_goal_is_met_again_even_after_a_second_edit_or_with_no_old_version() {
    let project = blessed("reach won scene == 'won' -- the stairs\n");
    project.edit("game.lua", "= 1, 40", "= 0.75, 40");
    project.run("test").exits(1).prints("--repair finds new input");
    for speed in ["= 0.5, 40", "= 0.4, 40"] {
        project
            .run("test --repair -j 1")
            .exits(0)
            .prints("1 of 1 tape mended")
            .omits("could guide it");
        project.run("test").omits("was not met");
        assert_eq!(value_at(&project, tape_of(&project).last_frame(), "v.scene"), "won");
        assert!(project.read("tests/a.tape").contains("reach won scene == 'won' -- the stairs"));
        project.write("game.lua", DUNGEON.replace("= 1, 40", speed));
    }

    let new = Project::with(&[
        ("game.lua", DUNGEON),
        ("tests/a.tape", "cart ../game.lua\n5 a\nreach far hero.x > 40\nsnap 900 late"),
    ]);
    new.run("test --repair").exits(0).prints("no version that passed could guide it");
    assert_eq!(tape_of(&new).snaps, [(900, "late".into())]);
    new.run("test --bless").exits(0);
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_tape_that_cannot_be_mended_stays_and_is_told_where_it_sticks() {
    let project = blessed("");
    project.edit("game.lua", "hero.has_key = true", "hero.has_key = false");
    let ran = project.run("test --repair --time 4").exits(1).prints("not mended tests/a.tape");
    ran.prints("hero.has_key becomes 1")
        .prints("it gets stuck in frame")
        .prints("watch it:")
        .omits("impossible");
    assert_eq!(project.read("tests/a.tape"), PLAY);
}

#[test]
fn an_error_or_a_broken_rule_is_not_steered_round() {
    for (goals, old, new) in [
        ("", "hero.has_key = true", "error('bug')"),
        ("reach won scene == 'won'\nalways floor < 3\n", "floor + 1,", "floor + 2,"),
    ] {
        let project = blessed(goals);
        project.edit("game.lua", old, new);
        project
            .run("test --repair")
            .exits(0)
            .prints("New input is not what is wrong with 1 other failing test");
        assert_eq!(project.read("tests/a.tape"), format!("{PLAY}{goals}"));
    }
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_play_is_not_cut_short_of_an_error_that_follows_its_goal() {
    let code = "x, since = 0, 0 function TIC() x = x + (btn(3) and 2 or 0) if x >= 60 then since = since + 1 end end";
    let tape = "cart ../game.lua\n1 right\n31\nframes 150\nreach far x >= 60\n";
    let project = Project::with(&[("game.lua", code), ("tests/a.tape", tape)]);
    project.run("test").exits(0);
    project.edit("game.lua", "2 or 0", "1 or 0");
    project.edit("game.lua", "since + 1", "since + 1 assert(since < 20, 'bug')");
    project
        .run("test --repair --time 20 -j 1")
        .exits(1)
        .prints("not mended")
        .prints("game.lua:1: bug");
    assert_eq!(project.read("tests/a.tape"), tape);
}

#[test]
fn a_game_that_only_takes_longer_gets_no_presses() {
    let code = "t = 0 function TIC() t = t + 1 if t == 50 then won = true end end";
    let project = Project::with(&[
        ("game.lua", code),
        ("tests/a.tape", "cart ../game.lua\nreach won won\nframes 50"),
    ]);
    project.run("test").exits(0);
    project.edit("game.lua", "50", "90");
    project.run("test --repair -j 1").exits(0);
    assert_eq!(tape_of(&project).input_lines(), 0, "{}", project.read("tests/a.tape"));
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_key_that_has_been_moved_is_looked_for() {
    let project = blessed("");
    project.edit("game.lua", "#.#k.....#.#", "#.#......#.#");
    project.edit("game.lua", "#.########.#", "#.###k####.#");
    project.edit("game.lua", "#.#......#.#", "#.#..#...#.#");
    project.run("test --repair -j 1").exits(0).prints("mended tests/a.tape");
    assert_eq!(value_at(&project, tape_of(&project).last_frame(), "v.scene"), "won");
}
