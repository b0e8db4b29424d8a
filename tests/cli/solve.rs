//! `cartwheel solve`: what it finds, the tests that it writes, and what it says when it finds nothing.

use cartwheel_machine::Tape;

use crate::project::Project;

pub const DUNGEON: &str = include_str!("dungeon.lua");

/// Solves `game.lua`, and gives the tape, which must pass as a test.
fn solve(project: &Project, flags: &str) -> Tape {
    project
        .run(&format!("solve game.lua -o tests/a.tape -j 1 --time 100 {flags}"))
        .exits(0)
        .prints("solved");
    project.run("test").exits(0).prints("1 passed");
    Tape::parse("a.tape", project.read("tests/a.tape").as_bytes()).unwrap()
}

fn solve_code(code: &str, flags: &str) -> Tape {
    solve(&Project::with(&[("game.lua", code)]), flags)
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_game_of_keys_and_doors_is_won_with_no_hints_and_few_changes_of_input() {
    let project = Project::with(&[("game.lua", DUNGEON)]);
    let tape = solve(&project, "--reach floor==2 --reach scene=='won'");
    assert_eq!(tape.goals.iter().map(|goal| &goal.name).collect::<Vec<_>>(), ["goal-1", "goal-2"]);
    // By hand it takes about 700 frames and 16 changes.
    assert!(tape.last_frame() < 1_200 && tape.input_lines() < 70, "{tape}");
    let frames = tape.last_frame();
    project.edit("tests/a.tape", &format!("frames {frames}"), &format!("frames {}", frames - 1));
    project.run("test").exits(1);
}

#[test]
fn one_worker_and_one_seed_find_one_tape_and_replace_only_their_own() {
    let project = Project::with(&[("game.lua", DUNGEON)]);
    let tapes = [7, 7, 8].map(|seed| solve(&project, &format!("--reach hero.x>60 --seed {seed}")));
    assert_eq!(tapes[0], tapes[1]);
    for addition in ["snap goal\n", "# mine\n", "9999 a\n"] {
        let text = format!("{}{addition}", project.read("tests/a.tape"));
        project.write("tests/b.tape", &text);
        project
            .run("solve game.lua --reach true -o tests/b.tape")
            .exits(2)
            .complains("a tape of your own");
        assert_eq!(project.read("tests/b.tape"), text);
    }
    project.run("solve game.lua --reach true -o game.lua").exits(2);
    assert_eq!(project.read("game.lua"), DUNGEON);
}

#[test]
fn a_cutscene_is_waited_out_whatever_times_it() {
    for code in [
        "function TIC() if btnp(4) and time() > 20000 then won = true end end",
        "local story = coroutine.wrap(function() for _ = 1, 1200 do coroutine.yield() end won = true end)
         function TIC() if not won then story() end end",
    ] {
        let tape = solve_code(code, "--reach won");
        assert!((1_200..1_300).contains(&tape.last_frame()) && tape.input_lines() <= 2, "{tape}");
    }
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_puzzle_that_random_play_ruins_is_solved() {
    // It has 34858 positions, and takes 38 moves at least.
    let code = "local p, boxes, walls = 8, { [16] = 1, [24] = 1, [32] = 1 }, { [18] = 1, [30] = 1 }
        local function free(at) return at % 7 > 0 and at % 7 < 6 and at > 7 and at < 42 and not walls[at] end
        function TIC()
          for id, step in ipairs { -7, 7, -1, 1 } do
            if btnp(id - 1) and free(p + step) then
              local to = p + step
              if boxes[to] and free(to + step) and not boxes[to + step] then boxes[to], boxes[to + step] = nil, 1 end
              if not boxes[to] then p = to end
              break
            end
          end
          won = boxes[8] and boxes[9] and boxes[15]
        end";
    solve_code(code, "--reach won");
}

#[test]
fn keys_and_the_mouse_are_used_where_the_cart_asks_for_them() {
    let code = "step = 0 function TIC()
        local x, y, left = mouse()
        if step == 0 and keyp(17) then step = 1 end
        if step == 1 and left and x > 200 and y < 30 then step = 2 end end";
    let tape = solve_code(code, "--reach step==2").to_string();
    assert!(tape.contains("key.q") && tape.contains("mouse.left"), "{tape}");
}

#[test]
fn a_game_that_lives_in_its_drawing_is_played_as_it_really_is() {
    let by_pixels = "x, y = 4, 4 function TIC() cls(0) rect(20, 0, 4, 24, 1)
        local nx, ny = x + (btn(3) and 1 or btn(2) and -1 or 0), y + (btn(1) and 1 or btn(0) and -1 or 0)
        if pix(nx, ny) == 0 and nx >= 0 and ny >= 0 and ny < 32 then x, y = nx, ny end won = x > 30 and y < 4 end";
    let by_remap = "coins = 0 function TIC() map(0, 0, 1, 1, 0, 0, 0, 1, function(tile)
        if btnp(4) then coins = coins + 1 end return tile end) won = coins >= 3 end";
    let by_rows = "rows = 0 function TIC() won = rows > 1000 and btn(5) end function SCN() rows = rows + 1 end";
    let by_one_pixel =
        "function TIC() cls(btn(6) and 3 or 0) if peek4(0) == 3 then won = true end end";
    for code in [by_pixels, by_remap, by_rows, by_one_pixel] {
        solve_code(code, "--reach won");
    }
}

#[test]
fn a_cart_may_reset_and_hide_luas_own_names() {
    let code = "load, debug, math = 1, 2, nil local lives = 0
        function TIC() if btnp(5) then pmem(0, pmem(0) + 1) reset() end if btnp(4) then lives = lives + 1 end end";
    let tape = solve_code(code, "--reach pmem(0)>=2 --reach lives>=3 --progress lives");
    assert_eq!(tape.setup, Default::default());
}

#[test]
fn it_goes_on_from_a_tape_and_keeps_its_seed_and_rules() {
    let project = Project::with(&[
        ("game.lua", "x = 0 function TIC() x = x + (btn(3) and 1 or 0) + (btn(4) and 50 or 0) end"),
        ("opening.tape", "seed 5\nalways not btn(4)\n3 up\n9 right\nframes 10"),
    ]);
    let tape = solve(&project, "--reach x>=60 --input opening.tape");
    let opening = Tape::parse("", project.read("opening.tape").as_bytes()).unwrap();
    assert!((1..=10).all(|frame| tape.input(frame) == opening.input(frame)), "{tape}");
    assert_eq!((tape.setup.seed, &tape.rules, tape.last_frame()), (5, &opening.rules, 68));
}

#[test]
fn no_test_is_written_whose_rule_never_has_a_value() {
    let project =
        Project::with(&[("game.lua", DUNGEON), ("in.tape", "always boss.hp > 0\nframes 9")]);
    project
        .run("solve game.lua --reach true --input in.tape -o a.tape")
        .exits(2)
        .complains("has failed in every frame");
    assert_eq!(project.list("").len(), 2);
}

#[test]
fn when_time_runs_out_it_shows_its_best_try_and_writes_no_test() {
    let code = "x = 0 function TIC() x = math.min(x + (btn(3) and 1 or 0), 20) assert(not btn(7), 'ouch') end";
    let project = Project::with(&[("game.lua", code)]);
    let flags = "--reach x>5 --reach x>99 --progress x --place x,wrold.y --time 3";
    let ran =
        project.run(&format!("solve game.lua {flags} -o a.tape")).exits(1).omits("impossible");
    let ran =
        ran.prints("no way found").prints("the best try meets `x>5`").prints("without `x>99`");
    let ran = ran.prints("x = 20").prints("game.lua:1: ouch").prints("global 'wrold'");
    let (_, command) = ran.stdout.split_once("watch it: cartwheel ").unwrap();
    let replay = command.split_whitespace().nth(3).unwrap();
    assert_eq!(project.picture(&replay.replace(".replay", ".actual.png")).dimensions(), (240, 136));
    project.run(&format!("test {replay}")).exits(2);
    project.run(&format!("run game.lua --headless --input {replay}")).exits(0);
    assert_eq!(project.list(""), ["game.lua", "test-results"]);
}

#[cfg(unix)]
#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_ctrl_c_keeps_the_best_try() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let project = Project::with(&[("game.lua", DUNGEON)]);
    let mut command = project.command("solve game.lua --reach missing.field -o a.tape");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut warning = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut warning).unwrap();
    assert!(warning.contains("has failed in every frame"), "{warning}");
    crate::project::ctrl_c(child).exits(130).prints("best-try.replay");
    assert_eq!(project.list(""), ["game.lua", "test-results"]);
}

#[test]
fn what_no_search_can_mend_is_told_at_once() {
    let project = Project::with(&[
        ("game.lua", DUNGEON),
        ("broken.lua", "x = = 1"),
        ("exits.lua", "function TIC() exit() end"),
    ]);
    project.run("solve game.lua -o a.tape").exits(2).complains("--reach");
    project.run("solve game.lua --reach x=1 -o a.tape").exits(2).complains("--reach");
    project.run("solve gmae.lua --reach x -o a.tape").exits(2).complains("did you mean game.lua?");
    project.run("solve broken.lua --reach x -o a.tape").exits(1).complains("broken.lua:1");
    project.run("solve exits.lua --reach x -o a.tape").exits(2).complains("exits in frame 1");
    assert_eq!(project.list("").len(), 3);
}
