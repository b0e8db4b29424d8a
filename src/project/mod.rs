//! A cart's files on disk: its art and modules, its tapes, and building them into one file.

mod art;
mod bundle;
mod disk;
mod executable;
mod load;
mod modules;
mod sounds;
mod tapes;

use std::path::PathBuf;

pub use bundle::{BuildError, Bundle};
pub(crate) use modules::Folders;
pub use sounds::SoundFile;

/// Files to load along with a cart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// A PNG sheet that replaces the tiles of bank 0, whatever the cart's tags say.
    pub tiles: Option<PathBuf>,
    /// A PNG sheet that replaces the sprites of bank 0.
    pub sprites: Option<PathBuf>,
    /// A CSV or Tiled map that replaces the map of bank 0.
    pub map: Option<PathBuf>,
    /// Folders in which `require` looks after the cart's own.
    pub libs: Vec<PathBuf>,
}
