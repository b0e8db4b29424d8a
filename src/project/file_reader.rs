//! Reading the files of a project while an editor may be saving them, and noting which were read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

/// A file that changes during each of so many readings is taken as it is.
const ATTEMPTS: usize = 4;

/// The default reads at once and notes nothing, which suits a command that does not watch for saves.
/// Clones share their notes.
#[derive(Clone, Default)]
pub struct FileReader {
    /// Returns once the file at a path is not being written. The file need not exist.
    wait: Option<Arc<Wait>>,
    files_read: Arc<Mutex<BTreeSet<PathBuf>>>,
}

type Wait = dyn Fn(&Path) + Send + Sync;

impl FileReader {
    pub fn waiting(wait: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self { wait: Some(Arc::new(wait)), ..Self::default() }
    }

    /// What `read` gives at a time when the file is finished.
    pub fn read<T>(&self, path: &Path, mut read: impl FnMut() -> T) -> T {
        let Some(wait) = &self.wait else { return read() };
        if path.is_file() {
            self.note(path);
        }
        let version = || fs::metadata(path).ok().map(|file| (file.modified().ok(), file.len()));
        for _ in 1..ATTEMPTS {
            let before = version();
            wait(path);
            let result = read();
            if version() == before {
                return result;
            }
        }
        read()
    }

    /// Notes a file that is read some other way.
    pub fn note(&self, path: &Path) {
        if self.wait.is_some() {
            self.files_read.lock().insert(path.to_owned());
        }
    }

    pub fn files_read(&self) -> BTreeSet<PathBuf> {
        self.files_read.lock().clone()
    }
}
