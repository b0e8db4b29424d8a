//! Reads a tape's text, however an editor or a spreadsheet saved it.

use std::path::PathBuf;
use std::time::Duration;

use super::words::{self, SnapNames, is_separator, number, quote, unknown};
use super::{Tape, TapeFile, held};
use crate::{Button, Input, Key};

/// The settings that name no file.
const SETTINGS: [&str; 10] =
    ["seed", "epoch", "pmem", "window", "keymap", "frames", "timeout", "memory", "snap", "pin"];

/// The tape, or the number of the first bad line and what is wrong with it.
pub(super) fn tape(bytes: &[u8]) -> Result<Tape, (usize, String)> {
    let mut reader = Reader::default();
    let text = decode(bytes);
    for line in lines(&text) {
        reader.line += 1;
        reader.read(line).map_err(|message| (reader.line, message))?;
    }
    let (furthest, line) = reader.furthest;
    if let Some(length) = reader.tape.length.filter(|&length| length < furthest) {
        return Err((
            line,
            format!("frame {furthest} is past the end that `frames {length}` sets"),
        ));
    }
    reader.tape.snaps.sort_by_key(|(frame, _)| *frame);
    Ok(reader.tape)
}

pub(super) fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&crate::text::decode(bytes)).into_owned()
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// A byte-order mark may open any line of tapes that were joined, and Ctrl-Z may end one.
fn without_marks(line: &str) -> &str {
    line.trim_start_matches(|c| is_separator(c) || matches!(c, '\u{feff}' | '\x1a'))
}

/// The words before any comment.
pub(super) fn words_of(line: &str) -> impl Iterator<Item = &str> {
    words::split(without_marks(line).split('#').next().unwrap_or_default())
}

#[derive(Default)]
struct Reader {
    tape: Tape,
    line: usize,
    /// The highest frame named so far, and its line.
    furthest: (u64, usize),
    /// Where each setting that may stand only once was seen.
    seen: Vec<(&'static str, usize)>,
    snap_names: SnapNames,
}

impl Reader {
    fn read(&mut self, line: &str) -> Result<(), String> {
        let (line, mut words) = (without_marks(line), words_of(line));
        let Some(first) = words.next() else { return Ok(()) };
        if first.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+') {
            return self.input(first, words);
        }
        let named = |word: &str| word.eq_ignore_ascii_case(first);
        if let Some(kind) = TapeFile::ALL.into_iter().find(|kind| named(kind.word())) {
            return self.file(kind, &line.trim_start_matches(parts_words)[first.len()..]);
        }
        let Some(setting) = SETTINGS.into_iter().find(|word| named(word)) else {
            if held::read(Input::default(), words::split(first)).is_ok() {
                let example = format!("10 {first}");
                return Err(format!("input needs its frame number first, as in `{example}`"));
            }
            let known = SETTINGS.into_iter().chain(TapeFile::ALL.map(TapeFile::word));
            return Err(unknown("setting", first, known));
        };
        self.setting(setting, &mut words)?;
        match words.next() {
            Some(extra) => Err(format!("{} is one word too many for `{setting}`", quote(extra))),
            None => Ok(()),
        }
    }

    fn input<'a>(
        &mut self,
        frame: &str,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<(), String> {
        let frame = self.frame(Some(frame))?;
        let (before, standing) = self.tape.lines.last().copied().unwrap_or_default();
        if frame <= before {
            return Err(format!("frame {frame} comes after frame {before}, but frames must rise"));
        }
        let released = Input { pointer: standing.pointer, ..Input::default() };
        self.tape.lines.push((frame, held::read(released, words)?));
        Ok(())
    }

