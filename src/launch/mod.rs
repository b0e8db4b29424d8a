//! The flags of `run`, some of which other commands share, and what they load.

mod slot_args;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::{Font, Tape};
use cartwheel_runtime::session::SessionSettings;
use cartwheel_runtime::{Cart, Compilation, Limits, Options};
use clap::{Args, ValueEnum, ValueHint};

use crate::advice::FLAG_ADVICE;
use crate::host;
use crate::launch::slot_args::SlotArgs;
use crate::outputs::overwrite::Outputs;
use crate::project::{self, LoadOptions, TapeOnDisk};
use crate::terminal::{Failure, output};

#[derive(Args)]
pub struct PlayArgs {
    /// The cart: a .lua, .tic or .png file, or a Defold .script
    #[arg(value_hint = ValueHint::FilePath)]
    pub cart: PathBuf,
    /// Take the input, and the seed, from a tape
    #[arg(long, value_name = "TAPE")]
    pub input: Option<PathBuf>,
    /// The seed of math.random [default: the tape's; else 1 headless, and fresh in a window]
    #[arg(long)]
    pub seed: Option<u32>,
    /// What time() counts: frames, which can be repeated, or real time
    #[arg(long, value_enum, default_value_t)]
    pub clock: Clock,
    /// End after N frames [default with --headless: the tape's length]
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// Run at full speed with no window, sound device or saved data
    #[arg(long)]
    pub headless: bool,
    /// Answer Lua from standard input as the game runs; with --headless, after the last frame
    #[arg(long)]
    pub prompt: bool,
    /// Say where the time goes, and write it as a flame graph (.svg) or as stacks (.folded)
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
}

/// A cart and how to play it, in a window or without.
pub struct Launch {
    pub args: PlayArgs,
    pub files: FileArgs,
    limits: LimitArgs,
    /// The `--input` tape.
    pub tape: Option<Arc<Tape>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Clock {
    /// 1/60 s for each frame, so that a run can be repeated
    #[default]
    Frames,
    /// Real time, for carts that measure it
    Wall,
}

// The files that go with a cart. A doc comment would replace the help of the commands that take them.
#[derive(Args, Clone)]
#[command(next_help_heading = "Art, sound and modules")]
pub struct FileArgs {
    #[command(flatten)]
    slots: SlotArgs,
    /// A 128x128 sheet, in place of the system font
    #[arg(long, value_name = "PNG")]
    pub font: Option<PathBuf>,
    /// One more folder for `require` to search; may be repeated
    #[arg(long = "lib", value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub libs: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// The longest that one frame may take; 0 for no limit [default: 10]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// The largest that the Lua heap may grow [default: 512]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..=65536))]
    pub memory: Option<u32>,
    /// When Lua is compiled to machine code; it changes only the speed [default: hot]
    #[arg(long, value_name = "WHEN", value_enum)]
    compile: Option<Compile>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Compile {
    Off,
    Hot,
    Always,
}

impl Launch {
    /// Reads the `--input` tape, and takes from it the files that no flag gives.
    pub fn new(args: PlayArgs, mut files: FileArgs, limits: LimitArgs) -> Result<Self, Failure> {
        let tape = args.input.as_deref().map(load_tape).transpose()?.map(Arc::new);
        tape.iter().for_each(|tape| files.complete_from(tape));
        Ok(Self { args, files, limits, tape })
    }

    pub fn settings(&self) -> SessionSettings {
        SessionSettings {
            tape: self.tape.clone(),
            last_frame: self.args.frames,
            counts_real_time: self.args.clock == Clock::Wall,
            profiles: self.args.profile.is_some(),
            ..SessionSettings::default()
        }
    }

    /// No output may replace a file that the run reads.
    pub fn outputs(&self, cart: &Cart) -> Outputs {
        let named = [&self.args.input, &self.files.font].into_iter().flatten().cloned();
        Outputs::sparing(cart.files().into_iter().chain(named))
    }

    /// What the tape and the flags set, the flags prevailing.
    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = Options { advice: FLAG_ADVICE, ..Options::default() };
        if let Some(tape) = &self.tape {
            options.setup = tape.setup();
            options.limits = options.limits.with_tape(tape);
        }
        options.setup.seed = self.args.seed.unwrap_or(options.setup.seed);
        options.limits = self.limits.over(options.limits);
        options.font = self.files.font()?;
        Ok(options)
    }
}

pub fn load_tape(path: &Path) -> Result<Tape, Failure> {
    Tape::load(path).map_err(|error| Failure::of_loading(path, error))
}

impl FileArgs {
    /// Takes from `tape` the files that no flag gives.
    pub fn complete_from(&mut self, tape: &Tape) {
        for (slot, path) in tape.slots() {
            self.slots.0.entry(slot).or_insert(path);
        }
        self.font = self.font.take().or_else(|| tape.files("font").next());
        if self.libs.is_empty() {
            self.libs.extend(tape.files("lib"));
        }
    }

    pub fn load_options(&self) -> LoadOptions {
        LoadOptions {
            slots: self.slots.0.clone(),
            libs: self.libs.clone(),
            ..LoadOptions::default()
        }
    }

    /// Loads `cart` with these files, and prints its warnings.
    pub fn load(&self, cart: &Path) -> Result<Cart, Failure> {
        let loaded = project::load_with(cart, &self.load_options());
        let loaded = loaded.map_err(|error| Failure::of_loading(cart, error))?;
        loaded.warnings.iter().for_each(|warning| output::warn(warning));
        Ok(loaded)
    }

    pub fn font(&self) -> Result<Font, Failure> {
        let Some(path) = &self.font else { return Ok(Font::default()) };
        host::load_font(path).map_err(|error| Failure::of_loading(path, error))
    }

    /// `tape`, naming these files too.
    pub fn name_in(&self, tape: Tape) -> Tape {
        let tape =
            self.slots.0.iter().fold(tape, |tape, (&slot, path)| tape.with_file(slot.name(), path));
        let font = self.font.iter().map(|path| ("font", path));
        let libs = self.libs.iter().map(|path| ("lib", path));
        font.chain(libs).fold(tape, |tape, (kind, path)| tape.with_file(kind, path))
    }
}

impl LimitArgs {
    /// `limits` with these flags applied.
    pub fn over(&self, mut limits: Limits) -> Limits {
        if let Some(timeout) = self.timeout {
            limits.timeout = (!timeout.is_zero()).then_some(timeout);
        }
        if let Some(when) = self.compile {
            limits.compilation =
                [Compilation::Off, Compilation::Hot, Compilation::Always][when as usize];
        }
        if let Some(megabytes) = self.memory {
            limits.memory = (megabytes as usize).saturating_mul(1 << 20);
        }
        limits
    }
}

/// Reads a flag's value in seconds. The bound keeps sums with a clock's reading from overflowing.
pub fn seconds(text: &str) -> Result<Duration, String> {
    match text.strip_suffix('s').unwrap_or(text).parse::<f64>() {
        Ok(seconds) if (0.0..=1e9).contains(&seconds) => Ok(Duration::from_secs_f64(seconds.abs())),
        _ => Err("give a number of seconds, such as 30 or 0.5".into()),
    }
}
