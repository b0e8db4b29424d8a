//! Making a project's folder: only where nothing is, and whole or not at all.

use std::path::Path;
use std::{fs, io};

use cartwheel::files::{UNFINISHED, is_unfinished};

use crate::front::{Failure, interrupt};

/// Fails unless `folder` is empty or does not exist. What a killed command has left does not count.
pub fn check_unused(folder: &Path) -> Result<(), Failure> {
    let real = soft_canonicalize::soft_canonicalize(Path::new(".").join(folder));
    let cause = match real
        .and_then(fs::read_dir)
        .map(|entries| entries.flatten().all(|it| is_unfinished(&it)))
    {
        Ok(true) => return Ok(()),
        Ok(false) => "the folder is not empty".into(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(_) if folder.is_file() => "a file has that name".into(),
        Err(error) => error.to_string(),
    };
    Err(Failure::command(format!("cannot make a project in {}: {cause}", folder.display())))
}

/// Writes each file at its path within `folder`. They are moved there once all have been written.
pub fn fill<'a>(
    folder: &Path,
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<(), Failure> {
    check_unused(folder)?;
    interrupt::catch();
    let write = || -> io::Result<()> {
        let folder = soft_canonicalize::soft_canonicalize(Path::new(".").join(folder))?;
        fs::create_dir_all(&folder)?;
        for leftover in fs::read_dir(&folder)?.flatten().filter(is_unfinished) {
            fs::remove_dir_all(leftover.path()).or_else(|_| fs::remove_file(leftover.path()))?;
        }
        let staging = tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(&folder)?;
        for (name, bytes) in files {
            let path = staging.path().join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, bytes)?;
        }
        for entry in fs::read_dir(staging.path())?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), folder.join(entry.file_name()))?;
        }
        Ok(())
    };
    let is_new = !folder.exists();
    write().map_err(|cause| {
        if is_new {
            let _ = fs::remove_dir(folder);
        }
        Failure::cannot_write(folder, cause)
    })
}
