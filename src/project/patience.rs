//! Reading a file only once its editor has finished writing it.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

/// A file that changes under each of so many readings is taken as it is.
const ATTEMPTS: usize = 4;

type Wait = dyn Fn(&Path) + Send + Sync;

/// A way to wait for a file that is in mid-save. The default does not wait.
#[derive(Clone, Default)]
pub struct Patience(Option<Arc<Wait>>);

impl Patience {
    /// `wait` returns once the file at a path is not being written. It need not exist.
    pub fn new(wait: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(wait)))
    }

    /// What `read` gives at a time when the file is finished.
    pub(super) fn read<T>(&self, path: &Path, mut read: impl FnMut() -> T) -> T {
        let Some(wait) = &self.0 else { return read() };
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
}

impl fmt::Debug for Patience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Patience").finish_non_exhaustive()
    }
}
