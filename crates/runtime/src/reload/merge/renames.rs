//! Finds the variables and fields that the author has renamed, so that they keep their live values.
//!
//! ```lua
//! hero.hp = hero.hp - damage           -- base
//! hero.health = hero.health - damage   -- edited
//! ```
//!
//! These statements are the same but for a name that the function has lost and one that it has gained, which suggests
//! a rename. For a global, a field or a top-level local, the whole cart must agree: the old name is gone everywhere,
//! and the new one was nowhere. Renamed functions are matched in `code`.

use std::cell::LazyCell;
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lua::graph::{Graph, Home, Id, Kind, PrototypeId, Text, Value};
use crate::lua::instruction::Opcode;
use crate::reload::align::Matcher;
use crate::reload::code::{Code, Prototype, Successors};
use crate::reload::decompile::{Expr, Name, Statement};
use crate::reload::version::Version;

/// Each old name with its new one.
pub type NewNames = FxHashMap<Name, Name>;

#[derive(Clone)]
pub struct RenamedKey {
    pub table: Id,
    pub old: Value,
    pub new: Value,
}

#[derive(Default)]
pub struct Renames {
    /// The globals and the fields.
    names: NewNames,
    top_locals: FxHashMap<Home, Text>,
    /// What each base prototype suggests. For its own locals, that is enough.
    by_prototype: FxHashMap<PrototypeId, NewNames>,
}

impl Renames {
    pub fn find(
        base: &Version,
        edited: &Version,
        live: impl FnOnce() -> Graph,
        successors: &Successors,
    ) -> Self {
        let live = LazyCell::new(live);
        let mut renames = Self::default();
        let mut by_chunk = FxHashMap::<&Text, Vec<(Name, Name)>>::default();
        for (from, to) in successors {
            let (from, to) = (&base.code.functions[from], &edited.code.functions[to]);
            let mut found = renames_in(from, to);
            let suggested = found.clone();
            found.retain(|old, new| {
                let first_value = |code, user, name| first_value(code, user, name, &suggested);
                first_value(&base.code, from, old) == first_value(&edited.code, to, new)
            });
            if !found.is_empty() {
                by_chunk.entry(&from.chunk_name).or_default().extend(found.clone());
                renames.by_prototype.insert(from.id, found);
            }
        }
        if renames.is_empty() {
            return renames;
        }

        let base_locals = FxHashMap::from_iter(base.graph.top_locals());
        let edited_locals = FxHashMap::from_iter(edited.graph.top_locals());
        for (&chunk, suggested) in &by_chunk {
            for pair in one_to_one(suggested.iter().cloned()) {
                let (Name::Variable(old), Name::Variable(new)) = pair else { continue };
                let [old, new] = [old, new].map(|name| Home { chunk: chunk.clone(), name });
                let is_lost = base_locals.contains_key(&old) && !edited_locals.contains_key(&old);
                let is_gained = edited_locals.contains_key(&new) && !base_locals.contains_key(&new);
                if is_lost && is_gained {
                    renames.top_locals.insert(old, new.name);
                }
            }
        }

        for (old, new) in one_to_one(by_chunk.into_values().flatten()) {
            let is_lost = mentions(&base.code, &old) && !mentions(&edited.code, &old);
            let is_gained = mentions(&edited.code, &new) && !mentions(&base.code, &new);
            // Changing `circ` to `rect`, or `math.floor` to `math.ceil`, renames nothing: the heap has both.
            let has_both =
                || holds(&edited.graph, &old) || holds(&base.graph, &new) || holds(&live, &new);
            if is_lost && is_gained && !has_both() {
                renames.names.insert(old, new);
            }
        }
        renames
    }

    pub fn is_empty(&self) -> bool {
        self.by_prototype.is_empty()
    }

    /// How many globals, fields and top-level locals have a new name.
    pub fn count(&self) -> usize {
        self.names.len() + self.top_locals.len()
    }

    /// The name of a global after the edit.
    pub fn global(&self, name: &Text) -> Text {
        new_name(&self.names, Name::Variable(name.clone())).text().clone()
    }

    /// The key of a field after the edit.
    pub fn field(&self, key: &Value) -> Value {
        let Value::Text(name) = key else { return key.clone() };
        Value::Text(new_name(&self.names, Name::Field(name.clone())).text().clone())
    }

    /// The name of a top-level local after the edit.
    pub fn top_local(&self, chunk: &Text, name: &Text) -> Home {
        let home = Home { chunk: chunk.clone(), name: name.clone() };
        Home { name: self.top_locals.get(&home).unwrap_or(name).clone(), ..home }
    }

    /// The name after the edit of a local or an upvalue, going by one base prototype alone.
    fn local(&self, prototype: PrototypeId, name: &Text) -> Text {
        let found = self.by_prototype.get(&prototype);
        let new = found.and_then(|new_names| new_names.get(&Name::Variable(name.clone())));
        new.map_or(name, Name::text).clone()
    }

    /// The renames that one base prototype suggests.
    pub fn within(&self, prototype: PrototypeId) -> NewNames {
        self.by_prototype.get(&prototype).cloned().unwrap_or_default()
    }

    /// The name after the edit of anything that a base prototype uses.
    pub fn name_in(&self, prototype: &Prototype, name: Name) -> Name {
        let Name::Variable(name) = &name else { return new_name(&self.names, name) };
        let is_local = prototype.body.locals.iter().any(|local| local.name == *name);
        Name::Variable(match prototype.body.upvalue(name) {
            None if !is_local => self.global(name),
            Some(upvalue) if upvalue.is_top_level && !is_local => {
                self.top_local(&prototype.chunk_name, name).name
            }
            _ => self.local(prototype.id, name),
        })
    }

