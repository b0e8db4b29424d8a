//! Why a cart could not be loaded.

use std::path::PathBuf;

use crate::text::printable;

/// A cart, or art that it names, could not be read.
///
/// `Display` names the file, the line if there is one, and the cause, and is safe to print on a
/// terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct LoadError {
    report: String,
    files: Vec<PathBuf>,
    is_mendable: bool,
}

impl LoadError {
    /// The files that loading read or looked for. A change to one of them may mend the error.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.clone()
    }

    /// Whether an edit could mend it. It cannot if the file is no Lua cart at all.
    pub fn is_mendable(&self) -> bool {
        self.is_mendable
    }

    pub fn with_files(self, files: Vec<PathBuf>) -> Self {
        Self { files, ..self }
    }
}

/// An error or a warning from a reader, which sees bytes and does not know the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    line: Option<usize>,
    column: Option<usize>,
    cause: String,
    is_mendable: bool,
}

impl Fault {
    pub fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::from(cause) }
    }

    pub fn at_column(line: usize, column: usize, cause: impl Into<String>) -> Self {
        Self { column: Some(column), ..Self::at(line, cause) }
    }

    /// The fault of a file that is no Lua cart at all.
    pub fn wrong_file(cause: impl Into<String>) -> Self {
        Self { is_mendable: false, ..Self::from(cause) }
    }

    /// A file that a cart names can be replaced, whatever it is now.
    pub fn mendable(self) -> Self {
        Self { is_mendable: true, ..self }
    }

    pub fn describe(&self, file: &str) -> String {
        let place = self.line.into_iter().chain(self.column).map(|number| format!(":{number}"));
        printable(&format!("{file}{}: {}", place.collect::<String>(), self.cause))
    }

    pub fn in_file(self, file: &str) -> LoadError {
        LoadError { report: self.describe(file), files: Vec::new(), is_mendable: self.is_mendable }
    }
}

impl<T: Into<String>> From<T> for Fault {
    fn from(cause: T) -> Self {
        Self { line: None, column: None, cause: cause.into(), is_mendable: true }
    }
}

/// The start of `text`, in backquotes, for a message.
pub fn quoted(text: &[u8]) -> String {
    let more = if text.len() > 24 { "..." } else { "" };
    format!("`{}{more}`", String::from_utf8_lossy(&text[..text.len().min(24)]))
}
