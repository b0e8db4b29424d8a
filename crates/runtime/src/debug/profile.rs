//! Where the time goes, by sampling.
//!
//! The host asks for a sample some thousands of times a second, and Lua answers at its next call, return or turn
//! of a loop. So a sample's functions are exact, and its line is one of those since the last such place.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::lua::Source;
use crate::lua::layout::{CClosure, Proto, tag};
use crate::lua::stack::{Call, calls};
use crate::{Console, Inspector};

/// Of a deeper stack only the innermost calls are kept.
const DEEPEST: usize = 256;
const SLOWEST_KEPT: usize = 5;
/// How much of its weight a recent sample loses in each frame.
const FADING: f64 = 0.02;

/// A function of the cart's, of the console or of Lua's library.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function {
    /// Its name, which may be any text.
    pub name: String,
    /// The file and line at which it is defined, if it is the cart's.
    pub place: Option<(String, u32)>,
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.place.iter().try_for_each(|(file, line)| write!(f, " ({file}:{line})"))
    }
}

/// The samples of the frames that have been played.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The fields below name each by its place here.
    pub functions: Vec<Function>,
    /// The samples in each stack, whose outermost function comes first.
    pub stacks: BTreeMap<Vec<usize>, u64>,
    /// The samples on each line of a function, with those of the built-in functions that the line calls.
    pub lines: BTreeMap<(usize, u32), u64>,
    /// How many frames there were.
    pub frames: u64,
    /// How long they took in all.
    pub time: Duration,
    /// The few slowest, each with its number, the slowest first.
    pub slowest: Vec<(Duration, u64)>,
}

impl Profile {
    pub fn samples(&self) -> u64 {
        self.stacks.values().sum()
    }
}

/// A profiler that frames can be sampled into.
#[derive(Clone, Default)]
pub struct Sampling(pub Arc<Mutex<Profiler>>);

impl Sampling {
    pub fn attach_to_next_frame(&self, console: &mut Console) {
        let profiler = self.0.clone();
        console.sample_next_frame(Arc::new(move |lua, count| {
            // SAFETY: the state stands still while it is sampled.
            profiler.lock().sample(lua.map(|lua| unsafe { Inspector::new(lua) }), count)
        }));
    }
}

#[derive(Default)]
pub struct Profiler {
    pub profile: Profile,
    /// By a function's address and serial. The source is kept so that a reload cannot reuse its address.
    known: HashMap<(usize, u64), (usize, Option<Source>)>,
    /// For each function, the weight of its own recent samples.
    recent: Vec<f64>,
    random: u64,
}

impl Profiler {
    pub fn sample(&mut self, game: Option<Inspector>, count: u32) {
        // SAFETY: the state stands still.
        let calls: Vec<_> =
            game.iter().flat_map(|game| unsafe { calls(game.lua) }).take(DEEPEST).collect();
        let mut stack: Vec<_> = game
            .iter()
            .flat_map(|game| calls.iter().map(move |it| (*game, it)))
            .map(|(game, call)| self.function(game, call))
            .collect();
        let innermost_of_cart =
            stack.iter().position(|&function| self.profile.functions[function].place.is_some());
        if let Some((game, level)) = game.zip(innermost_of_cart) {
            let (call, code) = (calls[level], calls[level].code().expect("only Lua has a place"));
            let pc = if level == 0 { self.shortly_before(code, call.pc()) } else { call.pc() };
            let line = game
                .host()
                .program
                .source_of(code)
                .map_or(0, |source| source.origin(code.line_at(pc)).1);
            *self.profile.lines.entry((stack[level], line)).or_default() += u64::from(count);
        }
        if stack.is_empty() {
            stack.push(
                self.index_of(Function { name: "(the console's own work)".into(), place: None }),
            );
        }
        self.recent[stack[0]] += f64::from(count);
        stack.reverse();
        *self.profile.stacks.entry(stack).or_default() += u64::from(count);
    }

    /// One of the instructions that have led straight to `pc`, at random.
    fn shortly_before(&mut self, code: &Proto, pc: usize) -> usize {
        let start = code.loops_back_from(pc).unwrap_or(0);
        let answers = |at: &usize| code.calls_at(*at) || code.loops_back_from(*at).is_some();
        let first = (start..pc).rev().find(answers).map_or(start, |at| at + 1);
        let have_run: Vec<_> = (first..pc).filter(|&at| code.has_run(at)).chain([pc]).collect();
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        have_run[(((self.random >> 32) * have_run.len() as u64) >> 32) as usize]
    }

    fn function(&mut self, game: Inspector, call: &Call) -> usize {
        let (function, code) = (call.function(), call.code());
        let source = code.and_then(|code| game.host().program.source_of(code));
        let key = match (code, function.tag) {
            (Some(code), _) => {
                (source.as_ref().map_or(0, |it| it.code().as_ptr().addr()), code.serial)
            }
            (None, tag::C_CLOSURE) => {
                // SAFETY: the tag says what the payload is.
                (unsafe { (*function.pointer::<CClosure>()).code } as usize, 0)
            }
            (None, _) => (function.pointer::<()>().addr(), 0),
        };
        if !self.known.contains_key(&key) {
            let place = source
                .as_ref()
                .zip(code)
                .map(|(source, code)| source.place(code.first_line.max(1) as u32));
            let index = self.index_of(Function { name: game.name_of(call), place });
            self.known.insert(key, (index, source));
        }
        self.known[&key].0
    }

    fn index_of(&mut self, function: Function) -> usize {
        let functions = &mut self.profile.functions;
        functions.iter().position(|known| *known == function).unwrap_or_else(|| {
            functions.push(function);
            self.recent.push(0.0);
            functions.len() - 1
        })
    }

    pub(crate) fn note_frame(&mut self, frame: u64, took: Duration) {
        let Profile { frames, time, slowest, .. } = &mut self.profile;
        *frames += 1;
        *time += took;
        slowest.insert(slowest.partition_point(|(other, _)| *other >= took), (took, frame));
        slowest.truncate(SLOWEST_KEPT);
    }

    /// Makes the samples so far count a little less as recent ones.
    pub fn decay_recent_samples(&mut self) {
        self.recent.iter_mut().for_each(|weight| *weight *= 1.0 - FADING);
    }

    /// The three functions with the most recent samples of their own, each with its share of them.
    pub fn costliest(&self) -> Vec<(String, f64)> {
        let mut all: Vec<_> = self
            .recent
            .iter()
            .zip(&self.profile.functions)
            .filter(|(weight, _)| **weight > 0.0)
            .collect();
        all.sort_by(|a, b| b.0.total_cmp(a.0));
        let total: f64 = self.recent.iter().sum();
        all.iter()
            .take(3)
            .map(|(weight, function)| (function.name.clone(), *weight / total))
            .collect()
    }
}
