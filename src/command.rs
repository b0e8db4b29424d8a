//! Reads the arguments of the `cartwheel` command, and hands them to a front end.

use std::env;
use std::ffi::OsString;
use std::process::{self, ExitCode};

use clap::{Arg, ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::advice::FLAG_ADVICE;
use crate::cli::captures::CaptureArgs;
use crate::cli::{build, diff, fuzz, headless, import, new, play, runtime, solve, test, unpack};
use crate::debug_adapter;
use crate::host::watchdog_thread::LAST_RESORT;
use crate::launch::{Clock, FileArgs, Launch, LimitArgs, PlayArgs};
use crate::project::Executable;
use crate::prompt::Prompt;
use crate::remote::Remote;
use crate::terminal::{Failure, interrupt, output, suggest};
#[cfg(feature = "window")]
use crate::window;

const EXAMPLES: &str = "\
Examples:
  cartwheel new my-game              start a project
  cartwheel game.lua                 play, and reload on every save (short for `run`)
  cartwheel game.lua --record tests/level1.tape
                                     record your play as a test
  cartwheel test --bless             accept the frames that the tests show now
  cartwheel test                     check that they still show them
  cartwheel solve game.lua --reach won -o tests/won.tape
                                     find input that wins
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

/// For the help alone: [`run_command`] acts on it, since it needs neither a command nor a cart.
fn licences_flag() -> Arg {
    let flag = Arg::new("licenses").long("licenses").action(ArgAction::SetTrue).exclusive(true);
    flag.help("Print the licences of all that this program contains").help_heading(None)
}

// Setting up the flags of every command would be a tenth of a short run.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Play a cart, in a window or headless
    Run(Box<RunArgs>),
    /// Run tapes and Lua scripts as tests
    Test(test::TestArgs),
    /// Play two carts side by side, and say where and why they part
    Diff(Box<diff::DiffArgs>),
    /// Search for input that meets a goal, and write it as a test
    Solve(Box<solve::SolveArgs>),
    /// Look for crashes with random input, and write each as a failing test
    Fuzz(Box<fuzz::FuzzArgs>),
    /// Be the debugger for an editor, by the Debug Adapter Protocol
    Dap,
    /// Start a project: a small game with art, tests and editor support
    New(new::NewArgs),
    /// Fold modules and art into one cart, or one executable
    Build(build::BuildArgs),
    /// Turn a cart into a project of code, PNG sheets and a map
    Unpack(unpack::UnpackArgs),
    /// Play an effect or a track from a .sound file or a cart, or list them
    Play(play::PlaySoundArgs),
    /// Turn a MIDI file into a .sound file
    Import(import::ImportArgs),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  cartwheel completions bash > cartwheel.bash")]
    Completions { shell: clap_complete::Shell },
}

const RUN_EXAMPLES: &str = "\
Examples:
  cartwheel run game.lua
  cartwheel run game.lua --tiles tiles.png --map level.csv
  cartwheel run game.lua --headless --frames 600 --input walk.tape --gif walk.gif";

#[derive(Args)]
#[command(after_help = RUN_EXAMPLES)]
struct RunArgs {
    #[command(flatten)]
    play: PlayArgs,
    #[cfg(feature = "window")]
    #[command(flatten)]
    window: window::WindowArgs,
    #[command(flatten)]
    captures: CaptureArgs,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Command {
    fn execute(self) -> Result<(), Failure> {
        match self {
            Self::Run(args) => run(*args, None, None),
            Self::Dap => debug_adapter::run(run_debugged),
            Self::Test(args) => test::run(&args),
            Self::Diff(args) => diff::run(&args),
            Self::Solve(args) => solve::run(&args),
            Self::Fuzz(args) => fuzz::run(&args),
            Self::New(args) => new::run(&args),
            Self::Build(args) => build::run(&args),
            Self::Unpack(args) => unpack::run(&args),
            #[cfg(feature = "window")]
            Self::Play(args) => play::run(&args, window::speaker),
            #[cfg(not(feature = "window"))]
            Self::Play(args) => play::run(&args, no_speaker),
            Self::Import(args) => import::run(&args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "cartwheel", &mut script);
                output::trace(script.trim_ascii_end());
                Ok(())
            }
        }
    }
}

