//! Finding the files that hold tests.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use cartwheel_machine::cart::extension;
use cartwheel_machine::encoding::{lines, read_lua};

use super::golden;
use super::outcome::test_name;
use crate::host::files::read_limited;

const NAMING_RULE: &str = "a test's name ends in .tape or _test.lua";

#[derive(Default)]
pub(super) struct Found {
    /// Tapes and scripts: for each path given, in the order of their names.
    pub files: Vec<PathBuf>,
    /// Folders of goldens whose test is gone.
    pub abandoned: Vec<PathBuf>,
    /// A line for each file that looks meant as a test, but whose name keeps it from running.
    pub warnings: Vec<String>,
    /// So that a test reached twice runs once, and a loop of symlinks ends.
    seen: HashSet<PathBuf>,
}

pub(super) fn is_script(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.to_lowercase().ends_with("_test.lua")
}

fn is_test(path: &Path) -> bool {
    is_script(path) || extension(path) == "tape"
}

/// A Lua file with a line that declares a test, or a tape that an editor has made `NAME.tape.txt`.
fn is_misnamed(path: &Path) -> bool {
    let declares_test = || {
        let source = read_lua(&read_limited(path, 4 << 20, "a test").unwrap_or_default())
            .unwrap_or_default();
        lines(&source).any(|(_, line)| line.starts_with(b"test(\"") || line.starts_with(b"test('"))
    };
    path.is_file()
        && (is_test(&path.with_extension("")) && extension(path) == "txt"
            || extension(path) == "lua" && declares_test())
}

/// How many files on disk share each folder of goldens, as `jump_test.tape` and `jump_test.lua` do.
#[derive(Default)]
pub(super) struct Sharers(HashMap<PathBuf, usize>);

impl Sharers {
    /// Counts those of the folders of `files`, whether or not they are among them.
    pub fn count(files: &[PathBuf]) -> Self {
        let parent = |file: &PathBuf| Some(golden::folder_of(file).parent()?.to_owned());
        let folders: HashSet<PathBuf> = files.iter().filter_map(parent).collect();
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut counts = HashMap::new();
        for path in
            entries.map(|entry| entry.path()).filter(|path| is_test(path) && !path.is_symlink())
        {
            *counts.entry(path.with_extension("golden")).or_default() += 1;
        }
        Self(counts)
    }

    pub fn of(&self, file: &Path) -> usize {
        self.0.get(&golden::folder_of(file)).copied().unwrap_or(1)
    }
}

fn cannot_look(path: &Path, cause: io::Error) -> String {
    format!("cannot look for tests in {}: {cause}", path.display())
}

impl Found {
    pub fn search(&mut self, path: &Path) -> Result<(), String> {
        let found = fs::metadata(path).map_err(|cause| cannot_look(path, cause))?;
        if found.is_dir() {
            return self.folder(path);
        }
        if !found.is_file() || !is_test(path) {
            return Err(format!("{} is not a test: {NAMING_RULE}", path.display()));
        }
        self.file(path);
        Ok(())
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()))
    }

    fn file(&mut self, path: &Path) {
        if self.is_new(path) {
            self.files.push(path.strip_prefix(".").unwrap_or(path).to_owned());
        }
    }

    fn folder(&mut self, folder: &Path) -> Result<(), String> {
        if !self.is_new(folder) {
            return Ok(());
        }
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|cause| cannot_look(folder, cause))?;
        let mut paths: Vec<PathBuf> = entries.iter().map(fs::DirEntry::path).collect();
        paths.sort();
        let is_goldens = |path: &Path| extension(path) == "golden";
        let stem = |path: &Path| path.file_stem().map(|stem| stem.to_string_lossy().to_lowercase());
        let owners: HashSet<_> =
            paths.iter().filter(|path| !is_goldens(path)).map(|path| stem(path)).collect();

        for path in paths {
            if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                continue;
            }
            if !path.is_dir() {
                // A broken link counts, so that it fails and is not passed over in silence.
                if is_test(&path) && (path.is_file() || !path.exists()) {
                    self.file(&path);
                } else if is_misnamed(&path) {
                    let name = test_name(&path, None);
                    self.warnings.push(format!("{name} is not run: {NAMING_RULE}"));
                }
            } else if is_goldens(&path) {
                if !owners.contains(&stem(&path)) && !path.is_symlink() {
                    self.abandoned.push(path);
                }
            } else if !path.join("CACHEDIR.TAG").exists() {
                self.folder(&path)?;
            }
        }
        Ok(())
    }
}
