//! `--profile`: the report on standard error, and the file.

mod flame;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use cartwheel_machine::cart::extension;
use cartwheel_machine::text::printable;
use cartwheel_runtime::debug::Profile;
use cartwheel_runtime::session::Session;

use super::overwrite::{OutputKind, Outputs, finish_with};
use crate::host::files::WholeFile;
use crate::terminal::{Failure, output};

const ROWS: usize = 10;

pub struct ProfileFile {
    path: PathBuf,
    file: WholeFile,
    write: fn(&Profile) -> String,
}

impl ProfileFile {
    /// Opens the file, so that a bad path fails before the run.
    pub fn create(path: &Path, outputs: &mut Outputs) -> Result<Self, Failure> {
        let write = match extension(path).as_str() {
            "svg" => flame::graph,
            "folded" => folded,
            _ => return Err(Failure::cannot_write(path, "its name must end in .svg or .folded")),
        };
        Ok(Self { path: path.into(), file: outputs.create(path, OutputKind::Profile)?, write })
    }

    pub fn finish(self, session: &Session) -> Result<(), Failure> {
        let profile = session.profile().unwrap_or_default();
        output::tell(&report(&profile));
        finish_with(self.file, &self.path, (self.write)(&profile).as_bytes())
    }
}

fn label(profile: &Profile, function: usize) -> String {
    printable(&profile.functions[function].to_string()).replace([';', '\n', '\t'], " ")
}

fn folded(profile: &Profile) -> String {
    let line = |(stack, count): (&Vec<usize>, _)| {
        format!(
            "{} {count}\n",
            stack.iter().map(|&it| label(profile, it)).collect::<Vec<_>>().join(";")
        )
    };
    profile.stacks.iter().map(line).collect()
}

fn report(profile: &Profile) -> String {
    let samples = profile.samples();
    let each = profile.time.as_secs_f64() * 1e3 / profile.frames.max(1) as f64;
    let mut text =
        format!("profile: {} frames of {each:.3} ms on average, {samples} samples", profile.frames);
    if samples < 200 {
        text += "; play for longer to get figures that can be trusted";
    }
    text += &costliest(profile);
    text += "\n\n    ms  slowest frames";
    for (time, frame) in &profile.slowest {
        let _ = write!(text, "\n{:6.2}  frame {frame}", time.as_secs_f64() * 1e3);
    }
    text
}

/// For the profile of one frame that has been played many times.
pub fn report_of_frame(profile: &Profile) -> String {
    let frame = profile.slowest.first().map_or(0, |(_, frame)| *frame);
    let each = profile.time.as_secs_f64() * 1e3 / profile.frames.max(1) as f64;
    let (times, samples) = (output::counted(profile.frames as usize, "replay"), profile.samples());
    format!(
        "frame {frame} takes {each:.3} ms, by {samples} samples of {times}{}",
        costliest(profile)
    )
}

fn costliest(profile: &Profile) -> String {
    let (samples, mut text) = (profile.samples(), String::new());
    let share = |count: u64| format!("{:5.1}%", 100.0 * count as f64 / samples as f64);

    let mut functions: BTreeMap<usize, (u64, u64)> = BTreeMap::new();
    for (stack, count) in &profile.stacks {
        stack.last().inspect(|own| functions.entry(**own).or_default().0 += count);
        // A function that calls itself counts once.
        let distinct = stack.iter().enumerate().filter(|(at, it)| !stack[..*at].contains(it));
        distinct.for_each(|(_, function)| functions.entry(*function).or_default().1 += count);
    }
    text += "\n\n   own  with calls  function";
    for (function, (own, all)) in greatest(&functions) {
        let _ = write!(text, "\n{}      {}  {}", share(own), share(all), label(profile, function));
    }
    text += "\n\n   own  line, with its calls of the console and of Lua's library";
    for ((function, line), count) in greatest(&profile.lines) {
        let function = &profile.functions[function];
        let file = function.place.as_ref().map_or("", |(file, _)| file);
        let _ = write!(text, "\n{}  {file}:{line} in {}", share(count), function.name);
    }
    text
}

fn greatest<K: Copy, V: Copy + Ord>(all: &BTreeMap<K, V>) -> Vec<(K, V)> {
    let mut rows: Vec<_> = all.iter().map(|(key, value)| (*key, *value)).collect();
    rows.sort_by_key(|(_, value)| std::cmp::Reverse(*value));
    rows.truncate(ROWS);
    rows
}
