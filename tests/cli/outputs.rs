//! No output costs the user a file.

use std::fs;

use crate::project::Project;

/// A game with a module that it requires late, one that it never does, art, a config and tests.
fn project() -> Project {
    let game = "n=0 function TIC() n=n+1 if n==500 then require 'late' end cls(n) end";
    let project = Project::with(&[
        ("game.lua", game),
        ("late.lua", "return 1"),
        ("unused.lua", "return 2"),
        ("level.csv", "1,2"),
        ("config.toml", "scale = 2"),
        ("tests/a.tape", "cart ../game.lua\npin trace\nsnap 2 two"),
        ("tests/b_test.lua", "test('b', function() end)"),
    ]);
    image::RgbImage::new(128, 128).save(project.path("sheet.png")).unwrap();
    project.run("test --bless").exits(0);
    project.run("build game.lua -o game.tic").exits(0);
    project.run("build game.lua -o game.png").exits(0);
    project
}

#[track_caller]
fn is_spared(project: &Project, command: &str, file: &str) {
    let before = fs::read(project.path(file)).unwrap();
    project.run(&format!("{command} {file}")).exits(2).complains(&format!("cannot write {file}"));
    assert!(fs::read(project.path(file)).unwrap() == before, "{command} {file}");
}

#[test]
fn no_output_replaces_a_file_of_another_kind() {
    let project = project();
    for file in [
        "game.lua",
        "late.lua",
        "unused.lua",
        "game.tic",
        "game.png",
        "sheet.png",
        "level.csv",
        "config.toml",
        "tests/a.tape",
        "tests/b_test.lua",
        "tests/a.golden/two.png",
    ] {
        for flag in ["--digest", "--wav", "--gif", "--screenshot"] {
            is_spared(&project, &format!("game.lua --headless --frames 1 {flag}"), file);
        }
        is_spared(&project, "test --junit", file);
        is_spared(&project, "build game.lua --exe -o", file);
    }
    for file in
        ["game.lua", "unused.lua", "sheet.png", "tests/b_test.lua", "tests/a.golden/two.png"]
    {
        is_spared(&project, "build game.lua -o", file);
    }
}

#[test]
fn an_output_replaces_an_earlier_one_of_its_kind() {
    let project = project();
    for command in [
        "game.lua --headless --frames 1 --digest d --wav w.wav --gif g.gif --screenshot s.png",
        "test --junit results.xml",
        "build game.lua -o built.lua",
        "build game.lua -o game.tic",
        "build game.lua -o game.png",
    ] {
        project.run(command).exits(0);
        project.run(command).exits(0);
    }
}

#[test]
fn an_input_is_spared_whatever_it_is_called() {
    let project = project();
    project.write("moves", "1 up");
    is_spared(&project, "game.lua --headless --input moves --digest", "moves");
    fs::copy(project.path("sheet.png"), project.path("letters")).unwrap();
    is_spared(&project, "game.lua --headless --frames 1 --font letters --wav", "letters");
}

#[test]
#[cfg(unix)]
fn a_link_is_judged_by_the_file_that_it_leads_to() {
    let project = project();
    std::os::unix::fs::symlink("unused.lua", project.path("out.txt")).unwrap();
    is_spared(&project, "game.lua --headless --frames 1 --digest", "out.txt");
}

#[test]
fn a_read_only_file_is_never_replaced() {
    let project = project();
    project.write("digest", "old");
    for file in ["game.tic", "digest", "tests/a.golden/two.png"] {
        let mut permissions = fs::metadata(project.path(file)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(project.path(file), permissions).unwrap();
    }
    is_spared(&project, "build game.lua -o", "game.tic");
    is_spared(&project, "game.lua --headless --frames 1 --digest", "digest");
    project.write("game.lua", "function TIC() cls(9) end");
    project.run("test --bless").exits(2).prints("two.png: it is read-only");
}

#[test]
fn a_report_of_the_users_own_stays() {
    let project =
        Project::with(&[("tests/a_test.lua", "error 'no'"), ("site/report.html", "mine")]);
    project.run("test -o site").exits(1).complains("a page of your own");
    assert_eq!(project.read("site/report.html"), "mine");
}

#[test]
fn a_run_too_long_for_a_wav_is_refused_before_its_first_frame() {
    let project = Project::with(&[("game.lua", "function TIC() trace 'ran' exit() end")]);
    let ran = project.run("game.lua --headless --frames 1460874 --wav a.wav").exits(2);
    assert_eq!(ran.complains("1460873 frames at most").stdout, "");
    project.run("game.lua --headless --frames 1460873 --wav a.wav").exits(0);
}

#[test]
fn a_golden_is_small() {
    let busy =
        "function TIC() for y=0,135 do for x=0,239 do pix(x,y,x//8*(y//8)+(x~y)%3) end end end";
    let many = "function TIC() cls() end function BDR(row) poke(0x3FC0,row) poke(0x3FC3,row) pix(0,row,1) end";
    for code in [busy, many] {
        let project =
            Project::with(&[("a.lua", code), ("tests/a.tape", "cart ../a.lua\nsnap 2 a")]);
        project.run("test --bless").exits(0);
        project.run("test").exits(0);
        assert!(fs::metadata(project.path("tests/a.golden/a.png")).unwrap().len() < 8000);
    }
}

#[test]
fn the_program_and_a_built_game_print_their_licences() {
    let project = Project::with(&[("game.lua", "function TIC() end")]);
    project.run("build game.lua --exe -o game.exe").exits(0);
    let game = std::process::Command::new(project.path("game.exe")).arg("--licenses").output();
    for ran in [project.run("--licenses"), game.unwrap().into()] {
        ran.exits(0).prints("Lua.org, PUC-Rio").prints("TIC-80").prints("blip_buf").prints("winit");
    }
}
