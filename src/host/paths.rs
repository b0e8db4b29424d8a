//! Paths inside a cart, a tape or a test script, which start from that file's own folder.

use std::path::{Path, PathBuf};

use path_clean::PathClean;

/// `file`, or its target if it is a symlink.
pub fn target_of(file: &Path) -> PathBuf {
    let target = file.is_symlink().then(|| file.canonicalize().ok()).flatten();
    target.unwrap_or_else(|| file.to_owned())
}

/// The folder that paths inside `file` start from.
pub fn folder_of(file: &Path) -> PathBuf {
    target_of(file).parent().unwrap_or(Path::new("")).to_owned()
}

/// `path` from `folder`. For shorter messages `a/..` is left out, unless a symlink makes that wrong.
pub fn join(folder: &Path, path: &Path) -> PathBuf {
    let (joined, short) = (folder.join(path), folder.join(path).clean());
    if joined == short || real(&joined) == real(&short) { short } else { joined }
}

/// The way to `path` from `folder`, or its absolute form if the two are on different drives.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    // The file keeps its own name even if it is a symlink.
    let named = path.parent().zip(path.file_name());
    let path = named.map_or_else(|| real(path), |(parent, name)| real(parent).join(name));
    let is_near = path.components().next() == real(folder).components().next();
    pathdiff::diff_paths(&path, real(folder)).filter(|_| is_near).unwrap_or(path).clean()
}

/// The absolute form of a path that may not exist yet, with symlinks followed.
pub fn real(path: &Path) -> PathBuf {
    let from_here = Path::new(".").join(path);
    // The system knows best where a path leads, such as one that Wine takes for a Unix path.
    let found = match from_here.canonicalize() {
        // Only Windows gives a form that needs more work, which takes a system call for each part.
        Ok(found) if cfg!(unix) => return found,
        found => found.unwrap_or(from_here),
    };
    soft_canonicalize::soft_canonicalize(found).unwrap_or_else(|_| path.into())
}
