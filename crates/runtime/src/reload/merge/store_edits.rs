//! Finds the stores that the author added or changed in a function, such as the `hp = 3` of a constructor.
//!
//! Given a site, which is an instruction that has run, it finds that site's store group, matches it with a group of
//! the edited function, and compares the two. `initial_values` decides which live objects get the result.

use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Planner;
use crate::lua::graph::{PrototypeId, Value};
use crate::lua::lineage::Site;
use crate::reload::align::{Counts, Matcher};
use crate::reload::code::Prototype;
use crate::reload::decompile::{Expr, Store, StoreGroup, Target};

/// Only this many stores of a group count towards its score, as scoring is quadratic.
const MAX_SCORED: usize = 64;

/// A store of the edited code that the base lacked, or had with another value.
pub struct StoreEdit<'a> {
    pub prototype: &'a Prototype,
    pub group: &'a StoreGroup,
    pub store: &'a Store,
    /// What the base stored, as a live value. Nil for an added store.
    pub base_value: Value,
    /// For an item added to a list, how many items the base had.
    pub base_length: Option<usize>,
}

/// What has been found so far, so that each site and each prototype is compared once.
#[derive(Default)]
pub struct Findings<'a> {
    edits: FxHashMap<Site, Rc<[StoreEdit<'a>]>>,
    /// By base prototype: for each of its groups, the index of the edited group.
    groups: FxHashMap<PrototypeId, Vec<Option<usize>>>,
    /// The edited prototypes and blocks that stand for ones that have run.
    blocks_run: FxHashSet<(PrototypeId, usize)>,
}

/// What a group is matched by.
#[derive(PartialEq, Eq, Hash)]
struct Summary {
    kind: Discriminant<Target>,
    /// The fingerprint of the table, for a target such as `self`.
    table: Option<u64>,
    /// Each [`place`](Planner::place), with the fingerprint of its value.
    stores: Vec<(Value, u64)>,
}

impl<'a> Planner<'a> {
    /// The edits to the group that a site belongs to. This also puts the site's successor in the plan.
    pub fn edits_at(&mut self, site: Site, findings: &mut Findings<'a>) -> Rc<[StoreEdit<'a>]> {
        if !findings.edits.contains_key(&site) {
            let base_site = *self.edit.earlier.get(&site).unwrap_or(&site);
            let (successor, edits) = self.follow(base_site, findings).unwrap_or((site, Vec::new()));
            if successor != site {
                self.plan.successions.insert(site, successor);
            }
            findings.edits.insert(site, edits.into());
        }
        findings.edits[&site].clone()
    }

