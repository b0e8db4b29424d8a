//! Breakpoints on lines and on variables.
//!
//! A line is remembered with the text of the file in which it was chosen. Whichever version of that file is
//! running, the two are lined up, so breakpoints follow their lines through a reload and a rewind.

use std::collections::BTreeMap;
use std::sync::Arc;

use cartwheel_machine::encoding::read_lua;
use cartwheel_machine::text::quote;
use parking_lot::Mutex;

use crate::inspect::Variable;
use crate::lua::Source;
use crate::lua::outline::Outline;
use crate::lua::probe::{Mark, Traps};
use crate::reload::align;

/// What a breakpoint does when it is reached.
#[derive(Clone, Debug, Default)]
pub struct Trigger {
    /// The caller's own name for it.
    pub id: u64,
    /// An expression that must be true for it to count as a hit.
    pub condition: Option<String>,
    /// A message to trace instead of stopping. Each `{expression}` in it gives way to its value.
    pub log: Option<String>,
    hits: Option<(&'static str, u64)>,
}

impl Trigger {
    /// Has it act only on some of its hits, such as `5`, `>= 5` or `% 5`.
    ///
    /// # Errors
    /// If `rule` is not of that form.
    pub fn set_hits(&mut self, rule: &str) -> Result<(), String> {
        let signs = ["==", ">=", "<=", "=", ">", "<", "%", ""];
        let parse = |sign| Some((sign, rule.trim().strip_prefix(sign)?.trim().parse().ok()?));
        self.hits = signs.into_iter().find_map(parse).filter(|rule| *rule != ("%", 0));
        self.hits.map(drop).ok_or(format!("{} is no hit count: write 5, >= 5 or % 5", quote(rule)))
    }

    pub(super) fn acts_on(&self, hit: u64) -> bool {
        self.hits.is_none_or(|(sign, count)| match sign {
            ">=" => hit >= count,
            "<=" => hit <= count,
            ">" => hit > count,
            "<" => hit < count,
            "%" => hit.is_multiple_of(count),
            _ => hit == count,
        })
    }
}

type Lines = Vec<(u32, Trigger)>;
type Placed = (Source, Arc<Lines>);

/// All the breakpoints of a session.
#[derive(Clone)]
pub struct Breakpoints {
    /// Whether a frame that fails stops where it does.
    pub stops_on_errors: bool,
    /// Each stops where its variable gets another value.
    pub data: Vec<(Variable, Trigger)>,
    real_name: fn(&str) -> String,
    files: BTreeMap<String, (Vec<u8>, Lines)>,
    /// For each chunk that has been met, its breakpoints by its own lines.
    placed: Arc<Mutex<Vec<Placed>>>,
}

impl Default for Breakpoints {
    fn default() -> Self {
        Self::new(str::to_owned)
    }
}

impl Breakpoints {
    /// `real_name` must give one answer for all the names of a file.
    pub fn new(real_name: fn(&str) -> String) -> Self {
        Self {
            stops_on_errors: true,
            data: Vec::new(),
            real_name,
            files: BTreeMap::new(),
            placed: Arc::default(),
        }
    }

    /// Replaces the breakpoints of a file that now holds `text`. Gives the line that each is on: the next that has
    /// code, or `None` if there is none.
    pub fn set_lines(
        &mut self,
        file: &str,
        text: &[u8],
        wanted: Vec<(u32, Trigger)>,
    ) -> Vec<Option<u32>> {
        let text = read_lua(text).unwrap_or_default();
        // A file that does not compile just now may still have a version that is running.
        let code = Some(Outline::of(&text)).filter(|outline| !outline.functions.is_empty());
        let place =
            |line| code.as_ref().map_or(Some(line), |code| line_with_code(code, &text, line));
        let lines: Vec<_> = wanted.iter().map(|(line, _)| place(*line)).collect();
        let placed =
            lines.iter().zip(wanted).filter_map(|(line, (_, trigger))| Some(((*line)?, trigger)));
        let placed = placed.collect();
        self.files.insert((self.real_name)(file), (text, placed));
        self.placed = Arc::default();
        lines
    }