    fn setting<'a>(
        &mut self,
        setting: &'static str,
        words: &mut impl Iterator<Item = &'a str>,
    ) -> Result<(), String> {
        if matches!(setting, "seed" | "epoch" | "frames" | "timeout" | "memory") {
            self.only_once(setting)?;
        }
        let setup = &mut self.tape.setup;
        match setting {
            "seed" => setup.seed = number(words.next(), "the seed", 0..=u32::MAX.into())? as u32,
            "epoch" => setup.epoch = number(words.next(), "the epoch", 0..=i64::MAX.into())? as u64,
            "window" => setup.interactive = true,
            "frames" => self.tape.length = Some(frame_number(words.next(), "the length")?),
            "timeout" => self.tape.timeout = Some(seconds(words.next())?),
            "memory" => {
                self.tape.memory =
                    Some(number(words.next(), "the memory in MB", 1..=65536)? as usize);
            }
            "pmem" => each(words, |slot, words| {
                let slot = number(slot, "the SLOT of `pmem SLOT=VALUE`", 0..=255)?;
                let values = i32::MIN.into()..=u32::MAX.into();
                let value = number(words.next(), "the VALUE of `pmem SLOT=VALUE`", values)?;
                setup.saved[slot as usize] = value as u32;
                Ok(())
            })?,
            "keymap" => each(words, |button, words| {
                let pair = button.zip(words.next());
                let (button, key) =
                    pair.ok_or("write `keymap BUTTON=key.NAME` or `BUTTON=none`")?;
                setup.key_map[usize::from(mapped_button(button)?.id())] = mapped_key(key)?;
                Ok(())
            })?,
            "pin" => each(words, |what, _| {
                let what = what.ok_or("write `pin trace`, `pin sound` or `pin trace sound`")?;
                match what.to_ascii_lowercase().as_str() {
                    "trace" => self.tape.pins.trace = true,
                    "sound" => self.tape.pins.sound = true,
                    _ => return Err(unknown("pin", what, ["trace", "sound"])),
                }
                Ok(())
            })?,
            _ => {
                let pair = words.next().zip(words.next());
                let (frame, name) = pair.ok_or("write `snap FRAME NAME`")?;
                let frame = self.frame(Some(frame))?;
                self.snap_names.claim(name)?;
                self.tape.snaps.push((frame, name.to_owned()));
            }
        }
        Ok(())
    }

    /// A path is the rest of its line, so it may hold spaces. In quotes it may hold ` #` too.
    fn file(&mut self, kind: TapeFile, rest: &str) -> Result<(), String> {
        if kind != TapeFile::Lib {
            self.only_once(kind.word())?;
        }
        let start = rest.trim_start_matches(parts_words);
        let opened = rest[..rest.len() - start.len()].ends_with('"');
        let path = match start.rsplit_once('"').filter(|_| opened) {
            Some(_) => start.split('"').next().unwrap_or(start),
            None => {
                let opens_comment =
                    |&(at, _): &(usize, &str)| at == 0 || start[..at].ends_with(is_separator);
                let end = start.match_indices('#').find(opens_comment).map(|(at, _)| at);
                start[..end.unwrap_or(start.len())].trim_end_matches(is_separator)
            }
        };
        if path.is_empty() {
            return Err(format!("write `{} PATH`", kind.word()));
        }
        self.tape.files.push((kind, PathBuf::from(path.replace('\\', "/"))));
        Ok(())
    }

    fn frame(&mut self, word: Option<&str>) -> Result<u64, String> {
        let frame = frame_number(word, "a frame")?;
        self.furthest = self.furthest.max((frame, self.line));
        Ok(frame)
    }

    fn only_once(&mut self, setting: &'static str) -> Result<(), String> {
        if let Some((_, line)) = self.seen.iter().find(|(seen, _)| *seen == setting) {
            return Err(format!("`{setting}` is already set on line {line}"));
        }
        self.seen.push((setting, self.line));
        Ok(())
    }
}

fn parts_words(c: char) -> bool {
    is_separator(c) || c == '='
}

fn seconds(word: Option<&str>) -> Result<Duration, String> {
    let seconds = word.and_then(|word| word.parse::<f64>().ok());
    let seconds = seconds.filter(|seconds| (0.0..=1e9).contains(seconds));
    let seconds = seconds.ok_or("write `timeout SECONDS`, such as `timeout 0.5`")?;
    Ok(Duration::from_secs_f64(seconds.abs()))
}

fn frame_number(word: Option<&str>, what: &str) -> Result<u64, String> {
    Ok(number(word, what, 1..=i64::MAX.into())? as u64)
}

/// Reads one or more entries. `entry` gets each one's first word, or `None` if there is none at all.
fn each<'a, I: Iterator<Item = &'a str>>(
    words: &mut I,
    mut entry: impl FnMut(Option<&'a str>, &mut I) -> Result<(), String>,
) -> Result<(), String> {
    entry(words.next(), words)?;
    while let Some(word) = words.next() {
        entry(Some(word), words)?;
    }
    Ok(())
}

fn mapped_button(word: &str) -> Result<Button, String> {
    Button::from_name(&word.to_ascii_lowercase())
        .ok_or_else(|| unknown("button", word, Button::all().map(|button| button.to_string())))
}

fn mapped_key(word: &str) -> Result<u8, String> {
    let lower = word.to_ascii_lowercase();
    if lower == "none" {
        return Ok(0);
    }
    lower.strip_prefix("key.").and_then(Key::from_name).map(Key::code).ok_or_else(|| {
        let keys = Key::all().map(|key| format!("key.{}", key.name()));
        unknown("key", word, keys.chain(["none".into()]))
    })
}
