//! The two rules of docs/architecture.md that Cargo cannot keep, checked on the text of the sources.

use std::fs;
use std::path::Path;

/// Each line under `path` that has one of `words`, comments and tests left out.
fn lines_with(words: &[&str], path: &Path) -> Vec<String> {
    if path.file_stem().is_some_and(|name| name == "tests" || name == "oracle") {
        return Vec::new();
    }
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| lines_with(words, &entry.unwrap().path())).collect();
    }
    if path.extension().is_some_and(|extension| extension != "rs") {
        return Vec::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = code.lines().filter(|line| !line.trim().starts_with("//"));
    let found = lines.filter(|line| words.iter().any(|word| line.contains(word)));
    found.map(|line| format!("{}: {line}", path.display())).collect()
}

#[track_caller]
fn assert_never_says(folder: &str, words: &[&str]) {
    let found = lines_with(words, &Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn the_inner_crates_use_no_disk_thread_or_clock_and_name_no_flag() {
    let of_a_system = [
        "fs::",
        "File::open",
        "thread::",
        "env::",
        "process::",
        "Instant",
        "SystemTime",
        "canonicalize",
        ".exists()",
    ];
    let flags = ["--timeout", "--memory", "--tiles", "--lib", "--record", "--reload"];
    for name in ["machine", "import", "runtime", "web"] {
        assert_never_says(&format!("crates/{name}/src"), &[&of_a_system[..], &flags].concat());
    }
    assert!(
        !lines_with(&of_a_system, &Path::new(env!("CARGO_MANIFEST_DIR")).join("src/host"))
            .is_empty()
    );
}

#[test]
fn nothing_but_the_command_imports_the_command_line_or_the_window() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        for front_end in ["cli", "window", "debug_adapter"] {
            if name != front_end && name != "command.rs" {
                assert_never_says(&format!("src/{name}"), &[&format!("crate::{front_end}")]);
            }
        }
    }
}
