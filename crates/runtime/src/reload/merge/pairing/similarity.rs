//! How alike a base value and an edited one are.

use std::mem::discriminant;

use super::Search;
use crate::lua::graph::Value;

impl Search<'_> {
    /// As [`similarity`](Self::similarity), but strings make up two thirds of it. They tell more of what an item is
    /// than numbers do: `{ kind = "bat", hp = 3 }` is not an edit of `{ kind = "elf", hp = 3 }`.
    pub fn item_similarity(&self, base: &Value, edited: &Value) -> usize {
        let Some(base_table) = self.base.graph.table(base) else { return 0 };
        let Some(edited_table) = self.edited.graph.table(edited) else { return 0 };
        let entries = base_table.entries.iter();
        let strings =
            entries.filter(|(key, it)| key.is_primitive() && matches!(it, Value::Text(_)));
        let shared = strings.clone().filter(|(key, value)| edited_table.get(key) == value).count();
        let overall = self.similarity(base, edited);
        (100 * shared)
            .checked_div(strings.count())
            .map_or(overall, |share| (2 * share + overall) / 3)
    }

    /// How alike two values are, as a percentage. Tables are compared one level deep.
    pub fn similarity(&self, base: &Value, edited: &Value) -> usize {
        let (from, to) = (self.base.graph, self.edited.graph);
        let alike = |a: &Value, b: &Value| {
            if let (Some(a), Some(b)) = (from.prototype(a), to.prototype(b)) {
                return self.successors.get(&a) == Some(&b);
            }
            match (from.kind(a), to.kind(b)) {
                (Some(a), Some(b)) => discriminant(a) == discriminant(b),
                _ => a == b,
            }
        };
        let (Some(a), Some(b)) = (from.table(base), to.table(edited)) else {
            return if alike(base, edited) { 100 } else { 0 };
        };
        let shared =
            a.entries.iter().filter(|(key, it)| key.is_primitive() && alike(it, b.get(key)));
        (100 * shared.count()).checked_div(a.entries.len().max(b.entries.len())).unwrap_or(100)
    }
}
