//! Finding what the author has renamed, and spelling the old heaps with the new names.
//!
//! A name is renamed where a step reads the same before and after, but for a name that the function no
//! longer uses and one that it did not use before.

use rustc_hash::{FxHashMap, FxHashSet};

use super::align::Unmatched;
use super::code::{Code, Function};
use super::reading::{Expr, Name, Step};
use crate::lua::graph::{Graph, Home, Id, Kind, Text, Value};

/// Each old name with its new one.
pub type NewNames = FxHashMap<Name, Name>;

#[derive(Default)]
pub struct Renames {
    globals: FxHashMap<Text, Text>,
    fields: FxHashMap<Text, Text>,
    top_locals: FxHashMap<Home, Text>,
    /// By old function.
    within: FxHashMap<u64, NewNames>,
}

fn names(function: &Function) -> FxHashSet<Name> {
    let mut names = FxHashSet::default();
    for step in &function.reading().steps {
        step.expr.walk(&mut |_, name| names.extend(name));
    }
    names
}

/// The names that have changed between two versions of one function.
pub fn within(old: &Function, new: &Function) -> NewNames {
    let (before, after) = (names(old), names(new));
    let is_kept = |name: &Name| before.contains(name) && after.contains(name);
    if before.iter().all(is_kept) || after.iter().all(is_kept) {
        return NewNames::default();
    }
    let blanked =
        |step: &Step| Some(step.expr.signature(&mut |name| is_kept(&name).then_some(name)));
    let mut steps = Unmatched::new(&old.reading().steps, &new.reading().steps);
    steps.match_by(blanked, blanked);
    let changed = |step: &Step| {
        let mut names = Vec::new();
        step.expr.walk(&mut |_, name| names.extend(name.filter(|name| !is_kept(name))));
        names
    };
    let pairs =
        steps.matched.iter().flat_map(|(was, is)| changed(was).into_iter().zip(changed(is)));
    one_to_one(pairs.filter(|(was, is)| std::mem::discriminant(was) == std::mem::discriminant(is)))
}

/// Leaves out each name that is paired with more than one other.
fn one_to_one(pairs: impl Iterator<Item = (Name, Name)>) -> NewNames {
    let pairs: FxHashSet<_> = pairs.collect();
    let mut counts = FxHashMap::<_, usize>::default();
    for (was, is) in &pairs {
        [(0, was), (1, is)].into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    }
    pairs.iter().filter(|(was, is)| counts[&(0, was)] + counts[&(1, is)] == 2).cloned().collect()
}

/// Whether any function has this as a global or, unless `as_global`, as a field or a string.
fn mentions(code: &Code, name: &Text, as_global: bool) -> bool {
    let constant = Value::Text(name.clone());
    let mut users = code.functions.values().filter(|it| it.body.constants.contains(&constant));
    users.any(|function| {
        let mut is_found = false;
        for step in &function.reading().steps {
            step.expr.walk(&mut |part, found| {
                is_found |= match as_global {
                    true => *part == Expr::Global(name.clone()),
                    false => {
                        found == Some(Name::Field(name.clone()))
                            || *part == Expr::Constant(constant.clone())
                    }
                }
            });
        }
        is_found
    })
}

