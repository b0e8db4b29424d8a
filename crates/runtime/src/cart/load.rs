//! Making a [`Cart`] from the bytes of its file.

use std::path::Path;
use std::sync::Arc;

use cartwheel_machine::bindings::GameControls;
use cartwheel_machine::cart::error::{Fault, LoadError};
use cartwheel_machine::cart::{self, Region, extension, header, is_text, stamp, text};

use super::{Cart, Loaded};

/// What goes before a Defold script, on its first line so that line numbers stay true.
const DEFOLD_PRELUDE: &[u8] = b"require \"defold\" ";

impl Cart {
    /// Reads a cart from memory, in the format that the extension of `name` implies. It touches no
    /// file, so tags that name files are ignored, and only the bundled libraries can be required.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        Ok(Loaded::parse(name, &extension(Path::new(name)), bytes)?.finish())
    }
}

impl Loaded {
    pub fn parse(name: &str, extension: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        let mut warnings = Vec::new();
        let contents =
            cart::read(extension, bytes, &mut warnings).map_err(|fault| fault.in_file(name))?;
        let lost_waves = is_text(extension).then(|| text::lost_waves(bytes, &contents)).flatten();
        let controls = GameControls::of(&contents.code, &mut warnings);
        Ok(Self {
            controls,
            lost_waves: lost_waves.map(|warning| (warning, contents.banks[0].clone())),
            name: name.into(),
            contents,
            warnings: warnings.iter().map(|fault| fault.describe(name)).collect(),
            has_own_palette: text::has_palette_tag(bytes),
            is_project: is_text(extension) && !stamp::is_on_lua(bytes),
            ..Self::default()
        })
    }

    /// Adds a warning about a line of the cart's own file.
    pub fn warn(&mut self, line: usize, cause: String) {
        self.warnings.push(Fault::at(line, cause).describe(&self.name));
    }

    pub fn finish(mut self) -> Cart {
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
