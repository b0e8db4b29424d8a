//! `--prompt`: lines from standard input, answered between frames.

pub mod commands;
mod editor;
pub mod pixel;

use std::io::{self, BufRead, IsTerminal};
use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

use cartwheel_machine::text::printable;
use cartwheel_runtime::inspect::Scope;
use cartwheel_runtime::session::Session;

use crate::remote::{Remote, Wake};
use crate::terminal::{interrupt, output};

/// A piece of work for the game's thread.
type Errand = Box<dyn FnOnce(&mut Session) -> ControlFlow<()> + Send>;

/// The reading thread's way to the session.
struct Asker {
    errands: mpsc::Sender<Errand>,
    wake: Wake,
}

impl Asker {
    /// Waits for `work` to be done. `None` if the game has ended.
    fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> Option<T> {
        let (done, result) = mpsc::channel();
        self.send(Box::new(move |session| {
            let _ = done.send(work(session));
            ControlFlow::Continue(())
        }));
        result.recv().ok()
    }

    fn answer(&self, line: String) {
        if commands::is_quit(&line) {
            return self.quit();
        }
        self.ask(move |session| {
            let answer = commands::answer(session, &line, Scope::Global);
            // What the line has traced comes before its value.
            session.take_output().into_iter().for_each(output::event);
            match answer {
                Ok(answer) if answer.is_empty() => {}
                Ok(answer) => output::print(printable(&answer)),
                Err(error) => output::print(format!(
                    "{}error:{:#} {}",
                    output::RED,
                    output::RED,
                    printable(&error)
                )),
            }
        });
    }

    fn quit(&self) {
        self.send(Box::new(|_| ControlFlow::Break(())));
    }

    fn send(&self, errand: Errand) {
        // A game that has ended needs no more.
        let _ = self.errands.send(errand);
        (self.wake)();
    }
}

pub struct Prompt {
    errands: Option<mpsc::Receiver<Errand>>,
    /// Whether the end of a piped input ends the game too.
    is_headless: bool,
    terminal: Option<editor::Terminal>,
}

impl Prompt {
    pub fn new(is_headless: bool) -> Self {
        Self { errands: None, is_headless, terminal: None }
    }
}

impl Remote for Prompt {
    fn attach(&mut self, session: &mut Session, wake: Wake) {
        let (errands, inbox) = mpsc::channel();
        let (asker, is_headless) = (Asker { errands, wake }, self.is_headless);
        let is_typed = io::stdin().is_terminal() && io::stdout().is_terminal();
        self.errands = Some(inbox);
        self.terminal = is_typed.then(editor::Terminal::remember);
        interrupt::stop_frames_of(session.console().interrupter());
        thread::spawn(move || {
            if is_typed {
                return editor::converse(asker);
            }
            for line in io::stdin().lock().split(b'\n').map_while(Result::ok) {
                asker.answer(
                    String::from_utf8_lossy(&cartwheel_machine::encoding::decode(&line)).into(),
                );
            }
            if is_headless {
                asker.quit();
            }
        });
    }

    fn serve(&mut self, session: &mut Session) -> ControlFlow<()> {
        // There are no variables before the first frame has been tried.
        if !self.is_headless && session.console().frame() == 0 && session.period().is_some() {
            return ControlFlow::Continue(());
        }
        // A line is meant for the frame that the replay ends on.
        if !self.is_headless && session.is_replaying() {
            return ControlFlow::Continue(());
        }
        self.errands
            .iter()
            .flat_map(mpsc::Receiver::try_recv)
            .try_for_each(|errand| errand(session))
    }
}
