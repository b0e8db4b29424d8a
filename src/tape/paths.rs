//! Paths inside a tape or a test script, which start from that file's own folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// `file`, or its target if it is a symlink.
pub(crate) fn target_of(file: &Path) -> PathBuf {
    let target = file.is_symlink().then(|| fs::canonicalize(file).ok()).flatten();
    target.unwrap_or_else(|| file.to_owned())
}

/// The folder that paths inside `file` start from.
pub(crate) fn folder_of(file: &Path) -> PathBuf {
    target_of(file).parent().unwrap_or(Path::new("")).to_owned()
}

/// `path` from `folder`. For shorter messages `a/..` is left out, unless `a` is a symlink.
pub(crate) fn join(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = PathBuf::new();
    for part in folder.join(path).components() {
        let is_plain_folder = || joined.file_name().is_some() && !joined.is_symlink();
        match part {
            Component::CurDir => {}
            Component::ParentDir if is_plain_folder() => drop(joined.pop()),
            _ => joined.push(part),
        }
    }
    if joined.as_os_str().is_empty() { ".".into() } else { joined }
}

/// The way to `path` from `folder`, or its absolute form if the two are on different drives.
pub(crate) fn relative(path: &Path, folder: &Path) -> PathBuf {
    // The file keeps its own name even if it is a symlink.
    let path = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => resolved(path),
    };
    let folder = resolved(folder);
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path;
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// The absolute form of a folder that may not exist yet, with symlinks followed.
fn resolved(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    let found = folder.ancestors().find_map(|existing| {
        Some(join(&fs::canonicalize(existing).ok()?, folder.strip_prefix(existing).ok()?))
    });
    found.unwrap_or(folder)
}
