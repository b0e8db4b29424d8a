//! Expressions: operators, fields, calls and table constructors.

use std::rc::Rc;

use cartwheel_machine::cart::tokens::TokenKind;

use super::super::builtins::STRING_FUNCTIONS;
use super::super::terms::{
    BOOLEAN, Call, Key, NIL, NUMBER, Node, Object, Results, Site, Slot, Table, Text, Values,
};
use super::{Expression, Parser};

/// The items of a list up to this one are told apart, as those of `{ "Start", "scenes.play" }` should be.
const LAST_NAMED_INDEX: i64 = 8;
const UNARY_PRIORITY: u8 = 12;

/// How tightly an operator binds to its left and to its right, as in Lua's own parser.
fn priority(operator: &[u8]) -> Option<(u8, u8)> {
    Some(match operator {
        b"or" => (1, 1),
        b"and" => (2, 2),
        b"<" | b">" | b"<=" | b">=" | b"~=" | b"==" => (3, 3),
        b"|" | b"~" | b"&" | b"<<" | b">>" => (4, 4),
        b".." => (9, 8),
        b"+" | b"-" | b"*" | b"/" | b"//" | b"%" => (10, 10),
        b"^" => (14, 13),
        _ => return None,
    })
}

/// Takes the escapes that a name, a pattern or code for `load` is likely to have.
fn unescaped(text: &str) -> String {
    let parts = text.split("\\\\").map(|part| part.replace("\\n", "\n").replace('\\', ""));
    parts.collect::<Vec<_>>().join("\\")
}

