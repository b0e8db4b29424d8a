//! The further evidence that there is for the objects of one frame of play: who made them, and in which order.

use std::iter::zip;

use rustc_hash::FxHashMap;

use super::Search;
use crate::reload::align::{Counts, Matcher};

/// Whether most of the fingerprints that differ are found at another index. A few may be, by coincidence.
fn have_shifted(base: &[u64], edited: &[u64]) -> bool {
    let differing = Vec::from_iter(zip(base, edited).filter(|(a, b)| a != b));
    let mut elsewhere = FxHashMap::<u64, usize>::default();
    for (_, fingerprint) in &differing {
        *elsewhere.entry(**fingerprint).or_default() += 1;
    }
    let mut found = 0;
    for (fingerprint, _) in &differing {
        if let Some(count @ 1..) = elsewhere.get_mut(fingerprint) {
            *count -= 1;
            found += 1;
        }
    }
    // One deleted and another added leave one without a match, however few there are.
    let missing = differing.len() - found;
    found > 0 && (missing <= 1 || found >= 3 * missing)
}

impl Search<'_> {
    /// If a function has made as many tables in both versions, and the author has not shifted them, then the
    /// first stands for the first, and so on. That holds however much they differ, as sparks with random speeds do.
    pub fn match_in_order(&mut self, [base_made, edited_made]: &[Vec<bool>; 2]) {
        let mut of_edited = self.edited.tables_by_maker(edited_made);
        for (maker, base) in self.base.tables_by_maker(base_made) {
            let edited = self.successors.get(&maker).and_then(|it| of_edited.remove(it));
            let Some(edited) = edited.filter(|edited| edited.len() == base.len()) else { continue };
            let edited_id = |prototype| self.successors.get(&prototype).copied();
            let from = self.base.fingerprints(&Vec::from_iter(&base), &edited_id, |_| None);
            let to = self.edited.fingerprints(&Vec::from_iter(&edited), &Some, |_| None);
            if !have_shifted(&from, &to) {
                for (from, to) in zip(base, edited).filter_map(|(a, b)| a.id().zip(b.id())) {
                    self.in_order[0].insert(from, to);
                    self.in_order[1].insert(to, from);
                }
            }
        }
    }

    /// A table that only a coroutine's local holds is matched by the function that made it.
    pub fn propose_unheld_tables(&mut self) {
        let Some([base_made, edited_made]) = self.made else { return };
        let mut tables = Matcher::new(self.base.unheld(base_made), self.edited.unheld(edited_made));
        tables.match_by_keys(
            Counts::Equal,
            |id| self.successors.get(&self.base.version.maker(id)?.function).copied(),
            |id| Some(self.edited.version.maker(id)?.function),
        );
        for (from, to) in tables.matched {
            self.propose(from, to);
        }
    }
}
