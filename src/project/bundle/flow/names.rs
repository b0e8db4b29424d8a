//! The strings that may be at a node, found by walking the edges back to where each starts.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Graph;
use super::name::Name;
use super::strings::StringLibrary;
use super::terms::{NIL, Node, Object, Slot, Table, Text, Values};

type Names = BTreeSet<Name>;

/// Past any of these, what is left of a name counts as unknown.
const DEPTH_LIMIT: usize = 64;
const COMBINATION_LIMIT: usize = 20_000;
const STEP_LIMIT: usize = 2_000_000;
const ITEM_LIMIT: usize = 8;
/// How many parts a name is taken to have at most, if `table.concat` joins it from a list of unknown length.
const SEGMENT_LIMIT: usize = 4;
/// Stands for what a function gives `gsub` to put in.
const GAP_MARK: char = '\u{1}';

pub(super) struct Tracer<'a> {
    graph: &'a Graph,
    /// A node that is still being traced has the unknown name, which ends any circle.
    traced: FxHashMap<Node, Names>,
    strings: StringLibrary,
    /// Whether it leaves out each name that may not really get there.
    is_strict: bool,
    depth: usize,
    steps: usize,
}

fn unknown() -> Names {
    Names::from([Name::unknown()])
}

impl<'a> Tracer<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (traced, strings) = Default::default();
        Self { graph, traced, strings, is_strict: false, depth: 0, steps: 0 }
    }

    pub fn strict(graph: &'a Graph) -> Self {
        Self { is_strict: true, ..Self::new(graph) }
    }

    pub fn names(&mut self, node: Node) -> Names {
        let (mut names, mut seen, mut pending) = (Names::new(), FxHashSet::default(), vec![node]);
        while let Some(node) = pending.pop() {
            self.steps += 1;
            if let Some(text) = self.graph.text_of(node) {
                let starting_here = self.names_of_text(node, text);
                self.steps += starting_here.len();
                names.extend(starting_here);
            } else if self.steps > STEP_LIMIT {
                names.insert(Name::unknown());
            } else if !self.is_strict || self.graph.is_sure(node) {
                names.extend(self.graph.is_incomplete(node).then(Name::unknown));
                pending.extend(self.graph.sources(node).iter().filter(|&&it| seen.insert(it)));
            }
        }
        names
    }

    fn names_of_text(&mut self, node: Node, text: &Text) -> Names {
        if let Some(names) = self.traced.get(&node) {
            return names.clone();
        }
        if self.depth == DEPTH_LIMIT {
            return unknown();
        }
        self.traced.insert(node, unknown());
        self.depth += 1;
        let names = match text {
            Text::Literal(text)
                if self.is_strict && (text.is_empty() || self.graph.singled_out.contains(text)) =>
            {
                Names::new()
            }
            // A counter may start from a number that is never used as it is.
            Text::Integer(_) if self.is_strict => Names::new(),
            Text::Literal(text) => Names::from([Name::exactly(&**text)]),
            Text::Integer(number) => Names::from([Name::exactly(number.to_string())]),
            Text::Number => Names::from([Name::number()]),
            Text::Unknown => unknown(),
            Text::Joined(left, right) => {
                let (left, right) = (self.names(*left), self.names(*right));
                self.join(&left, &right)
            }
            Text::Made { function, arguments } => self.made(function, arguments),
            Text::Concatenated { list, separator } => {
                let mut names = Names::new();
                for &object in self.graph.objects(*list) {
                    match object {
                        Object::Table(list) => names.extend(self.concatenated(list, *separator)),
                        Object::Unknown => names.extend(unknown()),
                        _ => {}
                    }
                }
                names
            }
        };
        self.depth -= 1;
        self.traced.insert(node, names.clone());
        names
    }

    fn join(&mut self, left: &Names, right: &Names) -> Names {
        // Not every world need have every level.
        if self.is_strict && left.len() > 1 && right.len() > 1 {
            return Names::new();
        }
        let is_too_many = left.len() * right.len() > COMBINATION_LIMIT || self.steps > STEP_LIMIT;
        let anything = unknown();
        let (left, right) = match is_too_many {
            true if left.len() > right.len() => (&anything, right),
            true => (left, &anything),
            false => (left, right),
        };
        self.steps += left.len() * right.len();
        left.iter().flat_map(|left| right.iter().map(|right| left.followed_by(right))).collect()
    }

    fn concatenated(&mut self, list: Table, separator: Node) -> Names {
        let graph = self.graph;
        let is_filled = |node: &Node| !graph.sources(*node).is_empty();
        let item = |index: usize| graph.find_slot(list, Slot::Named(index.to_string().into()));
        let nothing = Names::from([Name::exactly("")]);
        let separator = if separator == NIL { nothing.clone() } else { self.names(separator) };
        if graph.find_slot(list, Slot::Computed).is_some_and(|it| is_filled(&it)) {
            let items = graph.find_slot(list, Slot::Items).unwrap_or(NIL);
            return self.in_any_order(items, &separator);
        }
        let mut names = nothing;
        for (index, item) in (1..).map_while(item).take_while(is_filled).enumerate() {
            if index > 0 {
                names = self.join(&names, &separator);
            }
            let item = self.names(item);
            names = self.join(&names, &item);
        }
        names
    }

    /// What a list gives whose length and order are not known.
    fn in_any_order(&mut self, items: Node, separator: &Names) -> Names {
        let items = self.names(items);
        if self.is_strict || items.len() > ITEM_LIMIT {
            return unknown();
        }
        let (mut all, mut longest) = (items.clone(), items.clone());
        for _ in 1..SEGMENT_LIMIT {
            longest = self.join(&longest, separator);
            longest = self.join(&longest, &items);
            all.extend(longest.clone());
        }
        all
    }

    fn made(&mut self, function: &str, arguments: &Values) -> Names {
        // With no string here, it is an object's own method of that name.
        let subjects = self.names(arguments.get(0));
        if subjects.is_empty() {
            return subjects;
        }
        match function {
            // Their captures are not told apart.
            "find" | "gmatch" | "match" if self.is_strict => Names::new(),
            "byte" | "len" | "packsize" => Names::from([Name::number()]),
            "format" => subjects.iter().flat_map(|it| self.formatted(it, arguments)).collect(),
            "find" | "gmatch" | "gsub" | "lower" | "match" | "rep" | "reverse" | "sub"
            | "upper" => self.evaluated(function, arguments).unwrap_or_else(unknown),
            _ => unknown(),
        }
    }

    fn formatted(&mut self, format: &Name, arguments: &Values) -> Names {
        let Some(format) = format.exact() else { return unknown() };
        let mut pieces = format.split('%');
        let mut names = Names::from([Name::exactly(pieces.next().unwrap_or_default())]);
        for (index, piece) in (1..).zip(pieces) {
            let after_width = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            let (value, text) =
                match (piece.strip_prefix('s'), after_width.strip_prefix(['d', 'i'])) {
                    (Some(text), _) => (self.names(arguments.get(index)), text),
                    (_, Some(text)) => (Names::from([Name::number()]), text),
                    _ => return self.join(&names, &unknown()),
                };
            names = self.join(&names, &value);
            names = self.join(&names, &Names::from([Name::exactly(text)]));
        }
        names
    }

    /// What the real function gives for each choice of arguments, if all of those are known.
    fn evaluated(&mut self, function: &str, arguments: &Values) -> Option<Names> {
        let mut choices = vec![Vec::new()];
        for (index, argument) in arguments.all().enumerate() {
            let is_worked_out =
                function == "gsub" && index == 2 && !self.graph.objects(argument).is_empty();
            let names = if is_worked_out {
                Names::from([Name::exactly(GAP_MARK)])
            } else {
                self.names(argument)
            };
            let texts: Vec<&str> = names.iter().map(Name::exact).collect::<Option<_>>()?;
            if texts.is_empty() && Some(argument) == arguments.rest {
                break;
            }
            if texts.is_empty() || choices.len() * texts.len() > COMBINATION_LIMIT {
                return None;
            }
            let longer = choices.iter().flat_map(|choice: &Vec<String>| {
                texts.iter().map(|text| [&choice[..], &[text.to_string()]].concat())
            });
            choices = longer.collect();
        }
        let mut names = Names::new();
        for choice in choices {
            let results = self.strings.call(function, choice)?;
            names.extend(results.iter().map(|it| Name::with_gaps_at(GAP_MARK, it)));
        }
        Some(names)
    }
}