impl Parser<'_> {
    pub(super) fn variable(&mut self, name: &[u8]) -> Expression {
        let local = |name: &[u8]| Some(self.locals.iter().rfind(|local| local.name == name)?.node);
        match (local(name), local(b"_ENV")) {
            (Some(variable), _) => Expression::Variable(variable),
            (None, table) => Expression::Field {
                table: table.unwrap_or(NIL),
                key: Key::Named(String::from_utf8_lossy(name).into()),
            },
        }
    }

    pub(super) fn node_of(&mut self, expression: Expression) -> Node {
        match expression {
            Expression::Value(node) | Expression::Variable(node) => node,
            Expression::Integer(number) => self.graph.text(Text::Integer(number)),
            Expression::String(text) => self.graph.text(Text::Literal(text.clone())),
            Expression::Field { table, key } => self.graph.read(table, Slot::of(&key)),
            Expression::Call(results) => results.first,
            Expression::Varargs => self.function.varargs,
        }
    }

    pub(super) fn value(&mut self) -> Node {
        let expression = self.expression(0);
        self.node_of(expression)
    }

    /// What `expression` gives at the end of a list.
    fn all_of(&mut self, expression: Expression) -> Values {
        match expression {
            Expression::Call(results) => results.values(),
            Expression::Varargs => Values::any_number_of(self.function.varargs),
            single => Values { fixed: vec![self.node_of(single)], rest: None },
        }
    }

    pub(super) fn values(&mut self) -> Values {
        let mut fixed = Vec::new();
        loop {
            let expression = self.expression(0);
            if !self.take(",") {
                let last = self.all_of(expression);
                return Values { fixed: [fixed, last.fixed].concat(), rest: last.rest };
            }
            fixed.push(self.node_of(expression));
        }
    }

    /// Takes operators that bind tighter than `limit`.
    fn expression(&mut self, limit: u8) -> Expression {
        self.nested(|parser| {
            let mut left = parser.operand();
            while let Some((_, right_limit)) = priority(parser.peek()).filter(|it| it.0 > limit) {
                let operator = parser.next();
                parser.site.is_conditional |= matches!(operator, b"and" | b"or");
                let right = parser.expression(right_limit);
                left = Expression::Value(parser.operation(left, operator, right));
            }
            left
        })
    }

    fn operation(&mut self, left: Expression, operator: &[u8], right: Expression) -> Node {
        match operator {
            b"and" => self.node_of(right),
            b"or" => {
                let either = self.graph.node();
                for side in [left, right] {
                    let side = self.node_of(side);
                    self.graph.flow(side, either);
                }
                either
            }
            b".." => {
                let joined = Text::Joined(self.node_of(left), self.node_of(right));
                self.graph.text(joined)
            }
            b"<" | b">" | b"<=" | b">=" | b"~=" | b"==" => {
                for side in [left, right] {
                    if let Expression::String(text) = side {
                        self.graph.singled_out.insert(text);
                    }
                }
                BOOLEAN
            }
            _ => NUMBER,
        }
    }

    fn operand(&mut self) -> Expression {
        if self.is_at_string() {
            return self.string();
        }
        match self.next() {
            b"" | b"nil" => Expression::Value(NIL),
            b"true" | b"false" => Expression::Value(BOOLEAN),
            b"..." => Expression::Varargs,
            b"function" => Expression::Value(self.function_value(false)),
            b"{" => {
                let table = self.graph.table();
                Expression::Value(self.constructor(table))
            }
            operator @ (b"not" | b"-" | b"#" | b"~") => match self.expression(UNARY_PRIORITY) {
                Expression::Integer(number) if operator == b"-" => Expression::Integer(-number),
                _ => Expression::Value(if operator == b"not" { BOOLEAN } else { NUMBER }),
            },
            numeral @ ([b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => {
                let integer = String::from_utf8_lossy(numeral).parse();
                integer.map_or(Expression::Value(NUMBER), Expression::Integer)
            }
            _ => {
                self.at -= 1;
                self.suffixed()
            }
        }
    }

    fn string(&mut self) -> Expression {
        let token = &self.tokens[self.at];
        let inside = String::from_utf8_lossy(token.inside().unwrap_or_default());
        let text =
            if token.kind == TokenKind::Quoted { unescaped(&inside).into() } else { inside.into() };
        self.at += 1;
        Expression::String(text)
    }

    /// A name or an expression in brackets, with the fields and calls after it.
    pub(super) fn suffixed(&mut self) -> Expression {
        let is_protecting = matches!(self.peek(), b"pcall" | b"xpcall");
        let mut expression = match self.next() {
            b"(" => {
                let value = self.value();
                self.take(")");
                Expression::Value(value)
            }
            name => self.variable(name),
        };
        loop {
            expression = if self.take(".") {
                Expression::Field { table: self.node_of(expression), key: self.field_name() }
            } else if self.take("[") {
                Expression::Field { table: self.node_of(expression), key: self.bracketed_key() }
            } else if self.take(":") {
                let object = self.node_of(expression);
                Expression::Call(self.method_call(object))
            } else if matches!(self.peek(), b"(" | b"{") || self.is_at_string() {
                let (callee, site) = (self.node_of(expression), self.here());
                let arguments = self.nested(|parser| {
                    let takes_function = parser.peek_at(1) == b"function";
                    parser.site.is_protected |= is_protecting && takes_function;
                    parser.arguments()
                });
                Expression::Call(self.graph.call(callee, arguments, site))
            } else {
                return expression;
            };
        }
    }

    fn here(&self) -> Site {
        let token = self.tokens.get(self.at).or(self.tokens.last());
        Site { line: self.lines_before + token.map_or(0, |token| token.line), ..self.site }
    }

    fn bracketed_key(&mut self) -> Key {
        let key = self.expression(0);
        self.take("]");
        self.key_of(key)
    }

    fn key_of(&mut self, key: Expression) -> Key {
        match key {
            Expression::String(name) => Key::Named(name),
            Expression::Integer(index @ 1..=LAST_NAMED_INDEX) => {
                Key::Named(index.to_string().into())
            }
            Expression::Integer(_) => Key::Computed(NUMBER),
            computed => Key::Computed(self.node_of(computed)),
        }
    }

    fn method_call(&mut self, object: Node) -> Results {
        let of_strings = STRING_FUNCTIONS.into_iter().find(|name| name.as_bytes() == self.peek());
        let (method, site) = (self.field_name(), self.here());
        let call = Call {
            callee: self.graph.read(object, Slot::of(&method)),
            arguments: self.arguments().after(object),
            results: self.graph.results(),
            site,
        };
        let results = call.results;
        if let Some(function) = of_strings {
            self.graph.call_string_function(function, &call);
        }
        self.graph.add_call(call);
        results
    }

    fn arguments(&mut self) -> Values {
        if !self.take("(") {
            let only = self.nested(Self::operand);
            return self.all_of(only);
        }
        let values = if self.peek() == b")" { Values::default() } else { self.values() };
        self.take(")");
        values
    }

    /// Reads from after the opening brace.
    fn constructor(&mut self, table: Table) -> Node {
        let mut index = 0;
        while !self.take("}") && !self.peek().is_empty() {
            if self.peek_at(1) == b"=" || self.peek() == b"[" {
                let key = if self.take("[") { self.bracketed_key() } else { self.field_name() };
                self.take("=");
                let name = if let Key::Named(name) = &key { Some(name.clone()) } else { None };
                // A map's objects of all layers share a table, and a game may pick those of one.
                let is_label =
                    self.is_data && matches!(name.as_deref(), Some("name" | "type" | "class"));
                let value = match self.field_value(table, name) {
                    text @ Expression::String(_) if !is_label => self.node_of(text),
                    other => {
                        let node = self.node_of(other);
                        self.graph.mixed(node)
                    }
                };
                self.single_out(&key);
                self.graph.store(table, &key, value);
            } else {
                index += 1;
                self.item(table, index);
            }
            self.at += usize::from(matches!(self.peek(), b"," | b";"));
        }
        self.graph.object(Object::Table(table))
    }

    fn item(&mut self, list: Table, index: i64) {
        let key = self.key_of(Expression::Integer(index));
        let values = match self.field_value(list, None) {
            // A level's cells need no node each.
            Expression::Integer(_) => Values { fixed: vec![NUMBER], rest: None },
            other => self.all_of(other),
        };
        self.graph.store(list, &key, values.get(0));
        if let Some(rest) = values.rest {
            self.graph.store(list, &Key::Computed(NUMBER), rest);
        }
    }

    /// `name` is `None` for an item of a list.
    fn field_value(&mut self, outer: Table, name: Option<Rc<str>>) -> Expression {
        if !self.take("{") {
            return self.expression(0);
        }
        let table = *self.inner_tables.entry((outer, name)).or_insert_with(|| self.graph.table());
        Expression::Value(self.nested(|parser| parser.constructor(table)))
    }
}
