//! Tells the crate what it cannot see for itself: whether the target has sound, and where the sources are from.

mod origin;

use std::env;
use std::path::{Path, PathBuf};

/// The targets on which Cargo.toml brings in `maudio-sys`. On any other the player is silent.
const WITH_SOUND: [&str; 13] = [
    "aarch64-apple-darwin",
    "aarch64-pc-windows-msvc",
    "aarch64-unknown-linux-gnu",
    "aarch64-unknown-linux-musl",
    "i686-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-gnu",
    "x86_64-pc-windows-msvc",
    "x86_64-unknown-dragonfly",
    "x86_64-unknown-freebsd",
    "x86_64-unknown-linux-gnu",
    "x86_64-unknown-netbsd",
    "x86_64-unknown-openbsd",
];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    println!("cargo::rustc-check-cfg=cfg(silent, fuzzing)");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    if !WITH_SOUND.contains(&&*target) {
        println!("cargo::rustc-cfg=silent");
    }
    // A cart may recurse as deep as on Linux, whose main thread has eight times this stack.
    if target.ends_with("-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
    record_origin(&out);
    println!("cargo::rerun-if-changed=build");
}

fn record_origin(out: &Path) {
    let sources =
        PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-env=CARTWHEEL_ORIGIN={}", origin::record(&sources, out));
    println!("cargo::rerun-if-env-changed=CARTWHEEL_GIT");
    println!("cargo::rerun-if-env-changed=CARTWHEEL_REV");
    // What is installed must know its commit, but a contributor should not wait for a rebuild after each.
    if env::var("PROFILE").is_ok_and(|profile| profile == "release")
        && let Some(log) = origin::git(&sources, &["rev-parse", "--git-path", "logs/HEAD"])
        && sources.join(&log).exists()
    {
        println!("cargo::rerun-if-changed={log}");
    }
}
