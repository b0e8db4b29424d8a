//! Reading the files of a cart: only regular ones, and only up to a size.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use cartwheel_machine::cart::{FILE_LIMIT, Fault, extension};

use super::reach::Reach;
use crate::host::files::read_limited;
use crate::host::paths;

/// Whether a file is only the note that Git LFS leaves in its place.
pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs.")
}

/// Reads a regular file. A pipe could block for ever and a device never end, so neither is opened.
pub(super) fn read(path: &Path, limit: usize, what: &str) -> Result<Vec<u8>, Fault> {
    let cause = match fs::metadata(path) {
        Ok(found) if found.is_file() => match read_limited(path, limit, what) {
            Ok(bytes) if is_lfs_pointer(&bytes) => {
                "it is only a Git LFS pointer: run `git lfs pull`".into()
            }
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
/// hand it some other kind of file, or one beyond its `reach`.
pub(super) fn read_named(
    path: &Path,
    reach: Option<&Reach>,
    extensions: &[&str],
    what: &str,
) -> Result<Vec<u8>, Fault> {
    let real = paths::real(path);
    if let Some(reach) = reach.filter(|reach| !reach.holds(&real)) {
        return Err(format!("cannot read {what}: {}", reach.refusal()).into());
    }
    if !extensions.contains(&extension(&real).as_str()) {
        return Err(format!("it leads to a file that is not {what}").into());
    }
    read(&real, FILE_LIMIT, what)
}
