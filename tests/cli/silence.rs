//! Nothing is passed over, left out or changed in silence.

use crate::project::Project;

const GAME: (&str, &str) = ("game.lua", "function TIC() trace 'hello' end");
const SMOKE: (&str, &str) = ("tests/smoke.tape", "cart ../game.lua\nsnap 1 kept");

#[test]
fn a_tape_with_anything_of_a_test_but_its_cart_fails() {
    for files in [
        &[("tests/a.tape", "pin trace")][..],
        &[("tests/a.tape", "pin sound")],
        &[("tests/a.tape", "snap 1 a")],
        &[("tests/a.tape", "1 up"), ("tests/a.golden/trace.txt", "")],
    ] {
        let project = Project::with(&[files, &[GAME, SMOKE]].concat());
        project.run("test --bless").exits(1).prints("FAIL tests/a.tape").prints("names no cart");
    }
}

#[test]
fn a_file_that_is_nearly_a_test_is_named() {
    let project = Project::with(&[
        GAME,
        SMOKE,
        ("tests/input.tape", "1 up"),
        ("tests/b.tape.txt", "cart ../game.lua"),
        ("tests/test_rules.lua", "test('a', function() error() end)"),
        ("tests/helpers.lua", "return {}"),
    ]);
    let ran = project.run("test --bless").exits(0).complains("input.tape is not run");
    let ran = ran.complains("b.tape.txt is not run").complains("test_rules.lua is not run");
    assert!(!ran.stderr.contains("helpers"));
}

#[test]
fn stale_goldens_are_named_until_blessing_removes_them() {
    let project = Project::with(&[GAME, SMOKE]);
    project.run("test --bless").exits(0);
    project.write("tests/smoke.golden/old.png", "");
    project.write("tests/gone.golden/trace.txt", "");
    let ran = project.run("test").exits(0).complains("no test compares tests/smoke.golden/old.png");
    assert!(!ran.complains("no test compares tests/gone.golden/trace.txt").stderr.contains("kept"));
    project.run("test --bless").exits(0);
    assert_eq!(project.run("test").exits(0).stderr, "");
}

#[test]
fn a_tests_text_is_no_command_in_a_ci_log() {
    let script = r#"test("::add-mask::x", function()
        print("::error::forged\n \t::warning::forged ##[error]forged ##vso[task.complete]")
        error("\n::error::forged")
    end)"#;
    let project = Project::with(&[("a_test.lua", script)]);
    let ran = project.run("test .").exits(1).prints("forged");
    for line in ran.stdout.lines().chain(ran.stderr.lines()) {
        assert!(!line.trim_start().starts_with("::") && !line.contains("##"), "{line}");
    }
}

#[test]
fn a_test_goes_on_after_catching_a_timeout() {
    let project = Project::with(&[
        ("game.lua", "local n=0 function spin() while true do end end function TIC() n=n+1 end"),
        (
            "tests/a_test.lua",
            "local game = boot '../game.lua'
            for _, after in ipairs { function() game.vars.t = { 4 } end, function() game:run() end } do
              assert(not pcall(game.vars.spin))
              after()
            end
            assert_eq({ game.vars.t[1], game.vars.n }, { 4, 2 })",
        ),
    ]);
    project.run("test --timeout 0.3").exits(0);
}

#[test]
fn a_caught_require_error_does_not_tell_where_the_cart_lies() {
    let project = Project::with(&[
        (
            "deep/game.lua",
            "for _, name in ipairs {'absent', '/absent', 'bad'} do trace(select(2, pcall(require, name))) end trace(select(2, package.searchpath('x', '?.lua'))) function TIC() end",
        ),
        ("deep/bad.lua", "error 'bad'"),
        ("deep/lib/other.lua", ""),
    ]);
    let from_outside = project.run("deep/game.lua --lib deep/lib --headless --frames 1").exits(0);
    let mut inside = project.command("game.lua --lib lib --headless --frames 1");
    let inside = inside.current_dir(project.path("deep")).output().unwrap();
    assert_eq!(from_outside.prints("no file 'absent.lua'").stdout.as_bytes(), inside.stdout);
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_cart_runs_under_a_cap_on_address_space_and_a_large_one_is_told_of_it() {
    let project = Project::with(&[GAME, ("large.lua", "s = ('x'):rep(200e6) function TIC() end")]);
    let capped = |cart: &str| -> crate::project::Ran {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", "ulimit -v 400000 && exec \"$@\" --headless --frames 1", "sh"]);
        shell.arg(env!("CARGO_BIN_EXE_cartwheel")).arg(project.path(cart)).output().unwrap().into()
    };
    capped("game.lua").exits(0).prints("hello");
    capped("large.lua").exits(1).complains("the system has no more");
}

#[test]
fn a_build_says_what_the_label_or_the_stable_tic80_cannot_show() {
    for (code, output, warning) in [
        ("-- title: Пещера\n", "a.png", "shows `?` for 'П' in the title"),
        ("-- author: José\n", "a.png", "in the author"),
        (&format!("-- title: {}\n", "long ".repeat(20)), "a.png", "only a part of the title"),
        ("\nfunction later() paint(1,1,1) end", "a.tic", "a.lua:2: TIC-80 1.1 has no `paint`"),
        ("local fft=fft", "a.tic", "no `fft`"),
        ("function later() poke(0x14E30,1) end", "a.tic", "no PCM"),
        ("function BOOT() poke(85000+600,1) end", "a.tic", "no PCM"),
    ] {
        let project = Project::with(&[("a.lua", &format!("{code} function TIC() end"))]);
        project.run(&format!("build a.lua -o {output}")).exits(0).complains(warning);
    }
    let own = "-- title: Пещера\nfunction paint() end t={} function TIC() paint() t.fft=1 end";
    assert_eq!(Project::with(&[("a.lua", own)]).run("build a.lua -o a.tic").exits(0).stderr, "");
}

#[test]
#[cfg(not(windows))]
fn an_executable_named_for_windows_gets_a_warning() {
    let project = Project::with(&[GAME]);
    project.run("build game.lua --exe -o game.EXE").exits(0).complains("Windows cannot run it");
}
