//! A cart's files on disk: its art and modules, its tapes, and building them into one file.

mod bundle;
mod data;
mod disk;
mod executable;
mod load;
mod modules;
mod patience;
mod reach;
mod sounds;
mod strays;
mod tapes;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Slot;
pub(crate) use bundle::lua_modules_of;
pub use bundle::{BuildError, BuildOptions, Bundle, PageOptions};
pub use executable::Executable;
pub(crate) use modules::Folders;
pub use patience::Patience;
pub use sounds::SoundFile;

/// Files to load along with a cart.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// A sheet that replaces the tiles of bank 0, whatever the cart's tags say.
    pub tiles: Option<PathBuf>,
    /// A sheet that replaces the sprites of bank 0.
    pub sprites: Option<PathBuf>,
    /// A map that replaces the map of bank 0.
    pub map: Option<PathBuf>,
    /// Folders in which `require` looks after the cart's own.
    pub libs: Vec<PathBuf>,
    /// A file for any slot, in place of the tag of that name. The three fields above prevail.
    pub slots: BTreeMap<Slot, PathBuf>,
    /// For a cart whose files are being edited. It holds for modules that are required later too.
    pub patience: Patience,
}

impl LoadOptions {
    fn file(&self, slot: Slot) -> Option<&PathBuf> {
        let own_field = match slot.name() {
            "tiles" => &self.tiles,
            "sprites" => &self.sprites,
            "map" => &self.map,
            _ => &None,
        };
        own_field.as_ref().or(self.slots.get(&slot))
    }
}
