//! Reading a cart's bytes: telling its format, and checking its language.

use std::path::Path;
use std::sync::Arc;

use super::error::{Fault, LoadError};
use super::modules::Modules;
use super::{
    Cart, Contents, FILE_LIMIT, Loaded, Region, header, image, png_cart, stamp, text, tic,
};

/// What goes before a Defold script, on its first line so that line numbers stay true.
const DEFOLD_PRELUDE: &[u8] = b"require \"defold\" ";

impl Cart {
    /// Reads a cart from memory, in the format that the extension of `name` implies. It touches no
    /// file, so tags that name files are ignored, and only the bundled libraries can be required.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        Ok(Loaded::parse(name, &extension(Path::new(name)), bytes)?.finish())
    }
}

/// The file's extension in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().map(|found| found.to_string_lossy().to_lowercase()).unwrap_or_default()
}

pub(crate) fn is_text(extension: &str) -> bool {
    matches!(extension, "lua" | "script")
}

impl Loaded {
    pub(crate) fn parse(name: &str, extension: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        let mut warnings = Vec::new();
        let contents =
            read(extension, bytes, &mut warnings).map_err(|fault| fault.in_file(name))?;
        let lost_waves = is_text(extension).then(|| text::lost_waves(bytes, &contents)).flatten();
        Ok(Self {
            lost_waves: lost_waves.map(|warning| (warning, contents.banks[0].clone())),
            name: name.into(),
            contents,
            warnings: warnings.iter().map(|fault| fault.describe(name)).collect(),
            files: Vec::new(),
            modules: Modules::default(),
            includes: Default::default(),
            missing_includes: Vec::new(),
            has_own_palette: text::has_palette_tag(bytes),
            is_project: is_text(extension) && !stamp::is_on_lua(bytes),
            sound_names: Default::default(),
            hides_pointer: false,
        })
    }

    /// Adds a warning about a line of the cart's own file.
    pub(crate) fn warn(&mut self, line: usize, cause: String) {
        self.warnings.push(Fault::at(line, cause).describe(&self.name));
    }

    pub(crate) fn finish(mut self) -> Cart {
        if let Some((warning, own)) = self.lost_waves.take() {
            let is_own = |region| own.region(region) == self.contents.banks[0].region(region);
            if is_own(Region::Waves) && is_own(Region::Effects) {
                self.warnings.push(warning.describe(&self.name));
            }
        }
        let code = &mut self.contents.code;
        let extension = extension(Path::new(&self.name));
        if extension == "script" || extension == "lua" && header::is_defold_script(code) {
            code.splice(..0, DEFOLD_PRELUDE.iter().copied());
        }
        self.hides_pointer = matches!(header::tag(code, "input"), b"gamepad" | b"keyboard");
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
