//! Reads Lua, and adds its variables, assignments and calls to the graph. It accepts any bytes.

mod copies;
mod expressions;

use std::rc::Rc;

use cartwheel_machine::cart::tokens::{Token, code_tokens};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Graph;
use super::terms::{
    Function, GLOBALS, Key, NIL, NUMBER, Node, Object, Results, Site, Slot, Table, Use, Values,
};

/// Lua compiles nothing that nests over 200 deep, and each of its levels is up to three of ours.
const DEPTH_LIMIT: usize = 600;
/// Lua allows a function 200 locals. Each name is looked for among all that are in scope.
const LOCALS_LIMIT: usize = 2000;

/// Gives the function that the whole file is. `is_data` is for a map or the like that has been turned into Lua.
pub(super) fn chunk(graph: &mut Graph, code: &[u8], site: Site, is_data: bool) -> Function {
    let (varargs, results) = (graph.node(), graph.results());
    let function = Function { parameters: Vec::new(), varargs, results, template: None };
    let globals = graph.object(Object::Table(GLOBALS));
    let mut parser = Parser::new(graph, code, function.clone(), site);
    parser.locals.push(Local { name: b"_ENV", node: globals });
    parser.is_data = is_data;
    while !parser.peek().is_empty() {
        parser.statements();
        parser.next();
    }
    function
}

struct Parser<'a> {
    graph: &'a mut Graph,
    code: &'a [u8],
    is_data: bool,
    /// How many lines of its file come before the code.
    lines_before: usize,
    tokens: Vec<Token<'a>>,
    /// The names of the functions that the code gives to `pcall`.
    protected: FxHashSet<&'a [u8]>,
    at: usize,
    locals: Vec<Local<'a>>,
    /// The function that is being read.
    function: Function,
    site: Site,
    loops: Vec<Loop>,
    /// Constructors at the same place within a list share a table, so a level's many objects cost as one.
    inner_tables: FxHashMap<(Table, Option<Rc<str>>), Table>,
    depth: usize,
}

struct Local<'a> {
    name: &'a [u8],
    node: Node,
}

/// A `for key, value in pairs(table)` that is being read.
struct Loop {
    key: Node,
    value: Node,
    table: Node,
}

/// What has been read, before it is known whether it is assigned to or stands for several values.
enum Expression {
    Value(Node),
    Integer(i64),
    String(Rc<str>),
    Variable(Node),
    Field { table: Node, key: Key },
    Call(Results),
    Varargs,
}

impl<'a> Parser<'a> {
    fn new(graph: &'a mut Graph, code: &'a [u8], function: Function, site: Site) -> Self {
        let tokens: Vec<Token> = code_tokens(code).collect();
        let calls = tokens
            .windows(4)
            .filter(|it| it[0].text == b"pcall" && matches!(it[3].text, b")" | b","));
        Self {
            graph,
            code,
            is_data: false,
            lines_before: site.line,
            protected: calls.map(|call| call[2].text).collect(),
            tokens,
            at: 0,
            locals: Vec::new(),
            function,
            site,
            loops: Vec::new(),
            inner_tables: FxHashMap::default(),
            depth: 0,
        }
    }

