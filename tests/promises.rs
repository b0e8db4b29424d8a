//! What users stored with the release keeps working. See `tests/released/README.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::project::{Project, Ran};

/// The contents of every file under `root`, by its path from there.
fn files(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                found.insert(path.strip_prefix(root).unwrap().into(), fs::read(&path).unwrap());
            }
        }
    }
    found
}

/// A copy of the folder, so that no fault can change the original.
fn released() -> Project {
    let project = Project::with(&[]);
    for (path, bytes) in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")) {
        project.write(path.to_str().unwrap(), bytes);
    }
    project
}

#[track_caller]
fn succeeds(project: &Project, arguments: &str) -> Ran {
    let mut command = project.command(arguments);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    Ran::from(command.output().unwrap()).exits(0)
}

#[track_caller]
fn plays_as_released(project: &Project, cart: &str) {
    let play = format!("run {cart} --headless --input game/tests/play.tape --digest now.digest");
    let ran = succeeds(project, &play);
    assert_eq!(ran.stderr, "", "{cart}");
    assert_eq!(ran.stdout, project.read("play.trace"), "{cart}");
    assert_eq!(project.read("now.digest"), project.read("play.digest"), "{cart}");
    fs::remove_file(project.path("now.digest")).unwrap();
}

#[test]
fn tapes_and_scripts_match_their_goldens() {
    for when in ["off", "hot", "always"] {
        let command = format!("test game/tests --compile {when}");
        succeeds(&released(), &command).prints("12 passed, 0 failed");
    }
}

#[test]
fn blessing_changes_no_file() {
    let project = released();
    let before = files(&project.path("game"));
    succeeds(&project, "test game/tests --bless").prints("12 passed, 0 failed");
    let after = files(&project.path("game"));
    let paths = before.keys().chain(after.keys());
    let changed: Vec<_> = paths.filter(|&path| before.get(path) != after.get(path)).collect();
    assert!(changed.is_empty(), "{changed:?}");
}

#[test]
fn a_recording_traces_what_its_window_did() {
    let project = released();
    let ran = succeeds(&project, "run game/main.lua --headless --input game/tests/recorded.tape");
    assert_eq!(ran.stdout, project.read("recorded.trace"));
}

#[test]
fn built_carts_play_the_same_without_their_sources() {
    let project = released();
    for folder in ["lib", "game/parts", "game/art"] {
        fs::remove_dir_all(project.path(folder)).unwrap();
    }
    // The tape names this folder.
    fs::create_dir(project.path("lib")).unwrap();
    for extension in ["lua", "tic", "png"] {
        plays_as_released(&project, &format!("built/game.{extension}"));
        plays_as_released(&project, &format!("built/rebuilt.{extension}"));
    }
    plays_as_released(&project, "built/game.trailer");
}

#[test]
fn projects_play_the_same_as_they_are_and_built_anew() {
    let project = released();
    for source in ["game/main.lua --lib lib", "unpacked/main.lua"] {
        plays_as_released(&project, source);
        for built in ["new.lua", "new.tic", "new.png"] {
            succeeds(&project, &format!("build {source} -o {built}"));
            plays_as_released(&project, built);
        }
    }
}

#[test]
fn built_carts_unpack_and_build_again() {
    let project = released();
    for cart in ["game.lua", "game.tic", "game.png", "game.trailer", "rebuilt.png"] {
        let folder = cart.replace('.', "-");
        succeeds(&project, &format!("unpack built/{cart} -o {folder}"));
        plays_as_released(&project, &format!("{folder}/main.lua"));
        succeeds(&project, &format!("build {folder}/main.lua -o {folder}.tic"));
        plays_as_released(&project, &format!("{folder}.tic"));
    }
}

#[test]
fn sound_and_flags_files_and_what_was_built_of_them_play_the_same() {
    let project = released();
    succeeds(&project, "test 13f1fed/game/tests").prints("1 passed, 0 failed");
    succeeds(&project, "build 13f1fed/game/main.lua -o 13f1fed/anew.tic");
    let built =
        ["built/game.lua", "built/game.tic", "built/game.png", "built/game.trailer", "anew.tic"];
    for cart in built.into_iter().chain(["game/main.lua", "unpacked/main.lua"]) {
        let ran = succeeds(
            &project,
            &format!("13f1fed/{cart} --headless --frames 1100 --digest now.digest"),
        );
        assert_eq!((&*ran.stderr, ran.stdout), ("", project.read("13f1fed/play.trace")), "{cart}");
        assert_eq!(project.read("now.digest"), project.read("13f1fed/play.digest"), "{cart}");
    }
}

#[test]
fn a_comment_that_has_since_become_a_tag_does_not_stop_a_built_cart() {
    let project = released();
    let comments = "-- palette: gone.hex\n-- lib: ../gone\n";
    project.write("built/game.lua", comments.to_owned() + &project.read("built/game.lua"));
    plays_as_released(&project, "built/game.lua");
}
