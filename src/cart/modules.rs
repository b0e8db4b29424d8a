//! Finding the Lua source that a cart requires. This is the file sandbox: whatever name and
//! search path a cart gives, it reaches only `.lua` files that really lie under its own folder or
//! a library folder, and learns nothing about what exists elsewhere.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::disk::{self, extension, tidy};
use super::encoding::decode_lua;

/// The libraries that ship inside the binary.
const BUNDLED: [(&str, &[u8]); 2] = [
    ("defold", include_bytes!("../../lua/defold.lua")),
    ("vmath", include_bytes!("../../lua/vmath.lua")),
];

const MODULE_LIMIT: usize = 4 << 20;
const TOTAL_LIMIT: usize = 32 << 20;
const PLACES_LIMIT: usize = 10_000;
const PATH_LIMIT: usize = 1024;
const TEMPLATES_LIMIT: usize = 64;

/// A file of Lua source.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Module {
    /// The path to show in errors.
    pub(crate) name: String,
    /// The path within its folder, which says nothing of the machine.
    pub(crate) relative: String,
    pub(crate) source: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ModuleError {
    /// The paths that were tried. Like a reason, they start from the folder that was searched and
    /// leave out where that is, since a cart can catch the error and draw it.
    NotFound(Vec<String>),
    /// Why the module cannot be had, as a clause that names the file.
    Refused(String),
}

#[derive(Clone)]
enum Place {
    Found(Arc<Module>),
    Missing,
    Outside,
    Unusable(String),
}

/// The folders that a cart may read, and what it has found there. A place is read once, so a
/// loaded cart never changes.
#[derive(Default)]
pub(crate) struct Modules {
    /// As the user named them.
    folders: Vec<PathBuf>,
    real_folders: OnceLock<Vec<Option<PathBuf>>>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    places: BTreeMap<PathBuf, Place>,
    asked: Vec<PathBuf>,
    bytes: usize,
    /// The module that each name first led to.
    found: BTreeMap<String, Arc<Module>>,
}

impl Modules {
    pub(crate) fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, ..Self::default() }
    }

    pub(crate) fn find(&self, name: &str, package_path: &str) -> Result<Arc<Module>, ModuleError> {
        let module = self.search(name, package_path)?;
        let found = &mut self.seen().found;
        if found.len() < PLACES_LIMIT {
            found.entry(name.into()).or_insert_with(|| module.clone());
        }
        Ok(module)
    }

    /// Each name that has been found so far, with its module.
    pub(crate) fn found(&self) -> BTreeMap<String, Arc<Module>> {
        self.seen().found.clone()
    }

    /// The cart's own folder and then the library folders.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.real_folders().iter().flatten()
    }

    fn search(&self, name: &str, package_path: &str) -> Result<Arc<Module>, ModuleError> {
        let candidates = candidates(name, package_path).map_err(ModuleError::Refused)?;
        let mut tried = Vec::new();
        let mut outside = None;
        for (folder, real_folder) in self.folders.iter().zip(self.real_folders()) {
            let Some(real_folder) = real_folder else { continue };
            for candidate in &candidates {
                match self.visit(tidy(&real_folder.join(candidate)), folder, candidate) {
                    Place::Found(module) => return Ok(module),
                    Place::Unusable(reason) => return Err(ModuleError::Refused(reason)),
                    Place::Outside => drop(outside.get_or_insert(candidate)),
                    Place::Missing if tried.contains(candidate) => {}
                    Place::Missing => tried.push(candidate.clone()),
                }
            }
        }
        if let Some(library) = bundled(name) {
            return Ok(library);
        }
        tried.extend(outside.map(|path| {
            format!("{path} (outside the cart's folder; --lib DIR allows another folder)")
        }));
        Err(ModuleError::NotFound(tried))
    }

    /// Every path within the folders that was asked for, whether or not a file was there. One in a
    /// folder that is reached by a link is given both ways, as the link may come to lead elsewhere.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.seen().asked.clone()
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn real_folders(&self) -> &[Option<PathBuf>] {
        let real = |folder: &PathBuf| fs::canonicalize(Path::new(".").join(folder)).ok();
        self.real_folders.get_or_init(|| self.folders.iter().map(real).collect())
    }

    fn allows(&self, path: &Path) -> bool {
        self.folders().any(|folder| path.starts_with(folder))
    }

    fn visit(&self, path: PathBuf, folder: &Path, relative: &str) -> Place {
        let mut seen = self.seen();
        if let Some(place) = seen.places.get(&path) {
            return place.clone();
        }
        if seen.places.len() >= PLACES_LIMIT {
            return Place::Unusable(format!(
                "the cart is over the limit of {PLACES_LIMIT} module paths"
            ));
        }
        let mut place = self.read(&path, &folder.join(relative), relative);
        if !matches!(place, Place::Outside) {
            let named = std::path::absolute(folder.join(relative)).ok();
            seen.asked.push(path.clone());
            seen.asked.extend(named.filter(|named| tidy(named) != path));
        }
        if let Place::Found(module) = &place {
            seen.bytes += module.source.len();
            if seen.bytes > TOTAL_LIMIT {
                let limit = TOTAL_LIMIT >> 20;
                place = Place::Unusable(format!(
                    "{relative}: over the limit for all modules, {limit} MB"
                ));
            }
        }
        seen.places.insert(path, place.clone());
        place
    }

    fn read(&self, path: &Path, shown: &Path, relative: &str) -> Place {
        if !self.allows(path) {
            return Place::Outside;
        }
        if extension(path) != "lua" {
            return Place::Missing;
        }
        // Judging by the nearest part that exists makes a link that leads out look the same
        // whether or not something is at its far end.
        let Some(existing) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else {
            return Place::Missing;
        };
        let real = match fs::canonicalize(existing) {
            Ok(real) if self.allows(&real) => real,
            _ => return Place::Outside,
        };
        if existing != path || real.is_dir() {
            return Place::Missing;
        }
        if extension(&real) != "lua" {
            return Place::Unusable(format!("{relative}: it is a link to a file that is not Lua"));
        }
        match disk::read(&real, MODULE_LIMIT, "a module") {
            Ok(bytes) => Place::Found(Arc::new(Module {
                name: shown.display().to_string(),
                relative: relative.into(),
                source: decode_lua(&bytes),
            })),
            Err(fault) => Place::Unusable(fault.describe(relative)),
        }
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
    let name = format!("cartwheel/{name}.lua");
    let module = || Arc::new(Module { relative: name.clone(), name, source: decode_lua(source) });
    Some(loaded.get_or_init(module).clone())
}
