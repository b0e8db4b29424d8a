//! Which code made a table, for reloading. Only a reloadable console keeps this, and no cart can see it.
//!
//! A table's lineage is the list of instructions that shaped it: its constructor, and each statement
//! that stored a field in it while it was new or that added one later. Tables of one kind share a list,
//! so a table carries only the list's number. `c/lineage.c` is the other half.

use rustc_hash::FxHashMap;

use super::layout::{LINEAGE_SHIFT, Serial};

/// The number of a list of sites. 0 is the empty one.
pub type Lineage = u32;

/// An instruction, by its function's serial and its index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: Serial,
    pub pc: usize,
    /// Whether what it stored in had been nil.
    pub is_first: bool,
}

/// All the lists. It only grows, so a number means the same in every snapshot.
#[derive(Default)]
pub struct Lineages {
    /// For each list from 1 on: the list that it continues, and its last site.
    lists: Vec<(Lineage, Site)>,
    longer: FxHashMap<(Lineage, Site), Lineage>,
}

impl Lineages {
    /// The sites of a list, the latest first.
    pub fn sites(&self, lineage: Lineage) -> impl Iterator<Item = Site> {
        let entry = |lineage: Lineage| self.lists.get((lineage as usize).checked_sub(1)?);
        std::iter::successors(entry(lineage), move |(before, _)| entry(*before))
            .map(|(_, site)| *site)
    }

    /// The list with one more site. Once the numbers run out, lists stay as they are.
    pub fn with(&mut self, lineage: Lineage, site: Site) -> Lineage {
        const MOST: usize = (1 << (u64::BITS - LINEAGE_SHIFT)) - 1;
        if let Some(&known) = self.longer.get(&(lineage, site)) {
            return known;
        }
        if self.longer.len() == MOST {
            return lineage;
        }
        // Looking only this far back keeps the cost of a long list, such as that of the variables, low.
        let is_known = self.sites(lineage).take(256).any(|known| known == site);
        self.lists.extend((!is_known).then_some((lineage, site)));
        let longer = if is_known { lineage } else { self.lists.len() as Lineage };
        self.longer.insert((lineage, site), longer);
        longer
    }
}
