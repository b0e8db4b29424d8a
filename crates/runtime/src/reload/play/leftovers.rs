//! Tells the author of what play has built and a save has not reached.
//!
//! A note is for objects that the edit is likely to concern. The rest are only counted, or a game with a long trail of
//! sparks would have a note for each save.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Record;
use super::amendments::Amendment;
use super::frame::{Built, Played};
use super::selection::Selection;
use super::side::Side;
use crate::CartError;
use crate::lua::Vm;
use crate::lua::graph::{Id, PrototypeId};
use crate::lua::lineage::{Lineage, Site};
use crate::reload::call_graph::CallGraph;
use crate::reload::code::{Code, Successors};
use crate::reload::merge::Makers;
use crate::reload::report::Reloaded;
use crate::reload::save::Save;

/// The tables of one lineage.
struct Kind {
    /// `file:line` of the last code that shaped them.
    position: Option<String>,
    /// The edited functions that stand for those which shaped them.
    makers: Vec<PrototypeId>,
}

pub struct Leftovers {
    kinds: FxHashMap<Lineage, Kind>,
    /// The edited functions that are new or differ from their base.
    edited_functions: FxHashSet<PrototypeId>,
    has_edited_values: bool,
    code: Arc<Code>,
    /// The frames that need no more words, and whether the edit has changed what each built.
    settled: BTreeMap<u64, bool>,
    /// Those that need none either, but tell nothing of other frames.
    passed_over: BTreeSet<u64>,
    notes: Vec<String>,
}

impl Leftovers {
    pub fn new(vm: &Vm, save: &Save, selection: &Selection) -> Self {
        let comparison = save.comparison();
        let (base, edited) = (&comparison.base.code, &comparison.edited.code);
        let successor = |id| comparison.pairing.successors.get(&id).map(|id| &edited.functions[id]);
        let mut edited_functions: FxHashSet<_> = edited.functions.keys().copied().collect();
        for function in base.functions.values() {
            if let Some(same) = successor(function.id).filter(|it| it.hash == function.hash) {
                edited_functions.remove(&same.id);
            }
        }
        let has_edited_values = save.has_edited_values();
        let mut kinds = FxHashMap::default();
        for &lineage in selection.frames.values().flat_map(|survivors| &survivors.kinds) {
            kinds.entry(lineage).or_insert_with(|| {
                let is_update = |site: &Site| {
                    base.functions.get(&site.function).is_some_and(|it| it.is_update(site.pc))
                };
                let sites = Vec::from_iter(
                    vm.host().lineages.sites(lineage).filter(|site| !is_update(site)),
                );
                // The first may be a class library's `{}`, which says little.
                let telling = sites.iter().rev().take(2).next_back();
                Kind {
                    position: telling
                        .and_then(|it| Some(base.functions.get(&it.function)?.position(it.pc))),
                    makers: sites
                        .iter()
                        .filter_map(|site| Some(successor(site.function)?.id))
                        .collect(),
                }
            });
        }
        Self {
            kinds,
            has_edited_values,
            code: edited.clone(),
            edited_functions,
            settled: BTreeMap::new(),
            passed_over: BTreeSet::new(),
            notes: Vec::new(),
        }
    }

    /// Whether this save has edited any function that led to one of these objects.
    fn concerns(
        &self,
        played: &Played,
        mut ids: impl Iterator<Item = Id>,
        successors: &Successors,
    ) -> bool {
        ids.any(|id| {
            let mut path = played.maker(id).into_iter().flat_map(|step| played.trace.path(step));
            path.any(|step| {
                let function = successors.get(&played.trace.function(step));
                function.is_some_and(|it| self.edited_functions.contains(it))
            })
        })
    }

    /// Whether a frame need not be played with the edit, as it has built nothing. All that it has left are buckets, and
    /// values of play that no edited function has led to.
    pub fn passes_over(&mut self, frame: u64, played: &Played, save: &mut Save) -> bool {
        let side = Side::new(played, &vec![None; played.version.graph.objects.len()]);
        if !side.built.is_empty() || !played.writes.is_empty() {
            return false;
        }
        let code_changes = save.code_changes(&played.version, &save.comparison().edited.clone());
        let is_idle = !self.concerns(played, side.of_play.into_iter(), &code_changes.successors);
        if is_idle {
            self.passed_over.insert(frame);
        }
        is_idle
    }

