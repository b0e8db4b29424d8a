//! Careful input and output: reads with a size limit, writes that are whole or absent, and text
//! that cannot steer a terminal.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::TempPath;

pub use crate::text::{decode, printable, without_log_commands};

/// `Some` during [`noting_reads`].
static READ: Mutex<Option<BTreeSet<PathBuf>>> = Mutex::new(None);

/// Runs `work`, and gives every file that any thread has read through [`read_limited`] meanwhile. That is
/// how this crate reads all carts, art, tapes, scripts and goldens. Calls must not overlap.
pub fn noting_reads(work: impl FnOnce()) -> BTreeSet<PathBuf> {
    *READ.lock() = Some(BTreeSet::new());
    work();
    READ.lock().take().unwrap_or_default()
}

/// Reads a file of at most `limit` bytes. Past that, the error names `what` and the limit.
pub fn read_limited(path: &Path, limit: usize, what: &str) -> io::Result<Vec<u8>> {
    READ.lock().iter_mut().for_each(|read| _ = read.insert(path.into()));
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit as u64) as usize + 1);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        let message = format!("it is over the size limit for {what}, {} MB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// Replaces the file at `path` with `bytes`, so that a kill at any moment leaves the old or the new.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = WholeFile::create(path)?;
    file.write_all(bytes)?;
    file.finish()
}

/// A file that appears at its path only once it is finished. Dropped before that, it leaves nothing.
///
/// A symlink is followed. A pipe or a device, which cannot be replaced, is written directly.
#[derive(Debug)]
pub struct WholeFile {
    file: File,
    /// The temporary name that `file` has for now, and its final one. `None` for a pipe or a device.
    staged: Option<(TempPath, PathBuf)>,
}

impl WholeFile {
    /// Starts the file. This fails at once if it is read-only, or its folder cannot be written.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(Self { file: File::options().write(true).open(path)?, staged: None });
        }
        // Renaming would replace a read-only file too, since it needs only the folder's permission.
        if existing.as_ref().is_some_and(|found| found.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        let path = soft_canonicalize::soft_canonicalize(path)?;
        // `make_in` keeps the usual permissions, and the temporary name out of error messages.
        let temporary = tempfile::Builder::new()
            .prefix(".cartwheel-")
            .make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
        let (file, temporary) = temporary.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { file, staged: Some((temporary, path)) })
    }

    /// Puts the file in place.
    pub fn finish(self) -> io::Result<()> {
        let Some((temporary, path)) = self.staged else { return Ok(()) };
        self.file.sync_data()?;
        Ok(temporary.persist(path)?)
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl io::Seek for WholeFile {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
