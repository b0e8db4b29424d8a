//! `cartwheel build`: one file to publish.

use std::path::PathBuf;
use std::sync::Arc;

use cartwheel_machine::cart::extension;
use cartwheel_machine::text::printable;
use cartwheel_runtime::Cart;
use clap::{Args, ValueHint};

use super::runtime::Runtime;
use crate::launch::{FileArgs, load_tape};
use crate::outputs::overwrite::{OutputKind, Outputs, finish_with};
use crate::project::{BuildError, BuildOptions, Bundle, PageOptions};
use crate::terminal::{Failure, interrupt, output};
use crate::testing::{self, WebSpeed};

const EXAMPLES: &str = "\
Examples:
  cartwheel build main.lua -o game.html   a web page that needs no other file
  cartwheel build main.lua -o game.zip    the same, for itch.io
  cartwheel build main.lua -o bug.html --input bug.tape --dev
                                          a page that replays a tape, and can rewind it
  cartwheel build main.lua -o game.png    a cart that is also its own label
  cartwheel build main.lua -o game.tic
  cartwheel build main.lua --exe -o game  a program that needs nothing else installed
  cartwheel build main.lua --exe --runtime cartwheel.exe -o game.exe
                                          the same for Windows, from any system";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BuildArgs {
    /// The file to make; its extension picks .html, .zip, .lua, .tic or .png
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Make an executable that plays the cart
    #[arg(long)]
    exe: bool,
    /// The cartwheel binary, for any platform, to add the cart to [default: this one]
    #[arg(long, value_name = "FILE", requires = "exe", value_hint = ValueHint::FilePath)]
    runtime: Option<PathBuf>,
    /// Keep the developer keys, such as rewind, in the executable or the page
    #[arg(long)]
    dev: bool,
    /// A tape for the page to play, before it hands over to the player
    #[arg(long, value_name = "TAPE", conflicts_with = "exe", value_hint = ValueHint::FilePath)]
    input: Option<PathBuf>,
    /// Run the tape to this frame at full speed, and pause there
    #[arg(long, value_name = "FRAME", requires = "input")]
    stop_at: Option<u64>,
    /// Build even a game that is known to be broken
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    source: SourceArgs,
}

// The cart that `build` or `unpack` starts from. A doc comment would replace their help.
#[derive(Args)]
#[command(mut_arg("font", |font| font.hide(true)))]
pub struct SourceArgs {
    /// The cart: a .lua, .tic or .png file, or a Defold .script
    #[arg(value_hint = ValueHint::FilePath)]
    pub cart: PathBuf,
    #[command(flatten)]
    files: FileArgs,
}

impl SourceArgs {
    /// Loads and bundles the cart, and prints the warnings of both steps. A tape may name files too.
    pub fn bundle(&self, options: &BuildOptions) -> Result<(Cart, Bundle), Failure> {
        if self.files.font.is_some() {
            return Err(Failure::command("a cart cannot carry a system font, so leave out --font"));
        }
        let mut files = self.files.clone();
        options.tape.iter().for_each(|tape| files.complete_from(tape));
        if files.font.is_some() {
            return Err(Failure::command(
                "the tape names a system font, which a page cannot carry",
            ));
        }
        let cart = files.load(&self.cart)?;
        let bundle = Bundle::new(&cart, options).map_err(|error| match error {
            BuildError::Broken(defects) => {
                defects.iter().for_each(|defect| output::error(defect));
                Failure::cart(
                    "the game is broken, so it was not built; --force builds it all the same",
                )
            }
            other => Failure::cart(other),
        })?;
        bundle.warnings.iter().for_each(|warning| output::warn(warning));
        Ok((cart, bundle))
    }
}

