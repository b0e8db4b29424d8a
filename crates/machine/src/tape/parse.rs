//! Reads a tape's text, however an editor or a spreadsheet saved it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use super::words::{self, SnapNames, ends_word, is_separator, number, quote, unknown};
use super::{Goal, Tape, TapeError, file_words, goals, held};
use crate::{Button, Input, Key};

/// The settings that name no file.
const SETTINGS: [&str; 12] = [
    "seed", "epoch", "pmem", "window", "keymap", "frames", "timeout", "memory", "snap", "pin",
    "reach", "always",
];

impl Tape {
    /// Reads a tape's text. `name` is the file that errors give.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, TapeError> {
        let error = |line, message| TapeError { file: name.to_owned(), line: Some(line), message };
        let mut reader = TapeReader::default();
        for line in lines(&decode(bytes)) {
            reader.line += 1;
            reader.read(line).map_err(|message| error(reader.line, message))?;
        }
        let (furthest, line) = reader.furthest;
        if let Some(length) = reader.tape.length.filter(|&length| length < furthest) {
            let message = format!("frame {furthest} is past the end that `frames {length}` sets");
            return Err(error(line, message));
        }
        for (line, name) in &reader.goal_snaps {
            let Some(&goal) = reader.goal_names.get(&name.to_lowercase()) else {
                let known = reader.tape.goals.iter().map(|goal| &goal.name);
                let usage = "write `snap FRAME NAME`, or `snap NAME` for the `reach` of that name";
                return Err(error(*line, format!("{usage}: {}", unknown("goal", name, known))));
            };
            reader.tape.goals[goal].is_snapped = true;
        }
        reader.tape.snaps.sort_by_key(|(frame, _)| *frame);
        Ok(reader.tape)
    }
}

pub(super) fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&crate::encoding::decode(bytes)).into_owned()
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// `line` without what joining files leaves at the start of one: the byte-order mark of the second
/// file, or the Ctrl-Z with which DOS tools end the first.
fn without_marks(line: &str) -> &str {
    line.trim_start_matches(|c| is_separator(c) || matches!(c, '\u{feff}' | '\x1a'))
}

/// The words before any comment.
pub(super) fn words_of(line: &str) -> impl Iterator<Item = &str> {
    words::split(without_marks(line).split('#').next().unwrap_or_default())
}

/// The words of a line that have yet to be read.
type Words<'a> = dyn Iterator<Item = &'a str> + 'a;

#[derive(Default)]
struct TapeReader {
    tape: Tape,
    line: usize,
    /// The highest frame named so far, and its line.
    furthest: (u64, usize),
    /// Where each setting that may stand only once was seen.
    seen: Vec<(&'static str, usize)>,
    snap_names: SnapNames,
    /// Each goal's place, by its name in lower case.
    goal_names: HashMap<String, usize>,
    /// The line and the name of each `snap NAME`, whose goal may come later.
    goal_snaps: Vec<(usize, String)>,
}

impl TapeReader {
    fn read(&mut self, line: &str) -> Result<(), String> {
        let (line, mut words) = (without_marks(line), words_of(line).peekable());
        let Some(first) = words.next() else { return Ok(()) };
        if first.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+') {
            return self.input(first, &mut words);
        }
        let named = |word: &str| word.eq_ignore_ascii_case(first);
        if let Some(kind) = file_words().find(|word| named(word)) {
            return self.file(kind, &line.trim_start_matches(ends_word)[first.len()..]);
        }
        let Some(setting) = SETTINGS.into_iter().find(|word| named(word)) else {
            if held::read(Input::default(), words::split(first)).is_ok() {
                return Err(format!("input needs its frame number first, as in `10 {first}`"));
            }
            let known = SETTINGS.into_iter().chain(file_words());
            return Err(unknown("setting", first, known));
        };
        if matches!(setting, "reach" | "always") {
            return self.goal_or_rule(setting, &line.trim_start_matches(ends_word)[first.len()..]);
        }
        self.setting(setting, &mut words)?;
        // These take a list, and `setting` reads one entry of it.
        while matches!(setting, "pmem" | "keymap" | "pin") && words.peek().is_some() {
            self.setting(setting, &mut words)?;
        }
        match words.next() {
            Some(extra) => Err(format!("{} is one word too many for `{setting}`", quote(extra))),
            None => Ok(()),
        }
    }

    fn input(&mut self, frame: &str, words: &mut Words) -> Result<(), String> {
        let frame = self.frame(frame)?;
        let (before, standing) = self.tape.lines.last().copied().unwrap_or_default();
        if frame <= before {
            return Err(format!("frame {frame} comes after frame {before}, but frames must rise"));
        }
        let released = Input { pointer: standing.pointer, ..Input::default() };
        self.tape.lines.push((frame, held::read(released, words)?));
        Ok(())
    }

