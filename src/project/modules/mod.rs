//! Reading the files that a cart requires. This is the file sandbox: whatever name and search
//! path a cart gives, it reaches only modules that really lie under its own folder or a library
//! folder, and learns nothing about what exists elsewhere.

mod data;

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cartwheel_import::tiled;
use cartwheel_machine::cart::tags::file_tags;
use cartwheel_machine::cart::{Fault, MODULE_LIMIT, extension, text};
use cartwheel_machine::encoding::read_lua;
use cartwheel_runtime::cart::built::is_build;
use cartwheel_runtime::cart::{Module, ModuleError, ModuleFiles, PLACES_LIMIT};
use parking_lot::Mutex;
use path_clean::PathClean;

use super::reach::Reach;
use super::{FileReader, disk};

const TOTAL_LIMIT: usize = 32 << 20;
/// How many entries of a folder tree are looked through for a name known only in part.
const LISTING_LIMIT: usize = 10_000;

/// What came of looking for a module at one path.
#[derive(Clone)]
enum Lookup {
    Found(Arc<Module>),
    Missing,
    Outside,
    /// The file is a built cart, which holds old copies of the modules beside it.
    Built,
    Unusable(String),
}

/// The folders that a cart may read, and what it has found there. A place is read once, so a
/// loaded cart never changes.
pub(crate) struct Folders {
    folders: Vec<Folder>,
    /// Where the tilesets and templates of a map may lie, besides those folders.
    project: Option<Reach>,
    reader: FileReader,
    /// The files that the cart has as `sprites`, with their links followed.
    sprite_sheets: Vec<PathBuf>,
    seen: Mutex<Seen>,
}

