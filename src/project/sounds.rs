//! Sound by itself, from disk: a `.sound` file, the banks of a cart, or a MIDI file.

use std::path::{Path, PathBuf};

use cartwheel_import::midi::{self, ImportedSong};
use cartwheel_import::notation;
use cartwheel_machine::cart::{LoadError, extension};
use cartwheel_machine::sound::Sounds;

use super::{disk, load};

/// The sounds in a file.
pub struct SoundFile {
    /// Those of each bank. A `.sound` file has one bank, and a cart eight.
    pub banks: Vec<Sounds>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// What was odd about them. Safe to print on a terminal.
    pub warnings: Vec<String>,
}

impl SoundFile {
    /// Loads a `.sound` file, or any cart with the files that its tags name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        if extension(path) == "sound" {
            let (name, files, mut faults) = (path.display().to_string(), vec![path.into()], vec![]);
            let text = disk::read(path, notation::SIZE_LIMIT, "a .sound file");
            let sound = text.and_then(|text| notation::read(&text, &mut faults));
            let sound = sound.map_err(|fault| fault.in_file(&name).with_files(files.clone()))?;
            let warnings = faults.iter().map(|fault| fault.describe(&name)).collect();
            let banks = vec![Sounds::of_bank(&sound.bank, sound.names)];
            return Ok(Self { banks, files, warnings });
        }
        let cart = load(path)?;
        let banks = (0..8).map(|bank| cart.sounds(bank)).collect();
        Ok(Self { banks, files: cart.files(), warnings: cart.warnings.clone() })
    }
}

/// Converts the MIDI file at `path`.
pub fn import_song(path: impl AsRef<Path>) -> Result<ImportedSong, LoadError> {
    let name = path.as_ref().display().to_string();
    let bytes = disk::read(path.as_ref(), midi::SIZE_LIMIT, "a MIDI file");
    ImportedSong::from_bytes(&name, &bytes.map_err(|fault| fault.in_file(&name))?)
}