impl Renames {
    /// `functions` gives each old function's successor.
    pub fn find(
        code: [&Code; 2],
        [old, new, live]: [&Graph; 3],
        functions: &FxHashMap<u64, u64>,
    ) -> Self {
        let mut renames = Self::default();
        for (was, is) in functions {
            let (before, after) = (&code[0].functions[was], &code[1].functions[is]);
            let found = (before.hash != after.hash).then(|| within(before, after));
            renames
                .within
                .extend(found.filter(|found| !found.is_empty()).map(|found| (*was, found)));
        }
        if renames.within.is_empty() {
            return renames;
        }
        let homes = |graph| {
            Graph::top_cells(graph).into_iter().map(|(home, _)| home).collect::<FxHashSet<_>>()
        };
        let (old_homes, new_homes) = (homes(old), homes(new));
        let mut by_chunk = FxHashMap::<_, Vec<_>>::default();
        for (function, found) in &renames.within {
            let chunk = &code[0].chunks[code[0].functions[function].chunk].name;
            by_chunk.entry(chunk).or_default().extend(found.clone());
        }
        for (chunk, pairs) in &by_chunk {
            for pair in one_to_one(pairs.iter().cloned()) {
                let (Name::Variable(was), Name::Variable(is)) = pair else { continue };
                let [was, is] = [was, is].map(|name| Home { chunk: (*chunk).clone(), name });
                if [&was, &is].map(|it| (old_homes.contains(it), new_homes.contains(it)))
                    == [(true, false), (false, true)]
                {
                    renames.top_locals.insert(was, is.name);
                }
            }
        }
        // Changing `circ` to `rect`, or `math.floor` to `math.ceil`, renames nothing: both are still there.
        let holds = |graph: &Graph, name: &Text, is_global: bool| {
            let key = Value::Text(name.clone());
            let has_field =
                |kind: &Kind| matches!(kind, Kind::Table(it) if *it.get(&key) != Value::Nil);
            if is_global {
                *graph.global(&key) != Value::Nil
            } else {
                graph.objects.iter().any(|it| has_field(&it.kind))
            }
        };
        for pair in one_to_one(by_chunk.into_values().flatten()) {
            let (was, is, is_global) = match pair {
                (Name::Variable(was), Name::Variable(is)) => (was, is, true),
                (Name::Field(was), Name::Field(is)) => (was, is, false),
                _ => continue,
            };
            let used = [&was, &is].map(|name| code.map(|code| mentions(code, name, is_global)));
            let is_held = [(new, &was), (old, &is), (live, &is)]
                .into_iter()
                .any(|(graph, name)| holds(graph, name, is_global));
            if used == [[true, false], [false, true]] && !is_held {
                if is_global { &mut renames.globals } else { &mut renames.fields }.insert(was, is);
            }
        }
        renames
    }

    pub fn is_empty(&self) -> bool {
        self.within.is_empty()
    }

    /// How many variables and fields have a new name.
    pub fn count(&self) -> usize {
        self.globals.len() + self.fields.len() + self.top_locals.len()
    }

    pub fn global(&self, name: &Text) -> Text {
        self.globals.get(name).unwrap_or(name).clone()
    }

    pub fn field(&self, key: &Value) -> Value {
        match key {
            Value::Text(name) => Value::Text(self.fields.get(name).unwrap_or(name).clone()),
            _ => key.clone(),
        }
    }

    pub fn home(&self, home: Home) -> Home {
        Home { name: self.top_locals.get(&home).unwrap_or(&home.name).clone(), ..home }
    }

    /// The new spelling of a name that a function of the old `code` uses.
    pub fn name_in(&self, code: &Code, function: u64, name: Name) -> Name {
        let Function { body, chunk, .. } = &code.functions[&function];
        let variable = match &name {
            Name::Field(key) => return Name::Field(self.fields.get(key).unwrap_or(key).clone()),
            Name::Variable(variable) => variable.clone(),
        };
        let is_top_level = body.upvalues.iter().find(|it| it.0 == variable).map(|it| it.1);
        let is_local = body.locals.iter().any(|it| it.0 == variable);
        if is_local || is_top_level == Some(false) {
            self.within.get(&function).and_then(|it| it.get(&name)).cloned().unwrap_or(name)
        } else if is_top_level == Some(true) {
            let chunk = code.chunks[*chunk].name.clone();
            Name::Variable(self.home(Home { chunk, name: variable }).name)
        } else {
            Name::Variable(self.global(&variable))
        }
    }

    /// Gives `graph` the new names. Returns each table that has had a key changed, with both keys.
    pub fn respell(&self, graph: &mut Graph) -> Vec<(Id, Value, Value)> {
        let (globals, mut moved) = (graph.globals().id(), Vec::new());
        for (id, object) in graph.objects.iter_mut().enumerate() {
            match &mut object.kind {
                Kind::Table(table) => {
                    let before = moved.len();
                    for (key, _) in &mut table.entries {
                        let new = match &*key {
                            Value::Text(name) if globals == Some(id) => {
                                Value::Text(self.global(name))
                            }
                            other => self.field(other),
                        };
                        if new != *key {
                            moved.push((id, std::mem::replace(key, new.clone()), new));
                        }
                    }
                    if moved.len() > before {
                        table.entries.sort_by(|a, b| a.0.cmp(&b.0));
                    }
                }
                Kind::Cell { home, .. } => *home = home.take().map(|home| self.home(home)),
                Kind::Closure { function, cells } => {
                    for (name, _) in cells {
                        let found = self
                            .within
                            .get(function)
                            .and_then(|it| it.get(&Name::Variable(name.clone())));
                        if let Some(Name::Variable(new)) = found {
                            *name = new.clone();
                        }
                    }
                }
                _ => {}
            }
        }
        moved
    }
}
