//! The random numbers that a stretch of code has drawn, by where it drew them. While a [`Dealer`] is at work it notes
//! each draw, and may put another number in its place. `reload/chance.rs` says why.

use std::hash::{Hash, Hasher};

use mlua::ffi::lua_State;
use rustc_hash::{FxHashMap, FxHasher};

use super::graph::PrototypeId;
use super::layout::{TValue, Table, string_bytes, tag};
use super::show::entries;
use super::stack::{Call, calls_in};

/// Only this many of the innermost calls count towards a path.
const MAX_DEPTH: usize = 8;
/// Only this many draws of one path get a context, which takes long to work out.
const MAX_CONTEXTS: usize = 512;
/// Only this many of a function's last locals, and of a table's entries, count towards a context.
const MAX_LOCALS: usize = 6;
const MAX_ENTRIES: usize = 16;

/// The calls that led to a draw.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallPath {
    /// What the code last gave to `math.randomseed`. With another seed the author asks for other numbers.
    pub seed: Option<u32>,
    /// Functions and their instructions, the innermost first.
    pub calls: Vec<(PrototypeId, usize)>,
}

/// The draws of one path, in order.
#[derive(Clone, Default)]
pub struct Series {
    pub numbers: Vec<u32>,
    /// For the first of them, a hash of the locals round the draw. It tells which turn of a loop is which.
    pub contexts: Vec<u64>,
}

pub type Draws = FxHashMap<CallPath, Series>;
/// For each path, what its draws are to give. Any other draw gives the generator's own number.
pub type Hands = FxHashMap<CallPath, Vec<Option<u32>>>;

#[derive(Default)]
pub struct Dealer {
    pub hands: Hands,
    pub draws: Draws,
    pub seed: Option<u32>,
}

impl Dealer {
    /// The number for the draw that is under way, for which the generator has given `drawn`.
    ///
    /// # Safety
    /// `lua` is running `math.random`.
    #[cold]
    pub unsafe fn deal(&mut self, lua: *mut lua_State, drawn: u32) -> u32 {
        // SAFETY: the caller says so.
        let calls =
            || unsafe { calls_in(lua) }.filter(|call| call.code().is_some()).take(MAX_DEPTH);
        let sites = calls().filter_map(|call| Some((call.code()?.serial, call.pc())));
        let path = CallPath { seed: self.seed, calls: sites.collect() };
        let hand = self.hands.get(&path);
        let series = self.draws.entry(path).or_default();
        let number = hand.and_then(|hand| *hand.get(series.numbers.len())?).unwrap_or(drawn);
        series.numbers.push(number);
        if series.contexts.len() < MAX_CONTEXTS {
            let mut hasher = FxHasher::default();
            calls().for_each(|call| hash_locals(call, &mut hasher));
            series.contexts.push(hasher.finish());
        }
        number
    }
}

/// It leaves out the index of a loop, which an inserted item shifts.
fn hash_locals(call: Call, hasher: &mut FxHasher) {
    let mut locals = Vec::new();
    let mut next_slot: *mut TValue = std::ptr::null_mut();
    for local in call.locals() {
        // SAFETY: the call is in progress.
        let value = unsafe { *local.slot };
        // The hidden locals of a loop leave a gap before its first variable.
        let follows_gap = if next_slot.is_null() {
            // SAFETY: a function with a local has a first register.
            local.slot != unsafe { call.slot(0) }
        } else {
            local.slot != next_slot
        };
        next_slot = local.slot.wrapping_add(1);
        if !(follows_gap && value.tag == tag::INTEGER) {
            locals.push(value);
        }
    }
    for value in locals.iter().rev().take(MAX_LOCALS) {
        if value.tag != tag::TABLE {
            hash_primitive(value, hasher);
            continue;
        }
        // SAFETY: a local keeps its table alive.
        for (key, value) in unsafe { entries(&*value.pointer::<Table>()) }.take(MAX_ENTRIES) {
            if key.tag == tag::SHORT_STRING {
                hash_primitive(&value, hasher);
            }
        }
    }
}

fn hash_primitive(value: &TValue, hasher: &mut FxHasher) {
    match value.tag {
        tag::INTEGER | tag::FLOAT => value.as_float().to_bits().hash(hasher),
        // SAFETY: the value is alive.
        tag::SHORT_STRING => unsafe { string_bytes(value.pointer()) }.hash(hasher),
        _ => {}
    }
}
