//! The code that a state runs, and the files that it came from.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use cartwheel_machine::rng::Rng;

use super::layout::{Counts, Proto, string_bytes};
use crate::Cart;
use crate::cart::Module;

/// The code that a state runs. It changes with a reload, and is part of a snapshot.
#[derive(Clone)]
pub struct Program {
    pub cart: Cart,
    /// The modules loaded so far, by the names that Lua knows their chunks by.
    pub modules: BTreeMap<String, Required>,
    /// Those of them that were first required in play, in that order.
    pub late: Vec<LateModule>,
}

/// A module that was first required after `BOOT`, and what it began with, so that it can be run again alike.
#[derive(Clone)]
pub struct LateModule {
    pub required: Required,
    pub counts: Counts,
    pub rng: Rng,
}

/// A module, and the name and `package.path` by which it was found.
#[derive(Clone)]
pub struct Required {
    pub module: Arc<Module>,
    pub name: String,
    pub path: String,
}

impl Program {
    pub fn new(cart: &Cart) -> Self {
        Self { cart: cart.clone(), modules: BTreeMap::new(), late: Vec::new() }
    }

    /// The cart's chunk is named without its folder, since a cart can catch an error and draw it.
    pub fn main_chunk(&self) -> &str {
        self.cart.file_name()
    }

    /// The text that a function was compiled from, unless that was a string given to `load`.
    pub fn source_of(&self, function: &Proto) -> Option<Source> {
        // SAFETY: a function keeps its chunk's name alive.
        let chunk = unsafe { string_bytes(function.source.as_ref()?) }.strip_prefix(b"@")?;
        if chunk == self.main_chunk().as_bytes() {
            return Some(Source::Cart(self.cart.clone()));
        }
        Some(Source::Module(self.modules.get(str::from_utf8(chunk).ok()?)?.module.clone()))
    }
}

/// The text of one chunk.
#[derive(Clone)]
pub enum Source {
    /// With the files that it includes.
    Cart(Cart),
    Module(Arc<Module>),
}

impl Source {
    pub fn code(&self) -> &[u8] {
        match self {
            Self::Cart(cart) => cart.code(),
            Self::Module(module) => &module.source,
        }
    }

    /// [`origin`](Self::origin), with a copy of the file's name.
    pub fn place(&self, line: u32) -> (String, u32) {
        let (file, line) = self.origin(line);
        (file.into(), line)
    }

    /// The file that has a line of the code, and the line's number there.
    pub fn origin(&self, line: u32) -> (&str, u32) {
        match self {
            Self::Cart(cart) => {
                let (file, line) = cart.origin(line as usize);
                (file, line as u32)
            }
            Self::Module(module) => (&module.name, line),
        }
    }

    /// The text of a file that [`origin`](Self::origin) names.
    pub fn text_of(&self, file: &str) -> &[u8] {
        match self {
            Self::Cart(cart) => cart.text_of(file),
            Self::Module(module) => &module.source,
        }
    }

    /// Whether both are of one loading of the file.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.code(), other.code())
    }
}

/// A line of a chunk. `Display` gives the file and line that a person knows it by.
#[derive(Clone)]
pub struct Place {
    pub source: Source,
    pub line: u32,
}

impl Place {
    pub fn is(&self, other: &Self) -> bool {
        self.line == other.line && self.source.is(&other.source)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line) = self.source.origin(self.line);
        write!(f, "{file}:{line}")
    }
}
