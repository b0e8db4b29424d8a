//! The one rule for what an output may replace. Every file whose name the user chooses passes it.
//!
//! An output replaces a file only if the command does not read it, no other output has its name,
//! and it is an earlier output of the same kind that nobody has worked on since. So a flag whose
//! value was forgotten, or a slip of the shell's completion, costs no cart, module, art, test or
//! golden. [`WholeFile`] adds that a read-only file is never replaced.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cartwheel_machine::cart::extension;
use cartwheel_machine::cart::stamp::is_as_made;

use crate::host::files::{WholeFile, read_limited};
use crate::host::paths::real;
use crate::project::Executable;
use crate::terminal::Failure;

/// How every report of `cartwheel test` starts.
pub const REPORT_OPENING: &str = "<!doctype html>\n<!-- cartwheel test report -->\n";

/// How every flame graph starts.
pub const FLAME_OPENING: &str = "<?xml version=\"1.0\"?>\n<!-- cartwheel flame graph -->\n";

/// A tape as `cartwheel solve` writes it, with a checksum that tells later whether it has been edited.
pub fn as_solution(tape: &str) -> String {
    format!(
        "# Found by `cartwheel solve`; checksum {:08x}\n{tape}",
        crc32fast::hash(tape.as_bytes())
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    /// A cart, a page or a song, which carries a checksum as people may go on to edit it.
    Made,
    Executable,
    #[cfg_attr(not(feature = "window"), allow(dead_code, reason = "only the window records"))]
    Tape,
    /// A tape that a search has found.
    Solution,
    Screenshot,
    Report,
    Profile,
    /// A digest, a sound, an animation, JUnit XML or coverage.
    Other,
}

/// The files that a command reads, and the outputs that it has claimed so far.
pub struct Outputs {
    read: Vec<PathBuf>,
    claimed: Vec<PathBuf>,
}

impl Outputs {
    pub fn sparing(read: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { read: read.into_iter().chain(env::current_exe()).collect(), claimed: Vec::new() }
    }

    /// Starts the file at `path`, if the rule allows it.
    pub fn create(&mut self, path: &Path, kind: OutputKind) -> Result<WholeFile, Failure> {
        self.claim(path, kind).map_err(|reason| Failure::cannot_write(path, reason))?;
        WholeFile::create(path).map_err(|cause| Failure::cannot_write(path, cause))
    }

    /// The same, in a folder that is made if it must be.
    pub fn create_with_folder(
        &mut self,
        path: &Path,
        kind: OutputKind,
    ) -> Result<WholeFile, Failure> {
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.map_err(|cause| Failure::cannot_write(path, cause))?;
        self.create(path, kind)
    }

    fn claim(&mut self, path: &Path, kind: OutputKind) -> Result<(), String> {
        // A pipe or a device is written to, and not replaced.
        if path.exists() && !path.is_file() {
            return Ok(());
        }
        let file = real(path);
        if self.claimed.contains(&file) {
            return Err("two outputs have that name".into());
        }
        if file.is_file() && self.read.iter().any(|read| real(read) == file) {
            return Err("this command reads it; choose another name".into());
        }
        if let Some(what) = other_kind(&file, kind) {
            return Err(format!(
                "that would replace {what}; choose another name, or delete it first"
            ));
        }
        self.claimed.push(file);
        Ok(())
    }
}

/// Gives the `file` that was created for `path` its content, and puts it in place.
pub fn finish_with(mut file: WholeFile, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = file.write_all(bytes).and_then(|()| file.finish());
    written.map_err(|cause| Failure::cannot_write(path, cause))
}

/// What the existing `file` is, if it is something that people make or commit, and not of this `kind`.
fn other_kind(file: &Path, kind: OutputKind) -> Option<&'static str> {
    fs::metadata(file).ok().filter(|about| about.len() > 0)?;
    let bytes = || read_limited(file, 16 << 20, "a file").unwrap_or_default();
    if file.parent().is_some_and(|folder| extension(folder) == "golden") {
        return Some("a golden");
    }
    if kind == OutputKind::Report {
        return (!bytes().starts_with(REPORT_OPENING.as_bytes())).then_some("a page of your own");
    }
    if kind == OutputKind::Made {
        let is_ours = read_limited(file, 1 << 30, "a file").is_ok_and(|bytes| is_as_made(&bytes));
        return (!is_ours)
            .then_some("a file that has been edited, or that this cartwheel did not make");
    }
    if kind == OutputKind::Executable {
        return Executable::read(file).is_none().then_some("a file that is no built game");
    }
    match (extension(file).as_str(), kind) {
        ("png", OutputKind::Screenshot) => {
            let size = image::image_dimensions(file).ok()?;
            (![(240, 136), (256, 144)].contains(&size)).then_some("a picture that is no screenshot")
        }
        ("svg", OutputKind::Profile) => (!bytes().starts_with(FLAME_OPENING.as_bytes()))
            .then_some("a picture that is no flame graph"),
        ("tape" | "replay", OutputKind::Tape) => None,
        ("tape", OutputKind::Solution) => {
            (!is_unedited_solution(&bytes())).then_some("a tape of your own")
        }
        ("lua" | "script", _) => Some("Lua code"),
        ("tic", _) => Some("a cart"),
        ("png" | "aseprite" | "ase", _) => Some("a picture"),
        ("hex" | "gpl" | "pal", _) => Some("a palette"),
        ("csv" | "tmx" | "tmj" | "tsx" | "tsj" | "ldtk" | "ldtkl" | "map", _) => Some("a map"),
        ("sound", _) => Some("sound that someone wrote"),
        ("mid" | "midi", _) => Some("a song"),
        ("tape", _) => Some("a tape"),
        ("html" | "htm" | "zip", _) => Some("a page"),
        ("toml", _) => Some("a config file"),
        ("pmem", _) => Some("a saved game"),
        _ => None,
    }
}

fn is_unedited_solution(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    text.split_once('\n').is_some_and(|(_, tape)| as_solution(tape) == text)
}
