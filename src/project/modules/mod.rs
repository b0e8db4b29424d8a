//! Reading the files that a cart requires. This is the file sandbox: whatever name and search
//! path a cart gives, it reaches only modules that really lie under its own folder or a library
//! folder, and learns nothing about what exists elsewhere.

mod data;

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use path_clean::PathClean;

use super::disk;
use crate::cart::encoding::decode_lua;
use crate::cart::{
    Fault, MODULE_LIMIT, Module, ModuleError, ModuleFiles, PLACES_LIMIT, extension, text,
};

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
    /// The files that the cart has as `sprites`, with their links followed.
    sprite_sheets: Vec<PathBuf>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    places: BTreeMap<PathBuf, Lookup>,
    /// What stands in for a Lua file that is missing, by that file's path.
    data_places: BTreeMap<PathBuf, Lookup>,
    asked: Vec<PathBuf>,
    bytes: usize,
}

impl Seen {
    /// `path` is `named` from the real folder.
    fn watch(&mut self, path: &Path, named: &Path) {
        self.asked.push(path.into());
        self.asked.extend(std::path::absolute(named).ok().filter(|named| named.clean() != path));
    }

    fn count(&mut self, file: &[u8]) -> Result<(), Fault> {
        self.bytes += file.len();
        match self.bytes {
            ..=TOTAL_LIMIT => Ok(()),
            _ => Err(format!("over the limit for all modules, {} MB", TOTAL_LIMIT >> 20).into()),
        }
    }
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

    fn find_data(&self, candidates: &[String]) -> Result<Option<Arc<Module>>, ModuleError> {
        let mut seen = self.seen.lock();
        for (folder, real_folder) in &self.folders {
            let stems = candidates.iter().filter_map(|it| it.strip_suffix(".lua"));
            for stem in stems.filter(|stem| !stem.ends_with("/init")) {
                let key = real_folder.join(format!("{stem}.lua")).clean();
                if !seen.data_places.contains_key(&key) {
                    let place = self.read_data(&mut seen, folder, real_folder, stem);
                    seen.data_places.insert(key.clone(), place);
                }
                match &seen.data_places[&key] {
                    Lookup::Found(module) => return Ok(Some(module.clone())),
                    Lookup::Unusable(reason) => return Err(ModuleError::Refused(reason.clone())),
                    Lookup::Missing | Lookup::Outside => {}
                }
            }
        }
        Ok(None)
    }

    /// A path that goes through a link is given twice, as named and as resolved, so that a watcher also
    /// notices when the link is pointed elsewhere.
    fn asked(&self) -> Vec<PathBuf> {
        self.seen.lock().asked.clone()
    }

    fn list(&self, except: &Path) -> Vec<String> {
        let except = fs::canonicalize(except).unwrap_or_default();
        self.folders.iter().flat_map(|(_, root)| module_files(root, &except)).collect()
    }
}

impl Folders {
    pub(crate) fn new(folders: Vec<PathBuf>) -> Self {
        let real = |folder: &Path| fs::canonicalize(Path::new(".").join(folder)).ok();
        let folders = folders.into_iter().filter_map(|it| real(&it).map(|real| (it, real)));
        Self { folders: folders.collect(), sprite_sheets: Vec::new(), seen: Mutex::default() }
    }

    pub(super) fn with_sprite_sheets<'a>(self, sheets: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { sprite_sheets: sheets.filter_map(|it| fs::canonicalize(it).ok()).collect(), ..self }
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
        let shown = folder.join(relative);
        let place = match self.locate(&path, &["lua"], relative) {
            Ok(real) => lookup(read_lua(&mut seen, &real), &shown, relative),
            Err(place) => place,
        };
        if !matches!(place, Lookup::Outside) {
            seen.watch(&path, &shown);
        }
        seen.places.insert(path, place.clone());
        place
    }

    /// The file that `path` really leads to, if a cart may read it.
    fn locate(&self, path: &Path, extensions: &[&str], relative: &str) -> Result<PathBuf, Lookup> {
        let is_wanted = |path: &Path| extensions.contains(&extension(path).as_str());
        if !self.allows(path) {
            return Err(Lookup::Outside);
        }
        if !is_wanted(path) {
            return Err(Lookup::Missing);
        }
        // Judging by the nearest part that exists makes a link that leads out look the same
        // whether or not something is at its far end.
        let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
        let existing = existing.ok_or(Lookup::Missing)?;
        let real = fs::canonicalize(existing).ok().filter(|real| self.allows(real));
        match real.ok_or(Lookup::Outside)? {
            real if existing != path || real.is_dir() => Err(Lookup::Missing),
            real if is_wanted(&real) => Ok(real),
            _ => {
                let kind = if extensions == ["lua"] { "Lua" } else { "of its kind" };
                Err(Lookup::Unusable(format!(
                    "{relative}: it is a link to a file that is not {kind}"
                )))
            }
        }
    }
}

/// A module's source, and a warning about it.
type Read = (Vec<u8>, Option<Fault>);

fn read_lua(seen: &mut Seen, real: &Path) -> Result<Read, Fault> {
    let source = decode_lua(&disk::read(real, MODULE_LIMIT, "a module")?);
    seen.count(&source)?;
    let cause = "the sections of a module are ignored; to use them, name it in a `-- data:` tag";
    let warning = text::has_sections(&source).then(|| cause.into());
    Ok((source, warning))
}

fn lookup(read: Result<Read, Fault>, shown: &Path, relative: &str) -> Lookup {
    let name = shown.display().to_string();
    match read {
        Ok((source, warning)) => {
            let warning = warning.map(|fault| fault.describe(&name));
            Lookup::Found(Arc::new(Module { name, relative: relative.into(), source, warning }))
        }
        Err(fault) => Lookup::Unusable(fault.describe(relative)),
    }
}

/// The modules under `root`, nearest first, as relative paths. It follows no link to a folder.
fn module_files(root: &Path, except: &Path) -> Vec<String> {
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
            } else if name.ends_with(".lua") || data::is_data(name.as_ref()) {
                files.push(format!("{folder}{name}"));
            }
        }
    }
    files.sort();
    files
}
