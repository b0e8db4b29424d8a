//! Guesses at what a mistyped command, flag or file name meant.

use std::fs;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// Whether `word` is nearer to a command than to anything on disk.
pub fn is_mistyped_command(word: &str, cli: impl Fn() -> clap::Command) -> bool {
    let is_near = |command: &clap::Command| strsim::osa_distance(word, command.get_name()) <= 2;
    !word.contains(['.', '/'])
        && !Path::new(word).exists()
        && nearest_file(Path::new(word)).is_none_or(|near| near.file_stem() != Some(word.as_ref()))
        && cli().get_subcommands().any(is_near)
}

/// A build without the window has none of its flags, which would look like a typing mistake.
pub fn explain_flag(mut error: clap::Error) -> clap::Error {
    if error.kind() == ErrorKind::UnknownArgument {
        let is_a_typo = error.get(ContextKind::SuggestedArg).is_some();
        error.remove(ContextKind::Suggested);
        if !cfg!(feature = "window") && !is_a_typo {
            let tip = "this cartwheel was built without the `window` feature and its flags";
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
    }
    error
}

pub fn nearest_file(path: &Path) -> Option<PathBuf> {
    let folder = path.parent()?;
    if !Path::new(".").join(folder).exists() {
        let near = nearest_file(folder)?.join(path.file_name()?);
        return near.exists().then_some(near);
    }
    let wanted = path.file_name()?.to_string_lossy().to_lowercase();
    let names = fs::read_dir(Path::new(".").join(folder)).ok()?.flatten();
    let scored = names.map(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
        let mut distance = strsim::osa_distance(&wanted, &name);
        // A cart may have been named without its extension, or with the wrong one.
        if ["lua", "tic", "png", "script"].contains(&extension) {
            let wanted_stem = wanted.rsplit_once('.').map_or(&*wanted, |(stem, _)| stem);
            distance = distance.min(strsim::osa_distance(wanted_stem, stem) + 1);
        }
        (distance, entry.file_name())
    });
    let (distance, name) = scored.min()?;
    (distance <= 1 + wanted.len() / 8).then(|| folder.join(name))
}
