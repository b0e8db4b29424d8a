//! The file that `--record` keeps up to date as the game goes on, so that even a kill loses little.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use cartwheel::files::{read_limited, write_whole};
use cartwheel::{Cart, Input, Setup, Tape};

use super::writer::Writer;
use crate::cli::overwrite::{OutputKind, Outputs};
use crate::cli::{Failure, RunArgs, output};
use crate::window::controls::is_touched;
use crate::window::link::Link;
use crate::window::lock;

/// The play so far.
pub struct Take {
    pub setup: Setup,
    /// The input of each frame from 1. If a frame has failed, it is the last.
    pub inputs: Vec<Input>,
    pub has_failed: bool,
    /// The frames that the player has marked, in rising order.
    pub marks: Vec<u64>,
}

pub struct TapeWriter {
    path: PathBuf,
    /// Whether a tape was there before, and whether that is also being played.
    is_replacing: bool,
    is_extending: bool,
    /// Gets `None` for a take that must leave the file as it was at the start.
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
    pub fn open(path: PathBuf, args: &RunArgs, cart: &Cart, link: Link) -> Result<Self, Failure> {
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.map_err(|cause| Failure::cannot_write(&path, cause))?;
        let read = [&args.files.font, &args.window.config].into_iter().flatten().cloned();
        Outputs::sparing(cart.files().into_iter().chain(read)).create(&path, OutputKind::Tape)?;

        let old = path.is_file().then(|| read_limited(&path, 64 << 20, "a tape")).transpose();
        let old = old.map_err(|cause| Failure::cannot_write(&path, cause))?.unwrap_or_default();
        let played = args.input.as_ref().and_then(|input| input.canonicalize().ok());
        let is_extending = played.is_some() && played == path.canonicalize().ok();
        let (is_replacing, to) = (!old.is_empty(), path.clone());

        let last_write = Arc::new(Mutex::new(Ok(Written::AsItWas)));
        let shared = last_write.clone();
        let writer = Writer::of_newest(move |tape: Option<Tape>| {
            let text = |tape: &Tape| {
                if is_extending { tape.laid_over(&old) } else { Some(tape.to_string()) }
            };
            let before = lock(&shared).as_ref().ok().copied();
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
            *lock(&shared) = written;
        });
        Ok(Self { path, is_replacing, is_extending, writer, last_write })
    }

    pub fn write(&self, take: &Take, args: &RunArgs) {
        let finished = take.inputs.len() - usize::from(take.has_failed);
        // A cart that fails by itself fails again without a tape, so that is not worth an old one.
        let is_empty = finished == 0 || take.has_failed && !take.inputs.iter().any(is_touched);
        if is_empty && self.is_replacing {
            return self.writer.write(None);
        }
        let mut snaps: Vec<_> = take.marks.iter().map(|&at| (at, format!("frame-{at}"))).collect();
        // A test with no snap would compare nothing.
        let is_longer = args.tape().is_none_or(|played| finished as u64 > played.last_frame());
        if snaps.is_empty() && (is_longer || !self.is_extending) {
            snaps.push((finished as u64, "end".into()));
        }
        let tape = Tape::record(&args.cart, &self.path, &take.setup, &take.inputs, &snaps);
        self.writer.write(Some(args.files.name_in(tape)));
    }

    /// Waits for the last write, and says what came of it. `cause` is what has cut the recording short.
    pub fn finish(self, cause: Option<&str>, link: &Link) -> Result<(), Failure> {
        drop(self.writer);
        let tape = output::shell_word(&self.path);
        match (&*lock(&self.last_write), cause) {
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
