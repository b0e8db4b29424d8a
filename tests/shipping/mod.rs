//! From an empty folder to a shipped game: `new`, `build` and `unpack`, run as a user runs them.

mod assets;
mod build;
mod defects;
mod definitions;
mod executables;
mod include;
mod modules;
mod outputs;
mod pages;
mod privacy;
mod projects;
mod workflow;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const CARTWHEEL: &str = env!("CARGO_BIN_EXE_cartwheel");

/// A temporary working directory.
struct Desk(tempfile::TempDir);

#[derive(Debug)]
struct Finished {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    fn run_program(&self, program: &Path, words: &str) -> Finished {
        let mut command = Command::new(program);
        let output = command.args(words.split(' ')).current_dir(&self.0).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8_lossy(&b).into());
        Finished { code: output.status.code(), out, err }
    }

    fn run(&self, words: &str) -> Finished {
        self.run_program(CARTWHEEL.as_ref(), words)
    }

    /// Runs a command that must succeed without a warning, and gives its output.
    #[track_caller]
    fn ok(&self, words: &str) -> String {
        let outcome = self.run(words);
        assert!(outcome.code == Some(0) && outcome.err.is_empty(), "{words}: {outcome:?}");
        outcome.out
    }

    #[track_caller]
    fn fails(&self, words: &str, code: i32, cause: &str) {
        let outcome = self.run(words);
        assert!(outcome.code == Some(code) && outcome.err.contains(cause), "{words}: {outcome:?}");
    }

    /// The traces and then the digests of a run.
    #[track_caller]
    fn play(&self, cart: &str, frames: u32) -> String {
        self.ok(&format!("run {cart} --headless --frames {frames} --digest digest"))
            + &self.read("digest")
    }

    /// Builds to every format in a folder without the sources, and gives the build's warnings.
    #[track_caller]
    fn assert_builds_play_the_same(&self, cart: &str, frames: u32) -> String {
        let expected = self.play(cart, frames);
        fs::create_dir_all(self.path("out")).unwrap();
        let mut warnings = String::new();
        for built in ["out/built.lua", "out/built.tic", "out/built.png"] {
            let outcome = self.run(&format!("build {cart} -o {built}"));
            assert_eq!(outcome.code, Some(0), "{outcome:?}");
            assert_eq!(self.play(built, frames), expected, "{built}");
            warnings = outcome.err;
        }
        warnings
    }
}

/// Code that runs only after the build's trial run has ended.
fn late(code: &str) -> String {
    format!(
        "local frame = 0\nfunction TIC() frame = frame + 1 if frame == 70 then\n{code}\nend end"
    )
}

/// Without the `window` feature, this binary is no runtime for players.
const EXE: &str = if cfg!(feature = "window") { "--exe" } else { "--exe --force" };

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
