//! Loading a cart from disk, with its art, its sound and its folders of modules.

use std::path::{Path, PathBuf};

use cartwheel_machine::cart::tags::{FileTag, file_tags};
use cartwheel_machine::cart::{FILE_LIMIT, Fault, LoadError, extension, is_text};
use cartwheel_runtime::cart::{Cart, Loaded, Modules};

use super::data::{Laid, Sheets};
use super::modules::Folders;
use super::reach::Reach;
use super::{FileReader, LoadOptions, data, disk, executable, strays};
use crate::host::paths;

const LIB_LIMIT: usize = 32;

/// Loads a `.lua`, `.tic` or `.png` cart or a Defold `.script`, with the files that its tags name.
pub fn load(path: impl AsRef<Path>) -> Result<Cart, LoadError> {
    load_with(path, &LoadOptions::default())
}

/// As [`load`], with other files or more folders of modules.
pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Cart, LoadError> {
    let path = path.as_ref();
    let cart = options.reader.read(path, || read(path));
    let mut cart = cart.map_err(|error| error.with_files(vec![path.to_owned()]))?;
    cart.files.push(path.to_owned());
    let folder = paths::folder_of(path);
    // Only a text cart is made of several files.
    let code = if is_text(&extension(path)) { cart.contents.code.clone() } else { Vec::new() };
    let tags = file_tags(&code);
    let strays = strays::find(&code, &tags, path, &folder);
    cart.warnings.extend(strays.iter().map(|fault| fault.describe(&cart.name)));
    let project = Reach::of_project(&folder);
    let laid = data::load(&mut cart, &tags, &folder, &project, options);
    let Laid { mut sheets, map_sheets, flips } =
        laid.map_err(|error| error.with_files(cart.files.clone()))?;
    if let Some(lib) = options.libs.iter().find(|lib| !lib.is_dir()) {
        let fault = Fault::wrong_file("there is no such folder of modules");
        return Err(fault.in_file(&lib.display().to_string()).with_files(cart.files));
    }
    let libs = tagged_libs(&cart, &tags, &folder, &project);
    let libs = libs.map_err(|fault| fault.in_file(&cart.name).with_files(cart.files.clone()))?;
    let libs = [&options.libs[..], &libs].concat();
    let folders = || {
        Folders::new(folder.clone(), libs.clone()).within(project.clone(), options.reader.clone())
    };
    // An included file may require sprites, so it is read before they have their ids.
    cart.modules = Modules::new(folders());
    if !code.is_empty() {
        cart.expand_includes()?;
    }
    let included = cart.modules.files.iter().flat_map(|files| files.asked());
    cart.files.extend(included);
    let laid = lay_required_sprites(&mut cart, &mut sheets, &folders(), &options.reader);
    laid.map_err(|error| error.with_files(cart.files.clone()))?;
    let folders = folders().with_sheets(sheets.modules).with_map_sheets(map_sheets.into());
    cart.modules = Modules::new(folders);
    if let Some(flips) = flips {
        super::flips::write(&mut cart.contents.code, &flips);
    }
    Ok(cart.finish())
}

/// Gives room on the sheets to the Aseprite files that the code requires and no tag names.
fn lay_required_sprites(
    cart: &mut Loaded,
    sheets: &mut Sheets,
    folders: &Folders,
    reader: &FileReader,
) -> Result<(), LoadError> {
    let (sprites, asked) = folders.required_sprites(cart, &sheets.modules);
    if !sprites.is_empty() {
        cart.files.extend(asked);
    }
    cart.files.extend(sprites.iter().map(|sprite| sprite.path.clone()));
    for sprite in &sprites {
        let file = reader.read(&sprite.real, || disk::read(&sprite.real, FILE_LIMIT, "a sheet"));
        let laid = sheets.add_required(cart, sprite, file);
        laid.map_err(|fault| fault.mendable().in_file(&sprite.path.display().to_string()))?;
    }
    Ok(())
}

/// The folders that `lib` tags name.
fn tagged_libs(
    cart: &Loaded,
    tags: &[FileTag],
    folder: &Path,
    project: &Reach,
) -> Result<Vec<PathBuf>, Fault> {
    let mut libs = Vec::new();
    for tag in tags.iter().filter(|tag| tag.slot.is_none()) {
        let (line, lib) = (tag.tag.line, tag.path_from(folder));
        let refusal = |cause: String| Err(Fault::at(line, format!("`lib: {}`: {cause}", tag.path)));
        // Unless it names a folder it is prose, as in `-- lib: none` or `-- lib: rxi/lume`.
        if !lib.is_dir() && (!tag.is_anchored() || data::is_old_comment(cart, tag, folder)) {
            continue;
        }
        if project.is_flat || !project.holds(&paths::real(&lib)) {
            return refusal(format!("{}. Only --lib DIR opens more", project.refusal()));
        }
        if !lib.is_dir() {
            return refusal("there is no such folder".into());
        }
        if libs.len() == LIB_LIMIT {
            return refusal(format!("this is over the limit of {LIB_LIMIT} `lib` tags"));
        }
        libs.push(lib);
    }
    Ok(libs)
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