    fn setting(&mut self, setting: &'static str, words: &mut Words) -> Result<(), String> {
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
            "pmem" => {
                let slot = number(words.next(), "the SLOT of `pmem SLOT=VALUE`", 0..=255)?;
                let values = i32::MIN.into()..=u32::MAX.into();
                let value = number(words.next(), "the VALUE of `pmem SLOT=VALUE`", values)?;
                setup.saved[slot as usize] = value as u32;
            }
            "keymap" => {
                let pair = words.next().zip(words.next());
                let (name, key) = pair.ok_or("write `keymap BUTTON=key.NAME` or `BUTTON=none`")?;
                let button = Button::from_name(&name.to_ascii_lowercase());
                let button = button.ok_or_else(|| unknown("button", name, Button::all()))?;
                setup.key_map[usize::from(button.id())] = mapped_key(key)?;
            }
            "pin" => match words.next() {
                Some(what) if what.eq_ignore_ascii_case("trace") => self.tape.pins_trace = true,
                Some(what) if what.eq_ignore_ascii_case("sound") => self.tape.pins_sound = true,
                Some(what) => return Err(unknown("pin", what, ["trace", "sound"])),
                None => return Err("write `pin trace`, `pin sound` or `pin trace sound`".into()),
            },
            _ => {
                let first = words.next().ok_or("write `snap FRAME NAME`")?;
                if let Some(name) = words.next() {
                    let frame = self.frame(first)?;
                    self.snap_names.claim(name)?;
                    self.tape.snaps.push((frame, name.to_owned()));
                } else if first.parse::<i128>().is_ok() {
                    return Err("write `snap FRAME NAME`".into());
                } else {
                    self.snap_names.claim(first)?;
                    self.goal_snaps.push((self.line, first.into()));
                }
            }
        }
        Ok(())
    }

    /// An expression is the rest of its line, where `#` starts no comment.
    fn goal_or_rule(&mut self, setting: &str, rest: &str) -> Result<(), String> {
        if setting == "always" {
            let rule = goals::expression(rest)
                .ok_or("write `always EXPRESSION`, as in `always lives >= 0`")?;
            self.tape.rules.push(rule);
            return Ok(());
        }
        let goal = Goal::parse(rest)?;
        if self.goal_names.insert(goal.name.to_lowercase(), self.tape.goals.len()).is_some() {
            return Err(format!("there is already a goal named {}", quote(&goal.name)));
        }
        self.tape.goals.push(goal);
        Ok(())
    }

    /// A path is the rest of its line, so it may hold spaces. In quotes it may hold ` #` too.
    fn file(&mut self, kind: &'static str, rest: &str) -> Result<(), String> {
        if kind != "lib" {
            self.only_once(kind)?;
        }
        let start = rest.trim_start_matches(ends_word);
        // A quote is a separator too, so an opening one has just been trimmed off.
        let is_quoted = rest[..rest.len() - start.len()].ends_with('"');
        let opens_comment = |&at: &usize| at == 0 || start[..at].ends_with(is_separator);
        let comment = start.match_indices('#').map(|(at, _)| at).find(opens_comment);
        let path = match start.split_once('"') {
            Some((inside, _)) if is_quoted => inside,
            _ => start[..comment.unwrap_or(start.len())].trim_end_matches(is_separator),
        };
        if path.is_empty() {
            return Err(format!("write `{kind} PATH`"));
        }
        self.tape.files.push((kind, PathBuf::from(path.replace('\\', "/"))));
        Ok(())
    }

    fn frame(&mut self, word: &str) -> Result<u64, String> {
        let frame = frame_number(Some(word), "a frame")?;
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

fn seconds(word: Option<&str>) -> Result<Duration, String> {
    let seconds = word.and_then(|word| word.parse::<f64>().ok());
    let seconds = seconds.filter(|seconds| (0.0..=1e9).contains(seconds));
    let seconds = seconds.ok_or("write `timeout SECONDS`, such as `timeout 0.5`")?;
    Ok(Duration::from_secs_f64(seconds.abs()))
}

fn frame_number(word: Option<&str>, what: &str) -> Result<u64, String> {
    Ok(number(word, what, 1..=i64::MAX.into())? as u64)
}

fn mapped_key(word: &str) -> Result<u8, String> {
    let lower = word.to_ascii_lowercase();
    match lower.strip_prefix("key.").and_then(Key::from_name) {
        Some(key) => Ok(key.code()),
        None if lower == "none" => Ok(0),
        None => Err(unknown("key", word, Key::all().map(held::key_word).chain(["none".into()]))),
    }
}
