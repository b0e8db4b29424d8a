//! `cartwheel fuzz`: what it finds, and the tests that it writes.

use crate::project::Project;

/// Fuzzes until nothing new turns up, and gives the tapes written, which must all fail as tests.
fn fuzz(code: &str, flags: &str, errors: &[&str]) -> Vec<String> {
    let project = Project::with(&[
        ("game.lua", code),
        ("opening.tape", "seed 5\n3 key.q key.w key.e key.r\n4"),
    ]);
    let found = project.run(&format!("fuzz game.lua {flags}")).exits(1);
    let failed = project.run("test").exits(1).prints(&format!("0 passed, {} failed", errors.len()));
    errors.iter().fold((found, failed), |(found, failed), error| {
        (found.prints(error), failed.prints(error))
    });
    project.list("tests").iter().map(|name| project.read(&format!("tests/{name}"))).collect()
}

fn input_of(tape: &str) -> Vec<&str> {
    tape.lines().filter(|line| line.starts_with(char::is_numeric)).collect()
}

#[test]
fn a_three_step_crash_is_found_and_shrunk_to_its_steps() {
    let code = "step = 0 function TIC()
        local pressed = btnp()
        if pressed == 0 then return end
        if step == 0 and pressed == 1 then step = 1
        elseif step == 1 and pressed == 4 then step = 2
        elseif step == 2 and pressed == 32 then error('planted')
        else step = 0 end end";
    let tapes = fuzz(code, "--jobs 1", &["game.lua:6: planted"]);
    assert_eq!(input_of(&tapes[0]), ["1 up", "2 left", "3 b"]);
    assert!(tapes[0].lines().count() < 10);
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_long_code_kept_in_a_table_is_found() {
    let code = "local code, at = { 0, 0, 1, 1, 2, 3, 2, 3, 5, 4, 7, 6 }, 1 function TIC()
        for id = 0, 7 do if btnp(id) then at = id == code[at] and at + 1 or 1 end end
        assert(code[at], 'cheat') end";
    fuzz(code, "", &["game.lua:3: cheat"]);
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_each_distinct_error_gets_one_test_whatever_the_device() {
    let code = "-- menu: one two
        function MENU(i) if i == 1 then error('menu') end end
        function TIC()
          if keyp(17) then error('key ' .. math.random()) end
          local x, y, left = mouse()
          if left and x > 200 and x < 230 and y < 30 then error('click') end
        end";
    let tapes = fuzz(code, "", &["game.lua:2: menu", "game.lua:4: key", "game.lua:6: click"]);
    assert_eq!((input_of(&tapes[0]), input_of(&tapes[1])), (vec!["1 menu=1"], vec!["1 key.q"]));
    assert_eq!(input_of(&tapes[2]).len(), 1);
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_runaway_frame_becomes_a_test_with_its_own_timeout() {
    // The search meets the runaway again and again, so it takes all the time that it is given.
    let flags = "--timeout 0.3 --time 8 --jobs 1";
    let tapes = fuzz("function TIC() while btn(6) do end end", flags, &["game.lua:1: "]);
    assert!(tapes[0].contains("\ntimeout 0.3\n"), "{}", tapes[0]);
    assert_eq!(input_of(&tapes[0]), ["1 x"]);
}

#[test]
fn the_search_goes_on_from_where_a_tape_leads() {
    let code = "function TIC() open = open or peek(0xFF88) * peek(0xFF8B) * peek(0xFF89) * peek(0xFF8A) == 35190
        assert(not (open and btn(7)), 'inside') end";
    assert!(fuzz(code, "--input opening.tape --jobs 1", &["inside"])[0].contains("\nseed 5\n"));
}

#[test]
fn a_sound_cart_exits_0_and_gets_no_test() {
    let project = Project::with(&[("game.lua", "function TIC() if btn(4) then exit() end end")]);
    project.run("fuzz game.lua --time 0.5").exits(0).prints("no errors in");
    project.run("fuzz gmae.lua").exits(2).complains("did you mean game.lua?");
    assert_eq!(project.list(""), ["game.lua"]);
}

#[test]
fn an_error_names_the_cart_as_the_user_did() {
    let project = Project::with(&[("game.lua", "error('boom')")]);
    let cart = project.path("game.lua");
    let output = project.command("fuzz --time 1").arg(&cart).output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains(&format!("{}:1: boom", cart.display()))
    );
    assert!(project.read("tests/fuzz-game-1.tape").contains("\ncart ../game.lua\n"));
}

#[test]
fn no_file_is_overwritten() {
    let project = Project::with(&[("game.lua", "x = = 1"), ("tests/fuzz-game-1.tape", "mine")]);
    for _ in 0..2 {
        project.run("fuzz game.lua --time 1 --jobs 1").exits(1).prints("tests/fuzz-game-1-2.tape");
    }
    assert_eq!(
        (project.list("tests").len(), project.read("tests/fuzz-game-1.tape")),
        (2, "mine".into())
    );
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_an_error_behind_two_keys_and_a_door_is_found() {
    let code = super::solve::DUNGEON
        .replace("hero.has_key = true", "hero.has_key = assert(floor < 2, 'deep')");
    fuzz(&code, "--time 20 --jobs 1", &["deep"]);
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_errors_in_drawing_callbacks_and_behind_pixels_are_found() {
    let code = "function TIC() cls(btn(6) and 3 or 0) assert(pix(0, 0) ~= 3, 'pixel') end
        function SCN(row) assert(row < 9 or not btn(7), 'row') end";
    fuzz(code, "", &["game.lua:1: pixel", "game.lua:2: row"]);
}
