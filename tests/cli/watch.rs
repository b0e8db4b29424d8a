//! `test --watch`.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::project::{Project, ctrl_c};

fn test_that_speed_is(name: &str, speed: u32) -> String {
    let body =
        format!("local game = boot('../game.lua') game:run(1) assert_eq(game.vars.speed, {speed})");
    format!("test('{name}', function() {body} end)")
}

/// Starts the command, and gives a function that tells whether a run with some summary comes.
fn watching(project: &Project) -> (Child, impl Fn(&str) -> bool) {
    let mut child = project.command("test --watch").stdout(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = mpsc::channel();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
    // An editor's save may be seen twice, so each step waits for the run that it expects.
    let awaits = move |summary: &str| {
        let mut lines = std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(60)).ok());
        lines.any(|line| line.contains(summary)) && lines.any(|line| line.contains("waiting"))
    };
    (child, awaits)
}

#[test]
fn the_tests_run_again_when_a_module_is_saved_or_a_test_appears() {
    let project = Project::with(&[
        ("game.lua", "speed = require 'lib.tuning' function TIC() end"),
        ("lib/tuning.lua", "return 1"),
        ("tests/first_test.lua", &test_that_speed_is("first", 1)),
    ]);
    let (child, awaits) = watching(&project);

    let mut seen = vec![awaits("1 passed")];
    project.write("lib/tuning.lua", "return 2");
    seen.push(awaits("1 failed"));
    project.write("tests/second_test.lua", test_that_speed_is("second", 2));
    seen.push(awaits("1 passed, 1 failed"));
    project.write("tests/first_test.lua", test_that_speed_is("first", 2));
    seen.push(awaits("2 passed"));
    ctrl_c(child).exits(130);
    assert_eq!(seen, [true; 4]);
}

#[test]
fn the_tests_run_again_when_a_golden_or_a_tagged_file_is_saved() {
    let project = Project::with(&[
        ("game.lua", "-- map: art/level.csv\nfunction TIC() trace(mget(0, 0)) end"),
        ("art/level.csv", "1"),
        ("tests/a.tape", "cart ../game.lua\npin trace\nframes 1"),
    ]);
    project.run("test --bless").exits(0);
    let golden = project.read("tests/a.golden/trace.txt");
    let (child, awaits) = watching(&project);

    let mut seen = vec![awaits("1 passed")];
    project.write("tests/a.golden/trace.txt", "");
    seen.push(awaits("1 failed"));
    project.write("tests/a.golden/trace.txt", golden);
    seen.push(awaits("1 passed"));
    project.write("art/level.csv", "2");
    seen.push(awaits("1 failed"));
    ctrl_c(child).exits(130);
    assert_eq!(seen, [true; 4]);
}
