//! Noticing when a variable takes a value that it never had. Progress through a table, such as a
//! cheat code or a list of levels, runs no new code and shows only in this way.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use cartwheel_runtime::inspect::Operation;
use cartwheel_runtime::{Inspector, Value};

/// A variable with more values than this is a clock or a position, not a step of progress.
const MOST_VALUES: usize = 48;
/// A table with more entries than this is data, not a record of the game's state.
const MOST_FIELDS: usize = 32;
const MOST_NAMES: usize = 2000;

/// A hash of a variable's name, or of its name and one of its fields.
pub(super) type VariableId = u64;

pub(super) struct Novelty {
    /// The words of the cart's code that may be variables worth reading.
    candidates: Vec<String>,
    /// Those that had a value when they were last looked for.
    present: Vec<String>,
    /// Hashes of the values that each place has had.
    seen: HashMap<VariableId, HashSet<u64>>,
    /// How many values the last look read.
    pub cost: u64,
}

impl Novelty {
    pub fn new(code: &[u8]) -> Self {
        let words = code.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let names: BTreeSet<&[u8]> = words
            .filter(|word| word.first().is_some_and(|first| !first.is_ascii_digit()))
            .collect();
        let names = names.into_iter().map(|name| String::from_utf8_lossy(name).into_owned());
        Self { candidates: names.collect(), present: Vec::new(), seen: HashMap::new(), cost: 0 }
    }

    /// Finds out which variables there are now, and gives up on those that can tell nothing.
    pub fn focus(&mut self, cart: Inspector) {
        self.present.clear();
        self.candidates.retain(|name| {
            let is_worth_it = match variable(cart, name) {
                Value::Nil => return true,
                Value::Function(_) | Value::Other(_) => false,
                table @ Value::Table(_) => {
                    let entries = entries(cart, table);
                    let is_code = |[_, value]: &[Value; 2]| matches!(value, Value::Function(_));
                    entries.len() <= MOST_FIELDS
                        && (entries.is_empty() || !entries.iter().all(is_code))
                }
                _ => self.seen.get(&hash(name)).is_none_or(|values| values.len() <= MOST_VALUES),
            };
            if is_worth_it && self.present.len() < MOST_NAMES {
                self.present.push(name.clone());
            }
            is_worth_it
        });
    }

    /// A place that has a new value, if there is one.
    pub fn look(&mut self, cart: Inspector) -> Option<VariableId> {
        let values: Vec<_> = self.present.iter().flat_map(|name| values(cart, name)).collect();
        self.cost = values.len() as u64;
        let mut news = Vec::new();
        for (place, value) in values {
            let seen = self.seen.entry(place).or_default();
            if seen.len() <= MOST_VALUES && seen.insert(value) && seen.len() > 1 {
                news.push((seen.len(), place));
            }
        }
        // The one that changes least is the likeliest to matter.
        news.into_iter().min().map(|(_, place)| place)
    }

    pub fn is_restless(&self, place: VariableId) -> bool {
        self.seen.get(&place).is_some_and(|values| values.len() > MOST_VALUES)
    }
}

/// The variable's value or, for a table, its size and its fields' values. None of the cart's code runs.
fn values(cart: Inspector, name: &str) -> Vec<(VariableId, u64)> {
    match variable(cart, name) {
        table @ Value::Table(_) => {
            let entries = entries(cart, table);
            let fields = entries.iter().take(MOST_FIELDS);
            let fields =
                fields.filter_map(|[key, value]| Some((hash((name, plain(key)?)), plain(value)?)));
            fields.chain([(hash(name), entries.len() as u64)]).collect()
        }
        value => Vec::from_iter(plain(&value).map(|value| (hash(name), value))),
    }
}

/// Nil too for a name that means no one variable.
fn variable(cart: Inspector, name: &str) -> Value {
    let values = cart.perform(Operation::Variable, &[Value::String(name.into())]);
    values.unwrap_or_default().pop().unwrap_or(Value::Nil)
}

fn entries(cart: Inspector, table: Value) -> Vec<[Value; 2]> {
    cart.perform(Operation::Entries, &[table]).unwrap_or_default().as_chunks().0.to_vec()
}

fn plain(value: &Value) -> Option<u64> {
    match value {
        Value::Boolean(boolean) => Some(hash(boolean)),
        Value::Integer(number) => Some(hash(number)),
        Value::Float(number) => Some(hash(*number as i64)),
        Value::String(text) => Some(hash(text)),
        _ => None,
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
