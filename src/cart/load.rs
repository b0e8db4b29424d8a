//! Loading a cart: telling its format, checking its language, and gathering its art.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::{self, FILE_LIMIT, extension};
use super::error::{Fault, LoadError};
use super::modules::Modules;
use super::{Cart, Contents, Loaded, art, executable, header, image, png_cart, text, tic};

/// What goes before a Defold script, on its first line so that line numbers stay true.
const DEFOLD_PRELUDE: &[u8] = b"require \"defold\" ";

/// Files to load along with a cart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// A PNG sheet that replaces the tiles of bank 0, whatever the cart's tags say.
    pub tiles: Option<PathBuf>,
    /// A PNG sheet that replaces the sprites of bank 0.
    pub sprites: Option<PathBuf>,
    /// A CSV or Tiled map that replaces the map of bank 0.
    pub map: Option<PathBuf>,
    /// Folders in which `require` looks after the cart's own.
    pub libs: Vec<PathBuf>,
}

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

    /// Reads a cart from memory, in the format that the extension of `name` implies. It touches no
    /// file, so art tags are ignored and only the bundled libraries can be required.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        Ok(Loaded::parse(name, &extension(Path::new(name)), bytes)?.finish())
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

    let folder = disk::folder_of(path);
    let tags = if is_text(&extension) { art::art_tags(&loaded.contents.code) } else { Vec::new() };
    let art = art::list(&name, &folder, &tags, options);
    files.extend(art.iter().map(|art| art.path.clone()));
    for art in art {
        art.apply(&mut loaded, files)?;
    }

    if let Some(lib) = options.libs.iter().find(|lib| !fs::metadata(lib).is_ok_and(|m| m.is_dir()))
    {
        let fault = Fault::wrong_file("there is no such folder of modules");
        return Err(fault.in_file(&lib.display().to_string()));
    }
    loaded.modules = Modules::new([&[folder], &options.libs[..]].concat());
    Ok(loaded)
}

fn is_text(extension: &str) -> bool {
    matches!(extension, "lua" | "script")
}

impl Loaded {
    fn parse(name: &str, extension: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        let mut warnings = Vec::new();
        let contents =
            read(extension, bytes, &mut warnings).map_err(|fault| fault.in_file(name))?;
        Ok(Self {
            name: name.into(),
            contents,
            warnings: warnings.iter().map(|fault| fault.describe(name)).collect(),
            files: Vec::new(),
            modules: Modules::default(),
        })
    }

    fn finish(mut self) -> Cart {
        let code = &mut self.contents.code;
        let extension = extension(Path::new(&self.name));
        if extension == "script" || extension == "lua" && header::is_defold_script(code) {
            code.splice(..0, DEFOLD_PRELUDE.iter().copied());
        }
        Cart(Arc::new(self))
    }
}

fn read(extension: &str, bytes: &[u8], warnings: &mut Vec<Fault>) -> Result<Contents, Fault> {
    let not_lua = |language| {
        Fault::wrong_file(format!("this cart is in {language}, and cartwheel runs only Lua"))
    };
    let is_png = bytes.starts_with(image::SIGNATURE);
    if bytes.len() > FILE_LIMIT {
        return Err(format!("it is over the size limit for a cart, {} MB", FILE_LIMIT >> 20).into());
    }
    let contents = match (is_text(extension), is_png) {
        (true, true) => {
            return Err(Fault::wrong_file("it is a PNG, not Lua: rename it to end in .png"));
        }
        (true, false) => text::read(bytes, warnings)?,
        (false, true) => png_cart::read(bytes, warnings)?,
        (false, false) => {
            let read = tic::read(bytes, warnings);
            let has_code = read.as_ref().is_ok_and(|contents| !contents.code.is_empty());
            if let Some(language) = header::language_of_extension(extension) {
                return Err(not_lua(language));
            } else if extension != "tic" && !has_code {
                return Err(Fault::wrong_file(
                    "it is not a cart: a cart is a .lua, .tic or .png file",
                ));
            }
            read?
        }
    };
    match header::other_language(&contents.code, contents.language) {
        Some(language) => Err(not_lua(language)),
        None => Ok(contents),
    }
}
