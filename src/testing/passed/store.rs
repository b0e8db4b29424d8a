//! Copies of the files that passing tests have used, in the user's cache folder. Losing any of it loses nothing but an
//! explanation, so no failure here is reported.
//!
//! Each folder of tests has an index, `FOLDER.json`, which gives each test its version and a checksum of its goldens.
//! A version is a folder called `FOLDER-CONTENTS-SIZE`. The first two parts are checksums.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use path_clean::PathClean;

use super::{OldVersion, add_to_mirror, start_mirror};
use crate::host::files::{read_limited, write_whole};
use crate::host::paths;
use crate::testing::Outcome;
use crate::testing::golden::Goldens;

/// A game whose files take more is not kept.
const VERSION_LIMIT: usize = 16 << 20;
/// Past either, the oldest versions of all games go.
const STORE_LIMIT: usize = 64 << 20;
const MOST_VERSIONS: usize = 200;
/// The least that a file is taken to use of the disk.
const BLOCK: usize = 4096;

/// By a test's file name and case: its version, and the checksum of its goldens.
type Index = BTreeMap<String, (String, u32)>;

fn store_folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("cartwheel/passed"))
}

fn folder_of(test: &Path) -> PathBuf {
    paths::real(test.parent().unwrap_or(Path::new("")))
}

fn folder_key(folder: &Path) -> String {
    format!("{:08x}", crc32fast::hash(folder.as_os_str().as_encoded_bytes()))
}

fn test_key(test: &Outcome) -> String {
    format!(
        "{}/{}",
        test.file.file_name().unwrap_or_default().display(),
        test.case.as_deref().unwrap_or_default()
    )
}

fn read_index(store: &Path, key: &str) -> Index {
    serde_json::from_slice(&fs::read(store.join(format!("{key}.json"))).unwrap_or_default())
        .unwrap_or_default()
}

/// Of all the goldens beside a test's file, since a test that fails may not have come to all of its own.
fn goldens_checksum(test: &Path) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    for golden in crate::testing::golden::in_folder(&Goldens::beside(test).folder) {
        checksum.update(&golden.read().unwrap_or_default());
    }
    checksum.finalize()
}

/// Also tells whether the test's goldens are still those with which it passed.
pub fn find(test: &Outcome) -> Option<(OldVersion, bool)> {
    let store = store_folder()?;
    let (version, goldens) =
        read_index(&store, &folder_key(&folder_of(&test.file))).remove(&test_key(test))?;
    let root = Some(store.join(Path::new(&version).file_name()?)).filter(|root| root.is_dir())?;
    let name = "the version that last passed on this machine".into();
    Some((
        OldVersion { root, name, is_of_shallow_clone: false, _scratch: None },
        goldens == goldens_checksum(&test.file),
    ))
}

/// Gathers the tests of one run that have passed, and keeps their files when it ends.
pub struct Keeper {
    started: SystemTime,
    /// By the folder of tests, as it was named.
    folders: BTreeMap<PathBuf, Passed>,
}

#[derive(Default)]
struct Passed {
    /// The keys of each file's tests.
    tests: BTreeMap<PathBuf, Vec<String>>,
    files: BTreeSet<PathBuf>,
}

impl Keeper {
    pub fn new() -> Self {
        Self { started: SystemTime::now(), folders: BTreeMap::new() }
    }

    pub fn note(&mut self, test: &Outcome) {
        if test.passed() && !test.files.is_empty() {
            let passed =
                self.folders.entry(test.file.parent().unwrap_or(Path::new("")).into()).or_default();
            passed.tests.entry(test.file.clone()).or_default().push(test_key(test));
            passed.files.extend(test.files.iter().cloned());
        }
    }

    pub fn finish(self) {
        let Some(store) = store_folder() else { return };
        for (folder, passed) in &self.folders {
            let _ = self.keep(&store, &paths::real(folder), passed);
        }
    }

    /// The files as they were tested. It fails if one has been saved since the run began.
    fn read(&self, files: &BTreeSet<PathBuf>) -> io::Result<BTreeMap<PathBuf, Vec<u8>>> {
        let (mut contents, mut room) = (BTreeMap::new(), VERSION_LIMIT);
        for path in files.iter().filter(|path| path.is_file()) {
            let bytes = read_limited(path, room, "a version")?;
            let during_run = self.started..SystemTime::now() + Duration::from_secs(2);
            if during_run.contains(&fs::metadata(path)?.modified()?) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            room = room.checked_sub(bytes.len().max(BLOCK)).ok_or(io::ErrorKind::FileTooLarge)?;
            contents.insert(std::path::absolute(paths::target_of(path))?.clean(), bytes.clone());
            contents.insert(std::path::absolute(path)?.clean(), bytes);
        }
        Ok(contents)
    }