#[cfg(not(feature = "window"))]
fn no_speaker() -> Result<Box<dyn Fn(cartwheel_machine::Audition)>, Failure> {
    Err(Failure::command(
        "this cartwheel was built without the `window` feature, so it has no sound device; \
         add `--wav OUT.wav` to write the sound",
    ))
}

/// The `cartwheel` command's `main`. It is public only so that the binary can call it.
pub fn run_command() -> ExitCode {
    #[cfg(windows)]
    crate::terminal::no_console::borrow_terminal();
    if env::args_os().skip(1).eq(["--licenses"]) {
        output::trace(include_str!("notices.txt").trim_end().as_bytes());
        return output::flush().map_or(ExitCode::from(2), |()| ExitCode::SUCCESS);
    }
    _ = LAST_RESORT.set(|report| {
        headless::rescue_captures();
        output::error(&format!("{report}{}", FLAG_ADVICE.timeout));
        process::exit(1);
    });
    let outcome = match own_game() {
        Some((args, game)) => run(args, Some(game), None),
        None => {
            let cli = Cli::try_parse_from(with_default_command(env::args_os().collect()));
            cli.unwrap_or_else(|error| suggest::explain_flag(error).exit()).command.execute()
        }
    };
    match outcome.and(output::flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { message, code }) => {
            if !message.is_empty() {
                output::error(&message);
                #[cfg(windows)]
                crate::terminal::no_console::alert(&message);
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

/// The flags for playing this program's own cart, if `build --exe` has given it one. It does no more.
fn own_game() -> Option<(RunArgs, Executable)> {
    let path = env::current_exe().ok()?.into_os_string();
    let game = Executable::read(&path)?;
    let command = RunArgs::augment_args(clap::Command::new("cartwheel"))
        .about(runtime::GAME_ABOUT)
        .version(env!("CARGO_PKG_VERSION"))
        .arg(licences_flag())
        .after_help(None)
        .styles(output::HELP_STYLES)
        .mut_arg("cart", |cart| cart.required(false).hide(true));
    #[cfg(feature = "window")]
    let command = command.mut_arg("reload", |reload| reload.default_value("off"));
    let matches =
        command.get_matches_from([path.clone(), path].into_iter().chain(env::args_os().skip(1)));
    Some((RunArgs::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()), game))
}

fn run_debugged(args: Vec<OsString>, debugger: &mut dyn Remote) -> Result<(), Failure> {
    let command = RunArgs::augment_args(clap::Command::new("args")).no_binary_name(true);
    let parsed = command.try_get_matches_from(args).and_then(|it| RunArgs::from_arg_matches(&it));
    let args = parsed
        .map_err(|error| Failure::command(error.to_string().trim_start_matches("error: ")))?;
    if args.play.prompt {
        return Err(Failure::command("leave out --prompt: the editor's debug console is one"));
    }
    run(args, None, Some(debugger))
}

#[cfg_attr(not(feature = "window"), allow(unused_variables))]
fn run(
    args: RunArgs,
    game: Option<Executable>,
    debugger: Option<&mut dyn Remote>,
) -> Result<(), Failure> {
    let mut prompt = args.play.prompt.then(|| Prompt::new(args.play.headless));
    let remote = debugger.map(|it| it as _).or(prompt.as_mut().map(|it| it as &mut dyn Remote));
    if remote.is_some() && args.play.clock == Clock::Wall {
        return Err(Failure::command(
            "looking into a game plays its frames again, so leave out --clock wall",
        ));
    }
    let launch = Launch::new(args.play, args.files, args.limits)?;
    interrupt::catch();
    if launch.args.headless {
        return headless::run(&launch, &args.captures, remote);
    }
    #[cfg(feature = "window")]
    return window::play(&launch, &args.window, game, remote);
    #[cfg(not(feature = "window"))]
    launch.files.load(&launch.args.cart).and(Err(Failure::command(format!(
        "this cartwheel was built without the `window` feature, so it runs carts only headless:\n  \
         cartwheel {} --headless --frames 60 --screenshot frame.png",
        output::shell_word(&launch.args.cart)
    ))))
}
