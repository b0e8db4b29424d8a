//! A line on standard error that shows that a long command is alive.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// On a terminal the line is redrawn in place. In a log it is printed now and then.
pub struct ProgressLine {
    is_terminal: bool,
    due: Instant,
    drawn_width: usize,
}

impl ProgressLine {
    /// Narrow enough not to wrap, which would leave lines behind.
    const WIDTH: usize = 72;

    pub fn new() -> Self {
        let is_terminal = io::stderr().is_terminal();
        let patience = Duration::from_secs(if is_terminal { 1 } else { 10 });
        Self { is_terminal, due: Instant::now() + patience, drawn_width: 0 }
    }

    pub fn show(&mut self, text: impl FnOnce() -> String) {
        if Instant::now() < self.due {
            return;
        }
        if self.is_terminal {
            let text: String = text().chars().take(Self::WIDTH).collect();
            let _ = write!(io::stderr(), "\r{text:<0$}", self.drawn_width);
            self.drawn_width = text.chars().count();
        } else {
            let _ = writeln!(io::stderr(), "{}", text());
            self.due = Instant::now() + Duration::from_secs(10);
        }
    }

    /// Makes way for other output.
    pub fn clear(&mut self) {
        if self.drawn_width > 0 {
            let _ = write!(io::stderr(), "\r{:1$}\r", "", std::mem::take(&mut self.drawn_width));
        }
    }
}
