//! A cart that is ready to run: the contents of its file, and the modules that it can require or include.
//! All of it works on bytes, which the host reads from disk.

pub mod built;
pub mod flips;
mod include;
mod load;
mod modules;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use cartwheel_machine::bindings::GameControls;
use cartwheel_machine::cart::{Bank, Contents, Fault, Identity, header};
use cartwheel_machine::sound::{SoundNames, Sounds};

pub use modules::{LEVEL, Module, ModuleError, ModuleFiles, Modules, PLACES_LIMIT, Tiles, VMATH};

/// What `package.path` is until a cart changes it.
pub const DEFAULT_PACKAGE_PATH: &str = "?.lua;?/init.lua";

/// A program for the console, with its art and sound. Clones share their data.
#[derive(Clone)]
pub struct Cart(Arc<Loaded>);

/// What a [`Cart`] holds. Only while it is being put together can it be changed.
#[derive(Default)]
pub struct Loaded {
    pub name: String,
    pub contents: Contents,
    /// What was odd about the files, though not enough to refuse them. Safe to print on a terminal.
    pub warnings: Vec<String>,
    pub files: Vec<PathBuf>,
    pub modules: Modules,
    includes: include::Includes,
    /// A message for each `include` line whose file is missing.
    pub missing_includes: Vec<String>,
    /// Whether it is a text that someone edits, and no built cart.
    pub is_project: bool,
    /// Whether it has a `PALETTE` section, as each built text has and an unpacked one has not.
    pub has_own_palette: bool,
    /// For each bank that a `.sound` file filled.
    pub sound_names: BTreeMap<usize, SoundNames>,
    /// The files that lie on its sheets.
    pub sheet_files: Vec<SheetFile>,
    /// What its `button` tags say.
    pub controls: GameControls,
    /// Whether its `input` tag leaves the mouse out. A window asks in every frame.
    pub hides_pointer: bool,
    /// A warning that holds only if no other file gives the cart its sound, and bank 0 before any did.
    lost_waves: Option<(Fault, Arc<Bank>)>,
}

/// A picture or an Aseprite file, and where it lies on a cart's sheets.
pub struct SheetFile {
    /// Its path from the cart's folder.
    pub name: String,
    pub bank: usize,
    /// The ids of all the tiles of each frame.
    pub frames: Vec<Vec<usize>>,
}

impl Loaded {
    /// The file that a tile came from, and the index of its frame there.
    pub fn sheet_file(&self, bank: usize, id: usize) -> Option<(&SheetFile, usize)> {
        let mut files = self.sheet_files.iter().filter(|file| file.bank == bank);
        files.find_map(|file| Some((file, file.frames.iter().position(|it| it.contains(&id))?)))
    }
}

impl Cart {
    /// The cart's path as it was given, which errors use.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The name without its folder.
    pub fn file_name(&self) -> &str {
        self.name().rsplit(std::path::is_separator).next().unwrap_or_default()
    }

    /// A cart that has just been loaded, under another name.
    #[cfg(target_family = "wasm")]
    pub fn named(mut self, name: String) -> Self {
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

    /// Which game it is.
    pub fn identity(&self) -> Identity {
        Identity::of(self.code())
    }

    /// The effects and tracks of one of its eight banks.
    pub fn sounds(&self, bank: usize) -> Sounds {
        Sounds::of_bank(&self.banks()[bank], self.sound_names(bank))
    }

    /// See [`built`].
    pub fn times_built(&self) -> u8 {
        built::times_built(self.code())
    }

    pub fn banks(&self) -> &[Arc<Bank>; 8] {
        &self.0.contents.banks
    }

    pub fn sound_names(&self, bank: usize) -> SoundNames {
        self.0.sound_names.get(&bank).cloned().unwrap_or_default()
    }
}

impl Deref for Cart {
    type Target = Loaded;

    fn deref(&self) -> &Loaded {
        &self.0
    }
}

impl fmt::Debug for Cart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cart").field(&self.name()).finish()
    }
}
