//! `cartwheel build`: one file to publish.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use cartwheel::files::{WholeFile, printable};
use cartwheel::{Bundle, Cart};
use clap::{Args, ValueHint};

use crate::front::args::FileArgs;
use crate::front::overwrite::{OutputKind, Outputs};
use crate::front::{Failure, interrupt, output};

const EXAMPLES: &str = "\
Examples:
  cartwheel build main.lua -o game.png    a cart that is also its own label
  cartwheel build main.lua -o game.tic
  cartwheel build main.lua --exe -o game  a program that needs nothing else installed";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BuildArgs {
    /// The file to make; its extension picks .lua, .tic or .png
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Make an executable, for this platform, that plays the cart
    #[arg(long)]
    exe: bool,
    #[command(flatten)]
    source: SourceArgs,
}

/// The cart that `build` or `unpack` starts from.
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
    /// Loads and bundles the cart, and prints the warnings of both steps.
    pub fn bundle(&self) -> Result<(Cart, Bundle), Failure> {
        if self.files.font.is_some() {
            return Err(Failure::command("a cart cannot carry a system font, so leave out --font"));
        }
        let cart = self.files.load(&self.cart)?;
        let bundle = Bundle::new(&cart).map_err(Failure::cart)?;
        bundle.warnings().iter().for_each(|warning| output::warn(warning));
        Ok((cart, bundle))
    }
}

pub fn run(args: &BuildArgs) -> Result<(), Failure> {
    let out = &args.output;
    let encode = encoder(out, args.exe)?;
    let (cart, bundle) = args.source.bundle()?;
    let bytes = encode(&bundle).map_err(|cause| Failure::cannot_write(out, cause))?;
    interrupt::catch();
    let kind = if args.exe { OutputKind::Other } else { OutputKind::Cart };
    let file = Outputs::sparing(cart.files()).create(out, kind)?;
    write(file, out, &bytes, args.exe).map_err(|cause| Failure::cannot_write(out, cause))?;
    let named = |extension| out.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    if !args.exe {
        let of_label = if named("png") { bundle.label_warnings() } else { Vec::new() };
        bundle.stable_warnings().iter().chain(&of_label).for_each(|it| output::warn(it));
    } else if cfg!(windows) && !named("exe") {
        output::warn("Windows runs it only once its name ends in .exe");
    } else if !cfg!(windows) && named("exe") {
        let system = env::consts::OS;
        output::warn(&format!("this is a program for {system}, and Windows cannot run it"));
    }
    if args.exe && !cfg!(feature = "window") {
        output::warn(
            "this cartwheel has no `window` feature, so its copy runs only with --headless",
        );
    }

    output::print(printable(&format!("built {}, {} bytes", out.display(), bytes.len())));
    let (size, kilobytes) = (bundle.code_size(), Bundle::CODE_LIMIT.div_ceil(1024));
    let share = size as f64 * 100.0 / Bundle::CODE_LIMIT as f64;
    output::print(format!("  code: {size} bytes, {share:.1}% of TIC-80's limit of {kilobytes} KB"));
    if !bundle.modules().is_empty() {
        output::print(format!("  modules: {}", bundle.modules().join(", ")));
    }
    Ok(())
}

type Encoder = fn(&Bundle) -> io::Result<Vec<u8>>;

fn encoder(out: &Path, exe: bool) -> Result<Encoder, Failure> {
    let extension = out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let cause = match (extension.as_str(), exe) {
        ("lua", false) => return Ok(|bundle| Ok(bundle.to_lua())),
        ("tic", false) => return Ok(|bundle| Ok(bundle.to_tic())),
        ("png", false) => return Ok(|bundle| Ok(bundle.to_png())),
        ("lua" | "tic" | "png" | "script", true) => "an executable cannot have a cart's extension",
        (_, true) => return Ok(|bundle| Ok(bundle.to_executable(&fs::read(env::current_exe()?)?))),
        (_, false) => "its name must end in .lua, .tic or .png, unless --exe is given",
    };
    Err(Failure::cannot_write(out, cause))
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn write(mut file: WholeFile, out: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    file.write_all(bytes)?;
    file.finish()?;
    // Whoever may read the file may run it. Windows goes by the extension alone.
    #[cfg(unix)]
    if executable && out.is_file() {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(out)?.permissions().mode();
        fs::set_permissions(out, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    Ok(())
}
