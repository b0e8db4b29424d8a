//! A stop in the middle of a frame, as a front end shows it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::inspect::Container;
use crate::lua::MidFrameCopy;
use crate::{CartError, Inspector};

/// Where the game stands, and why.
#[derive(Clone, Debug)]
pub struct Halt {
    /// Counts the session's halts, from 1.
    pub number: u64,
    /// The frame that it is in.
    pub frame: u64,
    /// What has stopped it.
    pub cause: Cause,
    /// Innermost first. A stack level is an index into this.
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
    pub locals: Container,
    /// The variables that it takes from the functions round it.
    pub upvalues: Container,
}

/// The game in the middle of a frame.
pub struct Stop {
    pub copy: MidFrameCopy,
    pub stack: Vec<StackFrame>,
    pub is_at_function_entry: bool,
}

impl Stop {
    pub fn of(game: Inspector) -> Self {
        let mut texts = FxHashMap::<String, Arc<[u8]>>::default();
        let stack = game.calls().map(|call| {
            let (mut place, mut text) = (None, Arc::default());
            if let Some((source, line)) = game.line_of(&call) {
                let (file, line) = source.place(line);
                text = texts
                    .entry(file.clone())
                    .or_insert_with(|| source.text_of(&file).into())
                    .clone();
                place = Some((file, line));
            }
            let (locals, upvalues) = (Container::locals_of(&call), Container::upvalues_of(&call));
            StackFrame { name: game.name_of(&call), place, text, locals, upvalues }
        });
        Self {
            // SAFETY: the state stands still.
            copy: unsafe { MidFrameCopy::of(game.lua) },
            stack: stack.collect(),
            is_at_function_entry: is_at_function_entry(game),
        }
    }
}

/// Whether the innermost function has only just been called. Its first instruction may also start a turn of a loop.
pub fn is_at_function_entry(game: Inspector) -> bool {
    game.calls().next().is_some_and(|call| {
        call.pc() == 0 && call.code().is_some_and(|code| code.loop_starts().all(|pc| pc > 0))
    })
}