    fn keep(&self, store: &Path, folder: &Path, passed: &Passed) -> io::Result<()> {
        let contents = self.read(&passed.files)?;
        let mut checksum = crc32fast::Hasher::new();
        for (path, bytes) in &contents {
            checksum.update(path.as_os_str().as_encoded_bytes());
            checksum.update(bytes);
        }
        let size: usize = contents.values().map(|bytes| bytes.len().max(BLOCK)).sum();
        let key = folder_key(folder);
        let version = format!("{key}-{:08x}-{size}", checksum.finalize());
        let mut entries = Index::new();
        for (file, tests) in &passed.tests {
            let goldens = goldens_checksum(file);
            entries.extend(tests.iter().map(|test| (test.clone(), (version.clone(), goldens))));
        }
        let known = read_index(store, &key);
        if store.join(&version).is_dir()
            && entries.iter().all(|(test, entry)| known.get(test) == Some(entry))
        {
            return Ok(());
        }

        // Shards of one suite may end at the same time.
        fs::create_dir_all(store)?;
        let lock = fs::File::create(store.join("lock"))?;
        lock.lock()?;
        if !store.join(&version).is_dir() {
            let copy = tempfile::tempdir_in(store)?;
            start_mirror(copy.path())?;
            for (path, bytes) in &contents {
                add_to_mirror(copy.path(), path, bytes)?;
            }
            fs::rename(copy.path(), store.join(&version))?;
        }
        let mut index = read_index(store, &key);
        index.retain(|test, _| {
            test.split_once('/').is_some_and(|(file, _)| folder.join(file).exists())
        });
        index.extend(entries);
        write_whole(&store.join(format!("{key}.json")), &serde_json::to_vec(&index)?)?;
        let in_use: BTreeSet<_> = index.values().map(|(version, _)| version.as_str()).collect();
        trim(store, |name| name.starts_with(&key) && !in_use.contains(name))
    }
}

/// Removes the versions that are `unused`, the oldest that are over the limits, and indexes that have none left.
fn trim(store: &Path, is_unused: impl Fn(&str) -> bool) -> io::Result<()> {
    let (mut versions, mut indexes) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(store)?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() {
            versions.push((entry.metadata()?.modified()?, name));
        } else {
            indexes.extend(name.strip_suffix(".json").map(String::from));
        }
    }
    versions.sort();
    let (mut kept, mut total) = (Vec::new(), 0);
    for (_, name) in versions.into_iter().rev() {
        // A folder with no size in its name is what a killed run has left.
        let size = name.rsplit_once('-').and_then(|(_, size)| size.parse::<usize>().ok());
        match size.filter(|size| {
            total + size <= STORE_LIMIT && kept.len() < MOST_VERSIONS && !is_unused(&name)
        }) {
            Some(size) => {
                total += size;
                kept.push(name);
            }
            None => fs::remove_dir_all(store.join(name))?,
        }
    }
    for key in indexes.iter().filter(|key| !kept.iter().any(|name| name.starts_with(*key))) {
        fs::remove_file(store.join(format!("{key}.json")))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_store_keeps_the_newest_versions_that_fit_and_drops_the_rest() {
        let store = tempfile::tempdir().unwrap();
        let size = STORE_LIMIT / 3;
        for key in ["a", "b", "c", "d", "e"] {
            fs::create_dir(store.path().join(format!("{key}-0-{size}"))).unwrap();
            fs::write(store.path().join(format!("{key}.json")), "{}").unwrap();
            // Times of change are coarse.
            std::thread::sleep(Duration::from_millis(20));
        }
        fs::create_dir(store.path().join(".tmpLeft")).unwrap();
        trim(store.path(), |name| name.starts_with('d')).unwrap();
        let left = fs::read_dir(store.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let wanted = ["b", "c", "e"]
            .into_iter()
            .flat_map(|key| [format!("{key}-0-{size}"), format!("{key}.json")]);
        assert_eq!(BTreeSet::from_iter(left), BTreeSet::from_iter(wanted));
    }
}