    /// The stores of the groups that are new as a whole, in blocks that have run. No site leads to those.
    pub fn edits_in_added_groups(&self, findings: &Findings) -> Vec<StoreEdit<'a>> {
        let mut edits = Vec::new();
        for (base_id, kept) in &findings.groups {
            let prototype = &self.edited.code.functions[&self.pairing.successors[base_id]];
            for (index, group) in prototype.decompiled().groups.iter().enumerate() {
                let has_run = findings.blocks_run.contains(&(prototype.id, group.block));
                if has_run && !kept.contains(&Some(index)) {
                    for store in &group.stores {
                        edits.push(StoreEdit::added(prototype, group, store));
                    }
                }
            }
        }
        edits
    }

    /// The successor of a base site, and the edits to its group. `None` if the group is gone.
    fn follow(
        &self,
        site: Site,
        findings: &mut Findings<'a>,
    ) -> Option<(Site, Vec<StoreEdit<'a>>)> {
        let edited = &self.edited.code.functions[self.pairing.successors.get(&site.function)?];
        let base = &self.base.code.functions[&site.function];
        // Unchanged code can still store another value, as `hp = MAX_HP` does once `MAX_HP` is edited.
        if base.hash == edited.hash && (self.plan.values == 0 || base.parent.is_none()) {
            return Some((Site { function: edited.id, ..site }, Vec::new()));
        }
        let index = *base.decompiled().group_at.get(&site.pc)?;
        let edited_of =
            findings.groups.entry(base.id).or_insert_with(|| self.match_groups(base, edited));
        let base_stores = &base.decompiled().groups[index].stores;
        let group = &edited.decompiled().groups[edited_of[index]?];
        findings.blocks_run.insert((edited.id, group.block));

        // Of two stores to one place, the later counts.
        let last_in_base: FxHashMap<_, _> =
            base_stores.iter().map(|it| (self.place(base, it), it)).collect();
        let last_pcs: FxHashMap<_, _> =
            group.stores.iter().map(|it| (self.place(edited, it), it.pc)).collect();
        let is_item = |store: &Store| matches!(store.place, Expr::Constant(Value::Integer(_)));
        let base_length = base_stores.iter().filter(|store| is_item(store)).count();
        let mut edits = Vec::new();
        for store in &group.stores {
            let place = self.place(edited, store);
            if last_pcs[&place] != store.pc {
                continue;
            }
            let added = StoreEdit::added(edited, group, store);
            let Some(base_store) = last_in_base.get(&place) else {
                let base_length = is_item(store).then_some(base_length);
                edits.push(StoreEdit { base_length, ..added });
                continue;
            };
            let Some(base_value) = self.in_base.evaluate(base, &base_store.value) else { continue };
            let is_changed = match self.in_edited.evaluate(edited, &store.value) {
                Some(value) => !self.pairing.is_unchanged(&base_value, &value),
                None => matches!(store.value, Expr::Table(_) | Expr::Function(_)),
            };
            if is_changed && let Some(base_value) = self.base_to_live(&base_value) {
                edits.push(StoreEdit { base_value, ..added });
            }
        }
        Some((Site { function: edited.id, pc: group.pc, ..site }, edits))
    }

    /// What a store writes to, in a form that is the same for both versions. A key or a variable is given by its new
    /// name, and a top-level local as its object in the edited graph.
    fn place(&self, prototype: &Prototype, store: &Store) -> Value {
        match &store.place {
            Expr::Constant(key) => self.renames.field(key),
            Expr::Global(name) => Value::Text(self.renames.global(name)),
            Expr::Upvalue(upvalue) => match self.in_edited.top_local(prototype, &upvalue.name) {
                Some(id) => Value::Object(id),
                None => Value::Text(upvalue.name.clone()),
            },
            _ => Value::Nil,
        }
    }

    /// For each group of `base`, the index of the group of `edited` that stands for it.
    fn match_groups(&self, base: &Prototype, edited: &Prototype) -> Vec<Option<usize>> {
        let (base, edited) = (self.summarise(base), self.summarise(edited));
        let mut groups = Matcher::new(0..base.len(), 0..edited.len());
        groups.match_by_keys(Counts::Equal, |from| Some(&base[from]), |to| Some(&edited[to]));
        groups.match_by_score(|from, to| base[from].score(&edited[to]));
        let target = |group: &Summary| Some((group.kind, group.table));
        groups.match_by_keys(Counts::Equal, |from| target(&base[from]), |to| target(&edited[to]));
        groups.into_indices()
    }

    fn summarise(&self, prototype: &Prototype) -> Vec<Summary> {
        let store = |store: &Store| (self.place(prototype, store), store.value.fingerprint());
        let summary = |group: &StoreGroup| Summary {
            kind: discriminant(&group.target),
            table: group.target.fingerprint(),
            stores: group.stores.iter().map(store).collect(),
        };
        prototype.decompiled().groups.iter().map(summary).collect()
    }
}

impl<'a> StoreEdit<'a> {
    fn added(prototype: &'a Prototype, group: &'a StoreGroup, store: &'a Store) -> Self {
        Self { prototype, group, store, base_value: Value::Nil, base_length: None }
    }
}

impl Summary {
    /// Each place that both groups store to counts 1, or 2 if they store the same value.
    fn score(&self, edited: &Self) -> usize {
        if self.kind != edited.kind {
            return 0;
        }
        let mut score = 0;
        for (place, value) in self.stores.iter().take(MAX_SCORED) {
            for (_, edited_value) in edited.stores.iter().filter(|(other, _)| other == place) {
                score += if value == edited_value { 2 } else { 1 };
            }
        }
        score
    }
}
