//! Loading a cart from disk, with its art and its folders of modules.

use std::path::{Path, PathBuf};

use super::modules::Folders;
use super::{LoadOptions, art, disk, executable};
use crate::cart::{Cart, FILE_LIMIT, Fault, LoadError, Loaded, Modules, extension, is_text};
use crate::system::paths;

impl Cart {
    /// Loads a `.lua`, `.tic` or `.png` cart or a Defold `.script`, with the art that its tags name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// As [`Cart::load`], with other art or more folders of modules.
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let mut files = vec![path.to_owned()];
        match load_files(path, options, &mut files) {
            Ok(loaded) => Ok(Loaded { files, ..loaded }.finish()),
            Err(mut error) => {
                error.files = files;
                Err(error)
            }
        }
    }

    /// Whether the file is one that [`Bundle::to_executable`](crate::Bundle::to_executable) made.
    /// Such a file loads like any cart.
    pub fn is_executable(path: impl AsRef<Path>) -> bool {
        executable::read(path.as_ref()).is_some()
    }
}

fn load_files(
    path: &Path,
    options: &LoadOptions,
    files: &mut Vec<PathBuf>,
) -> Result<Loaded, LoadError> {
    let (name, extension) = (path.display().to_string(), extension(path));
    let mut loaded = match (!is_text(&extension)).then(|| executable::read(path)).flatten() {
        Some(tic) => Loaded::parse(&name, "tic", &tic)?,
        None => {
            let bytes =
                disk::read(path, FILE_LIMIT, "a cart").map_err(|fault| fault.in_file(&name))?;
            Loaded::parse(&name, &extension, &bytes)?
        }
    };

    let folder = paths::folder_of(path);
    let tags = if is_text(&extension) { art::art_tags(&loaded.contents.code) } else { Vec::new() };
    let art = art::list(&name, &folder, &tags, options);
    files.extend(art.iter().map(|art| art.path.clone()));
    for art in art {
        art.apply(&mut loaded, files)?;
    }

    if let Some(lib) = options.libs.iter().find(|lib| !lib.is_dir()) {
        let fault = Fault::wrong_file("there is no such folder of modules");
        return Err(fault.in_file(&lib.display().to_string()));
    }
    loaded.modules = Modules::new(Folders::new([&[folder], &options.libs[..]].concat()));
    Ok(loaded)
}
