//! `test --watch`: runs the tests again when a file that they read is saved, or one appears beside those.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use crate::file_watcher::Watcher;
use crate::project::FileReader;
use crate::terminal::{Failure, interrupt, interrupted, output};

const POLL: Duration = Duration::from_millis(200);

/// `results` is the folder that a run itself writes to.
pub fn repeat(
    tests: &[PathBuf],
    results: &Path,
    run: impl Fn(FileReader) -> Result<(), Failure>,
) -> Result<(), Failure> {
    interrupt::catch();
    let (saves, saved) = mpsc::channel();
    let mut watcher = Watcher::start(move || _ = saves.send(()));
    let mut folders: BTreeSet<PathBuf> = tests.iter().map(|it| Path::new(".").join(it)).collect();
    while !interrupted() {
        let mut before = listing(&folders, results);
        // This tells the watcher when the reading begins, so that it notices a save in between.
        watcher.add([]);
        let reader = watcher.reader();
        if let Err(failure) = run(reader.clone())
            && !failure.message.is_empty()
            && !interrupted()
        {
            output::error(&failure.message);
        }
        let read = reader.files_read();
        let parents = read.iter().filter_map(|file| file.parent());
        let mut more: BTreeSet<PathBuf> = parents.map(|it| Path::new(".").join(it)).collect();
        more.retain(|folder| folders.insert(folder.clone()));
        before.extend(listing(&more, results));
        watcher.add(read);
        output::print("\nwaiting for a save; Ctrl-C ends\n");
        output::flush()?;
        while !interrupted()
            && saved.recv_timeout(POLL).is_err()
            && listing(&folders, results) == before
        {}
        saved.try_iter().for_each(drop);
    }
    Err(Failure::interrupted(""))
}

/// What is in these folders that could be a new test, a missing module or missing art. Editors' hidden
/// files and backups are none of those.
fn listing(folders: &BTreeSet<PathBuf>, results: &Path) -> BTreeSet<PathBuf> {
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let counts = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with(['.', '#']) && !name.ends_with('~') && !path.ends_with(results)
    };
    entries.map(|entry| entry.path()).filter(counts).collect()
}
