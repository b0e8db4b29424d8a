//! Reading the Lua files that a cart requires. This is the file sandbox: whatever name and search
//! path a cart gives, it reaches only `.lua` files that really lie under its own folder or a library
//! folder, and learns nothing about what exists elsewhere.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use path_clean::PathClean;

use super::disk;
use crate::cart::encoding::decode_lua;
use crate::cart::{Module, ModuleError, ModuleFiles, PLACES_LIMIT, extension};

const MODULE_LIMIT: usize = 4 << 20;
const TOTAL_LIMIT: usize = 32 << 20;
/// How many entries of a folder tree are looked through for a name known only in part.
const LISTING_LIMIT: usize = 10_000;

#[derive(Clone)]
enum Place {
    Found(Arc<Module>),
    Missing,
    Outside,
    Unusable(String),
}

/// The folders that a cart may read, and what it has found there. A place is read once, so a
/// loaded cart never changes.
pub(crate) struct Folders {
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
}

impl ModuleFiles for Folders {
    fn find(&self, candidates: &[String]) -> Result<Arc<Module>, ModuleError> {
        let mut tried = Vec::new();
        let mut outside = None;
        for (folder, real_folder) in self.folders.iter().zip(self.real_folders()) {
            let Some(real_folder) = real_folder else { continue };
            for candidate in candidates {
                match self.visit(real_folder.join(candidate).clean(), folder, candidate) {
                    Place::Found(module) => return Ok(module),
                    Place::Unusable(reason) => return Err(ModuleError::Refused(reason)),
                    Place::Outside => drop(outside.get_or_insert(candidate)),
                    Place::Missing if tried.contains(candidate) => {}
                    Place::Missing => tried.push(candidate.clone()),
                }
            }
        }
        tried.extend(outside.map(|path| {
            format!("{path} (outside the cart's folder; --lib DIR allows another folder)")
        }));
        Err(ModuleError::NotFound(tried))
    }

    /// One in a folder that is reached by a link is given both ways, as the link may come to lead elsewhere.
    fn asked(&self) -> Vec<PathBuf> {
        self.seen.lock().asked.clone()
    }

    fn list(&self, except: &Path) -> Vec<String> {
        let except = fs::canonicalize(except).unwrap_or_default();
        self.real_folders().iter().flatten().flat_map(|root| lua_files(root, &except)).collect()
    }
}

impl Folders {
    pub(crate) fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, real_folders: OnceLock::new(), seen: Mutex::default() }
    }

    fn real_folders(&self) -> &[Option<PathBuf>] {
        let real = |folder: &PathBuf| fs::canonicalize(Path::new(".").join(folder)).ok();
        self.real_folders.get_or_init(|| self.folders.iter().map(real).collect())
    }

    fn allows(&self, path: &Path) -> bool {
        self.real_folders().iter().flatten().any(|folder| path.starts_with(folder))
    }

    fn visit(&self, path: PathBuf, folder: &Path, relative: &str) -> Place {
        let mut seen = self.seen.lock();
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
            seen.asked.extend(named.filter(|named| named.clean() != path));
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

/// The `.lua` files under `root`, nearest first, as relative paths. It follows no link to a folder.
fn lua_files(root: &Path, except: &Path) -> Vec<String> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([String::new()]);
    let mut allowance = 0..LISTING_LIMIT;
    while let Some(folder) = folders.pop_front() {
        let entries = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
        for (entry, _) in entries.zip(&mut allowance) {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') || entry.path() == except {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(format!("{folder}{name}/"));
            } else if name.ends_with(".lua") {
                files.push(format!("{folder}{name}"));
            }
        }
    }
    files.sort();
    files
}
