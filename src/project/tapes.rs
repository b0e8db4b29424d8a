//! Tapes on disk: reading one, and the paths in it, which start from its own folder.

use std::path::{Path, PathBuf};

use cartwheel_machine::{Slot, Tape, TapeError};

use crate::host::files::read_limited;
use crate::host::paths;

/// The largest tape that is read, in bytes: about ten hours of play with the mouse always moving.
pub const TAPE_SIZE_LIMIT: usize = 64 << 20;

/// What a tape can do only where there are files.
pub trait TapeOnDisk: Sized {
    /// Reads a tape from a file.
    fn load(path: impl AsRef<Path>) -> Result<Self, TapeError>;
    /// This tape naming one more file that the run depends on. `kind` is the tape's word for it, such as `font`.
    fn with_file(self, kind: &'static str, path: &Path) -> Self;
    /// This tape with its paths spelled for being saved at `tape`.
    fn moved_to(self, tape: impl AsRef<Path>) -> Self;
    /// The files of this kind that the tape names, as paths from the working directory.
    fn files(&self, kind: &str) -> impl Iterator<Item = PathBuf>;
    /// The files of art and sound that the tape names, as paths from the working directory.
    fn slots(&self) -> impl Iterator<Item = (Slot, PathBuf)>;
}

impl TapeOnDisk for Tape {
    fn load(path: impl AsRef<Path>) -> Result<Self, TapeError> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let bytes = read_limited(path, TAPE_SIZE_LIMIT, "a tape").map_err(|cause| {
            let message = format!("cannot read the tape: {cause}");
            TapeError { file: name.clone(), line: None, message }
        })?;
        let mut tape = Self::parse(&name, &bytes)?;
        tape.folder = Some(paths::folder_of(path));
        if let Some(project) = project_it_came_from(&tape) {
            tape.folder = Some(project);
        }
        Ok(tape)
    }

    fn with_file(mut self, kind: &'static str, path: &Path) -> Self {
        self.files.retain(|(named, _)| *named != kind || kind == "lib");
        let from_folder = self.folder.as_deref().map(|folder| paths::relative(path, folder));
        self.files.push((kind, from_folder.unwrap_or_else(|| path.to_owned())));
        self
    }

    fn moved_to(mut self, tape: impl AsRef<Path>) -> Self {
        let folder = paths::folder_of(tape.as_ref());
        let moved =
            |(kind, path): &(_, PathBuf)| (*kind, paths::relative(&locate(&self, path), &folder));
        self.files = self.files.iter().map(moved).collect();
        self.folder = Some(folder);
        self
    }

    fn files(&self, kind: &str) -> impl Iterator<Item = PathBuf> {
        let named = self.files.iter().filter(move |(named, _)| *named == kind);
        named.map(|(_, path)| locate(self, path))
    }

    fn slots(&self) -> impl Iterator<Item = (Slot, PathBuf)> {
        self.files
            .iter()
            .filter_map(|(word, path)| Some((Slot::from_name(word)?, locate(self, path))))
    }
}

/// A page or a window writes a tape for the folder that the cart is in, and its author then moves it into `tests`.
fn project_it_came_from(tape: &Tape) -> Option<PathBuf> {
    let (_, cart) = tape.files.iter().find(|(kind, _)| *kind == "cart")?;
    if cart.file_name() != Some(cart.as_os_str()) || locate(tape, cart).exists() {
        return None;
    }
    let folder = tape.folder.as_deref()?;
    let depth = paths::real(folder).ancestors().position(|it| it.ends_with("tests"))?;
    let project = paths::join(folder, Path::new(&"../".repeat(depth + 1)));
    project.join(cart).exists().then_some(project)
}

/// A path that `tape` names, from the working directory.
pub fn locate(tape: &Tape, path: &Path) -> PathBuf {
    paths::join(tape.folder.as_deref().unwrap_or(Path::new("")), path)
}
