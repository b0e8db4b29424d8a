//! `cartwheel unpack`: an existing cart as a project to work on.

use std::path::PathBuf;

use cartwheel_machine::text::printable;
use clap::{Args, ValueHint};

use super::build::SourceArgs;
use super::folder;
use super::new::editor_files;
use crate::project::BuildOptions;
use crate::terminal::{Failure, output};

#[derive(Args)]
#[command(after_help = "Example:\n  cartwheel unpack game.tic -o game")]
pub struct UnpackArgs {
    #[command(flatten)]
    source: SourceArgs,
    /// The folder to make, or an empty one to fill [default: the cart's name]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    #[arg(help_heading = None)]
    output: Option<PathBuf>,
}

pub fn run(args: &UnpackArgs) -> Result<(), Failure> {
    let cart = &args.source.cart;
    let folder = args.output.clone().unwrap_or_else(|| cart.file_stem().unwrap_or_default().into());
    folder::check_unused(&folder)?;
    // A broken cart is unpacked to be mended.
    let options = BuildOptions { force: true, ..BuildOptions::default() };
    let (_, bundle) = args.source.bundle(&options)?;
    let project = bundle.to_project();
    let names: Vec<&str> = project.iter().map(|(name, _)| name.as_str()).collect();
    let files = project.iter().map(|(name, bytes)| (name.as_str(), &bytes[..]));
    folder::fill(&folder, files.chain(editor_files()))?;

    let main = output::shell_word(&folder.join("main.lua"));
    let (folder, names) = (folder.display(), names.join(", "));
    output::print(printable(&format!("unpacked into {folder}: {names}\n\n  cartwheel {main}")));
    Ok(())
}
