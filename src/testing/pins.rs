//! Pinned output: a run's traces, or the checksums of its sound, compared as lines of text.

use cartwheel_machine::encoding::decode;
use cartwheel_machine::tape::words::quote;

use super::Problem;
use super::golden::{Golden, SIZE_LIMIT};

pub(super) struct Pin {
    pub golden: Golden,
    /// `trace` or `sound`, as in the tape's `pin` line.
    what: &'static str,
    text: Vec<u8>,
    /// Each frame that added text, and where its text starts.
    starts: Vec<(u64, usize)>,
    last_sound: Option<u32>,
}

impl Pin {
    pub fn new(golden: Golden, what: &'static str) -> Self {
        Self { golden, what, text: Vec::new(), starts: Vec::new(), last_sound: None }
    }

    /// Carriage returns are left out on both sides, as git may add them to a golden.
    pub fn add_line(&mut self, frame: u64, line: &[u8]) {
        if self.text.len() <= SIZE_LIMIT {
            if self.starts.last().is_none_or(|(last, _)| *last != frame) {
                self.starts.push((frame, self.text.len()));
            }
            self.text.extend(line.iter().filter(|byte| **byte != b'\r').chain(b"\n"));
        }
    }

    /// Adds `FRAME CHECKSUM` if the sound has changed.
    pub fn add_sound(&mut self, frame: u64, digest: u32) {
        if self.last_sound.replace(digest) != Some(digest) {
            self.add_line(frame, format!("{frame} {digest:08x}").as_bytes());
        }
    }

    /// The mismatch, if any, and the frame in which it starts.
    pub fn check(self, last_frame: u64) -> Option<(Problem, u64)> {
        let (what, limit) = (self.what, SIZE_LIMIT >> 20);
        if self.text.len() > SIZE_LIMIT {
            let message = format!("the {what} is over the limit for a pin, {limit} MB");
            return Some((Problem::new(message), last_frame));
        }
        let (message, frame) = match self.golden.read() {
            Ok(expected) => self.first_difference(&expected, last_frame)?,
            Err(cause) => (format!("pin {what}: {cause}"), last_frame),
        };
        Some((self.golden.mismatch(message, self.text), frame))
    }

    fn first_difference(&self, expected: &[u8], last_frame: u64) -> Option<(String, u64)> {
        // A trace that itself begins with a byte-order mark is compared as it is.
        let has_mark = decode(&self.text).len() != self.text.len();
        let mut expected = if has_mark { expected.to_vec() } else { decode(expected).into_owned() };
        expected.retain(|byte| *byte != b'\r');
        if expected.last().is_some_and(|last| *last != b'\n') {
            expected.push(b'\n');
        }
        if expected == self.text {
            return None;
        }
        let same = expected.iter().zip(&self.text).take_while(|(a, b)| a == b).count();
        let start = memchr::memrchr(b'\n', &self.text[..same]).map_or(0, |at| at + 1);
        let line_of = |text: &[u8]| {
            let line = text[start..].split_inclusive(|byte| *byte == b'\n').next()?;
            Some(String::from_utf8_lossy(&line[..line.len() - 1]).into_owned())
        };
        let (wanted, got) = (line_of(&expected), line_of(&self.text));

        if self.what == "sound" {
            let frames = [wanted, got].into_iter().flatten();
            let frames = frames.filter_map(|line| line.split(' ').next()?.parse().ok());
            let frame = frames.fold(last_frame, u64::min).max(1);
            return Some((format!("the sound differs from frame {frame} on"), frame));
        }
        let frame = self.starts.iter().rfind(|(_, at)| *at <= start).filter(|_| got.is_some());
        let frame = frame.map_or(last_frame, |(frame, _)| *frame);
        let number = memchr::memchr_iter(b'\n', &self.text[..start]).count() + 1;
        // Long lines are shown from just before the place where they part.
        let skip =
            String::from_utf8_lossy(&self.text[start..same]).chars().count().saturating_sub(24);
        let lead = if skip > 0 { "..." } else { "" };
        let [wanted, got] = [wanted, got].map(|line| match line {
            Some(line) => quote(&lead.chars().chain(line.chars().skip(skip)).collect::<String>()),
            None => "no more lines".into(),
        });
        let message =
            format!("trace line {number}, in frame {frame}: expected {wanted}, got {got}");
        Some((message, frame))
    }
}
