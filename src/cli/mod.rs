//! The command line: its commands, and how they end.

mod args;
mod build;
mod captures;
mod folder;
mod fuzz;
pub mod gif;
mod headless;
mod interrupt;
mod new;
pub mod output;
pub mod overwrite;
mod progress;
mod standalone;
mod suggest;
mod test;
mod unpack;
mod wav;

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;
use std::process::{self, ExitCode};

use cartwheel::Console;
use clap::{Arg, ArgAction, CommandFactory, Parser, Subcommand};

pub use args::{Clock, RunArgs};
pub use interrupt::interrupted;

const EXAMPLES: &str = "\
Examples:
  cartwheel new my-game              start a project
  cartwheel game.lua                 play, and reload on every save (short for `run`)
  cartwheel game.lua --record tests/level1.tape
                                     record your play as a test
  cartwheel test --bless             accept the frames that the tests show now
  cartwheel test                     check that they still show them
  cartwheel fuzz game.lua            look for crashes with random input
  cartwheel build game.lua -o game.png
                                     make one cart to publish
  cartwheel game.tic --headless --frames 60 --screenshot title.png";

/// Plays, tests and builds TIC-80 Lua carts.
#[derive(Parser)]
#[command(name = "cartwheel", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(arg = licences_flag())]
#[command(styles = output::HELP_STYLES, max_term_width = 100, disable_help_flag = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    // The long form would spread every flag over several lines, to say little more.
    /// Print help
    #[arg(short, long, global = true, action = ArgAction::HelpShort, display_order = 900)]
    help: (),
}

/// For the help alone: `main` acts on it, since it needs neither a command nor a cart.
fn licences_flag() -> Arg {
    let flag = Arg::new("licenses").long("licenses").action(ArgAction::SetTrue).exclusive(true);
    flag.help("Print the licences of all that this program contains").help_heading(None)
}

#[derive(Subcommand)]
enum Command {
    /// Play a cart, in a window or headless
    Run(Box<RunArgs>),
    /// Run tapes and Lua scripts as tests
    Test(test::TestArgs),
    /// Look for crashes with random input, and write each as a failing test
    Fuzz(Box<fuzz::FuzzArgs>),
    /// Start a project: a small game with art, tests and editor support
    New(new::NewArgs),
    /// Fold modules and art into one cart, or one executable
    Build(build::BuildArgs),
    /// Turn a cart into a project of code, PNG sheets and a map
    Unpack(unpack::UnpackArgs),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  cartwheel completions bash > cartwheel.bash")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn execute(self) -> Result<(), Failure> {
        match self {
            Self::Run(args) => run(*args),
            Self::Test(args) => test::run(&args),
            Self::Fuzz(args) => fuzz::run(&args),
            Self::New(args) => new::run(&args),
            Self::Build(args) => build::run(&args),
            Self::Unpack(args) => unpack::run(&args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "cartwheel", &mut script);
                output::trace(script.trim_ascii_end());
                Ok(())
            }
        }
    }
}

/// Why a command ends with a status other than 0.
#[derive(Debug)]
pub struct Failure {
    /// Printed as an error, unless it is empty because all has been said.
    pub message: String,
    pub code: u8,
}

impl Failure {
    /// Exit 1: the command worked, and found the cart or a test at fault.
    pub fn cart(message: impl Display) -> Self {
        Self { message: message.to_string(), code: 1 }
    }

    /// Exit 2: the command could not start, or could not write what it made.
    pub fn command(message: impl Display) -> Self {
        Self { message: message.to_string(), code: 2 }
    }

    /// Exit 2, with the nearest name if there is no such file.
    pub fn of_loading(path: &Path, error: impl Display) -> Self {
        suggest::missing_file(path, error)
    }

    pub fn cannot_write(path: &Path, cause: impl Display) -> Self {
        Self::command(format!("cannot write {}: {cause}", path.display()))
    }

    /// Exit 130, as shells report Ctrl-C.
    pub fn interrupted(message: impl Display) -> Self {
        Self { message: message.to_string(), code: 130 }
    }
}

pub fn main() -> ExitCode {
    if env::args_os().skip(1).eq(["--licenses"]) {
        output::trace(include_str!("notices.txt").trim_end().as_bytes());
        return output::flush().map_or(ExitCode::from(2), |()| ExitCode::SUCCESS);
    }
    let command = match standalone::args() {
        Some(args) => Command::Run(Box::new(args)),
        None => {
            let cli = Cli::try_parse_from(with_default_command(env::args_os().collect()));
            cli.unwrap_or_else(|error| suggest::explain_flag(error).exit()).command
        }
    };
    Console::on_unstoppable(|report| {
        headless::rescue_captures();
        output::error(report);
        process::exit(1);
    });
    match command.execute().and(output::flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { message, code }) => {
            if !message.is_empty() {
                output::error(&message);
            }
            ExitCode::from(code)
        }
    }
}

/// `cartwheel CART` is short for `cartwheel run CART`.
fn with_default_command(mut args: Vec<OsString>) -> Vec<OsString> {
    let Some(first) = args.get(1).map(|first| first.to_string_lossy()) else { return args };
    let is_for_clap = match &*first {
        "help" | "-h" | "--help" | "-V" | "--version" => true,
        flag if flag.starts_with('-') => args.len() == 2,
        word => Command::has_subcommand(word) || suggest::is_mistyped_command(word, Cli::command),
    };
    if !is_for_clap {
        args.insert(1, "run".into());
    }
    args
}

fn run(mut args: RunArgs) -> Result<(), Failure> {
    args.load_tape()?;
    interrupt::catch();
    if args.headless {
        return headless::run(&args);
    }
    play(&args)
}

#[cfg(feature = "window")]
use crate::window::play;

#[cfg(not(feature = "window"))]
fn play(args: &RunArgs) -> Result<(), Failure> {
    args.load_cart()?;
    Err(Failure::command(format!(
        "this cartwheel was built without the `window` feature, so it runs carts only headless:\n  \
         cartwheel {} --headless --frames 60 --screenshot frame.png",
        output::shell_word(&args.cart)
    )))
}
