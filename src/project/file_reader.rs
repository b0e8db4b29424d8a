//! Reading the files of a project while an editor may be saving them, and noting which were read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use parking_lot::Mutex;

/// A file that changes during each of so many readings is taken as it is.
const ATTEMPTS: usize = 4;

/// The default reads at once and notes nothing, which suits a command that does not watch for saves.
/// Clones share their notes.
#[derive(Clone, Default)]
pub struct FileReader(Option<Arc<Waiting<Wait>>>);

type Wait = dyn Fn(&Path) + Send + Sync;

struct Waiting<W: ?Sized> {
    files_read: Mutex<BTreeSet<PathBuf>>,
    wait: W,
}

impl FileReader {
    /// `wait` returns once the file at a path is not being written. The file need not exist.
    pub fn waiting(wait: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(Waiting { files_read: Mutex::default(), wait })))
    }

    /// What `read` gives at a time when the file is finished.
    pub fn read<T>(&self, path: &Path, mut read: impl FnMut() -> T) -> T {
        let Some(waiting) = &self.0 else { return read() };
        if path.is_file() {
            self.note(path);
        }
        let version = || fs::metadata(path).ok().map(|file| (file.modified().ok(), file.len()));
        for _ in 1..ATTEMPTS {
            let before = version();
            (waiting.wait)(path);
            let result = read();
            if version() == before {
                return result;
            }
        }
        read()
    }

    /// Notes a file that is read some other way.
    pub fn note(&self, path: &Path) {
        if let Some(waiting) = &self.0 {
            waiting.files_read.lock().insert(path.to_owned());
        }
    }

    pub fn files_read(&self) -> BTreeSet<PathBuf> {
        self.0.as_ref().map(|waiting| waiting.files_read.lock().clone()).unwrap_or_default()
    }
}

impl fmt::Debug for FileReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileReader").finish_non_exhaustive()
    }
}
