//! Building: one self-contained cart, which TIC-80 runs too, from a cart with modules and art.

mod escape;
mod gather;
mod label;
mod link;
mod listing;
mod page;
mod requires;
mod stable;
mod trial;
mod unpack;

use std::collections::BTreeSet;

use crate::cart::notation::Names;
use crate::cart::{CODE_LIMIT, Contents, Region, bank, png_cart, text, tic};
use crate::project::executable;
use crate::text::printable;
use crate::{Cart, CartError, ErrorKind};
use gather::Gathered;
use label::Label;
pub use listing::modules_of;
pub use page::PageOptions;
use trial::Trial;

/// A cart with its modules and art folded in, ready to be written in any format.
///
/// ```
/// use cartwheel::{Bundle, Cart};
///
/// let cart = Cart::from_bytes("demo.lua", b"local v = require 'vmath' function TIC() end")?;
/// let bundle = Bundle::new(&cart)?;
/// assert_eq!(bundle.modules(), ["cartwheel/vmath.lua"]);
/// let built = Cart::from_bytes("demo.tic", &bundle.to_tic())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Bundle {
    /// The name of the cart's file, without its folder.
    name: String,
    contents: Contents,
    label: Label,
    /// For each bank.
    sound_names: Vec<Names>,
    modules: Vec<String>,
    warnings: Vec<String>,
    stable_warnings: Vec<String>,
}

/// Why a cart cannot be built. `Display` is safe to print on a terminal.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The cart is empty, or its code does not compile.
    #[error(transparent)]
    Cart(#[from] CartError),
    /// The code, with its modules, has this many bytes, which is more than TIC-80 holds.
    #[error("with its modules the code is {0} bytes, over TIC-80's limit of {limit}", limit = Bundle::CODE_LIMIT)]
    TooMuchCode(usize),
}

impl Bundle {
    /// The most code that TIC-80 runs, in bytes. It keeps one more for a terminator.
    pub const CODE_LIMIT: usize = CODE_LIMIT - 1;

    /// Builds a cart. This plays its first second, without input, to see what it requires and to
    /// take a picture for the label, and then checks that the result plays the same.
    pub fn new(cart: &Cart) -> Result<Self, BuildError> {
        let mut warnings = Vec::new();
        let trial = Trial::run(cart)?;
        if let Some(error) = &trial.error {
            if error.kind == ErrorKind::Syntax || cart.code().is_empty() {
                return Err(error.clone().into());
            }
            warnings.push(format!("the cart fails in frame {}: {}", error.frame, error.headline()));
        }
        let modules = gather::gather(cart, &mut warnings);
        warnings.extend(syntax_errors(&modules));

        let mut contents = cart.contents().clone();
        contents.code = link::link(cart.code(), &modules);
        if contents.code.len() > Self::CODE_LIMIT {
            return Err(BuildError::TooMuchCode(contents.code.len()));
        }
        if contents.banks[0].colours() == [[0; 3]; 16] {
            bank::edit(&mut contents.banks, 0).region_mut(Region::Palettes)[47] = 1;
            warnings
                .push("a .tic cannot hold an all-black palette, so colour 15 is #000001".into());
        }
        if contents != *cart.contents() {
            warnings.extend(departure(&contents, &trial)?);
        }

        let sources = modules.values().map(|module| (&*module.name, &*module.source));
        let mut missing = stable::missing([(cart.name(), cart.code())].into_iter().chain(sources));
        if trial.has_played_pcm && !missing.iter().any(|known| known.ends_with(stable::PCM)) {
            missing.push(stable::PCM.into());
        }

        let files: BTreeSet<_> =
            modules.values().map(|module| printable(&module.relative)).collect();
        let main = format!("{}:", cart.name());
        let shown = |warning: &String| printable(&cart.with_origin(warning, &main));
        Ok(Self {
            name: cart.file_name().into(),
            contents,
            label: Label::new(cart, &trial.last_picture),
            sound_names: (0..8).map(|bank| cart.sound_names(bank)).collect(),
            modules: files.into_iter().collect(),
            warnings: warnings.iter().map(shown).collect(),
            stable_warnings: missing.iter().map(shown).collect(),
        })
    }

    /// The size of the code in bytes, modules included.
    pub fn code_size(&self) -> usize {
        self.contents.code.len()
    }

    /// The file of each module that was built in.
    pub fn modules(&self) -> &[String] {
        &self.modules
    }

    /// Reasons why the built cart may not work, safe to print on a terminal.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What the cart uses that TIC-80's stable release, 1.1, lacks. Safe to print on a terminal.
    pub fn stable_warnings(&self) -> &[String] {
        &self.stable_warnings
    }

    /// What the label of [`to_png`](Self::to_png) cannot show. Safe to print on a terminal.
    pub fn label_warnings(&self) -> Vec<String> {
        self.label.warnings()
    }

    /// The cart as a text project, for a `.lua` file.
    pub fn to_lua(&self) -> Vec<u8> {
        text::write(&self.contents)
    }

    /// The cart as a `.tic` file.
    pub fn to_tic(&self) -> Vec<u8> {
        tic::write(&self.contents)
    }

    /// The cart as a `.png` file, whose picture is a cartridge with a label.
    pub fn to_png(&self) -> Vec<u8> {
        png_cart::write(&self.contents, self.label.draw())
    }

    /// A game for players, given the bytes of a `cartwheel` executable for any platform.
    pub fn to_executable(&self, player: &[u8]) -> Vec<u8> {
        executable::write(player, &self.to_tic(), &self.label.draw(), false)
    }

    /// As [`to_executable`](Self::to_executable), with the developer keys.
    pub fn to_dev_executable(&self, player: &[u8]) -> Vec<u8> {
        executable::write(player, &self.to_tic(), &self.label.draw(), true)
    }

    /// The cart as a project: the name and content of `main.lua`, and of each file that it names.
    pub fn to_project(&self) -> Vec<(&'static str, Vec<u8>)> {
        unpack::project(self.contents.clone(), &self.sound_names)
    }
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bundle").field("modules", &self.modules).finish_non_exhaustive()
    }
}

/// The trial run compiles only the modules that it reaches.
fn syntax_errors(modules: &Gathered) -> BTreeSet<String> {
    let compiled = modules.values().map(|module| {
        let lua = mlua::Lua::new_with(mlua::StdLib::NONE, mlua::LuaOptions::default())?;
        let chunk = lua.load(&module.source[..]).set_name(format!("@{}", module.name));
        chunk.set_mode(mlua::chunk::ChunkMode::Text).into_function().map(drop)
    });
    compiled.filter_map(Result::err).map(|error| error.to_string()).collect()
}

/// Where the built cart, on its own, first plays differently from its source.
fn departure(contents: &Contents, source: &Trial) -> Result<Option<String>, CartError> {
    let Ok(built) = Cart::from_bytes("built.tic", &tic::write(contents)) else {
        return Ok(Some("the built cart does not load".into()));
    };
    let built = Trial::run(&built)?;
    let same = built.digests.iter().zip(&source.digests).take_while(|(a, b)| a == b).count();
    Ok((built.digests != source.digests).then(|| {
        let cause = built.error.map(|error| format!(": {}", error.headline())).unwrap_or_default();
        format!("the built cart differs from its source in frame {}{cause}", same + 1)
    }))
}
