//! The file that `--record` keeps up to date as the game goes on, so that even a kill loses little.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cartwheel_machine::Tape;
use cartwheel_runtime::{Cart, Recording};
use parking_lot::Mutex;

use super::writer::Writer;
use crate::host::files::{read_limited, write_whole};
use crate::launch::{Clock, Launch};
use crate::outputs::overwrite::{OutputKind, Outputs};
use crate::project::TapeOnDisk;
use crate::terminal::{Failure, output};
use crate::window::args::WindowArgs;
use crate::window::link::Link;

pub struct TapeWriter {
    path: PathBuf,
    /// Whether a tape was there before, and whether that is also being played.
    is_replacing: bool,
    is_extending: bool,
    /// Gets `None` for a recording that must leave the file as it was at the start.
    writer: Writer<Option<Tape>>,
    last_write: Arc<Mutex<io::Result<Written>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Written {
    AsItWas,
    Frames(u64),
}

impl TapeWriter {
    /// Checks that the tape may be written.
    pub fn open(
        path: PathBuf,
        launch: &Launch,
        args: &WindowArgs,
        cart: &Cart,
        link: Link,
    ) -> Result<Self, Failure> {
        if launch.args.clock == Clock::Wall {
            let reason = "a --clock wall run cannot be recorded, as it cannot be repeated";
            return Err(Failure::command(reason));
        }
        let read = [&launch.files.font, &args.config].into_iter().flatten().cloned();
        Outputs::sparing(cart.files().into_iter().chain(read))
            .create_with_folder(&path, OutputKind::Tape)?;

        let old = path.is_file().then(|| read_limited(&path, 64 << 20, "a tape")).transpose();
        let old = old.map_err(|cause| Failure::cannot_write(&path, cause))?.unwrap_or_default();
        let played = launch.args.input.as_ref().and_then(|input| input.canonicalize().ok());
        let is_extending = played.is_some() && played == path.canonicalize().ok();
        let (is_replacing, to) = (!old.is_empty(), path.clone());

        let last_write = Arc::new(Mutex::new(Ok(Written::AsItWas)));
        let shared = last_write.clone();
        let writer = Writer::of_newest(move |tape: Option<Tape>| {
            let text = |tape: &Tape| {
                if is_extending { tape.laid_over(&old) } else { Some(tape.to_string()) }
            };
            let before = shared.lock().as_ref().ok().copied();
            let written = match tape.and_then(|tape| Some((text(&tape)?, tape.last_frame()))) {
                Some((text, frames)) => {
                    write_whole(&to, text.as_bytes()).map(|()| Written::Frames(frames))
                }
                None if before == Some(Written::AsItWas) => return,
                None => write_whole(&to, &old).map(|()| Written::AsItWas),
            };
            if let (Err(cause), Some(_)) = (&written, before) {
                link.warn(Failure::cannot_write(&to, cause).message);
            }
            *shared.lock() = written;
        });
        Ok(Self { path, is_replacing, is_extending, writer, last_write })
    }

    pub fn write(&self, recording: &Recording, launch: &Launch) {
        if recording.is_empty() && self.is_replacing {
            return self.writer.write(None);
        }
        let mut snaps: Vec<_> =
            recording.snaps.iter().map(|&at| (at, format!("frame-{at}"))).collect();
        // A test with no snap would compare nothing.
        let is_longer =
            launch.tape.as_ref().is_none_or(|played| recording.finished > played.last_frame());
        if snaps.is_empty() && recording.goals.is_empty() && (is_longer || !self.is_extending) {
            snaps.push((recording.finished, "end".into()));
        }
        let Recording { setup, inputs, .. } = recording;
        snaps.retain(|(_, name)| {
            !recording.goals.iter().any(|goal| goal.name.eq_ignore_ascii_case(name))
        });
        let tape = Tape::of_play(setup, inputs, &snaps).moved_to(&self.path);
        let mut tape = tape.with_file("cart", &launch.args.cart);
        tape.goals.clone_from(&recording.goals);
        self.writer.write(Some(launch.files.name_in(tape)));
    }

    /// Waits for the last write, and says what came of it. `cause` is what has cut the recording short.
    pub fn finish(self, cause: Option<&str>, link: &Link) -> Result<(), Failure> {
        drop(self.writer);
        let tape = output::shell_word(&self.path);
        match (&*self.last_write.lock(), cause) {
            (Err(cause), _) => return Err(Failure::cannot_write(&self.path, cause)),
            (Ok(Written::AsItWas), _) => {
                link.warn(format!("nothing new was recorded, so {tape} is as it was"));
            }
            (Ok(Written::Frames(frames)), Some(cause)) => {
                link.warn(format!("{cause} has ended the recording: {tape} has {frames} frames"));
            }
            (Ok(Written::Frames(frames)), None) => link.tell(format!(
                "recorded {frames} frames. To make them a test: cartwheel test {tape} --bless"
            )),
        }
        Ok(())
    }
}
