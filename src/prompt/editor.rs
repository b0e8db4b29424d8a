//! The prompt on a terminal: line editing, history, and completion of the cart's names.

use cartwheel_runtime::inspect::Scope;
use parking_lot::Mutex;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor, ExternalPrinter};

use super::{Asker, commands};
use crate::terminal::{interrupt, output};

/// Puts the terminal's settings back when it is dropped, as the game may end in the middle of a line.
pub struct Terminal(#[cfg(unix)] Option<rustix::termios::Termios>);

impl Terminal {
    pub fn remember() -> Self {
        Self(
            #[cfg(unix)]
            rustix::termios::tcgetattr(std::io::stdin()).ok(),
        )
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        output::divert(None);
        #[cfg(unix)]
        if let Some(settings) = &self.0 {
            let _ = rustix::termios::tcsetattr(
                std::io::stdin(),
                rustix::termios::OptionalActions::Now,
                settings,
            );
        }
    }
}

impl Completer for Asker {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let line = line[..cursor].to_owned();
        let (length, names) = self
            .ask(move |session| commands::complete(session, &line, Scope::Global))
            .unwrap_or_default();
        Ok((cursor - length, names))
    }
}

impl rustyline::hint::Hinter for Asker {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Asker {}
impl rustyline::validate::Validator for Asker {}
impl rustyline::Helper for Asker {}

/// Reads and answers lines until the person leaves.
pub fn converse(asker: Asker) {
    let config = Config::builder()
        .completion_type(CompletionType::List)
        .auto_add_history(true)
        .bracketed_paste(false);
    let mut editor = match Editor::<Asker, DefaultHistory>::with_config(config.build()) {
        Ok(editor) => editor,
        Err(error) => {
            return output::warn(&format!("the prompt cannot use this terminal: {error}"));
        }
    };
    editor.set_helper(Some(asker));
    output::print("Type Lua, or :help");
    // What the game prints then goes above the line that is being typed.
    if let Ok(printer) = editor.create_external_printer().map(Mutex::new) {
        output::divert(Some(Box::new(move |_, text| drop(printer.lock().print(text.into())))));
    }
    let mut was_cancelled = false;
    loop {
        let line = editor.readline("> ");
        let asker = editor.helper().expect("it was set above");
        match line {
            Ok(line) => {
                interrupt::only_stopping_code(|| asker.answer(line));
                was_cancelled = false;
            }
            Err(ReadlineError::Interrupted) if !was_cancelled => was_cancelled = true,
            Err(_) => return asker.quit(),
        }
    }
}
