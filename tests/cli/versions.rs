//! Where the version that passed comes from: this machine's store, or git.

use std::fs;
use std::process::Command;

use super::causes::blessed;
use crate::project::Project;

/// The same files in another folder, in which no test has ever run.
fn copy_of(project: &Project) -> Project {
    let copy = Project::with(&[]);
    for name in [
        "game.lua",
        "rules.lua",
        "tests/cave.tape",
        "tests/cave.golden/way.png",
        "tests/cave.golden/cave.png",
    ] {
        copy.write(name, fs::read(project.path(name)).unwrap());
    }
    copy
}

fn git(project: &Project, arguments: &str) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
    git.args(["-c", "commit.gpgsign=false"]).args(arguments.split(' '));
    let output = git.current_dir(project.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A commit that passes, and then one that walks too slowly to reach the cave.
fn repository() -> Project {
    let project = copy_of(&blessed());
    git(&project, "init -b main");
    git(&project, "add .");
    git(&project, "commit -m Start");
    project.edit("rules.lua", "walk = 2", "walk = 1");
    git(&project, "commit -am Tune");
    project
}

#[test]
fn with_no_version_a_failure_says_how_to_get_one() {
    let project = copy_of(&blessed());
    project.edit("rules.lua", "walk = 2", "walk = 1");
    project.run("test").exits(1).prints("pixels differ").prints("--against REV").omits("cause:");
}

#[test]
fn a_passing_run_adds_no_file_to_the_project() {
    let project = copy_of(&blessed());
    project.run("test").exits(0);
    assert_eq!(project.list(""), ["game.lua", "rules.lua", "tests"]);
    assert_eq!(project.list("tests"), ["cave.golden", "cave.tape"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_store_keeps_only_the_versions_that_tests_last_passed_with() {
    let project = blessed();
    for edit in 0..4 {
        project.edit("rules.lua", "return", &format!("--[[{edit}]] return"));
        project.run("test").exits(0);
    }
    let store = fs::read_dir(project.cache.path().join("cartwheel/passed")).unwrap();
    assert_eq!(store.flatten().filter(|entry| entry.path().is_dir()).count(), 1);
}

#[test]
#[ignore = "needs git: run .ci/history"]
fn git_gives_the_commit_that_last_changed_the_test() {
    let project = repository();
    project.run("test").exits(1).prints("rules.lua:2 is `walk = 1,`").prints("against:  commit ");
    project.run("test --bless").exits(1).prints("lost its way");
}

#[test]
#[ignore = "needs git: run .ci/history"]
fn git_gives_a_named_commit_or_refuses_it() {
    let project = repository();
    project.edit("rules.lua", "walk = 1", "walk = 3");
    project.run("test --against HEAD").exits(1).prints("was `walk = 1,`");
    project.run("test --against HEAD~").exits(1).prints("was `walk = 2,`");
    project.run("test --against nothing").exits(2).complains("git knows no such commit");
    project.run("test --against=--help").exits(2).complains("git knows no such commit");
}

#[test]
#[ignore = "needs git: run .ci/history"]
fn git_that_lacks_its_history_says_so() {
    let (origin, clone) = (repository(), Project::with(&[]));
    git(&clone, &format!("clone --no-local --depth 1 {} .", origin.path("").display()));
    clone.run("test").exits(1).prints("fetch-depth: 0").omits("cause:");
}
