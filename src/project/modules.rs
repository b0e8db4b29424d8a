//! Reading the Lua files that a cart requires. This is the file sandbox: whatever name and search
//! path a cart gives, it reaches only `.lua` files that really lie under its own folder or a library
//! folder, and learns nothing about what exists elsewhere.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use path_clean::PathClean;

use super::disk;
use crate::cart::encoding::decode_lua;
use crate::cart::{Module, ModuleError, ModuleFiles, PLACES_LIMIT, extension};

const MODULE_LIMIT: usize = 4 << 20;
const TOTAL_LIMIT: usize = 32 << 20;
/// How many entries of a folder tree are looked through for a name known only in part.
const LISTING_LIMIT: usize = 10_000;

/// What came of looking for a module at one path.
#[derive(Clone)]
enum Lookup {
    Found(Arc<Module>),
    Missing,
    Outside,
    Unusable(String),
}

/// The folders that a cart may read, and what it has found there. A place is read once, so a
/// loaded cart never changes.
pub(crate) struct Folders {
    /// Each as the user named it, and with its links followed.
    folders: Vec<(PathBuf, PathBuf)>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    places: BTreeMap<PathBuf, Lookup>,
    asked: Vec<PathBuf>,
    bytes: usize,
}

impl ModuleFiles for Folders {
    fn find(&self, candidates: &[String]) -> Result<Arc<Module>, ModuleError> {
        let mut tried = Vec::new();
        let mut outside = None;
        for (folder, real_folder) in &self.folders {
            for candidate in candidates {
                match self.visit(real_folder.join(candidate).clean(), folder, candidate) {
                    Lookup::Found(module) => return Ok(module),
                    Lookup::Unusable(reason) => return Err(ModuleError::Refused(reason)),
                    Lookup::Outside => drop(outside.get_or_insert(candidate)),
                    Lookup::Missing if tried.contains(candidate) => {}
                    Lookup::Missing => tried.push(candidate.clone()),
                }
            }
        }
        tried.extend(outside.map(|path| {
            format!("{path} (outside the cart's folder; --lib DIR allows another folder)")
        }));
        Err(ModuleError::NotFound(tried))
    }

    /// A path that goes through a link is given twice, as named and as resolved, so that a watcher also
    /// notices when the link is pointed elsewhere.
    fn asked(&self) -> Vec<PathBuf> {
        self.seen.lock().asked.clone()
    }

    fn list(&self, except: &Path) -> Vec<String> {
        let except = fs::canonicalize(except).unwrap_or_default();
        self.folders.iter().flat_map(|(_, root)| lua_files(root, &except)).collect()
    }
}

impl Folders {
    pub(crate) fn new(folders: Vec<PathBuf>) -> Self {
        let real = |folder: &Path| fs::canonicalize(Path::new(".").join(folder)).ok();
        let folders = folders.into_iter().filter_map(|it| real(&it).map(|real| (it, real)));
        Self { folders: folders.collect(), seen: Mutex::default() }
    }

    fn allows(&self, path: &Path) -> bool {
        self.folders.iter().any(|(_, real_folder)| path.starts_with(real_folder))
    }

    fn visit(&self, path: PathBuf, folder: &Path, relative: &str) -> Lookup {
        let mut seen = self.seen.lock();
        if let Some(place) = seen.places.get(&path) {
            return place.clone();
        }
        if seen.places.len() >= PLACES_LIMIT {
            return Lookup::Unusable(format!(
                "the cart is over the limit of {PLACES_LIMIT} module paths"
            ));
        }
        let mut place = self.read(&path, &folder.join(relative), relative);
        if !matches!(place, Lookup::Outside) {
            let named = std::path::absolute(folder.join(relative)).ok();
            seen.asked.push(path.clone());
            seen.asked.extend(named.filter(|named| named.clean() != path));
        }
        if let Lookup::Found(module) = &place {
            seen.bytes += module.source.len();
            if seen.bytes > TOTAL_LIMIT {
                let limit = TOTAL_LIMIT >> 20;
                place = Lookup::Unusable(format!(
                    "{relative}: over the limit for all modules, {limit} MB"
                ));
            }
        }
        seen.places.insert(path, place.clone());
        place
    }

    fn read(&self, path: &Path, shown: &Path, relative: &str) -> Lookup {
        if !self.allows(path) {
            return Lookup::Outside;
        }
        if extension(path) != "lua" {
            return Lookup::Missing;
        }
        // Judging by the nearest part that exists makes a link that leads out look the same
        // whether or not something is at its far end.
        let Some(existing) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else {
            return Lookup::Missing;
        };
        let real = match fs::canonicalize(existing) {
            Ok(real) if self.allows(&real) => real,
            _ => return Lookup::Outside,
        };
        if existing != path || real.is_dir() {
            return Lookup::Missing;
        }
        if extension(&real) != "lua" {
            return Lookup::Unusable(format!("{relative}: it is a link to a file that is not Lua"));
        }
        match disk::read(&real, MODULE_LIMIT, "a module") {
            Ok(bytes) => Lookup::Found(Arc::new(Module {
                name: shown.display().to_string(),
                relative: relative.into(),
                source: decode_lua(&bytes),
            })),
            Err(fault) => Lookup::Unusable(fault.describe(relative)),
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
