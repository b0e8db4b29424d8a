//! Finding the Lua source that a cart requires: among the files that its host hands in, and else
//! among the libraries that ship inside the binary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

/// The source of the `vmath` library, which is also its definition for an editor.
pub const VMATH: &[u8] = include_bytes!("libraries/vmath.lua");
/// The same for `cartwheel.level`.
pub const LEVEL: &[u8] = include_bytes!("libraries/cartwheel/level.lua");
const BUNDLED: [(&str, &[u8]); 5] = [
    ("defold", include_bytes!("libraries/defold.lua")),
    ("vmath", VMATH),
    ("cartwheel.cells", include_bytes!("libraries/cartwheel/cells.lua")),
    ("cartwheel.flips", include_bytes!("libraries/cartwheel/flips.lua")),
    ("cartwheel.level", LEVEL),
];

pub const PLACES_LIMIT: usize = 10_000;
const PATH_LIMIT: usize = 1024;
const TEMPLATES_LIMIT: usize = 64;

/// A file of Lua source, or one of data turned into Lua.
#[derive(Debug, PartialEq, Eq)]
pub struct Module {
    /// The path to show in errors.
    pub name: String,
    /// The path within its folder, which says nothing of the machine.
    pub relative: String,
    pub source: Vec<u8>,
    /// What its author should know once it is used. Safe to print on a terminal.
    pub warning: Option<String>,
    pub tiles: Option<Tiles>,
}

/// What a build needs to know of the tile data in a map's module.
#[derive(Debug, PartialEq, Eq)]
pub struct Tiles {
    /// The module's source without it.
    pub source_without: Vec<u8>,
    /// Why `cartwheel.level` will refuse some of it.
    pub refusals: Vec<String>,
}

impl Module {
    pub fn is_level_library(&self) -> bool {
        self.source == LEVEL
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleError {
    /// The paths that were tried. Like a reason, they start from the folder that was searched and
    /// leave out where that is, since a cart can catch the error and draw it.
    NotFound(Vec<String>),
    /// Why the module cannot be had, as a clause that names the file.
    Refused(String),
}

/// The files that a cart may require.
pub trait ModuleFiles: Send + Sync {
    /// The first of these relative paths that is a file. It gives the same answer every time.
    fn find(&self, candidates: &[String]) -> Result<Arc<Module>, ModuleError>;
    /// The same for a file of data, whose path is one of these with another extension.
    fn find_data(&self, candidates: &[String]) -> Result<Option<Arc<Module>>, ModuleError>;
    /// Every path that `find` has looked at, whether or not a file was there.
    fn asked(&self) -> Vec<PathBuf>;
    /// Each module whose relative path has this `start`, but for one file, the cart's own.
    fn list(&self, start: &str, except: &Path) -> Vec<String>;
    /// The size in bytes of a file that `list` has given.
    fn size_of(&self, file: &str) -> u64;
    /// The same files, with nothing remembered of what has been read.
    fn unread(&self) -> Box<dyn ModuleFiles>;
}

/// A cart's modules. One that came from memory has no files, and only the bundled libraries.
#[derive(Default)]
pub struct Modules {
    pub files: Option<Box<dyn ModuleFiles>>,
    /// The module that each name first led to.
    found: Mutex<BTreeMap<String, Arc<Module>>>,
}

impl Modules {
    pub fn new(files: impl ModuleFiles + 'static) -> Self {
        Self { files: Some(Box::new(files)), ..Self::default() }
    }

    /// The same modules, for reading that is no part of a play and must not count against its limits.
    pub fn unread(&self) -> Self {
        Self { files: self.files.as_ref().map(|files| files.unread()), ..Self::default() }
    }

    /// The source that `require(name)` gets, given the cart's `package.path`.
    pub fn find(&self, name: &str, package_path: &str) -> Result<Arc<Module>, ModuleError> {
        let candidates = candidates(name, package_path).map_err(ModuleError::Refused)?;
        let in_files = self.files.as_ref().map(|files| files.find(&candidates));
        let module = match in_files.unwrap_or(Err(ModuleError::NotFound(Vec::new()))) {
            Err(missing @ ModuleError::NotFound(_)) => match (bundled(name), &self.files) {
                (None, Some(files)) => files.find_data(&candidates)?.ok_or(missing)?,
                (library, _) => library.ok_or(missing)?,
            },
            found => found?,
        };
        let mut found = self.found.lock();
        if found.len() < PLACES_LIMIT {
            found.entry(name.into()).or_insert_with(|| module.clone());
        }
        Ok(module)
    }

    /// Each name that has been found so far, with its module.
    pub fn found(&self) -> BTreeMap<String, Arc<Module>> {
        self.found.lock().clone()
    }
}

/// The relative paths that `package_path` gives for a module.
fn candidates(name: &str, package_path: &str) -> Result<Vec<String>, String> {
    let too_long = || format!("a module's path is over the limit of {PATH_LIMIT} bytes");
    if name.len() > PATH_LIMIT {
        return Err(too_long());
    }
    let file = name.replace('.', "/");
    let mut candidates = Vec::new();
    for template in package_path.split(';').filter(|template| !template.is_empty()) {
        if candidates.len() == TEMPLATES_LIMIT {
            return Err(format!("package.path is over the limit of {TEMPLATES_LIMIT} entries"));
        }
        if template.len() + template.matches('?').count() * file.len() > PATH_LIMIT {
            return Err(too_long());
        }
        let path = template.replace('?', &file).replace('\\', "/");
        candidates.push(path.trim_start_matches("./").to_owned());
    }
    Ok(candidates)
}

fn bundled(name: &str) -> Option<Arc<Module>> {
    static LOADED: [OnceLock<Arc<Module>>; BUNDLED.len()] = [const { OnceLock::new() }; _];
    let ((_, source), loaded) =
        BUNDLED.iter().zip(&LOADED).find(|(library, _)| library.0 == name)?;
    let name = format!("cartwheel/{}.lua", name.trim_start_matches("cartwheel."));
    let module = || {
        let (relative, source) = (name.clone(), source.to_vec());
        Arc::new(Module { relative, name, source, warning: None, tiles: None })
    };
    Some(loaded.get_or_init(module).clone())
}
