//! Making a project's folder: only where nothing is, and whole or not at all.

use std::path::Path;
use std::{fs, io};

use crate::host::files::{UNFINISHED, is_unfinished};
use crate::terminal::{Failure, interrupt};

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

/// Writes each file at its path within `folder`, which gets them only once all have been written.
pub fn fill<'a>(
    folder: &Path,
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<(), Failure> {
    check_unused(folder)?;
    interrupt::catch();
    let cannot_write = |cause| Failure::cannot_write(folder, cause);
    let real =
        soft_canonicalize::soft_canonicalize(Path::new(".").join(folder)).map_err(cannot_write)?;
    // Its name follows from the folder's, so that the next try finds what a kill has left.
    let name =
        format!("{UNFINISHED}{:06x}", crc32fast::hash(real.as_os_str().as_encoded_bytes()) >> 8);
    let staging = if real.exists() { real.join(name) } else { real.with_file_name(name) };
    let _ = fs::remove_dir_all(&staging);
    let filled = write_all(&staging, files).and_then(|()| move_into_place(&staging, &real));
    let _ = fs::remove_dir_all(&staging);
    filled.map_err(cannot_write)
}

fn write_all<'a>(
    folder: &Path,
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> io::Result<()> {
    for (name, bytes) in files {
        let path = folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

fn move_into_place(staging: &Path, folder: &Path) -> io::Result<()> {
    if !folder.exists() {
        return fs::rename(staging, folder);
    }
    // A folder that is there may be a shell's working directory, so it is filled and not replaced.
    let entries: Vec<_> = fs::read_dir(staging)?.collect::<io::Result<_>>()?;
    entries.iter().try_for_each(|entry| fs::rename(entry.path(), folder.join(entry.file_name())))
}