#[derive(Clone)]
struct Folder {
    /// As the user named it.
    named: PathBuf,
    reach: Reach,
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
        for Folder { named, reach } in &self.folders {
            for candidate in candidates {
                match self.visit(reach.root().join(candidate).clean(), named, candidate) {
                    Lookup::Found(module) => return Ok(module),
                    Lookup::Unusable(reason) => return Err(ModuleError::Refused(reason)),
                    Lookup::Outside => drop(outside.get_or_insert((candidate, reach))),
                    Lookup::Built => {
                        tried.push(format!("{candidate} (that is a built cart, and no module)"))
                    }
                    Lookup::Missing if tried.contains(candidate) => {}
                    Lookup::Missing => tried.push(candidate.clone()),
                }
            }
        }
        tried.extend(outside.map(|(path, reach)| match reach.is_flat() {
            true => format!("{path} ({})", reach.refusal()),
            false => format!("{path} (outside the cart's folder; --lib DIR allows another folder)"),
        }));
        Err(ModuleError::NotFound(tried))
    }

    fn find_data(&self, candidates: &[String]) -> Result<Option<Arc<Module>>, ModuleError> {
        let mut seen = self.seen.lock();
        for Folder { named: folder, reach } in &self.folders {
            let real_folder = reach.root();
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
                    Lookup::Missing | Lookup::Outside | Lookup::Built => {}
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

    fn list(&self, start: &str, except: &Path) -> Vec<String> {
        let except = fs::canonicalize(except).unwrap_or_default();
        self.folders
            .iter()
            .flat_map(|folder| self.module_files(&folder.reach, start, &except))
            .collect()
    }

    fn size_of(&self, file: &str) -> u64 {
        let found = self
            .folders
            .iter()
            .filter_map(|folder| fs::metadata(folder.reach.root().join(file)).ok());
        found.map(|file| file.len()).max().unwrap_or(0)
    }

    fn unread(&self) -> Box<dyn ModuleFiles> {
        Box::new(Self {
            folders: self.folders.clone(),
            project: self.project.clone(),
            reader: FileReader::default(),
            sprite_sheets: self.sprite_sheets.clone(),
            seen: Mutex::default(),
        })
    }
}

impl Folders {
    /// `own` is the folder of the file that requires.
    pub(crate) fn new(own: PathBuf, libs: Vec<PathBuf>) -> Self {
        let own = Folder { reach: Reach::of_own_folder(&own), named: own };
        let libs =
            libs.into_iter().map(|named| Folder { reach: Reach::of_whole_folder(&named), named });
        Self {
            folders: [own].into_iter().chain(libs).collect(),
            project: None,
            reader: FileReader::default(),
            sprite_sheets: Vec::new(),
            seen: Mutex::default(),
        }
    }

    pub(super) fn within(self, project: Reach, reader: FileReader) -> Self {
        Self { project: Some(project), reader, ..self }
    }

    pub(super) fn with_sprite_sheets<'a>(self, sheets: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { sprite_sheets: sheets.filter_map(|it| fs::canonicalize(it).ok()).collect(), ..self }
    }

    fn allows(&self, path: &Path) -> bool {
        let is_linked = tiled::LINKED_EXTENSIONS.contains(&extension(path).as_str());
        self.folders.iter().any(|folder| folder.reach.holds(path))
            || is_linked && self.is_in_project(path)
    }

    fn is_in_project(&self, path: &Path) -> bool {
        self.project.as_ref().is_some_and(|project| project.holds(path))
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
        let read = || {
            let real = self.locate(&path, &["lua"], relative)?;
            Ok(disk::read(&real, MODULE_LIMIT, "a module").and_then(|file| Ok(read_lua(&file)?)))
        };
        let place = match self.reader.read(&path, read) {
            Ok(Ok(source)) if is_build(&source) || hides_data(&source, &path) => Lookup::Built,
            Ok(source) => {
                lookup(source.and_then(|it| check_lua(&mut seen, it, &path)), &shown, relative)
            }
            Err(place) => place,
        };
        if !matches!(place, Lookup::Outside | Lookup::Built) {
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
        // A folder is judged by what it would hold.
        let is_allowed = |real: &PathBuf| {
            self.allows(real) || self.allows(&real.join(path.file_name().unwrap_or_default()))
        };
        let real = fs::canonicalize(existing).ok().filter(is_allowed);
        match real.ok_or(Lookup::Outside)? {
            real if existing != path || real.is_dir() => Err(Lookup::Missing),
            real if !self.allows(&real) => Err(Lookup::Outside),
            real if is_wanted(&real) => Ok(real),
            _ => {
                let kind = if extensions == ["lua"] { "Lua" } else { "of its kind" };
                Err(Lookup::Unusable(format!(
                    "{relative}: it is a link to a file that is not {kind}"
                )))
            }
        }
    }

    /// The modules whose paths from a folder have this `start`. It follows no link to a folder below that.
    fn module_files(&self, reach: &Reach, start: &str, except: &Path) -> Vec<String> {
        let first = &start[..start.rfind('/').map_or(0, |slash| slash + 1)];
        let (mut files, mut folders) = (Vec::new(), VecDeque::from([first.to_owned()]));
        let mut allowance = 0..LISTING_LIMIT;
        while let Some(folder) = folders.pop_front() {
            let real = crate::host::paths::real(&reach.root().join(&folder));
            if !self.allows(&real.join("a.lua")) {
                continue;
            }
            let entries = fs::read_dir(real).into_iter().flatten().flatten();
            let named =
                entries.map(|entry| (format!("{folder}{}", entry.file_name().display()), entry));
            for ((path, entry), _) in
                named.filter(|(path, _)| path.starts_with(start)).zip(&mut allowance)
            {
                if path[folder.len()..].starts_with('.') || entry.path() == except {
                    continue;
                }
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push_back(path + "/");
                } else if path.ends_with(".lua") || data::is_data(path.as_ref()) {
                    files.push(path);
                }
            }
        }
        files.sort();
        files
    }
}

/// A module's source, and a warning about it.
type Read = (Vec<u8>, Option<Fault>);

/// A build of a release that left no mark can only be told by its palette, which a module may have too. So it
/// counts as one only where it would hide another file of its name.
fn hides_data(source: &[u8], path: &Path) -> bool {
    text::has_palette_tag(source) && data::has_namesake(path)
}

fn check_lua(seen: &mut Seen, source: Vec<u8>, path: &Path) -> Result<Read, Fault> {
    seen.count(&source)?;
    let cause = "the sections of a module are ignored; to use them, name it in a `-- data:` tag";
    let sections = text::has_sections(&source).then(|| cause.into());
    let folder = path.parent().unwrap_or(path);
    let idle_tag =
        file_tags(&source).into_iter().find(|tag| tag.path_from(folder).exists()).map(|tag| {
            Fault::at(
                tag.tag.line,
                format!("{} is not loaded: a tag counts only in the cart's own file", tag.path),
            )
        });
    Ok((source, sections.or(idle_tag)))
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
