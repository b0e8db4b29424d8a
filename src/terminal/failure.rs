//! Exit codes.

use std::fmt::Display;
use std::path::Path;

use crate::terminal::suggest::nearest_file;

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
        match nearest_file(path).filter(|_| !path.exists()) {
            Some(near) => Self::command(format!("{error}\n  did you mean {}?", near.display())),
            None => Self::command(error),
        }
    }

    pub fn cannot_write(path: &Path, cause: impl Display) -> Self {
        Self::command(format!("cannot write {}: {cause}", path.display()))
    }

    /// Exit 130, as shells report Ctrl-C.
    pub fn interrupted(message: impl Display) -> Self {
        Self { message: message.to_string(), code: 130 }
    }
}
