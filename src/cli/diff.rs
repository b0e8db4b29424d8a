//! `cartwheel diff`: plays two carts side by side, and says where they part.

use std::path::{Path, PathBuf};

use cartwheel_runtime::Options;
use cartwheel_runtime::compare::{Run, compare};
use clap::{Args, ValueHint};

use crate::advice::FLAG_ADVICE;
use crate::host;
use crate::launch::{FileArgs, LimitArgs, load_tape};
use crate::terminal::output::{self, GREEN, RED};
use crate::terminal::{Failure, interrupt, interrupted};
use crate::testing::Account;

/// Ten seconds.
const USUAL_FRAMES: u64 = 600;

const EXAMPLES: &str = "\
Examples:
  cartwheel diff old.lua new.lua --input tests/level1.tape
  cartwheel diff published.png main.lua --frames 60";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DiffArgs {
    /// The cart as it was
    #[arg(value_hint = ValueHint::FilePath)]
    old: PathBuf,
    /// The cart as it is now
    #[arg(value_hint = ValueHint::FilePath)]
    new: PathBuf,
    /// Give both the input, and the seed, of a tape
    #[arg(long, value_name = "TAPE")]
    input: Option<PathBuf>,
    /// How many frames to compare [default: the tape's length, or 600]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &DiffArgs) -> Result<(), Failure> {
    let tape = args.input.as_deref().map(load_tape).transpose()?.unwrap_or_default();
    let mut files = args.files.clone();
    files.complete_from(&tape);
    let frames =
        args.frames.unwrap_or(if tape.last_frame() > 0 { tape.last_frame() } else { USUAL_FRAMES });
    let limits = args.limits.over(Options::default().limits.with_tape(&tape));
    let options = Options {
        setup: tape.setup(),
        limits,
        font: files.font()?,
        advice: FLAG_ADVICE,
        ..Options::default()
    };
    let start = |cart: &Path| {
        let console = host::console(&files.load(cart)?, options.clone()).map_err(Failure::cart)?;
        Ok::<_, Failure>(Run::new(console, &tape, frames, &[]))
    };
    let (old, new) = (start(&args.old)?, start(&args.new)?);
    interrupt::catch();
    let comparison = compare(old, new, &[], &interrupted);
    if interrupted() {
        return Err(Failure::interrupted(format!("interrupted after frame {}", comparison.frames)));
    }
    match comparison.first_noticeable() {
        Some(frame) => output::print(format!("{RED}they differ{RED:#} from frame {frame} on")),
        None => output::print(format!(
            "{GREEN}the same{GREEN:#} picture, sound and traces in {}",
            output::counted(comparison.frames as usize, "frame")
        )),
    }
    if !comparison.findings.is_empty() {
        output::print(Account::of(&comparison, None, &str::to_owned).to_string().trim_end());
    }
    if comparison.first_noticeable().is_some() { Err(Failure::cart("")) } else { Ok(()) }
}
