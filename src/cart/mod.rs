//! A cart: its code and data, read from any of TIC-80's formats, and the formats of its art.
//! All of it works on bytes. `project` is what reads them from disk.

pub(crate) mod aseprite;
pub(crate) mod bank;
pub(crate) mod built;
mod cover;
pub(crate) mod csv_map;
pub(crate) mod donor;
pub(crate) mod encoding;
mod error;
pub(crate) mod flags;
pub(crate) mod header;
mod identity;
mod image;
mod include;
mod load;
pub(crate) mod lua_data;
pub(crate) mod midi;
mod modules;
pub(crate) mod notation;
pub(crate) mod palette;
mod picture;
mod pixels;
pub(crate) mod png_cart;
pub(crate) mod sheet;
pub(crate) mod stamp;
pub(crate) mod tags;
pub(crate) mod text;
pub(crate) mod tic;
pub(crate) mod tiled;
pub(crate) mod tokens;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use bank::{Bank, Region};
pub(crate) use error::Fault;
pub use error::LoadError;
pub use identity::Identity;
pub(crate) use load::{extension, is_text};
pub(crate) use modules::{Module, ModuleError, ModuleFiles, Modules, PLACES_LIMIT};

/// The most code that a cart holds, in bytes.
pub(crate) const CODE_LIMIT: usize = 512 << 10;
/// What `package.path` is until a cart changes it.
pub(crate) const DEFAULT_PACKAGE_PATH: &str = "?.lua;?/init.lua";

/// The largest module, in bytes.
pub(crate) const MODULE_LIMIT: usize = 4 << 20;
/// The largest cart, or file of art.
pub(crate) const FILE_LIMIT: usize = 16 << 20;

/// A program for the console, with its art and sound. Clones share their data.
///
/// ```
/// let cart = cartwheel::Cart::from_bytes("demo.lua", b"-- title: Demo\nfunction TIC() end")?;
/// assert_eq!(cart.tag("title").as_deref(), Some("Demo"));
/// # Ok::<(), cartwheel::LoadError>(())
/// ```
#[derive(Clone)]
pub struct Cart(Arc<Loaded>);

/// A cart while it is being put together.
pub(crate) struct Loaded {
    pub(crate) name: String,
    pub(crate) contents: Contents,
    pub(crate) warnings: Vec<String>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) modules: Modules,
    includes: include::Includes,
    /// A message for each `include` line whose file is missing.
    pub(crate) missing_includes: Vec<String>,
    is_project: bool,
    /// Whether it has a `PALETTE` section, as each built text has and an unpacked one has not.
    pub(crate) has_own_palette: bool,
    /// For each bank that a `.sound` file filled.
    pub(crate) sound_names: BTreeMap<usize, notation::Names>,
    /// Whether its `input` tag leaves the mouse out. A window asks in every frame.
    pub(crate) hides_pointer: bool,
    /// A warning that holds only if no other file gives the cart its sound, and bank 0 before any did.
    lost_waves: Option<(Fault, Arc<Bank>)>,
}

/// What a cart file holds, in any format.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Contents {
    pub(crate) code: Vec<u8>,
    pub(crate) banks: bank::Banks,
    /// TIC-80's number for the language, or 0 if the file gives none.
    language: u8,
}

impl Default for Contents {
    fn default() -> Self {
        Self { code: Vec::new(), banks: bank::empty_banks(), language: 0 }
    }
}

impl Cart {
    /// The cart's path as it was given, which errors use.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The name without its folder.
    pub(crate) fn file_name(&self) -> &str {
        self.name().rsplit(std::path::is_separator).next().unwrap_or_default()
    }

    /// A cart that has just been loaded, under another name.
    #[cfg(target_family = "wasm")]
    pub(crate) fn named(mut self, name: String) -> Self {
        Arc::get_mut(&mut self.0).expect("the cart has no clone yet").name = name;
        self
    }

    /// The Lua source, with the files that it includes. A Defold script's begins with a `require`
    /// of the adapter.
    pub fn code(&self) -> &[u8] {
        &self.0.contents.code
    }

    /// The value of a header tag such as `-- title: Pong`, unless it is missing or empty.
    pub fn tag(&self, name: &str) -> Option<String> {
        let value = header::tag(self.code(), name);
        (!value.is_empty()).then(|| String::from_utf8_lossy(value).into_owned())
    }

    /// What was odd about the files, though not enough to refuse them. Safe to print on a terminal.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The files on which the cart depends: itself, its art, and every place where it has looked
    /// for a module so far, whether or not one was there.
    pub fn files(&self) -> Vec<PathBuf> {
        let modules = self.0.modules.files.iter().flat_map(|files| files.asked());
        self.0.files.iter().cloned().chain(modules).collect()
    }

    /// The bytes whose MD5, in hex, is the name that TIC-80 gives to this cart's save file.
    pub fn tic80_save_key(&self) -> Vec<u8> {
        match header::tag(self.code(), "saveid") {
            [] => self.banks()[0].bytes().to_vec(),
            id => id[..id.len().min(63)].to_vec(),
        }
    }

    /// See [`built`].
    pub(crate) fn times_built(&self) -> u8 {
        built::times_built(self.code())
    }

    pub(crate) fn banks(&self) -> &[Arc<Bank>; 8] {
        &self.0.contents.banks
    }

    pub(crate) fn sound_names(&self, bank: usize) -> notation::Names {
        self.0.sound_names.get(&bank).cloned().unwrap_or_default()
    }

    pub(crate) fn contents(&self) -> &Contents {
        &self.0.contents
    }

    pub(crate) fn modules(&self) -> &Modules {
        &self.0.modules
    }

    pub(crate) fn missing_includes(&self) -> &[String] {
        &self.0.missing_includes
    }

    pub(crate) fn hides_pointer(&self) -> bool {
        self.0.hides_pointer
    }
}

impl fmt::Debug for Cart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cart").field(&self.name()).finish()
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents").field("code", &self.code.len()).finish_non_exhaustive()
    }
}
