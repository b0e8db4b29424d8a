//! Initial values that functions give in play: `{ hp = 3 }`, `self.hp = 3`, `lives = 3`.
//!
//! An object's lineage tells which groups of statements made it. Each such group is compared with its
//! successor. A new value is given where there is none, and an edited one where the old is still in place.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::Side;
use super::plan::{Make, Planner, Successions, Write};
use crate::lua::graph::{Id, Kind, Text, Value};
use crate::lua::lineage::{Lineage, Lineages, Site};
use crate::reload::align::{Unmatched, surest_pairs};
use crate::reload::code::Function;
use crate::reload::reading::{Expr, Group, Store, Target};

/// Functions of these names are there to give first values, so one that cannot be given is worth a note.
const INITIALISERS: [&str; 6] = ["init", "new", "initialize", "constructor", "create", "spawn"];

/// A store of the new code that the old did not have, or had with another value.
struct Edit<'a> {
    /// The new function, and the group in it.
    function: u64,
    group: &'a Group,
    store: &'a Store,
    /// The old value; nil for a new store.
    was: Value,
    /// Whether it is a new item of a list, whose old length this is.
    old_length: Option<usize>,
}

/// What is known of each site and each function, so that it is worked out once.
#[derive(Default)]
struct Findings<'a> {
    edits: FxHashMap<Site, Rc<[Edit<'a>]>>,
    /// By old function: for each of its groups, the new one.
    groups: FxHashMap<u64, Vec<Option<usize>>>,
    /// The new functions and blocks that stand for ones that have run.
    ran: FxHashSet<(u64, usize)>,
}

impl<'a> Planner<'a> {
    pub fn merge_initial_values(&mut self, lineages: &Lineages, successions: &Successions) {
        let (live, mut findings) = (self.live, Findings::default());
        let pairs =
            self.plan.live_of.iter().enumerate().filter_map(|(new, live)| Some(((*live)?, new)));
        let set_up: FxHashMap<Id, Id> =
            pairs.filter(|(live, _)| !self.stand_ins.contains(live)).collect();
        let mut by_lineage = FxHashMap::<Lineage, Vec<_>>::default();
        for (id, object) in live.objects.iter().enumerate() {
            let Kind::Table(table) = &object.kind else { continue };
            let find = || {
                let edits = lineages
                    .sites(table.lineage)
                    .map(|site| self.edits_at(site, successions, &mut findings));
                edits.filter(|edits| !edits.is_empty()).collect()
            };
            // The latest statement comes first, and wins.
            for edit in
                by_lineage.entry(table.lineage).or_insert_with(find).iter().flat_map(|it| it.iter())
            {
                // What the set-up itself gives to one of its objects has been compared already.
                let twin =
                    set_up.get(&id).and_then(|&new| self.new.graph.table(&Value::Object(new)));
                if let Expr::Constant(key) = &edit.store.place
                    && twin.is_none_or(|twin| {
                        edit.group.target != Target::New && *twin.get(key) == Value::Nil
                    })
                {
                    self.edit_field(id, key, edit);
                }
            }
        }
        for site in lineages.sites(live.variables) {
            let edits = self.edits_at(site, successions, &mut findings);
            for edit in edits.iter().filter(|edit| site.is_first || edit.was == Value::Nil) {
                self.edit_named(edit);
            }
        }
        // A group that is new as a whole has run if its block has.
        let new = &self.new.code.functions;
        for (&was, groups) in &findings.groups {
            let function = self.pairing.functions[&was];
            for (index, group) in new[&function].reading().groups.iter().enumerate() {
                if findings.ran.contains(&(function, group.block)) && !groups.contains(&Some(index))
                {
                    for store in &group.stores {
                        self.edit_named(&Edit {
                            function,
                            group,
                            store,
                            was: Value::Nil,
                            old_length: None,
                        });
                    }
                }
            }
        }
    }

    /// The edits to the group that a site belongs to. This also notes the site's successor.
    fn edits_at(
        &mut self,
        site: Site,
        successions: &Successions,
        findings: &mut Findings<'a>,
    ) -> Rc<[Edit<'a>]> {
        if !findings.edits.contains_key(&site) {
            let now = *successions.get(&site).unwrap_or(&site);
            let (successor, edits) = self.follow(now, findings).unzip();
            self.plan.successions.extend(successor.filter(|it| *it != site).map(|it| (site, it)));
            findings.edits.insert(site, edits.unwrap_or_default().into());
        }
        findings.edits[&site].clone()
    }