    fn peek_at(&self, distance: usize) -> &'a [u8] {
        self.tokens.get(self.at + distance).map_or(b"", |token| token.text)
    }

    /// Empty at the end.
    fn peek(&self) -> &'a [u8] {
        self.peek_at(0)
    }

    fn next(&mut self) -> &'a [u8] {
        let text = self.peek();
        self.at += 1;
        text
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text.as_bytes();
        self.at += usize::from(is_next);
        is_next
    }

    fn is_at_string(&self) -> bool {
        self.tokens.get(self.at).is_some_and(|token| token.inside().is_some())
    }

    fn is_at_block_end(&self) -> bool {
        matches!(self.peek(), b"" | b"end" | b"else" | b"elseif" | b"until")
    }

    /// Reads with `read`, and then forgets the locals and conditions that it met.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let (locals, site) = (self.locals.len(), self.site);
        self.depth += 1;
        if self.depth > DEPTH_LIMIT || locals > LOCALS_LIMIT {
            self.at = self.tokens.len();
        }
        let result = read(self);
        self.depth -= 1;
        self.locals.truncate(locals);
        self.site = site;
        result
    }

    fn declare_parameter(&mut self, name: &'a [u8]) -> Node {
        let node = self.graph.open_node();
        self.locals.push(Local { name, node });
        node
    }

    fn declare(&mut self, name: &'a [u8], value: Node) -> Node {
        let node = self.graph.node();
        self.graph.flow(value, node);
        self.locals.push(Local { name, node });
        node
    }

    fn single_out(&mut self, key: &Key) {
        if let Key::Named(name) = key {
            self.graph.singled_out.insert(name.clone());
        }
    }

    fn field_name(&mut self) -> Key {
        let name = self.next();
        Key::Named(String::from_utf8_lossy(name).into())
    }

    fn names(&mut self) -> Vec<&'a [u8]> {
        let mut names = vec![self.next()];
        while self.take(",") {
            names.push(self.next());
        }
        names
    }

    fn statements(&mut self) {
        while !self.is_at_block_end() {
            self.statement();
        }
    }

    /// A block, and its `end`.
    fn block(&mut self) {
        self.nested(Self::statements);
        self.take("end");
    }

    fn statement(&mut self) {
        match self.next() {
            b";" | b"break" => {}
            b"goto" => self.at += 1,
            b"::" => self.at += 2,
            b"do" => self.block(),
            // Its body is read next, as a `do` block.
            b"while" => _ = self.value(),
            b"repeat" => self.nested(|parser| {
                parser.statements();
                parser.take("until");
                parser.value();
            }),
            b"if" => self.nested(Self::branches),
            b"for" => self.nested(Self::for_loop),
            b"function" => self.function_statement(),
            b"local" if self.take("function") => {
                let name = self.next();
                let variable = self.declare(name, NIL);
                let function = self.named_function(name, false);
                self.graph.flow(function, variable);
            }
            b"local" => {
                let names = self.names();
                let values = if self.take("=") { self.values() } else { Values::default() };
                for (index, name) in names.into_iter().enumerate() {
                    self.declare(name, values.get(index));
                }
            }
            b"return" if self.is_at_block_end() || self.peek() == b";" => {}
            b"return" => {
                let values = self.values();
                self.graph.give(&values, self.function.results);
            }
            _ => {
                self.at -= 1;
                self.call_or_assignment();
            }
        }
    }

    fn branches(&mut self) {
        loop {
            self.value();
            self.take("then");
            self.site.is_conditional = true;
            self.nested(Self::statements);
            if !self.take("elseif") {
                break;
            }
        }
        self.take("else");
        self.block();
    }

    fn for_loop(&mut self) {
        let names = self.names();
        let is_numeric = self.next() == b"=";
        let counts = is_numeric || self.peek() == b"ipairs";
        let values = self.values();
        let turn = match is_numeric {
            true => Values::default(),
            false => self.graph.call(values.get(0), values.skip(1), self.site).values(),
        };
        let mut variables = Vec::new();
        for (index, name) in names.into_iter().enumerate() {
            if counts && index == 0 {
                // As a key it then leads only to a list's items, and not to its methods.
                self.locals.push(Local { name, node: NUMBER });
            } else {
                variables.push(self.declare(name, turn.get(index)));
            }
        }
        let outer_loops = self.loops.len();
        if let [key, value] = variables[..] {
            self.loops.push(Loop { key, value, table: values.get(1) });
        }
        self.take("do");
        self.block();
        self.loops.truncate(outer_loops);
    }

    fn function_statement(&mut self) {
        let name = self.next();
        let (mut target, mut is_method) = (self.variable(name), false);
        while matches!(self.peek(), b"." | b":") {
            is_method = self.next() == b":";
            target = Expression::Field { table: self.node_of(target), key: self.field_name() };
        }
        let function = self.named_function(name, is_method);
        self.assign(target, function);
    }

    fn named_function(&mut self, name: &[u8], is_method: bool) -> Node {
        self.nested(|parser| {
            parser.site.is_protected |= parser.protected.contains(name);
            parser.function_value(is_method)
        })
    }

    fn function_value(&mut self, is_method: bool) -> Node {
        let first = self.at;
        let mut function = self.parameters_and_body(is_method);
        function.template = self.template(first, is_method);
        self.graph.functions.push(function);
        self.graph.object(Object::Function(self.graph.functions.len() - 1))
    }

    fn parameters_and_body(&mut self, is_method: bool) -> Function {
        self.nested(|parser| {
            let mut names = Vec::from_iter(is_method.then_some(&b"self"[..]));
            parser.take("(");
            if parser.peek() != b")" {
                names.extend(parser.names());
            }
            parser.take(")");
            names.retain(|name| name != b"...");
            let function = Function {
                parameters: names.into_iter().map(|name| parser.declare_parameter(name)).collect(),
                varargs: parser.graph.open_node(),
                results: parser.graph.results(),
                template: None,
            };
            let outer = std::mem::replace(&mut parser.function, function);
            parser.statements();
            parser.take("end");
            std::mem::replace(&mut parser.function, outer)
        })
    }

    fn call_or_assignment(&mut self) {
        let mut targets = vec![self.suffixed()];
        while self.take(",") {
            targets.push(self.suffixed());
        }
        if self.take("=") {
            let values = self.values();
            for (index, target) in targets.into_iter().enumerate() {
                self.assign(target, values.get(index));
            }
        }
    }

    fn assign(&mut self, target: Expression, value: Node) {
        match target {
            Expression::Variable(NUMBER) => {}
            Expression::Variable(variable) => {
                self.graph.flow(value, variable);
                self.graph.mark_as_mixed(variable);
            }
            Expression::Field { table, key } => {
                self.single_out(&key);
                let Some(source) = self.loops.iter().find(|it| key == Key::Computed(it.key)) else {
                    return self.graph.write(table, key, value);
                };
                self.graph.add_use(table, Use::Attach { slot: Slot::Parents, from: source.table });
                if value != source.value {
                    self.graph.write(table, Key::Copied(source.key), value);
                }
            }
            _ => {}
        }
    }
}