    /// Gives the base or the live graph the new names. Returns the keys that this changed.
    pub fn apply(&self, graph: &mut Graph) -> Vec<RenamedKey> {
        let globals = graph.globals().id();
        let mut renamed = Vec::new();
        for (id, object) in graph.objects.iter_mut().enumerate() {
            match &mut object.kind {
                Kind::Table(table) => {
                    let kind = if globals == Some(id) { Name::Variable } else { Name::Field };
                    let count_before = renamed.len();
                    for (key, _) in &mut table.entries {
                        if let Value::Text(name) = key
                            && let Some(new) = self.names.get(&kind(name.clone()))
                        {
                            let old = std::mem::replace(key, Value::Text(new.text().clone()));
                            renamed.push(RenamedKey { table: id, old, new: key.clone() });
                        }
                    }
                    if renamed.len() > count_before {
                        table.entries.sort_by(|(a, _), (b, _)| a.cmp(b));
                    }
                }
                Kind::Upvalue { home: Some(home), .. } => {
                    *home = self.top_local(&home.chunk, &home.name);
                }
                Kind::Closure { prototype, upvalues } => {
                    for (name, _) in upvalues {
                        *name = self.local(*prototype, name);
                    }
                }
                _ => {}
            }
        }
        renamed
    }
}

/// The name after the edit, which is the same one unless `new_names` has it.
pub fn new_name(new_names: &NewNames, name: Name) -> Name {
    new_names.get(&name).cloned().unwrap_or(name)
}

/// For a local of `user` or of a function round it: the fingerprint of what it is declared with, names aside. A local with
/// another name and another first value is another variable, however alike its uses are. A top-level local needs no such
/// check, as it takes an edited first value anyway.
fn first_value(code: &Code, user: &Prototype, name: &Name, renames: &NewNames) -> Option<u64> {
    let Name::Variable(name) = name else { return None };
    let enclosing = std::iter::successors(Some(user), |inner| code.functions.get(&inner.parent?));
    let mut statements = enclosing
        .take_while(|function| function.parent.is_some())
        .flat_map(|function| &function.decompiled().statements);
    let value = statements.find_map(|statement| match &statement.expr {
        Expr::Operation(Opcode::Move, operands)
            if matches!(&operands[0], Expr::Local { name: local, .. } if local == name) =>
        {
            Some(&operands[1])
        }
        _ => None,
    });
    let is_renamed = |name: &Name| renames.iter().any(|(old, new)| name == old || name == new);
    Some(value?.fingerprint_with(|name| (!is_renamed(&name)).then_some(name)))
}

/// The renames that two versions of one function suggest.
fn renames_in(base: &Prototype, edited: &Prototype) -> NewNames {
    if base.hash == edited.hash {
        return NewNames::default();
    }
    let (base, edited) = (&base.decompiled().statements, &edited.decompiled().statements);
    let base_names: FxHashSet<Name> = base.iter().flat_map(names).collect();
    let edited_names: FxHashSet<Name> = edited.iter().flat_map(names).collect();
    if base_names.is_subset(&edited_names) || edited_names.is_subset(&base_names) {
        return NewNames::default();
    }
    // Statements are matched with the lost and the gained names left out. Those then pair up in order.
    let is_kept = |name: &Name| base_names.contains(name) && edited_names.contains(name);
    let mut statements = Matcher::new(base, edited);
    statements.match_by(|it| Some(it.expr.fingerprint_with(|name| is_kept(&name).then_some(name))));
    let changed = |statement| names(statement).into_iter().filter(|name| !is_kept(name));
    let pairs = statements.matched.iter().flat_map(|(from, to)| changed(from).zip(changed(to)));
    one_to_one(pairs.filter(|(old, new)| discriminant(old) == discriminant(new)))
}

fn names(statement: &Statement) -> Vec<Name> {
    let mut names = Vec::new();
    statement.expr.walk(&mut |_, name| names.extend(name));
    names
}

/// Leaves out each name that is paired with more than one other.
fn one_to_one(pairs: impl Iterator<Item = (Name, Name)>) -> NewNames {
    let pairs: FxHashSet<_> = pairs.collect();
    let mut as_old = FxHashMap::<&Name, usize>::default();
    let mut as_new = FxHashMap::<&Name, usize>::default();
    for (old, new) in &pairs {
        *as_old.entry(old).or_default() += 1;
        *as_new.entry(new).or_default() += 1;
    }
    pairs.iter().filter(|(old, new)| as_old[old] == 1 && as_new[new] == 1).cloned().collect()
}

/// Whether any function uses this global or field. A string counts as a field, since it may be used as a key.
fn mentions(code: &Code, name: &Name) -> bool {
    let string = Value::Text(name.text().clone());
    let is_mention = |part: &Expr, part_name: Option<Name>| match name {
        Name::Variable(name) => *part == Expr::Global(name.clone()),
        Name::Field(_) => {
            part_name.as_ref() == Some(name) || *part == Expr::Constant(string.clone())
        }
    };
    let users = code.functions.values().filter(|it| it.body.constants.contains(&string));
    users.flat_map(|prototype| &prototype.decompiled().statements).any(|statement| {
        let mut is_found = false;
        statement.expr.walk(&mut |part, part_name| is_found |= is_mention(part, part_name));
        is_found
    })
}

/// Whether the heap has this global, or any table with this field.
fn holds(graph: &Graph, name: &Name) -> bool {
    let key = Value::Text(name.text().clone());
    let has_key = |table: &Value| *graph.field(table, &key) != Value::Nil;
    match name {
        Name::Variable(_) => has_key(graph.globals()),
        Name::Field(_) => (0..graph.objects.len()).any(|id| has_key(&Value::Object(id))),
    }
}
