//! The GitHub workflow of a new project, and the pin that it gets.
#![cfg(target_os = "linux")]

#[allow(dead_code, reason = "only the build script makes the whole record")]
#[path = "../../build/origin.rs"]
mod origin;

use super::*;

fn workflow() -> String {
    let desk = Desk::with(&[]);
    desk.ok("new game");
    desk.read("game/.github/workflows/test.yml")
}

/// Runs a script in the desk's folder, as GitHub runs a step's. Gives its output, as an error if it fails.
fn shell(desk: &Desk, script: &str, variables: &[(&str, &str)]) -> Result<String, String> {
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(&desk.0).envs(variables.iter().copied());
    for file in ["GITHUB_OUTPUT", "GITHUB_PATH"] {
        command.env(file, desk.path(file));
    }
    let output = command.env("HOME", desk.path("")).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() { Ok(text.trim().into()) } else { Err(text) }
}

fn nth_script(workflow: &str, index: usize) -> &str {
    workflow.split("run: |").nth(index + 1).unwrap().split_once("\n      - ").unwrap().0
}

/// Makes the repository `ours.git`, and gives the hash of its one commit, which has the tag `v1`.
fn repository(desk: &Desk) -> String {
    let script = "git init -q ours.git && cd ours.git && git config user.name a && git config user.email a@example.com
        git commit -q --allow-empty -m a && git tag -a v1 -m a && git rev-parse HEAD";
    shell(desk, script, &[]).unwrap()
}

#[test]
fn the_pin_is_in_the_file_and_no_step_runs_pasted_text() {
    let workflow = workflow();
    let commit = env!("CARTWHEEL_ORIGIN").split('\x1f').nth(1).unwrap();
    assert!(
        workflow.contains(&format!("CARTWHEEL_REV: \"{commit}\"")) && !workflow.contains("vars.")
    );
    // GitHub pastes an expression's value into a script, where the shell would run it as code.
    for step in workflow.split("\n      - ") {
        assert!(!step.split_once("run:").is_some_and(|(_, run)| run.contains("${{")), "{step}");
    }
}

#[test]
fn the_cache_key_follows_the_url_and_commit_and_needs_both() {
    let workflow = workflow();
    let key = |url: &str, commit: &str| {
        let desk = Desk::with(&[]);
        let variables = [("CARTWHEEL_GIT", url), ("CARTWHEEL_REV", commit)];
        shell(&desk, nth_script(&workflow, 0), &variables).map(|_| desk.read("GITHUB_OUTPUT"))
    };
    let (old, new) = ("a1".repeat(20), "b2".repeat(20));
    let first = key("ours.git", &old).unwrap();
    assert!(first.starts_with("key="), "{first}");
    assert_eq!(key("ours.git", &old).unwrap(), first);
    assert_ne!(key("ours.git", &new).unwrap(), first);
    assert_ne!(key("fork.git", &old).unwrap(), first);
    assert!(key("", &old).unwrap_err().contains("CARTWHEEL_GIT"));
    for unpinned in ["", "main", "a1a1a1a"] {
        assert!(key("ours.git", unpinned).unwrap_err().contains("CARTWHEEL_REV"));
    }
}

#[test]
fn a_released_commit_is_downloaded_and_checked_and_any_other_is_compiled() {
    let desk = Desk::with(&[("ours/releases/download/v1/cartwheel", "released")]);
    let (commit, url) = (repository(&desk), format!("file://{}", desk.path("ours.git").display()));
    let pack =
        "cd ours/releases/download/v1 && tar -czf cartwheel-linux-$(uname -m).tar.gz cartwheel";
    shell(&desk, &format!("{pack} && sha256sum *.gz >SHA256SUMS"), &[]).unwrap();
    let script = format!("cargo() {{ echo compiled; }}\n{}", nth_script(&workflow(), 1));
    let install =
        |commit| shell(&desk, &script, &[("CARTWHEEL_GIT", &url), ("CARTWHEEL_REV", commit)]);

    let unreleased = "a1".repeat(20);
    assert_eq!(install(&unreleased).unwrap(), "compiled");
    assert!(!install(&commit).unwrap().contains("compiled"));
    assert_eq!(desk.read("cartwheel/bin/cartwheel"), "released");
    desk.write("ours/releases/download/v1/cartwheel", "tampered");
    shell(&desk, pack, &[]).unwrap();
    assert!(install(&commit).unwrap_err().contains("FAILED"));
}

#[test]
fn the_origin_of_a_clone_a_git_install_and_a_package_is_found() {
    let desk = Desk::with(&[(
        "ours.git/package/.cargo_vcs_info.json",
        r#"{ "git": { "sha1": "c0ffee" } }"#,
    )]);
    let commit = repository(&desk);
    shell(&desk, "git clone -q ours.git checkout && git -C ours.git remote add origin git@example.com:a/b.git", &[]).unwrap();
    desk.write(
        "ours.git/FETCH_HEAD",
        format!("{commit}\t\tbranch 'main' of https://example.com/c/d\n"),
    );
    desk.write("ours.git/vendored/Cargo.toml", "");
    assert_eq!(origin::url(&desk.path("ours.git")).unwrap(), "git@example.com:a/b.git");
    assert_eq!(origin::url(&desk.path("checkout")).unwrap(), "https://example.com/c/d");
    let commits = ["checkout", "ours.git/package", "ours.git/vendored"]
        .map(|it| origin::commit(&desk.path(it)));
    assert_eq!(commits, [Some(commit), Some("c0ffee".into()), None]);
}

#[test]
fn the_pinned_url_has_no_token_and_is_no_folder() {
    for url in [
        "git@example.com:a/b.git",
        "ssh://git@example.com:22/a/b.git",
        "https://ann:token@example.com/a/b.git",
    ] {
        assert_eq!(origin::public(url).unwrap(), "https://example.com/a/b.git");
    }
    for url in ["/home/ann/b", "file:///home/ann/b", "C:/b", "https://example.com/a\"b"] {
        assert_eq!(origin::public(url), None);
    }
}
