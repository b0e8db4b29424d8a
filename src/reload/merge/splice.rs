//! Lining up the items of a list before and after an edit.

use crate::lua::graph::{Table, Value};

/// Where items were removed from a list or inserted into it. The rest correspond in order.
pub struct Splice {
    pub at: usize,
    pub removed: usize,
    pub inserted: usize,
}

impl Splice {
    /// The last place that leaves the most items alike. `None` unless both tables are lists, of
    /// different lengths.
    pub fn between(
        old: &Table,
        new: &Table,
        alike: impl Fn(&Value, &Value) -> bool,
    ) -> Option<Self> {
        let (was, is) = (old.sequence(), new.sequence());
        if was.len() == is.len() || !old.is_list() || !new.is_list() {
            return None;
        }
        let shorter = was.len().min(is.len());
        let (removed, inserted) = (was.len() - shorter, is.len() - shorter);
        let score = |old: usize, new: usize| isize::from(alike(&was[old].1, &is[new].1));
        let (mut gain, mut best) = (0, (0, 0));
        for item in 0..shorter {
            gain += score(item, item) - score(item + removed, item + inserted);
            best = best.max((gain, item + 1));
        }
        Some(Self { at: best.1, removed, inserted })
    }

    /// The old and the new index of each item that stays, in a list that had `length` items.
    pub fn kept(&self, length: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let Self { at, removed, inserted } = *self;
        (0..at).map(|item| (item, item)).chain((at + removed..length).zip(at + inserted..))
    }
}