pub fn run(args: &BuildArgs) -> Result<(), Failure> {
    let out = &args.output;
    let format = Format::of(args)?;
    let mut page = PageOptions {
        tape: args.input.as_deref().map(load_tape).transpose()?.map(Arc::new),
        stop_at: args.stop_at,
        has_dev_keys: args.dev,
        goals: Vec::new(),
    };
    let options = BuildOptions { force: args.force, tape: page.tape.clone() };
    let (cart, bundle) = args.source.bundle(&options)?;
    if let Some(tape) = page.tape.as_ref().filter(|_| args.dev) {
        match testing::goal_frames(&cart, tape) {
            Ok(goals) => page.goals = goals,
            Err(cause) => {
                output::warn(&printable(&format!("the time bar shows no goals: {cause}")))
            }
        }
    }
    let (mut read, mut warnings) = (cart.files(), bundle.stable_warnings.clone());
    let kind = if args.exe { OutputKind::Executable } else { OutputKind::Made };
    let mut unchecked = None;
    if matches!(format, Format::Html | Format::Zip) {
        warnings.clear();
        match testing::web_speed(&cart, &args.source.cart) {
            WebSpeed::Holds => {}
            WebSpeed::TooSlow(warning) => warnings.push(warning),
            WebSpeed::PartlyChecked(rest) => unchecked = Some(rest),
        }
        read.extend(args.input.clone());
    }
    let bytes = match format {
        Format::Html => bundle.to_page(&page).into_bytes(),
        Format::Zip => bundle.to_zip(&page),
        Format::Lua => bundle.to_lua(),
        Format::Tic => bundle.to_tic(),
        Format::Png => {
            warnings.extend(bundle.label_warnings());
            bundle.to_png()
        }
        Format::Executable(runtime) => {
            warnings = runtime.warnings(out);
            read.push(runtime.path.clone());
            bundle.to_executable(&runtime.for_players(), args.dev)
        }
    };
    interrupt::catch();
    let file = Outputs::sparing(read).create(out, kind)?;
    finish_with(file, out, &bytes)?;
    // Windows goes by the extension alone.
    #[cfg(unix)]
    if args.exe && out.is_file() {
        let_readers_run(out).map_err(|cause| Failure::cannot_write(out, cause))?;
    }
    warnings.iter().for_each(|warning| output::warn(warning));

    output::print(printable(&format!("built {}, {} bytes", out.display(), bytes.len())));
    let (size, kilobytes) = (bundle.code_size(), Bundle::CODE_LIMIT.div_ceil(1024));
    let share = size as f64 * 100.0 / Bundle::CODE_LIMIT as f64;
    output::print(format!("  code: {size} bytes, {share:.1}% of TIC-80's limit of {kilobytes} KB"));
    if !bundle.modules.is_empty() {
        output::print(format!("  modules: {}", bundle.modules.join(", ")));
    }
    if let Some(rest) = unchecked {
        output::print(format!("  speed: no frame was too slow for a page, but {rest}"));
    }
    Ok(())
}

enum Format {
    Html,
    Zip,
    Lua,
    Tic,
    Png,
    Executable(Runtime),
}

impl Format {
    fn of(args: &BuildArgs) -> Result<Self, Failure> {
        let cause = match (extension(&args.output).as_str(), args.exe) {
            ("html" | "htm", false) => return Ok(Self::Html),
            ("zip", false) => return Ok(Self::Zip),
            ("lua" | "tic" | "png", false) if args.input.is_some() => {
                "only a page can carry a tape, so with --input its name must end in .html or .zip"
            }
            ("lua" | "tic" | "png", false) if args.dev => {
                "--dev is for a page or an executable, and this is a cart"
            }
            ("lua", false) => return Ok(Self::Lua),
            ("tic", false) => return Ok(Self::Tic),
            ("png", false) => return Ok(Self::Png),
            ("lua" | "tic" | "png" | "script", true) => {
                "an executable cannot have a cart's extension"
            }
            (_, true) => {
                let runtime = Runtime::load(args.runtime.as_deref())?;
                if runtime.is_headless() && !args.force {
                    return Err(Failure::command(
                        "that cartwheel has no `window` feature, so nobody could play the game: name a whole \
                         one with --runtime, or add --force",
                    ));
                }
                return Ok(Self::Executable(runtime));
            }
            (_, false) => {
                "its name must end in .html, .zip, .lua, .tic or .png, unless --exe is given"
            }
        };
        Err(Failure::cannot_write(&args.output, cause))
    }
}

/// Lets whoever may read the file run it.
#[cfg(unix)]
fn let_readers_run(file: &std::path::Path) -> std::io::Result<()> {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(file)?.permissions().mode();
    fs::set_permissions(file, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}
