//! A cart's files on disk: its art and modules, its tapes, and building them into one file.

mod bundle;
mod data;
mod disk;
mod executable;
mod file_reader;
mod flips;
mod load;
mod modules;
mod reach;
mod sounds;
mod strays;
mod tapes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use bundle::{BuildError, BuildOptions, Bundle, GoalFrame, PageOptions};
pub(crate) use bundle::{code_size_warning, lua_modules_of};
use cartwheel_machine::Slot;
pub use disk::is_lfs_pointer;
pub use executable::Executable;
pub use file_reader::FileReader;
pub use load::{load, load_with};
pub(crate) use modules::Folders;
pub use sounds::{SoundFile, import_song};
pub use tapes::{TAPE_SIZE_LIMIT, TapeOnDisk, locate};

/// Files to load along with a cart.
#[derive(Clone, Default)]
pub struct LoadOptions {
    /// Folders in which `require` looks after the cart's own.
    pub libs: Vec<PathBuf>,
    /// A file for any slot, in place of the tag of that name.
    pub slots: BTreeMap<Slot, PathBuf>,
    /// For a cart whose files are being edited. It holds for modules that are required later too.
    pub reader: FileReader,
}
