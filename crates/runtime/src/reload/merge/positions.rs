//! Finds the line that a note about a value or an object should name.

use super::plan::Planner;
use super::values::Holder;
use crate::lua::graph::{Id, Value};
use crate::lua::lineage::Site;
use crate::reload::bytecode::Upvalue;
use crate::reload::decompile::Expr;

impl Planner<'_> {
    /// `file:line` of the store that gives an edited place its `value`, or else of the value's constructor.
    pub fn position_of(&self, holder: Holder, value: &Value) -> String {
        let edited = self.edited;
        let table = holder.edited.and_then(|id| edited.table(id));
        let lineages = table.map(|table| table.lineage).into_iter().chain([edited.graph.variables]);
        let store_at = |site: &Site| {
            let prototype = edited.code.functions.get(&site.function)?;
            let code = prototype.decompiled();
            let mut stores = code.groups[*code.group_at.get(&site.pc)?].stores.iter();
            let store = stores.find(|store| match &store.place {
                Expr::Constant(key) => key == holder.name,
                Expr::Global(name) | Expr::Upvalue(Upvalue { name, .. }) => {
                    Value::Text(name.clone()) == *holder.name
                }
                _ => false,
            });
            Some(prototype.position(store?.pc))
        };
        let store = lineages.flat_map(|lineage| edited.sites(lineage).iter()).find_map(store_at);
        store.unwrap_or_else(|| self.position_of_object(value.id().or(holder.edited)))
    }

    /// `file:line` of the code that made an edited object, or else of the cart's start.
    pub fn position_of_object(&self, id: Option<Id>) -> String {
        let edited = self.edited;
        let of_table = id.and_then(|id| edited.maker(id)).map(|site| (site.function, site.pc));
        let of_closure = id.and_then(|id| edited.graph.prototype(&Value::Object(id)));
        let start = edited.code.chunks.first().map(|chunk| chunk.top_level);
        let mut sites =
            of_table.into_iter().chain(of_closure.into_iter().chain(start).map(|id| (id, 0)));
        let position =
            sites.find_map(|(id, pc)| Some(edited.code.functions.get(&id)?.position(pc)));
        id.and_then(|id| self.makers?.blame(id)).or(position).unwrap_or_default()
    }
}