    fn follow(&self, site: Site, findings: &mut Findings<'a>) -> Option<(Site, Vec<Edit<'a>>)> {
        let function = *self.pairing.functions.get(&site.function)?;
        let (old, new) =
            (&self.old.code.functions[&site.function], &self.new.code.functions[&function]);
        if old.hash == new.hash && (self.plan.values == 0 || old.maker.is_none()) {
            return Some((Site { function, ..site }, Vec::new()));
        }
        let group = *old.reading().group_at.get(&site.pc)?;
        let successors =
            findings.groups.entry(site.function).or_insert_with(|| self.match_groups(old, new));
        let (was, is) = (&old.reading().groups[group], &new.reading().groups[successors[group]?]);
        findings.ran.insert((function, is.block));

        let [old_chunk, new_chunk] =
            [&self.old.code.chunks[old.chunk].name, &self.new.code.chunks[new.chunk].name];
        let before: FxHashMap<_, _> =
            was.stores.iter().map(|it| (self.place(old_chunk, it), it)).collect();
        let after: FxHashMap<_, _> =
            is.stores.iter().map(|it| (self.place(new_chunk, it), it.pc)).collect();
        let is_item = |store: &&Store| matches!(store.place, Expr::Constant(Value::Integer(_)));
        let old_length = was.stores.iter().filter(is_item).count();
        let edit = |store: &'a Store| {
            let place = self.place(new_chunk, store);
            // Of two stores to one place, the later counts.
            (after[&place] == store.pc).then_some(())?;
            let Some(old) = before.get(&place) else {
                let old_length = is_item(&store).then_some(old_length);
                return Some(Edit { function, group: is, store, was: Value::Nil, old_length });
            };
            let was = self.evaluate(Side::Old, old_chunk, &old.value)?;
            let now = self.evaluate(Side::New, new_chunk, &store.value);
            let is_made = matches!(store.value, Expr::Table(_) | Expr::Function(_));
            now.map_or(is_made, |now| !self.pairing.is_unchanged(&was, &now)).then_some(())?;
            Some(Edit { function, group: is, store, was: self.live_value(&was)?, old_length: None })
        };
        Some((Site { function, pc: is.pc, ..site }, is.stores.iter().filter_map(edit).collect()))
    }

    /// The key or the variable that a store is to, by its new name.
    fn place(&self, chunk: &Text, store: &Store) -> (Value, Option<Id>) {
        match &store.place {
            Expr::Constant(key) => (self.renames.field(key), None),
            Expr::Global(name) => (Value::Text(self.renames.global(name)), None),
            Expr::Outer { name, .. } => match self.top_cell(Side::New, chunk, name) {
                Some(cell) => (Value::Nil, Some(cell)),
                None => (Value::Text(name.clone()), None),
            },
            _ => (Value::Nil, None),
        }
    }

    /// For each group of `old`, that of `new` which stands for it.
    fn match_groups(&self, old: &Function, new: &Function) -> Vec<Option<usize>> {
        let describe = |function: &Function, chunk: &Text| -> Vec<_> {
            let group = |(index, group): (usize, &Group)| {
                let kind = std::mem::discriminant(&group.target);
                let target = match &group.target {
                    Target::Existing(table) => table.signature(&mut Some),
                    _ => 0,
                };
                let stores = group
                    .stores
                    .iter()
                    .map(|it| (self.place(chunk, it), it.value.signature(&mut Some)));
                (index, kind, target, stores.collect::<Vec<_>>())
            };
            function.reading().groups.iter().enumerate().map(group).collect()
        };
        let before = describe(old, &self.old.code.chunks[old.chunk].name);
        let after = describe(new, &self.new.code.chunks[new.chunk].name);
        let mut groups = Unmatched::new(&before, &after);
        groups.match_by(|it| Some((it.1, it.2, &it.3)), |it| Some((it.1, it.2, &it.3)));
        let mut successors = vec![None; before.len()];
        // A store with the same value counts twice as much as one with only the same place.
        let surest = surest_pairs(&groups.old, &groups.new, |was, is| {
            let alike = |store: &(_, _)| {
                is.3.iter()
                    .filter(|it| it.0 == store.0)
                    .map(|it| 1 + usize::from(it == store))
                    .sum::<usize>()
            };
            if was.1 == is.1 { was.3.iter().take(64).map(alike).sum() } else { 0 }
        });
        groups.old.retain(|it| surest.iter().all(|(was, _)| was.0 != it.0));
        groups.new.retain(|it| surest.iter().all(|(_, is)| is.0 != it.0));
        groups.match_by(|it| Some((it.1, it.2)), |it| Some((it.1, it.2)));
        groups.matched.iter().chain(&surest).for_each(|(was, is)| successors[was.0] = Some(is.0));
        successors
    }

    /// Applies an edit to a variable, or to a field of a table that the code reaches from the top level.
    /// One that the set-up gives a value has had its first there.
    fn edit_named(&mut self, edit: &Edit) {
        let chunk = &self.new.code.chunks[self.new.code.functions[&edit.function].chunk].name;
        let (holder, key) = match (&edit.group.target, &edit.store.place) {
            (Target::Existing(table), Expr::Constant(key)) => {
                ([Side::New, Side::Live].map(|side| self.evaluate(side, chunk, table)), key.clone())
            }
            (_, Expr::Global(name)) => (
                [&self.new.graph, self.live].map(|it| Some(it.globals().clone())),
                Value::Text(name.clone()),
            ),
            (_, Expr::Outer { name, is_top_level: true }) => {
                let cell = self
                    .top_cell(Side::New, chunk, name)
                    .filter(|it| *self.new.graph.contents(*it) == Value::Nil);
                return cell.into_iter().for_each(|cell| self.edit_cell(cell, edit));
            }
            _ => return,
        };
        let [in_set_up, live] = holder;
        let in_set_up = in_set_up.and_then(|table| self.new.graph.table(&table));
        if let Some(table) = live
            .and_then(|it| it.id())
            .filter(|_| in_set_up.is_none_or(|it| *it.get(&key) == Value::Nil))
        {
            self.edit_field(table, &key, edit);
        }
    }

    /// `cell` is of the new version.
    fn edit_cell(&mut self, cell: Id, edit: &Edit) {
        let Some(live) = self.bring_object(cell) else { return };
        let now =
            if live < self.live.objects.len() { self.live.contents(live) } else { &Value::Nil };
        if *now == edit.was
            && self.written.insert((live, Value::Nil))
            && let Some(value) = self.new_value(edit)
        {
            self.plan.writes.push(Write::Cell { cell: live, value });
        }
    }

    fn edit_field(&mut self, id: Id, key: &Value, edit: &Edit) {
        let Some(table) = self.live.table(&Value::Object(id)) else { return };
        let is_as_it_began = *table.get(key) == edit.was
            && edit.old_length.is_none_or(|it| it == table.sequence().len());
        if is_as_it_began
            && !self.written.contains(&(id, key.clone()))
            && let Some(value) = self.new_value(edit)
        {
            if let Value::Text(name) = key
                && value != edit.was
            {
                self.look_for_rival(name, &edit.was, &edit.was);
            }
            self.set_field(id, key.clone(), value);
        }
    }

    fn new_value(&mut self, edit: &Edit) -> Option<Value> {
        let is_known = self.is_known(edit.function, &edit.store.value);
        let value = is_known.then(|| self.build(edit.function, &edit.store.value)).flatten();
        let name = self.new.code.name(edit.function).unwrap_or_default();
        let is_initialiser = INITIALISERS.iter().any(|it| name.ends_with(it.as_bytes()));
        match (&value, &edit.store.place) {
            (Some(value), _) => self.plan.values += usize::from(*value != edit.was),
            (None, Expr::Constant(Value::Text(key)))
                if edit.group.target == Target::New || is_initialiser =>
            {
                let (place, key) = (
                    self.new.code.position(edit.function, edit.store.pc),
                    String::from_utf8_lossy(key),
                );
                self.plan.notes.push(format!("{place}: objects made before this save lack `{key}`, whose value depends on the play"));
            }
            _ => {}
        }
        value
    }

    /// Whether an expression has the same value whenever it is worked out.
    fn is_known(&self, id: u64, expr: &Expr) -> bool {
        let function = &self.new.code.functions[&id];
        let chunk = &self.new.code.chunks[function.chunk].name;
        match expr {
            Expr::Table(group) => {
                let group = &function.reading().groups[*group];
                !group.has_more && group.stores.iter().all(|it| self.is_known(id, &it.value))
            }
            Expr::Function(child) => self.new.code.functions[&function.children[*child]]
                .body
                .upvalues
                .iter()
                .all(|it| it.1),
            _ => {
                // A top-level value that the game has changed is no constant.
                let [old, new, live] =
                    [Side::Old, Side::New, Side::Live].map(|side| self.evaluate(side, chunk, expr));
                new.is_some()
                    && old.zip(live).is_none_or(|(old, live)| self.live_value(&old) == Some(live))
            }
        }
    }

    /// A known expression as a live value. Each call makes its tables and closures anew.
    fn build(&mut self, id: u64, expr: &Expr) -> Option<Value> {
        let code = &self.new.code;
        let function = &code.functions[&id];
        let made = match expr {
            Expr::Table(group) => {
                let group = &function.reading().groups[*group];
                let site = Some(Site { function: id, pc: group.pc, is_first: true });
                let table = self.make(Make::Table { lineage: 0, site });
                for store in &group.stores {
                    if let (Expr::Constant(key), Some(value)) =
                        (&store.place, self.build(id, &store.value))
                    {
                        self.set_field(table, key.clone(), value);
                    }
                }
                table
            }
            Expr::Function(child) => {
                let function = function.children[*child];
                let cells = self.cells_made_in_play(&code.functions[&function], &[])?;
                self.make(Make::Closure { function, cells, replaces: None })
            }
            _ => {
                return self
                    .evaluate(Side::New, &code.chunks[function.chunk].name, expr)
                    .map(|it| self.bring(&it));
            }
        };
        Some(Value::Object(made))
    }
}
