//! The version of a game that last passed a test: from this machine's store, or else from git.
//!
//! Either way it is a folder that mirrors the file system, so `/home/kim/game/main.lua` is at
//! `FOLDER/home/kim/game/main.lua`. Relative paths between the files then hold as they are.

mod git;
mod store;

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use cartwheel_machine::Tape;
use path_clean::PathClean;

use super::Outcome;
use crate::host::paths;
use crate::project::locate;

pub(crate) use git::check_revision;
pub(super) use store::Keeper;

pub(super) struct OldVersion {
    root: PathBuf,
    /// Such as `commit 1a2b3c4`.
    pub name: String,
    /// Whether it is from a clone that lacks its history, and so may well be the version that fails.
    pub is_of_shallow_clone: bool,
    /// Removes the folder, if it is a temporary one.
    _scratch: Option<tempfile::TempDir>,
}

impl OldVersion {
    /// `against` is a revision that the user has named. Without `may_ask_git`, only the store is asked.
    pub fn find(
        test: &Outcome,
        against: Option<&str>,
        may_ask_git: bool,
    ) -> Result<Option<Self>, String> {
        let stored = store::find(test).filter(|_| against.is_none());
        // New goldens, say from a pull, mean that a newer version has passed elsewhere.
        if stored.as_ref().is_some_and(|(_, has_same_goldens)| *has_same_goldens)
            || !may_ask_git && against.is_none()
        {
            return Ok(stored.map(|(version, _)| version));
        }
        Ok(git::find(test, against)?.or(stored.map(|(version, _)| version)))
    }

    /// Where this version has `path`. A relative one is spelled from the mirror of the working folder, so that
    /// [`without_folder`](Self::without_folder) gives its own spelling back.
    pub fn path_of(&self, path: &Path) -> PathBuf {
        let path = paths::target_of(path);
        if path.is_absolute() {
            mirrored(&self.root, &path)
        } else {
            self.working_folder().join(path)
        }
    }

    fn working_folder(&self) -> PathBuf {
        mirrored(&self.root, &env::current_dir().unwrap_or_default())
    }

    /// `tape`, naming this version's files.
    pub fn tape_like(&self, tape: &Tape) -> io::Result<Tape> {
        fs::create_dir_all(self.working_folder())?;
        let mut moved = tape.clone();
        moved.folder = None;
        for (kind, path) in &mut moved.files {
            *path = self.path_of(&locate(tape, path));
            if *kind == "lib" {
                fs::create_dir_all(&path)?;
            }
        }
        Ok(moved)
    }

    /// `text`, with this version's files named as the game's own are.
    pub fn without_folder(&self, text: &str) -> String {
        let working_folder = self.working_folder().join("");
        text.replace(&*working_folder.to_string_lossy(), "")
            .replace(&*self.root.to_string_lossy(), "")
    }
}

fn mirrored(root: &Path, path: &Path) -> PathBuf {
    let mut mirrored = root.to_owned();
    for part in std::path::absolute(path).unwrap_or_default().clean().components() {
        match part {
            Component::Normal(name) => mirrored.push(name),
            // Windows has several spellings of one drive.
            Component::Prefix(drive) => mirrored.push(
                drive.as_os_str().to_string_lossy().replace(|c: char| !c.is_alphanumeric(), ""),
            ),
            _ => {}
        }
    }
    mirrored
}

/// Starts a mirror in an empty folder. The marker makes all of it one project, within which tags may reach.
fn start_mirror(root: &Path) -> io::Result<()> {
    fs::write(root.join(".git"), "")
}

fn add_to_mirror(root: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let copy = mirrored(root, path);
    copy.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(copy, bytes)
}
