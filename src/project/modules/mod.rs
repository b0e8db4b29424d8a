//! Finds and reads the files that a cart requires. The runtime turns a name into candidate paths, and runs the result.
//!
//! This is the file sandbox. Whatever name and search path a cart gives, it reaches only modules that really lie under
//! its own folder or a library folder, and learns nothing about what exists elsewhere. For a cart in `game/`:
//!
//! | candidate | on disk | result |
//! |---|---|---|
//! | `foes/bat.lua` | a Lua file | the module |
//! | `foes/elf.lua` | nothing | [`Miss::Missing`] |
//! | `../secret.lua` | a file, or nothing | [`Miss::Outside`] |
//! | `away/secret.lua` | `away` is a link out of `game/`, to a folder with or without that file | [`Miss::Outside`] |

mod data;
mod maps;
mod sprites;

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cartwheel_machine::cart::tags::file_tags;
use cartwheel_machine::cart::{Fault, MODULE_LIMIT, extension, text};
use cartwheel_machine::encoding::read_lua;
use cartwheel_runtime::cart::built::is_build;
use cartwheel_runtime::cart::{Module, ModuleError, ModuleFiles, PLACES_LIMIT, Tiles};
use parking_lot::Mutex;
use path_clean::PathClean;

use super::data::MapSheets;
use super::reach::Reach;
use super::{FileReader, disk};
pub(super) use sprites::{RequiredSprite, SheetModule, SheetModules};

const TOTAL_LIMIT: usize = 32 << 20;
/// How many entries of a folder tree are looked through for a name known only in part.
const LISTING_LIMIT: usize = 10_000;

/// What came of looking for a module at one path.
type Lookup = Result<Arc<Module>, Miss>;

/// Why a path gives no module.
#[derive(Clone)]
enum Miss {
    Missing,
    Outside,
    /// The file is a built cart, which holds old copies of the modules beside it.
    Built,
    /// There is a file, but it cannot be used for this reason. That ends the search.
    Unusable(String),
}

/// The folders that a cart may read, and what it has found there. A path is read once, so a loaded cart never changes.
#[derive(Default)]
pub(crate) struct Folders {
    /// The cart's own folder, and then the library folders.
    folders: Vec<Folder>,
    /// Where the tilesets and templates of a map may lie, besides those folders.
    project: Option<Reach>,
    reader: FileReader,
    /// `None` where there are no sheets, as for a test script. Each Aseprite file then has the ids from 0.
    sheets: Option<Arc<SheetModules>>,
    /// What its maps are drawn with.
    map_sheets: Arc<MapSheets>,
    cache: Mutex<Cache>,
}

#[derive(Clone)]
struct Folder {
    /// As the user named it.
    named: PathBuf,
    reach: Reach,
}

impl Folder {
    /// Where a path from this folder leads. Links in the folder's own path are followed, and those below it are not.
    fn path_of(&self, relative: &str) -> PathBuf {
        self.reach.root.join(relative).clean()
    }

    /// The module that was read from `relative`, or why it cannot be used. Messages name it as the user would.
    fn module(&self, relative: &str, source: Result<Source, Fault>) -> Lookup {
        let Source { text, warning, tiles } =
            source.map_err(|it| Miss::Unusable(it.describe(relative)))?;
        let name = self.named.join(relative).display().to_string();
        let warning = warning.map(|fault| fault.describe(&name));
        Ok(Arc::new(Module { name, relative: relative.into(), source: text, warning, tiles }))
    }
}

/// A module's Lua code, and a warning about it.
struct Source {
    text: Vec<u8>,
    warning: Option<Fault>,
    tiles: Option<Tiles>,
}

#[derive(Default)]
struct Cache {
    lua_files: BTreeMap<PathBuf, Lookup>,
    /// The data that stands in for a missing Lua file, by that file's path.
    data_files: BTreeMap<PathBuf, Lookup>,
    /// The paths that were looked at, whether or not a file is there. A change at one of them changes the cart.
    asked: Vec<PathBuf>,
    /// The size of all that has been read.
    bytes: usize,
}

impl Cache {
    /// `named` is the same file as `path`, but by way of the folder as the user named it.
    fn note_asked(&mut self, path: &Path, named: &Path) {
        self.asked.push(path.into());
        self.asked.extend(std::path::absolute(named).ok().filter(|named| named.clean() != path));
    }

    /// Adds a file to the total size, and fails if that is then over the limit.
    fn count(&mut self, file: &[u8]) -> Result<(), Fault> {
        self.bytes += file.len();
        if self.bytes > TOTAL_LIMIT {
            return Err(format!("over the limit for all modules, {} MB", TOTAL_LIMIT >> 20).into());
        }
        Ok(())
    }
}

