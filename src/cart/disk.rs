//! Reading the files of a cart: only regular ones, and only up to a size.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::error::Fault;
use crate::files::read_limited;

/// The largest cart, sheet or map file.
pub(super) const FILE_LIMIT: usize = 16 << 20;

/// Reads a regular file. A pipe could block for ever and a device never end, so neither is opened.
pub(super) fn read(path: &Path, limit: usize, what: &str) -> Result<Vec<u8>, Fault> {
    let cause = match fs::metadata(path) {
        Ok(found) if found.is_file() => match read_limited(path, limit, what) {
            Ok(bytes) => return Ok(bytes),
            Err(error) => error.to_string(),
        },
        Ok(_) if path.join("main.lua").is_file() => {
            format!("it is a folder; did you mean {}?", path.join("main.lua").display())
        }
        Ok(found) if found.is_dir() => "it is a folder".into(),
        Ok(_) => "it is a pipe or a device, not a file".into(),
        Err(error) if error.kind() == ErrorKind::NotFound => "there is no such file".into(),
        Err(error) => error.to_string(),
    };
    Err(format!("cannot read {what}: {cause}").into())
}

/// The file's extension in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().map(|found| found.to_string_lossy().to_lowercase()).unwrap_or_default()
}

/// The folder to which paths inside `file` are relative: its target's, if it is a symlink.
pub(super) fn folder_of(file: &Path) -> PathBuf {
    let target = file.is_symlink().then(|| fs::canonicalize(file).ok()).flatten();
    target.as_deref().unwrap_or(file).parent().unwrap_or(Path::new("")).to_owned()
}

/// An absolute `path` without its `.` and `..`, worked out without asking the disk.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}
