//! What an unedited play has built: in which frames its live objects were made, and by which lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cartwheel_runtime::Console;
use cartwheel_runtime::inspect::Scope;
use cartwheel_runtime::lua::graph::Value;

use super::heap::{Heap, number};
use super::project::{Moment, Project, Run};

/// The heap is looked at this often, and frame by frame only where it has gained an object that lasts.
const STRIDE: u64 = 12;
/// Each costs two copies of the heap for each edit. Objects of later frames are judged less strictly.
const MOST_BUILDING_FRAMES: usize = 6;

pub struct Survey {
    /// The frame after which edits are saved.
    pub now: u64,
    /// The frames that made objects which are still alive.
    pub building_frames: Vec<u64>,
    /// The set-up, now, and each building frame with the one before it.
    pub run: Run,
    files_read: Vec<PathBuf>,
    /// The lines that ran in each building frame.
    building_lines: BTreeMap<u64, Lines>,
    /// Those of the frame after now, which stands for any frame.
    routine_lines: Lines,
    /// The keys and values that the live objects had at the end of the frames that made them.
    first_keys: BTreeSet<Value>,
    first_numbers: Vec<f64>,
}

/// Lines, each with the name of its chunk.
type Lines = BTreeSet<(usize, String)>;

impl Survey {
    /// `None` if the cart does not play that far.
    pub fn of(project: &Project, now: u64) -> Option<Self> {
        let (mut console, mut strides) = (project.boot()?, Vec::new());
        for end in (STRIDE..now).step_by(STRIDE as usize).chain([now]) {
            strides.push((console.snapshot(), end));
            project.play(&mut console, end)?;
        }
        let (present, set_up) = (Moment::of(&mut console), project.set_up()?);
        let mut survey = Self {
            now,
            building_frames: Vec::new(),
            run: Run::new(),
            files_read: console.cart().files(),
            building_lines: BTreeMap::new(),
            routine_lines: Lines::new(),
            first_keys: BTreeSet::new(),
            first_numbers: Vec::new(),
        };
        let mut unborn: Vec<_> = present.heap.made_since(&set_up.heap).collect();
        survey.run.extend([(0, set_up), (now, present)]);
        if !unborn.is_empty() {
            survey.routine_lines = lines_of_next_frame(project, &mut console);
        }

        for (start, end) in strides {
            if unborn.is_empty() || survey.is_full() {
                break;
            }
            console.restore(&start);
            project.play(&mut console, end)?;
            let at_end = Heap::of(&console);
            console.restore(&start);
            while unborn.iter().any(|object| at_end.has(*object)) && !survey.is_full() {
                let (before, frame) = (console.snapshot(), console.frame() + 1);
                project.play(&mut console, frame)?;
                let heap = Heap::of(&console);
                let born: Vec<_> = unborn.extract_if(.., |object| heap.has(*object)).collect();
                if born.is_empty() {
                    continue;
                }
                for (key, value) in born.iter().flat_map(|object| heap.fields(*object)) {
                    survey.first_keys.insert(key.clone());
                    survey.first_numbers.extend(number(value));
                }
                survey.building_frames.push(frame);
                survey.run.insert(frame, Moment::of(&mut console));
                let after = console.snapshot();
                console.restore(&before);
                if frame > 1 {
                    survey.run.insert(frame - 1, Moment::of(&mut console));
                }
                survey.building_lines.insert(frame, lines_of_next_frame(project, &mut console));
                console.restore(&after);
            }
        }
        survey.first_numbers.sort_by(f64::total_cmp);
        survey.first_numbers.dedup();
        Some(survey)
    }

    fn is_full(&self) -> bool {
        self.building_frames.len() == MOST_BUILDING_FRAMES
    }

    pub fn has_read(&self, file: &Path) -> bool {
        self.files_read.iter().any(|path| path.ends_with(file))
    }

    /// Whether the line ran in a frame that built something.
    pub fn ran_while_building(&self, file: &Path, line: usize) -> bool {
        self.building_lines.values().any(|lines| holds(lines, file, line))
    }

    pub fn ran_in(&self, building_frame: u64, file: &Path, line: usize) -> bool {
        holds(&self.building_lines[&building_frame], file, line)
    }

    pub fn runs_every_frame(&self, file: &Path, line: usize) -> bool {
        holds(&self.routine_lines, file, line)
    }

    pub fn was_built_with_field(&self, name: &[u8]) -> bool {
        self.first_keys.contains(&Value::Text(name.into()))
    }

    pub fn was_built_with(&self, value: f64) -> bool {
        self.first_numbers.binary_search_by(|known| known.total_cmp(&value)).is_ok()
    }
}

fn holds(lines: &Lines, file: &Path, line: usize) -> bool {
    let mut chunks = lines.range((line, String::new())..(line + 1, String::new()));
    // A chunk is named by its path from the cart's folder.
    chunks.any(|(_, chunk)| file.ends_with(chunk.trim_start_matches(['@', '='])))
}

/// Plays a frame under a line hook, which spoils the console. There are none before the cart has started.
fn lines_of_next_frame(project: &Project, console: &mut Console) -> Lines {
    const HOOK: &str = r#"
        local ran, getinfo = {}, debug.getinfo
        rawset(_G, "LINES_RUN", ran)
        debug.sethook(function(_, line) ran[line .. " " .. getinfo(2, "S").source] = true end, "l")"#;
    if !matches!(console.inspect(|game| game.execute(HOOK, Scope::Global, None)), Ok(Ok(_))) {
        return Lines::new();
    }
    project.play(console, console.frame() + 1);
    let heap = Heap::of(console);
    let ran = heap.global("LINES_RUN").id().map_or(&[][..], |table| heap.fields(table));
    let parse = |(key, _): &(Value, Value)| {
        let Value::Text(key) = key else { return None };
        let (line, chunk) = str::from_utf8(key).ok()?.split_once(' ')?;
        Some((line.parse().ok()?, chunk.to_owned()))
    };
    ran.iter().filter_map(parse).collect()
}