impl ModuleFiles for Folders {
    fn find(&self, candidates: &[String]) -> Result<Arc<Module>, ModuleError> {
        let mut tried = Vec::new();
        let mut outside = None;
        for folder in &self.folders {
            for candidate in candidates {
                match self.look_up(folder, candidate) {
                    Ok(module) => return Ok(module),
                    Err(Miss::Unusable(reason)) => return Err(ModuleError::Refused(reason)),
                    Err(Miss::Built) => {
                        tried.push(format!("{candidate} (that is a built cart, and no module)"))
                    }
                    Err(Miss::Missing) if !tried.contains(candidate) => {
                        tried.push(candidate.clone())
                    }
                    // Only the first path that leads outside is reported, and it comes last.
                    Err(Miss::Outside) if outside.is_none() => {
                        outside = Some(format!("{candidate} ({})", why_outside(&folder.reach)));
                    }
                    Err(Miss::Missing | Miss::Outside) => {}
                }
            }
        }
        tried.extend(outside);
        Err(ModuleError::NotFound(tried))
    }

    fn find_data(&self, candidates: &[String]) -> Result<Option<Arc<Module>>, ModuleError> {
        let mut cache = self.cache.lock();
        for folder in &self.folders {
            let stems = candidates.iter().filter_map(|it| it.strip_suffix(".lua"));
            for stem in stems.filter(|stem| !stem.ends_with("/init")) {
                let path = folder.path_of(&format!("{stem}.lua"));
                if !cache.data_files.contains_key(&path) {
                    let lookup = self.read_data(&mut cache, folder, stem);
                    cache.data_files.insert(path.clone(), lookup);
                }
                match cache.data_files[&path].clone() {
                    Ok(module) => return Ok(Some(module)),
                    Err(Miss::Unusable(reason)) => return Err(ModuleError::Refused(reason)),
                    Err(_) => {}
                }
            }
        }
        Ok(None)
    }

    /// A path that goes through a link is given twice, as named and as resolved, so that a watcher also
    /// notices when the link is pointed elsewhere.
    fn asked(&self) -> Vec<PathBuf> {
        self.cache.lock().asked.clone()
    }

    fn list(&self, start: &str, except: &Path) -> Vec<String> {
        let except = fs::canonicalize(except).unwrap_or_default();
        self.folders.iter().flat_map(|it| self.module_files(&it.reach, start, &except)).collect()
    }

    fn size_of(&self, file: &str) -> u64 {
        let paths = self.folders.iter().map(|folder| folder.reach.root.join(file));
        paths.filter_map(|path| Some(fs::metadata(path).ok()?.len())).max().unwrap_or(0)
    }

    /// Nobody waits for a save on behalf of such a copy, so it gets a plain reader too.
    fn unread(&self) -> Box<dyn ModuleFiles> {
        Box::new(self.afresh())
    }
}

impl Folders {
    /// `own` is the folder of the file that requires.
    pub(crate) fn new(own: PathBuf, libs: Vec<PathBuf>) -> Self {
        let mut folders = vec![Folder { reach: Reach::of_own_folder(&own), named: own }];
        for named in libs {
            folders.push(Folder { reach: Reach::of_whole_folder(&named), named });
        }
        Self { folders, ..Self::default() }
    }

    pub(super) fn within(self, project: Reach, reader: FileReader) -> Self {
        Self { project: Some(project), reader, ..self }
    }

    pub(super) fn with_sheets(self, sheets: SheetModules) -> Self {
        Self { sheets: Some(Arc::new(sheets)), ..self }
    }

    /// The same folders, with nothing remembered.
    fn afresh(&self) -> Self {
        Self {
            folders: self.folders.clone(),
            project: self.project.clone(),
            map_sheets: self.map_sheets.clone(),
            sheets: self.sheets.clone(),
            ..Self::default()
        }
    }

    /// Whether a cart may read this path, going by its text alone. [`locate`](Self::locate) follows the links.
    fn allows(&self, path: &Path) -> bool {
        // A Tiled map names its tilesets and templates, which may lie anywhere in the project.
        self.folders.iter().any(|folder| folder.reach.holds(path))
            || maps::is_linked(path) && self.is_in_project(path)
    }

    fn is_in_project(&self, path: &Path) -> bool {
        self.project.as_ref().is_some_and(|project| project.holds(path))
    }

