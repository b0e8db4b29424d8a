//! Cart files in each of TIC-80's formats, read from bytes and written to bytes.

pub mod bank;
mod cover;
pub mod error;
pub mod header;
mod identity;
pub mod image;
pub mod pixels;
pub mod png_cart;
pub mod stamp;
pub mod tags;
pub mod text;
pub mod tic;
pub mod tokens;

use std::fmt;
use std::path::Path;

pub use bank::{Bank, Region};
pub use error::{Fault, LoadError, quoted};
pub use identity::Identity;

/// The most code that a cart holds, in bytes.
pub const CODE_LIMIT: usize = 512 << 10;
/// The largest module, in bytes.
pub const MODULE_LIMIT: usize = 4 << 20;
/// The largest cart, or file of art.
pub const FILE_LIMIT: usize = 16 << 20;

/// What a cart file holds, in any format.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Contents {
    pub code: Vec<u8>,
    pub banks: bank::Banks,
    /// TIC-80's number for the language, or 0 if the file gives none.
    pub language: u8,
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents").field("code", &self.code.len()).finish_non_exhaustive()
    }
}

/// The file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().map(|found| found.to_string_lossy().to_lowercase()).unwrap_or_default()
}

pub fn is_text(extension: &str) -> bool {
    matches!(extension, "lua" | "script")
}

/// Reads a cart file, whose format its `extension` and first bytes tell. One in another language than Lua is refused.
pub fn read(extension: &str, bytes: &[u8], warnings: &mut Vec<Fault>) -> Result<Contents, Fault> {
    let not_lua = |language| {
        Fault::wrong_file(format!("this cart is in {language}, and cartwheel runs only Lua"))
    };
    let is_png = bytes.starts_with(image::SIGNATURE);
    if bytes.len() > FILE_LIMIT {
        return Err(format!("it is over the size limit for a cart, {} MB", FILE_LIMIT >> 20).into());
    }
    let contents = match (is_text(extension), is_png) {
        (true, true) => Err(Fault::wrong_file("it is a PNG, not Lua: rename it to end in .png")),
        (true, false) => match text::read(bytes, warnings)? {
            contents if contents.code.is_empty() => Err("the file has no code".into()),
            contents => Ok(contents),
        },
        (false, true) => png_cart::read(bytes, warnings),
        _ if extension == "tic" => tic::read(bytes, warnings),
        _ if let Some(language) = header::language_of_extension(extension) => {
            Err(not_lua(language))
        }
        // Almost any bytes read as a `.tic`, so under another name it must at least hold code.
        _ => tic::read(bytes, warnings)
            .ok()
            .filter(|contents| !contents.code.is_empty())
            .ok_or(Fault::wrong_file("it is not a cart: a cart is a .lua, .tic or .png file")),
    }?;
    match header::other_language(&contents.code, contents.language) {
        Some(language) => Err(not_lua(language)),
        None => Ok(contents),
    }
}
