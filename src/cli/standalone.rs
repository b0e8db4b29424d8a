//! The start of an executable that `build --exe` made: it is its own cart, and only plays it.

use std::env;

use cartwheel::Cart;
use clap::{Args, FromArgMatches};

use super::{RunArgs, output};

/// The flags for playing this program's own cart, if it carries one.
pub fn args() -> Option<RunArgs> {
    let game = env::current_exe().ok().filter(|path| Cart::is_executable(path))?.into_os_string();
    let command = RunArgs::augment_args(clap::Command::new("cartwheel"))
        .about("A TIC-80 game, played by cartwheel")
        .version(env!("CARGO_PKG_VERSION"))
        .arg(super::licences_flag())
        .after_help(None)
        .styles(output::HELP_STYLES)
        .mut_arg("cart", |cart| cart.required(false).hide(true));
    let matches =
        command.get_matches_from([game.clone(), game].into_iter().chain(env::args_os().skip(1)));
    Some(RunArgs::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}
