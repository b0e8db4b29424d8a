//! `test --watch`.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use crate::project::{Project, ctrl_c};

fn test_that_speed_is(name: &str, speed: u32) -> String {
    let body =
        format!("local game = boot('../game.lua') game:run(1) assert_eq(game.vars.speed, {speed})");
    format!("test('{name}', function() {body} end)")
}

#[test]
fn the_tests_run_again_when_a_module_is_saved_or_a_test_appears() {
    let project = Project::with(&[
        ("game.lua", "speed = require 'lib.tuning' function TIC() end"),
        ("lib/tuning.lua", "return 1"),
        ("tests/first_test.lua", &test_that_speed_is("first", 1)),
    ]);
    let mut child = project.command("test --watch").stdout(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = mpsc::channel();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
    // An editor's save may be seen twice, so each step waits for the run that it expects.
    let awaits = |summary: &str| {
        let mut lines = std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(60)).ok());
        lines.any(|line| line.contains(summary)) && lines.any(|line| line.contains("waiting"))
    };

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
