//! Building: one self-contained cart, which TIC-80 runs too, from a cart with modules and art.

mod defects;
mod escape;
mod flow;
mod gather;
mod label;
mod link;
mod listing;
mod pack;
mod page;
mod stable;
mod trial;
mod unpack;

use std::collections::BTreeSet;
use std::sync::Arc;

use cartwheel_machine::Tape;
use cartwheel_machine::cart::{CODE_LIMIT, Contents, Region, bank, png_cart, stamp, text, tic};
use cartwheel_machine::sound::SoundNames;
use cartwheel_machine::text::printable;
use cartwheel_runtime::{Cart, CartError};

use crate::project::executable;
use defects::Defect;
use label::Label;
use trial::Trial;

pub(super) use link::reopen;
pub(super) use listing::modules_of;
pub use listing::{code_size_warning, lua_modules_of};
pub use page::{GoalFrame, PageOptions};

/// A cart with its modules and art folded in, ready to be written in any format.
pub struct Bundle {
    /// The name of the cart's file, without its folder.
    name: String,
    contents: Contents,
    label: Label,
    /// For each bank.
    sound_names: Vec<SoundNames>,
    /// The file of each module that was built in. Like the warnings, these are safe to print on a terminal.
    pub modules: Vec<String>,
    /// Reasons why the built cart may not work.
    pub warnings: Vec<String>,
    /// What the cart uses that TIC-80's stable release, 1.1, lacks.
    pub stable_warnings: Vec<String>,
}

/// How to build a cart that may be broken.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// Whether to build it all the same, with a warning for each defect.
    pub force: bool,
    /// A tape that the built game is to replay. A failure that it leads to is then meant.
    pub tape: Option<Arc<Tape>>,
}

/// Why a cart cannot be built. `Display` is safe to print on a terminal.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BuildError {
    /// No console could be started for its trial.
    #[error(transparent)]
    Cart(#[from] CartError),
    /// It fails in its trial, or names a module that is missing or does not compile. This has each reason.
    #[error("{}", .0.join("\n"))]
    Broken(Vec<String>),
    /// The code, with its modules, has this many bytes, which is more than TIC-80 holds.
    #[error("with its modules the code is {0} bytes, over TIC-80's limit of {limit}", limit = Bundle::CODE_LIMIT)]
    TooMuchCode(usize),
}

impl Bundle {
    /// The most code that TIC-80 runs, in bytes. It keeps one more for a terminator.
    pub const CODE_LIMIT: usize = CODE_LIMIT - 1;

    /// Builds a cart, unless it is known to be broken. This plays its first second, without input, to try
    /// it and to take a picture for the label, and then checks that the result plays the same.
    pub fn new(cart: &Cart, options: &BuildOptions) -> Result<Self, BuildError> {
        let trial = Trial::run(cart, None)?;
        let replay = options.tape.as_ref().map(|tape| Trial::run(cart, Some(tape))).transpose()?;
        let gathering = gather::gather(cart, &cart.modules);
        let modules = &gathering.modules;
        let mut defects = Vec::from_iter(defects::in_files(cart, &gathering));
        if let Some(error) = &trial.error {
            defects.retain(|defect| !defect.is_cause_of(error));
            defects.insert(0, Defect::of_failure("the cart", error));
        }
        let of_modules: BTreeSet<_> =
            modules.values().filter_map(|it| it.warning.clone()).collect();
        let mut warnings =
            Vec::from_iter(of_modules.into_iter().chain(defects::doubts(cart, &gathering)));

        if link::uses_tiles(cart.code(), modules) {
            let tiles = modules.values().filter_map(|module| module.tiles.as_ref());
            warnings.extend(tiles.flat_map(|it| it.refusals.clone()).collect::<BTreeSet<_>>());
        }

        let mut contents = cart.contents.clone();
        contents.code = link::link(cart.code(), modules);
        if contents.code.len() > Self::CODE_LIMIT {
            return Err(BuildError::TooMuchCode(contents.code.len()));
        }
        if contents.banks[0].colours() == [[0; 3]; 16] {
            bank::edit(&mut contents.banks, 0).region_mut(Region::Palettes)[47] = 1;
            warnings
                .push("a .tic cannot hold an all-black palette, so colour 15 is #000001".into());
        }
        if contents != cart.contents {
            compare(&contents, &trial, &mut defects, &mut warnings)?;
        }
        if let Some(meant) = replay.and_then(|replay| replay.error) {
            defects.retain(|defect| !defect.is_cause_of(&meant));
        }
        let defects = defects.into_iter().map(|defect| defect.message);
        if !options.force && defects.len() > 0 {
            return Err(BuildError::Broken(defects.collect()));
        }
        warnings.extend(defects);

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
            warnings: warnings.iter().map(|warning| printable(warning)).collect(),
            stable_warnings: missing.iter().map(shown).collect(),
        })
    }

    /// The size of the code in bytes, modules included.
    pub fn code_size(&self) -> usize {
        self.contents.code.len()
    }

    /// What the label of [`to_png`](Self::to_png) cannot show. Safe to print on a terminal.
    pub fn label_warnings(&self) -> Vec<String> {
        self.label.warnings()
    }

    /// The cart as a text project, for a `.lua` file.
    pub fn to_lua(&self) -> Vec<u8> {
        stamp::on_lua(text::write(&self.contents))
    }

    /// The cart as a `.tic` file.
    pub fn to_tic(&self) -> Vec<u8> {
        stamp::on_tic(tic::write(&self.contents))
    }

    /// The cart as a `.png` file, whose picture is a cartridge with a label.
    pub fn to_png(&self) -> Vec<u8> {
        stamp::on_png(png_cart::write(&self.contents, self.label.draw()))
    }

    /// A game for players, given the bytes of a `cartwheel` executable for any platform.
    pub fn to_executable(&self, player: &[u8], has_dev_keys: bool) -> Vec<u8> {
        executable::write(player, &self.to_tic(), &self.label.draw(), has_dev_keys)
    }

    /// The cart as a project: the name and content of `main.lua`, and of each file that it names.
    pub fn to_project(&self) -> Vec<(String, Vec<u8>)> {
        unpack::project(self.contents.clone(), &self.sound_names)
    }
}

/// Plays the built cart on its own, and notes where it first departs from its source.
fn compare(
    contents: &Contents,
    source: &Trial,
    defects: &mut Vec<Defect>,
    warnings: &mut Vec<String>,
) -> Result<(), BuildError> {
    let built = Cart::from_bytes("built.tic", &tic::write(contents));
    let built = built.map_err(|error| BuildError::Broken(vec![error.to_string()]))?;
    let built = Trial::run(&built, None)?;
    let same = built.digests.iter().zip(&source.digests).take_while(|(a, b)| a == b).count();
    match built.error.filter(|_| source.error.is_none()) {
        Some(error) => defects.push(Defect::of_failure("the built cart", &error)),
        // A cart can tell that it has been built, as by the name of its file in an error.
        None if built.digests != source.digests => {
            warnings.push(format!("the built cart differs from its source in frame {}", same + 1));
        }
        None => {}
    }
    Ok(())
}
