//! Loading a cart from disk, with its art, its sound and its folders of modules.

use std::path::{Path, PathBuf};

use super::modules::Folders;
use super::{LoadOptions, data, disk, executable, strays};
use crate::cart::tags::{FileTag, file_tags};
use crate::cart::{Cart, FILE_LIMIT, Fault, LoadError, Loaded, Modules, extension, is_text};
use crate::slot::Kind;
use crate::system::paths;

const LIB_LIMIT: usize = 32;

impl Cart {
    /// Loads a `.lua`, `.tic` or `.png` cart or a Defold `.script`, with the files that its tags name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// As [`Cart::load`], with other files or more folders of modules.
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let mut cart = read(path).map_err(|error| error.with_files(vec![path.to_owned()]))?;
        cart.files.push(path.to_owned());
        let folder = paths::folder_of(path);
        // Only a text cart is made of several files.
        let code = if is_text(&extension(path)) { cart.contents.code.clone() } else { Vec::new() };
        let tags = file_tags(&code);
        let strays = strays::find(&code, &tags, &folder);
        cart.warnings.extend(strays.iter().map(|fault| fault.describe(&cart.name)));
        let slots = data::load(&mut cart, &tags, &folder, options);
        let slots = slots.map_err(|error| error.with_files(cart.files.clone()))?;
        if let Some(lib) = options.libs.iter().find(|lib| !lib.is_dir()) {
            let fault = Fault::wrong_file("there is no such folder of modules");
            return Err(fault.in_file(&lib.display().to_string()).with_files(cart.files));
        }
        let libs = tagged_libs(&mut cart, &tags, &folder);
        let sprites = slots.iter().filter(|(slot, _)| slot.kind == Kind::Sprites).map(|it| it.1);
        let folders = Folders::new([&[folder], &options.libs[..], &libs].concat());
        cart.modules = Modules::new(folders.with_sprite_sheets(sprites));
        if !code.is_empty() {
            cart.expand_includes()?;
        }
        Ok(cart.finish())
    }

    /// Whether the file is one that [`Bundle::to_executable`](crate::Bundle::to_executable) made.
    /// Such a file loads like any cart.
    pub fn is_executable(path: impl AsRef<Path>) -> bool {
        executable::read(path.as_ref()).is_some()
    }
}

/// The folders that `lib` tags name.
fn tagged_libs(cart: &mut Loaded, tags: &[FileTag], folder: &Path) -> Vec<PathBuf> {
    let mut libs = Vec::new();
    for tag in tags.iter().filter(|tag| tag.slot.is_none()) {
        let (line, lib) = (tag.tag.line, tag.path_from(folder));
        if tag.path.starts_with(['/', '\\']) || tag.path.get(1..2) == Some(":") {
            cart.warn(
                line,
                "`lib` takes a path from the cart's folder, so this tag does nothing".into(),
            );
        } else if libs.len() == LIB_LIMIT {
            cart.warn(line, format!("only the first {LIB_LIMIT} `lib` tags count"));
            break;
        } else if lib.is_dir() {
            libs.push(lib);
        } else if tag.looks_like_a_path() {
            cart.warn(
                line,
                format!("there is no folder {}, so this tag does nothing", lib.display()),
            );
        }
    }
    libs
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
