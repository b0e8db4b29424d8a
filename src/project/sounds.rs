//! Sound by itself, from disk: a `.sound` file, or a bank of a cart.

use std::path::{Path, PathBuf};

use crate::cart::{Cart, LoadError};
use crate::sound::Sounds;

/// The sounds in a file.
#[non_exhaustive]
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
        let cart = Cart::load(path)?;
        let banks = (0..8).map(|bank| Sounds::of_cart(&cart, bank)).collect();
        Ok(Self { banks, files: cart.files(), warnings: cart.warnings().into() })
    }
}
