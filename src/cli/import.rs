//! `cartwheel import`: a MIDI file as a `.sound` file.

use std::path::PathBuf;

use cartwheel_machine::text::printable;
use clap::{Args, ValueHint};

use crate::outputs::overwrite::{OutputKind, Outputs, finish_with};
use crate::project;
use crate::terminal::{Failure, output};

#[derive(Args)]
#[command(after_help = "Example:\n  cartwheel import theme.mid -o theme.sound")]
pub struct ImportArgs {
    /// A MIDI file of format 0 or 1
    #[arg(value_hint = ValueHint::FilePath)]
    song: PathBuf,
    /// The .sound file to make [default: the song's name]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub fn run(ImportArgs { song, output }: &ImportArgs) -> Result<(), Failure> {
    let imported = project::import_song(song).map_err(|error| Failure::of_loading(song, error))?;
    let usual = || song.with_extension("sound").file_name().unwrap_or_default().into();
    let path = &output.clone().unwrap_or_else(usual);
    if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sound")) {
        return Err(Failure::cannot_write(path, "its name must end in .sound"));
    }
    let file = Outputs::sparing([song.clone()]).create(path, OutputKind::Made)?;
    finish_with(file, path, imported.text.as_bytes())?;

    imported.losses.iter().for_each(|loss| output::warn(loss));
    let (name, word) = (path.display(), output::shell_word(path));
    let advice = format!("cartwheel play {word} --track song");
    output::print(printable(&format!("wrote {name}: {}\n\n  {advice}", imported.summary)));
    Ok(())
}
