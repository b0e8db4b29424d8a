//! Reading the files of a cart: only regular ones, and only up to a size.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use crate::cart::{FILE_LIMIT, Fault, extension};
use crate::files::read_limited;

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

/// Reads a file that a stranger's cart may have named. A symlink with an innocent name must not
/// hand it some other kind of file.
pub(super) fn read_named(path: &Path, extensions: &[&str], what: &str) -> Result<Vec<u8>, Fault> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if !extensions.contains(&extension(&real).as_str()) {
        return Err(format!("it leads to a file that is not {what}").into());
    }
    read(&real, FILE_LIMIT, what)
}
