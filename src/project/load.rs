//! Loading a cart from disk, with its art and its folders of modules.

use std::path::Path;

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
        let mut cart = read(path).map_err(|error| error.with_files(vec![path.to_owned()]))?;
        cart.files.push(path.to_owned());
        let folder = paths::folder_of(path);
        art::load(&mut cart, &folder, options).map_err(|it| it.with_files(cart.files.clone()))?;
        if let Some(lib) = options.libs.iter().find(|lib| !lib.is_dir()) {
            let fault = Fault::wrong_file("there is no such folder of modules");
            return Err(fault.in_file(&lib.display().to_string()).with_files(cart.files));
        }
        cart.modules = Modules::new(Folders::new([&[folder], &options.libs[..]].concat()));
        Ok(cart.finish())
    }

    /// Whether the file is one that [`Bundle::to_executable`](crate::Bundle::to_executable) made.
    /// Such a file loads like any cart.
    pub fn is_executable(path: impl AsRef<Path>) -> bool {
        executable::read(path.as_ref()).is_some()
    }
}

/// Reads the cart's own file, which may be an executable that carries one.
fn read(path: &Path) -> Result<Loaded, LoadError> {
    let (name, extension) = (path.display().to_string(), extension(path));
    if !is_text(&extension)
        && let Some(tic) = executable::read(path)
    {
        return Loaded::parse(&name, "tic", &tic);
    }
    let bytes = disk::read(path, FILE_LIMIT, "a cart").map_err(|fault| fault.in_file(&name))?;
    Loaded::parse(&name, &extension, &bytes)
}
