//! Giving every live closure the new body of its function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Make, Planner};
use crate::lua::graph::{Home, Id, Text, cell_named};
use crate::reload::code::Function;

impl Planner<'_> {
    pub fn replace_closures(&mut self) {
        let (old, new, live) = (self.old, self.new, self.live);
        let twins: FxHashMap<Id, _> = new
            .graph
            .closures()
            .filter_map(|(id, function, cells)| Some((self.plan.live_of[id]?, (function, cells))))
            .collect();

        for (id, was, own_cells) in live.closures() {
            let twin = twins.get(&id);
            let successor = twin.map(|(function, _)| function).or(self.pairing.functions.get(&was));
            let Some((&function, body)) =
                successor.and_then(|id| new.code.functions.get_key_value(id))
            else {
                self.note_if_in_doubt(was);
                continue;
            };
            if function == was {
                continue;
            }
            let cells = match twin {
                Some((_, cells)) => cells
                    .iter()
                    .map(|(name, cell)| {
                        // If the game has run its maker again, it has the locals of that later call.
                        let own = cell_named(own_cells, name)
                            .filter(|own| live.home(*own).or(new.graph.home(*cell)).is_none())
                            .filter(|_| self.pairing.old_of[*cell].is_some());
                        own.or_else(|| self.bring_object(*cell))
                    })
                    .collect(),
                None => self.cells_made_in_play(body, own_cells),
            };
            match cells {
                Some(cells) => _ = self.make(Make::Closure { function, cells, replaces: Some(id) }),
                None => self.plan.notes.push(format!(
                    "{}: closures made in play keep their old code, as this uses a local that they lack",
                    new.code.position(function, 0)
                )),
            }
        }

        let roots: FxHashSet<u64> =
            old.code.chunks.iter().chain(&new.code.chunks).map(|chunk| chunk.root).collect();
        let successors: FxHashSet<u64> = self.pairing.functions.values().copied().collect();
        let edited_or_deleted = old.code.functions.iter().filter(|(id, function)| {
            let successor =
                self.pairing.functions.get(id).and_then(|id| new.code.functions.get(id));
            !roots.contains(id) && successor.is_none_or(|successor| successor.hash != function.hash)
        });
        let added =
            new.code.functions.keys().filter(|id| !roots.contains(id) && !successors.contains(id));
        self.plan.functions = edited_or_deleted.count() + added.count();
    }

    /// An anonymous function without a successor was deleted, unless its maker has gained another, in which
    /// case it may have been rewritten.
    fn note_if_in_doubt(&mut self, was: u64) {
        let (old, new, successors) = (&self.old.code, &self.new.code, &self.pairing.functions);
        let Some(maker) =
            old.functions.get(&was).filter(|it| it.name.is_empty()).and_then(|it| it.maker)
        else {
            return;
        };
        let Some(new_maker) = successors.get(&maker) else { return };
        let kept: FxHashSet<_> =
            old.functions[&maker].children.iter().filter_map(|it| successors.get(it)).collect();
        let added = new.functions[new_maker]
            .children
            .iter()
            .find(|it| !kept.contains(it) && new.name(**it).is_none());
        self.plan.notes.extend(added.map(|added| {
            format!(
                "{}: this function may be new, so closures made in play keep their old code",
                new.position(*added, 0)
            )
        }));
    }

    /// The variables for a closure that no top level made: its own, and those of the top level. `None`
    /// if the new body wants a local of a call that has long returned.
    pub fn cells_made_in_play(
        &mut self,
        function: &Function,
        own: &[(Text, Id)],
    ) -> Option<Vec<Id>> {
        let chunk = &self.new.code.chunks[function.chunk].name;
        let sources = function.body.upvalues.iter().map(|(name, is_top_level)| {
            let kept = cell_named(own, name)
                .filter(|cell| self.live.home(*cell).is_some() == *is_top_level);
            let shared = self.top_cells[1]
                .get(&Home { chunk: chunk.clone(), name: name.clone() })
                .filter(|_| *is_top_level);
            kept.map(Ok).or(shared.map(|cell| Err(*cell)))
        });
        // Nothing is brought in unless all can be had.
        let sources: Vec<Result<Id, Id>> = sources.collect::<Option<_>>()?;
        sources
            .into_iter()
            .map(|source| source.map_or_else(|new| self.bring_object(new), Some))
            .collect()
    }
}
