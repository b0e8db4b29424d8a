//! Giving every live closure the new body of its function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Make, Planner};
use crate::lua::graph::{Home, Id, Kind, Text, Value, cell_named};
use crate::reload::code::Function;

impl Planner<'_> {
    pub fn replace_closures(&mut self) {
        let (old, new, live) = (self.old, self.new, self.live);
        let top_cells: FxHashMap<&Home, Id> = new.graph.top_cells().into_iter().collect();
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
                None => self.cells_made_in_play(body, own_cells, &top_cells),
            };
            match cells {
                Some(cells) => _ = self.make(Make::Closure { function, cells, replaces: Some(id) }),
                None => self.plan.summary.stale_closures += 1,
            }
        }

        let roots: FxHashSet<u64> =
            old.code.chunks.iter().chain(&new.code.chunks).map(|chunk| chunk.root).collect();
        let successors: FxHashSet<u64> = self.pairing.functions.values().copied().collect();
        let edited_or_deleted = old.code.functions.iter().filter(|(id, function)| {
            let successor =
                self.pairing.functions.get(id).and_then(|id| new.code.functions.get(id));
            !roots.contains(id) && successor.is_none_or(|successor| successor.body != function.body)
        });
        let added =
            new.code.functions.keys().filter(|id| !roots.contains(id) && !successors.contains(id));
        self.plan.summary.functions = edited_or_deleted.count() + added.count();

        let boot = Value::text("BOOT");
        self.plan.summary.boot_edited =
            match [&old.graph, &new.graph].map(|graph| graph.kind(graph.global(&boot))) {
                [
                    Some(Kind::Closure { function: was, .. }),
                    Some(Kind::Closure { function: is, .. }),
                ] => !old.code.behaves_like(*was, &new.code, *is),
                [was, is] => was.is_some() != is.is_some(),
            };
    }

    /// The variables for a closure that no top level made: its own, and those of the top level. `None`
    /// if the new body wants a local of a call that has long returned.
    fn cells_made_in_play(
        &mut self,
        body: &Function,
        own: &[(Text, Id)],
        top_cells: &FxHashMap<&Home, Id>,
    ) -> Option<Vec<Id>> {
        let chunk = &self.new.code.chunks[body.chunk].name;
        let sources = body.upvalues.iter().map(|(name, is_top_level)| {
            let kept = cell_named(own, name)
                .filter(|cell| self.live.home(*cell).is_some() == *is_top_level);
            let shared = top_cells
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