    /// Reads the Lua file at `relative`, unless that has been tried before.
    fn look_up(&self, folder: &Folder, relative: &str) -> Lookup {
        let path = folder.path_of(relative);
        let mut cache = self.cache.lock();
        if let Some(lookup) = cache.lua_files.get(&path) {
            return lookup.clone();
        }
        if cache.lua_files.len() >= PLACES_LIMIT {
            let reason = format!("the cart is over the limit of {PLACES_LIMIT} module paths");
            return Err(Miss::Unusable(reason));
        }
        let read = || {
            let real = self.locate(&path, &["lua"], relative)?;
            Ok(disk::read(&real, MODULE_LIMIT, "a module").and_then(|file| Ok(read_lua(&file)?)))
        };
        let lookup = match self.reader.read(&path, read) {
            Ok(Ok(text)) if is_build(&text) || hides_data(&text, &path) => Err(Miss::Built),
            Ok(text) => folder.module(relative, text.and_then(|it| check(&mut cache, it, &path))),
            Err(miss) => Err(miss),
        };
        if !matches!(lookup, Err(Miss::Outside | Miss::Built)) {
            cache.note_asked(&path, &folder.named.join(relative));
        }
        cache.lua_files.insert(path, lookup.clone());
        lookup
    }

    /// The file that `path` really leads to, if a cart may read it and it has one of these extensions.
    fn locate(&self, path: &Path, extensions: &[&str], relative: &str) -> Result<PathBuf, Miss> {
        let is_wanted = |path: &Path| extensions.contains(&extension(path).as_str());
        if !self.allows(path) {
            return Err(Miss::Outside);
        }
        if !is_wanted(path) {
            return Err(Miss::Missing);
        }
        // Judging by the nearest part that exists makes a link that leads out look the same
        // whether or not something is at its far end.
        let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
        let existing = existing.ok_or(Miss::Missing)?;
        let real = fs::canonicalize(existing).map_err(|_| Miss::Outside)?;
        let is_file = existing == path && !real.is_dir();
        // `allows` judges files, so for a folder it is asked about a file in that folder.
        let would_hold = real.join(path.file_name().unwrap_or_default());
        if !self.allows(&real) && (is_file || !self.allows(&would_hold)) {
            Err(Miss::Outside)
        } else if !is_file {
            Err(Miss::Missing)
        } else if !is_wanted(&real) {
            let kind = if extensions == ["lua"] { "Lua" } else { "of its kind" };
            Err(Miss::Unusable(format!("{relative}: it is a link to a file that is not {kind}")))
        } else {
            Ok(real)
        }
    }

    /// The modules whose paths from a folder begin with `start`, as for `require("levels/" .. n)`. It follows no link
    /// to a folder below the one that `start` names.
    fn module_files(&self, reach: &Reach, start: &str, except: &Path) -> Vec<String> {
        let first = &start[..start.rfind('/').map_or(0, |slash| slash + 1)];
        let mut folders = VecDeque::from([first.to_owned()]);
        let mut files = Vec::new();
        let mut entries_left = LISTING_LIMIT;
        while let Some(folder) = folders.pop_front() {
            let real = crate::host::paths::real(&reach.root.join(&folder));
            // `allows` judges files, so it is asked about an imaginary one.
            if !self.allows(&real.join("a.lua")) {
                continue;
            }
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                let path = format!("{folder}{}", entry.file_name().display());
                if !path.starts_with(start) {
                    continue;
                }
                let Some(left) = entries_left.checked_sub(1) else { break };
                entries_left = left;
                if path[folder.len()..].starts_with('.') || entry.path() == except {
                    continue;
                }
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push_back(path + "/");
                } else if path.ends_with(".lua") || self.is_data(&entry.path()) {
                    files.push(path);
                }
            }
        }
        files.sort();
        files
    }
}

fn why_outside(reach: &Reach) -> String {
    let advice = "outside the cart's folder; --lib DIR allows another folder";
    // A cart in the home folder may not reach into its subfolders, and needs other advice.
    if reach.is_flat { reach.refusal() } else { advice.into() }
}

/// Whether this looks like an unmarked build that would hide a data file, as `level.lua` would hide `level.tmx`.
///
/// Cartwheel 0.1 put no mark in what it built. Such a file can only be told by its palette, which a module may have too. So it
/// counts as one only where it would hide another file of its name.
fn hides_data(source: &[u8], path: &Path) -> bool {
    text::has_palette_tag(source) && data::has_namesake(path)
}

/// Counts a Lua file's size, and warns of what in it only works in a cart's own file: sections and file tags.
fn check(cache: &mut Cache, source: Vec<u8>, path: &Path) -> Result<Source, Fault> {
    cache.count(&source)?;
    let folder = path.parent().unwrap_or(path);
    let mut warning = None;
    if text::has_sections(&source) {
        let cause =
            "the sections of a module are ignored; to use them, name it in a `-- data:` tag";
        warning = Some(cause.into());
    } else if let Some(tag) = file_tags(&source).iter().find(|it| it.path_from(folder).exists()) {
        let cause = format!("{} is not loaded: a tag counts only in the cart's own file", tag.path);
        warning = Some(Fault::at(tag.tag.line, cause));
    }
    Ok(Source { text: source, warning, tiles: None })
}
