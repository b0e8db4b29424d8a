//! Careful input and output: reads with a size limit, and writes that are whole or absent.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

/// Reads a file of at most `limit` bytes. Past that, the error names `what` and the limit.
pub fn read_limited(path: &Path, limit: usize, what: &str) -> io::Result<Vec<u8>> {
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

/// How the names of files and folders that are not finished start.
pub const UNFINISHED: &str = ".cartwheel-";

/// A file that appears at its path only once it is finished. Before that it has no name, so not even a kill
/// leaves anything behind.
///
/// A symlink is followed. A pipe or a device, which cannot be replaced, is written directly.
#[derive(Debug)]
pub struct WholeFile {
    file: File,
    /// `None` for a pipe or a device.
    destination: Option<PathBuf>,
}

impl WholeFile {
    /// Starts the file. This fails at once if it is read-only, or its folder cannot be written.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(Self { file: File::options().write(true).open(path)?, destination: None });
        }
        // Renaming would replace a read-only file too, since it needs only the folder's permission.
        if existing.as_ref().is_some_and(|found| found.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        let path = soft_canonicalize::soft_canonicalize(path)?;
        fs::metadata(path.parent().unwrap_or(&path))?;
        // The library's own error would name a file that the user has never heard of.
        let file =
            tempfile::tempfile_in(path.parent().unwrap_or(&path)).map_err(|error| error.kind())?;
        Ok(Self { file, destination: Some(path) })
    }

    /// Puts the file in place.
    pub fn finish(mut self) -> io::Result<()> {
        let Some(path) = self.destination else { return Ok(()) };
        let folder = path.parent().unwrap_or(&path);
        remove_leftovers(folder);
        let mut named = locked_file_in(folder)?;
        if let Ok(existing) = fs::metadata(&path) {
            named.as_file().set_permissions(existing.permissions())?;
        }
        self.file.rewind()?;
        io::copy(&mut self.file, named.as_file_mut())?;
        named.as_file().sync_data()?;
        Ok(named.persist(path).map(drop)?)
    }
}

/// The lock ends with the process, and so tells a file that is being written from one that a kill has left.
fn locked_file_in(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        // `make_in` keeps the usual permissions.
        let file = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(folder, |name| File::create_new(name))?;
        // Where there are no locks, nothing is taken for a leftover either.
        if file.as_file().lock().is_err() || file.path().exists() {
            return Ok(file);
        }
    }
}

/// Whether an entry of a folder has the name of something that is not finished.
pub fn is_unfinished(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let ending = name.to_str().and_then(|name| name.strip_prefix(UNFINISHED));
    ending.is_some_and(|it| it.len() == 6 && it.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Looks through each folder once, so that writing many files there does not cost their square.
fn remove_leftovers(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().insert(folder.to_owned()) {
        return;
    }
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| is_unfinished(entry) && entry.path().is_file()) {
        if let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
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

impl Seek for WholeFile {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
