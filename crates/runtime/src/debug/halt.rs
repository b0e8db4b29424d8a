//! A stop in the middle of a frame, as a front end shows it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::here::Here;
use super::listing::Holder;
use super::variables::{HolderKind, holder_of, serial};
use crate::CartError;

/// Where the game stands, and why.
#[derive(Clone, Debug)]
pub struct Halt {
    /// Counts the session's halts, from 1.
    pub number: u64,
    /// The frame that it is in.
    pub frame: u64,
    /// What has stopped it.
    pub cause: Cause,
    /// Innermost first. A place in this row is a level.
    pub stack: Vec<StackFrame>,
}

/// Why the game has stopped.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// It is at the first line of the play, or as far back as can be reached.
    Start,
    /// A step has ended.
    Step,
    /// It was asked to.
    Pause,
    /// A save has been applied, and the frame has begun again.
    Reload,
    /// The breakpoint with this id; and why its condition could not be told, if it could not.
    Breakpoint(u64, Option<String>),
    /// The data breakpoint with this id, and the values before and after.
    Change(u64, String, String),
    /// The frame fails here.
    Error(Arc<CartError>),
}

/// One call of a Lua function.
#[derive(Clone, Debug)]
pub struct StackFrame {
    /// The function's name, which may be any text.
    pub name: String,
    /// The file as errors name it, and the line. Code that was given to `load` has none.
    pub place: Option<(String, u32)>,
    /// That file as it was when this code was loaded.
    pub text: Arc<[u8]>,
    /// Its parameters and local variables.
    pub locals: Holder,
    /// The variables that it takes from the functions round it.
    pub upvalues: Holder,
}

impl Here<'_> {
    pub(super) fn stack(self) -> Vec<StackFrame> {
        let (mut stack, mut texts) = (Vec::new(), FxHashMap::<String, Arc<[u8]>>::default());
        for call in self.calls() {
            let (mut place, mut text) = (None, Arc::default());
            if let Some((source, line)) = self.line_of(&call) {
                let (file, line) = source.origin(line);
                text =
                    texts.entry(file.into()).or_insert_with(|| source.text_of(file).into()).clone();
                place = Some((file.into(), line));
            }
            stack.push(StackFrame {
                name: self.name_of(&call),
                text,
                place,
                locals: Holder::of(holder_of(&call)),
                upvalues: Holder::of(HolderKind::Object(
                    serial(&call.function()).unwrap_or_default(),
                )),
            });
        }
        stack
    }
}