    pub fn note_failure(
        &mut self,
        frame: u64,
        record: &mut Record,
        error: &CartError,
        save: &mut Save,
    ) {
        self.settled.insert(frame, false);
        let played = &record.latest.played;
        let built = || (0..played.version.graph.objects.len()).filter(|&id| played.has_built(id));
        let code_changes = save.code_changes(&played.version, &save.comparison().edited.clone());
        if !std::mem::replace(&mut record.is_reported, true)
            || self.concerns(played, built(), &code_changes.successors)
        {
            let position = built().find_map(|id| played.blame(id)).unwrap_or_default();
            let cause = error.message.lines().next().unwrap_or_default();
            self.notes.push(format!(
                "{position}: what this built in play stays as it is, as its frame now fails with {cause}"
            ));
        }
    }

    pub fn note_outcome(
        &mut self,
        frame: u64,
        record: &mut Record,
        amendment: &Amendment,
        selection: &Selection,
    ) {
        self.settled.insert(frame, amendment.has_changes());
        let (Built { played, serials }, difference) = amendment.for_game();
        let is_alive = |id: &Id| serials[*id].is_some_and(|it| selection.alive.contains(&it));
        let mut unmade = Vec::from_iter(difference.unmade.iter().copied().filter(is_alive));
        // The first to be made is the whole, and the others may be its parts.
        unmade.sort_by_key(|&id| played.version.graph.objects[id].serial);
        let was_reported = std::mem::replace(&mut record.is_reported, !unmade.is_empty());
        let successors = &difference.comparison.pairing.successors;
        if let Some(position) = unmade.first().and_then(|&id| played.blame(id))
            && (!was_reported || self.concerns(played, unmade.iter().copied(), successors))
        {
            self.notes.push(format!(
                "{position}: what this built in play stays as it is, though the edited code would not have built it then"
            ));
        }
    }

    pub fn report(mut self, selection: &Selection, report: &mut Reloaded) {
        let kinds_of = |has_changed: bool| {
            let frames = self.settled.iter().filter(|(_, it)| **it || !has_changed);
            FxHashSet::from_iter(frames.flat_map(|(frame, _)| &selection.frames[frame].kinds))
        };
        let (checked, changed) = (kinds_of(false), kinds_of(true));
        let (call_graph, mut known) =
            (LazyCell::new(|| CallGraph::of(&self.code)), FxHashMap::default());
        let mut is_near_edit = |kind: &Lineage| {
            self.has_edited_values
                || *known.entry(*kind).or_insert_with(|| {
                    !call_graph
                        .related(&self.kinds[kind].makers)
                        .is_disjoint(&self.edited_functions)
                })
        };
        let has_edited_anything = self.has_edited_values || !self.edited_functions.is_empty();
        let mut concerned = BTreeSet::new();
        for (frame, survivors) in &selection.frames {
            if self.settled.contains_key(frame)
                || self.passed_over.contains(frame)
                || !has_edited_anything
            {
                continue;
            }
            let is_concerned = |kind: &&Lineage| {
                changed.contains(kind) || (!checked.contains(kind) && is_near_edit(kind))
            };
            let positions = survivors.kinds.iter().filter(is_concerned);
            let positions = positions.filter_map(|kind| self.kinds[kind].position.as_ref());
            match positions.min_by_key(|position| (position.len(), *position)) {
                Some(position) => _ = concerned.insert((position, selection.is_past_gone(*frame))),
                None => report.unchecked += survivors.serials.len(),
            }
        }
        for (position, is_past_gone) in concerned {
            let why =
                if is_past_gone { "are no longer kept" } else { "could not all be played again" };
            self.notes.push(format!(
                "{position}: some objects that this made get only edited literals, as their frames {why}"
            ));
        }
        report.add_notes(&self.notes);
    }
}
