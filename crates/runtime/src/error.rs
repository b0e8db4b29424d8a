//! A cart's failure, with what its author needs to mend it.

use std::fmt;

use cartwheel_machine::text::printable;

/// Why a frame, or a reload, failed.
///
/// `Display` gives the report, safe to print on a terminal, and `{:#}` adds the locals. The fields hold
/// the cart's own text, control characters included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CartError {
    /// The kind of failure.
    pub kind: ErrorKind,
    /// What went wrong, without the position.
    pub message: String,
    /// Where it went wrong, if the cart's code was running or being compiled.
    pub location: Option<Location>,
    /// The cart's own calls, innermost first, such as `game.lua:12: in function 'move'`.
    pub traceback: Vec<String>,
    /// The local variables of the innermost of those calls, each with its value in short.
    pub locals: Vec<(String, String)>,
    /// The frame that failed, from 1; or 0 if the failure belongs to no frame.
    pub frame: u64,
}

/// The kinds of [`CartError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The code does not compile.
    Syntax,
    /// The code raised an error, is empty, or has no `TIC`.
    Runtime,
    /// The frame ran past [`Limits::timeout`](crate::Limits::timeout).
    Timeout,
    /// The heap outgrew [`Limits::memory`](crate::Limits::memory).
    HeapLimit,
    /// The system has no more memory, or `trace` flooded.
    Memory,
    /// The frame ran to its end, but left false what its test says must always hold.
    BrokenRule,
    /// The host stopped the frame through an [`Interrupter`](crate::Interrupter).
    Interrupted,
}

impl ErrorKind {
    /// Whether the frame ran into a limit, and so stopped at no particular line.
    pub fn is_runaway(self) -> bool {
        matches!(self, Self::Timeout | Self::HeapLimit | Self::Memory)
    }
}

/// A line of the cart or of one of its modules.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file, as the user named it.
    pub file: String,
    /// The line number, from 1.
    pub line: u32,
    /// The text of the line, shortened if it is very long.
    pub source: Option<String>,
}

impl CartError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (traceback, locals) = Default::default();
        Self { kind, message: message.into(), location: None, traceback, locals, frame: 0 }
    }

    /// The report's first line: `file:line: message`, safe to print on a terminal.
    pub fn headline(&self) -> String {
        printable(&match &self.location {
            Some(at) => format!("{}:{}: {}", at.file, at.line, self.message),
            None => self.message.clone(),
        })
    }
}

impl fmt::Display for CartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        if let Some(Location { line, source: Some(source), .. }) = &self.location {
            write!(f, "\n{line:>5} | {}", printable(source))?;
        }
        for (name, value) in if f.alternate() { &self.locals[..] } else { &[] } {
            write!(f, "\n        {name} = {}", printable(value))?;
        }
        for call in &self.traceback {
            write!(f, "\n    at {}", printable(call))?;
        }
        if self.frame > 0 {
            write!(f, "\n    in frame {}", self.frame)?;
        }
        Ok(())
    }
}

impl std::error::Error for CartError {}
