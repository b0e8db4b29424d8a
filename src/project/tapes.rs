//! Tapes on disk: reading one, and the paths in it, which start from its own folder.

use std::path::{Path, PathBuf};

use crate::files::read_limited;
use crate::system::paths;
use crate::{Input, Setup, Slot, Tape, TapeError, TapeFile};

/// The largest tape that is read, in bytes: about ten hours of play with the mouse always moving.
const SIZE_LIMIT: usize = 64 << 20;

impl Tape {
    /// Reads a tape from a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, TapeError> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let bytes = read_limited(path, SIZE_LIMIT, "a tape").map_err(|cause| {
            let message = format!("cannot read the tape: {cause}");
            TapeError { file: name.clone(), line: None, message }
        })?;
        let mut tape = Self::parse(&name, &bytes)?;
        tape.folder = Some(paths::folder_of(path));
        Ok(tape)
    }

    /// The tape of a run of `cart`, to be saved at `tape`. `inputs` starts with frame 1.
    ///
    /// Snaps outside the run, or whose name is taken or cannot name a file, are left out.
    pub fn record(
        cart: impl AsRef<Path>,
        tape: impl AsRef<Path>,
        setup: &Setup,
        inputs: &[Input],
        snaps: &[(u64, String)],
    ) -> Self {
        Self::of_play(setup, inputs, snaps).moved_to(tape).with_file(TapeFile::Cart, cart)
    }

    /// This tape naming one more file that the run depends on, such as a sheet given by a flag.
    #[must_use]
    pub fn with_file(self, kind: TapeFile, path: impl AsRef<Path>) -> Self {
        self.naming(kind.word(), path.as_ref())
    }

    /// This tape naming a file of art or sound, in place of the cart's tag of that name.
    #[must_use]
    pub fn with_slot(self, slot: Slot, path: impl AsRef<Path>) -> Self {
        self.naming(slot.name(), path.as_ref())
    }

    pub(crate) fn naming(mut self, kind: &'static str, path: &Path) -> Self {
        self.files.retain(|(named, _)| *named != kind || kind == "lib");
        let from_folder = self.folder.as_deref().map(|folder| paths::relative(path, folder));
        self.files.push((kind, from_folder.unwrap_or_else(|| path.to_owned())));
        self
    }

    /// This tape with its paths spelled for being saved at `tape`.
    #[must_use]
    pub fn moved_to(mut self, tape: impl AsRef<Path>) -> Self {
        let folder = paths::folder_of(tape.as_ref());
        let moved =
            |(kind, path): &(_, PathBuf)| (*kind, paths::relative(&self.locate(path), &folder));
        self.files = self.files.iter().map(moved).collect();
        self.folder = Some(folder);
        self
    }

    /// The files of this kind that the tape names, as paths from the working directory.
    pub fn files(&self, kind: TapeFile) -> impl Iterator<Item = PathBuf> {
        let named = self.files.iter().filter(move |(named, _)| *named == kind.word());
        named.map(|(_, path)| self.locate(path))
    }

    /// The files of art and sound that the tape names, as paths from the working directory.
    pub fn slots(&self) -> impl Iterator<Item = (Slot, PathBuf)> {
        self.files
            .iter()
            .filter_map(|(word, path)| Some((Slot::from_name(word)?, self.locate(path))))
    }

    fn locate(&self, path: &Path) -> PathBuf {
        paths::join(self.folder.as_deref().unwrap_or(Path::new("")), path)
    }
}
