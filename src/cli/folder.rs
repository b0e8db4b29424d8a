//! Making a project's folder: only where nothing is, and whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cartwheel::files::write_whole;

use crate::front::{Failure, interrupt};

/// Fails unless `folder` is empty or does not exist.
pub fn check_unused(folder: &Path) -> Result<(), Failure> {
    let cause = match fs::read_dir(Path::new(".").join(folder)).map(|mut entries| entries.next()) {
        Ok(None) => return Ok(()),
        Ok(Some(_)) => "the folder is not empty".into(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(_) if folder.is_file() => "a file has that name".into(),
        Err(error) => error.to_string(),
    };
    Err(Failure::command(format!("cannot make a project in {}: {cause}", folder.display())))
}

/// Writes each file at its path within `folder`. If one fails, all that was made is removed.
pub fn fill<'a>(
    folder: &Path,
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<(), Failure> {
    check_unused(folder)?;
    interrupt::catch();
    let mut made = Vec::new();
    for (name, bytes) in files {
        let path = folder.join(name);
        if let Err(cause) = write(&path, bytes, &mut made) {
            for path in made.iter().rev() {
                // What cannot be removed stays, and the first error is the one worth telling.
                let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
            }
            return Err(Failure::cannot_write(&path, cause));
        }
    }
    Ok(())
}

fn write(path: &Path, bytes: &[u8], made: &mut Vec<PathBuf>) -> io::Result<()> {
    let folders: Vec<&Path> = path.ancestors().skip(1).collect();
    for folder in folders.into_iter().rev().filter(|folder| !Path::new(".").join(folder).exists()) {
        fs::create_dir(folder)?;
        made.push(folder.to_owned());
    }
    // A path such as `absent/../game` shows where it leads only once its folders exist.
    if path.exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    write_whole(path, bytes)?;
    made.push(path.to_owned());
    Ok(())
}
