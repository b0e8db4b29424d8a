//! The functions of a chunk and the locals that each can see, as its text declares them.
//!
//! A running game cannot tell this: Lua frees a top level's code once it has run, and never makes the functions
//! of a module that is not required. So the text is compiled again, in a state of its own.

use std::ops::Range;

use cartwheel_machine::cart::tokens::code_tokens;
use rustc_hash::FxHashMap;

use super::layout::{Proto, items, string_bytes};
use super::lines::with_compiled;
use super::show::is_name;

/// A chunk's functions in the order in which they begin, which is also that of their serials. The top level is first.
#[derive(Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    /// The first function of each shape.
    by_shape: FxHashMap<Shape, usize>,
}

pub struct Function {
    /// As in `function NAME(` or `NAME = function`.
    pub name: Option<String>,
    pub first_line: u32,
    pub last_line: u32,
    /// The line of each instruction but the last, which is the return that Lua adds.
    pub lines: Vec<u32>,
    pub shape: Shape,
    locals: Vec<Local>,
    /// `None` for the top level.
    maker: Option<Maker>,
    /// A `local function` can see its own name.
    is_local: bool,
}

struct Local {
    name: Vec<u8>,
    /// The instructions in which it can be seen.
    scope: Range<usize>,
}

/// The function round another, and its instruction that makes the inner one.
#[derive(Clone, Copy)]
struct Maker {
    function: usize,
    pc: usize,
}

/// Tells a function from all others of its chunk, but for a twin on the same line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape([i32; 5]);

impl Shape {
    pub fn of(code: &Proto) -> Self {
        Self([
            code.first_line,
            code.last_line,
            code.code_size,
            code.constant_count,
            code.upvalue_count,
        ])
    }
}

/// A local variable: its function, and its place among the locals of that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Declaration {
    pub function: usize,
    pub index: usize,
}

impl Declaration {
    pub fn is_at_top_level(self) -> bool {
        self.function == 0
    }
}

impl Outline {
    /// It is empty if the text does not compile.
    pub fn of(text: &[u8]) -> Self {
        let mut outline = Self::default();
        let _ = with_compiled(text, |top_level| outline.add(top_level, None));
        let words: Vec<_> = code_tokens(text).map(|token| token.text).collect();
        let keywords = (0..words.len()).filter(|&at| words[at] == b"function");
        for (function, at) in outline.functions.iter_mut().skip(1).zip(keywords) {
            function.name = defined_name(&words[..at], &words[at + 1..]);
            function.is_local = words[..at].ends_with(&[b"local"]);
        }
        outline
    }

    fn add(&mut self, code: &Proto, maker: Option<Maker>) {
        // SAFETY: a function keeps its arrays and names alive.
        let locals = unsafe {
            items(code.locals, code.local_count).iter().map(|local| Local {
                name: string_bytes(local.name).into(),
                scope: local.start as usize..local.end as usize,
            })
        };
        let (function, shape) = (self.functions.len(), Shape::of(code));
        self.by_shape.entry(shape).or_insert(function);
        self.functions.push(Function {
            name: None,
            first_line: code.first_line as u32,
            last_line: code.last_line as u32,
            lines: code.statement_lines().collect(),
            shape,
            locals: locals.collect(),
            maker,
            is_local: false,
        });
        for (pc, inner) in code.inner() {
            self.add(inner, Some(Maker { function, pc }));
        }
    }

    /// Which function `code` is. `None` if it was compiled from another version of the text.
    pub fn find(&self, code: &Proto) -> Option<usize> {
        self.find_shape(Shape::of(code))
    }

    pub fn find_shape(&self, shape: Shape) -> Option<usize> {
        self.by_shape.get(&shape).copied()
    }

    /// The name that `code` was defined with, unless a twin on its line leaves that in doubt.
    pub fn name_of(&self, code: &Proto) -> Option<&str> {
        let (function, later) = self.functions[self.find(code)?..].split_first()?;
        let mut on_its_line = later.iter().take_while(|it| it.first_line == function.first_line);
        let has_twin = on_its_line.any(|it| it.shape == function.shape);
        function.name.as_deref().filter(|_| !has_twin)
    }

    /// The local of an outer function that `name` means in this one, whether or not this one uses it.
    pub fn outer_local(&self, function: usize, name: &[u8]) -> Option<Declaration> {
        let inner = &self.functions[function];
        let Maker { function, pc } = inner.maker?;
        let is_meant = |local: &Local| {
            local.name == name
                && local.scope.start <= pc + usize::from(inner.is_local)
                && pc < local.scope.end
        };
        match self.functions[function].locals.iter().rposition(is_meant) {
            Some(index) => Some(Declaration { function, index }),
            None => self.outer_local(function, name),
        }
    }

    /// The local that a function is the first value of, as in `local function f` or `local f = function`.
    pub fn own_local(&self, function: usize) -> Option<Declaration> {
        let Maker { function, pc } = self.functions[function].maker?;
        let index =
            self.functions[function].locals.iter().rposition(|it| it.scope.start == pc + 1)?;
        Some(Declaration { function, index })
    }

    /// The local that `name` means at the end of the chunk.
    pub fn final_local(&self, name: &[u8]) -> Option<Declaration> {
        let top_level = self.functions.first()?;
        let is_meant = |it: &Local| it.name == name && it.scope.end > top_level.lines.len();
        Some(Declaration { function: 0, index: top_level.locals.iter().rposition(is_meant)? })
    }
}

/// The name of a function, given the words before and after its keyword.
fn defined_name(before: &[&[u8]], after: &[&[u8]]) -> Option<String> {
    let name = match (before, after.iter().position(|word| *word == b"(")?) {
        ([.., name, b"="], 0) if is_name(name) => name.to_vec(),
        (_, 0) => return None,
        (_, length) => after[..length].concat(),
    };
    String::from_utf8(name).ok()
}