    /// For each breakpoint in a file that `read` gives, its id and the line that it has there now.
    pub fn lines_now(&self, read: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<(u64, Option<u32>)> {
        let files = self.files.iter().filter_map(|(file, (text, lines))| {
            Some((line_map(text, &read_lua(&read(file)?).ok()?), lines))
        });
        files
            .flat_map(|(map, lines)| lines.iter().map(move |(line, it)| (it.id, map(*line))))
            .collect()
    }

    /// The traps of an exact pass or of a quick one, which may need none.
    pub(crate) fn traps(self: &Arc<Self>, is_exact: bool) -> Option<Arc<Traps>> {
        let least = if is_exact {
            Mark::Instruction
        } else if !self.data.is_empty() {
            Mark::Line
        } else if self.files.values().any(|(_, lines)| !lines.is_empty()) {
            Mark::Breakpoint
        } else {
            return None;
        };
        let breakpoints = self.clone();
        let has_breakpoint = move |source: &Source, line| {
            breakpoints.in_chunk(source).iter().any(|(at, _)| *at == line)
        };
        Some(Arc::new(Traps { least, has_breakpoint: Arc::new(has_breakpoint) }))
    }

    /// The breakpoints of a chunk, by its own lines.
    pub(crate) fn in_chunk(&self, source: &Source) -> Arc<Lines> {
        let mut placed = self.placed.lock();
        if let Some((_, lines)) = placed.iter().find(|(known, _)| known.is(source)) {
            return lines.clone();
        }
        let (mut lines, mut by_file) = (Vec::new(), BTreeMap::new());
        for line in 1..=memchr::memchr_iter(b'\n', source.code()).count() as u32 + 1 {
            let (file, in_file) = source.origin(line);
            let of_file =
                by_file.entry(file).or_insert_with(|| self.in_file(file, source.text_of(file)));
            lines
                .extend(of_file.iter().filter(|it| it.0 == in_file).map(|it| (line, it.1.clone())));
        }
        // Only one version of a chunk runs at a time.
        placed.retain(|(known, _)| known.origin(1).0 != source.origin(1).0);
        placed.push((source.clone(), lines.into()));
        placed[placed.len() - 1].1.clone()
    }

    fn in_file(&self, file: &str, running: &[u8]) -> Lines {
        let Some((text, lines)) = self.files.get(&(self.real_name)(file)) else {
            return Vec::new();
        };
        let map = line_map(text, running);
        lines.iter().filter_map(|(line, trigger)| Some((map(*line)?, trigger.clone()))).collect()
    }
}

/// The first line from `line` on that has code. A breakpoint on `function update()` moves into its body, since whoever
/// sets it means its calls, and not its definition.
fn line_with_code(code: &Outline, text: &[u8], line: u32) -> Option<u32> {
    // A function returns at its `end`, unless it has done so before. The top level's is line 0.
    let lines = code.functions.iter().flat_map(|it| it.lines.iter().chain([&it.last_line]));
    let line = *lines.filter(|&&at| at >= line.max(1)).min()?;
    let words = text.split(|&byte| byte == b'\n').nth(line as usize - 1)?.trim_ascii();
    let is_heading = words.strip_prefix(b"local ").unwrap_or(words).starts_with(b"function ");
    let function = code.functions.iter().find(|it| is_heading && it.first_line == line);
    Some(function.map_or(line, |it| *it.lines.first().unwrap_or(&it.last_line)))
}

/// Where a line of the file `old` is in its version `new`, unless it has been deleted.
pub fn follow_line(old: &[u8], new: &[u8], line: u32) -> Option<u32> {
    line_map(old, &read_lua(new).ok()?)(line)
}

pub(crate) fn line_map(old: &[u8], new: &[u8]) -> impl Fn(u32) -> Option<u32> + use<> {
    let [old, new] = [old, new]
        .map(|text| text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect::<Vec<_>>());
    let likeness = |was: usize, is: usize| {
        let (was, is): (&[u8], &[u8]) = (old[was], new[is]);
        let alike = |pair: &(&u8, &u8)| pair.0 == pair.1;
        let same = was.iter().zip(is).take_while(alike).count()
            + was.iter().rev().zip(is.iter().rev()).take_while(alike).count();
        100 * same.min(was.len()) / was.len().max(is.len()).max(1)
    };
    let new_of = align(&old, &new, likeness);
    move |line| Some((*new_of.get((line as usize).checked_sub(1)?)?)? as u32 + 1)
}
