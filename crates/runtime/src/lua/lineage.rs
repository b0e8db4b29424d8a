//! Which code made a table, for reloading. Only a reloadable console keeps this, and no cart can see it.
//!
//! A table's lineage is the list of instructions that shaped it: its constructor, and each statement
//! that stored a field in it while it was new or that added one later. Tables of one kind share a list,
//! so a table carries only the list's number. `c/lineage.c` is the other half.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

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

/// Names one numbering of the lists. A snapshot keeps the one that its tables use.
#[derive(Clone, Default)]
pub struct Numbering(Arc<()>);

/// The lists that the heap's tables use, and those that only snapshots do.
#[derive(Default)]
pub struct Lineages {
    current: Lists,
    others: Vec<Lists>,
}

/// They only grow, so a number means the same in every snapshot that has this numbering.
#[derive(Default)]
struct Lists {
    numbering: Numbering,
    /// For each list from 1 on: the list that it continues, and its last site.
    lists: Vec<(Lineage, Site)>,
    longer: FxHashMap<(Lineage, Site), Lineage>,
}

impl Lineages {
    /// The sites of a list, the latest first.
    pub fn sites(&self, lineage: Lineage) -> impl Iterator<Item = Site> {
        self.current.sites(lineage)
    }

    /// The list with one more site. Once the numbers run out, lists stay as they are.
    pub fn with(&mut self, lineage: Lineage, site: Site) -> Lineage {
        self.current.with(lineage, site)
    }

    pub fn numbering(&self) -> Numbering {
        self.current.numbering.clone()
    }

    /// The heap has become one that uses this numbering.
    pub fn go_back_to(&mut self, numbering: &Numbering) {
        let is_it = |lists: &&mut Lists| Arc::ptr_eq(&lists.numbering.0, &numbering.0);
        if let Some(lists) = self.others.iter_mut().find(is_it) {
            std::mem::swap(lists, &mut self.current);
        }
    }

    /// Starts a new numbering, as every edit makes new sites and the old ones would pile up. `renumber` must put each
    /// lineage in the heap through the function that it is given, in which `successor` replaces or drops each site.
    pub fn start_afresh(
        &mut self,
        successor: impl Fn(Site) -> Option<Site>,
        renumber: impl FnOnce(&mut dyn FnMut(Lineage) -> Lineage),
    ) {
        let (old, mut numbers) = (std::mem::take(&mut self.current), FxHashMap::default());
        renumber(&mut |lineage| {
            *numbers.entry(lineage).or_insert_with(|| {
                let mut seen = FxHashSet::default();
                let successors = old.sites(lineage).filter_map(&successor);
                let sites: Vec<_> = successors.filter(|site| seen.insert(*site)).collect();
                sites.into_iter().rfold(0, |list, site| self.current.with(list, site))
            })
        });
        self.others.push(old);
        self.others.retain(|lists| Arc::strong_count(&lists.numbering.0) > 1);
    }
}

impl Lists {
    fn sites(&self, lineage: Lineage) -> impl Iterator<Item = Site> {
        let entry = |lineage: Lineage| self.lists.get((lineage as usize).checked_sub(1)?);
        std::iter::successors(entry(lineage), move |(before, _)| entry(*before))
            .map(|(_, site)| *site)
    }

    fn with(&mut self, lineage: Lineage, site: Site) -> Lineage {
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
