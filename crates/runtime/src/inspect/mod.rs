//! Looking into a game, and changing it: the one engine under the prompt, the debugger, test scripts and the search.
//!
//! | file | what it adds to an [`Inspector`] |
//! |---|---|
//! | `resolve` | which variable a name means |
//! | `variables` | where that variable is, in any replay of the same frames |
//! | `evaluate` | running a snippet of Lua that a person has typed |
//! | `formula` | an expression that is worked out after every frame |
//! | `census` | all the variables that change, as numbers |
//! | `operands` | the values that an expression reads |
//! | `listing` | values as rows of text, for an editor |
//! | `objects` | values as data, for a test script |

mod census;
mod evaluate;
mod formula;
mod listing;
mod objects;
mod operands;
mod resolve;
mod snippet;
mod variables;

pub use census::{Census, Reading, Tally};
pub use evaluate::EvalError;
pub use formula::{Answer, Formula};
pub use listing::{Container, Page, Part, Shown, Size};
pub use objects::{Handle, Operation, Value};
pub use resolve::Scope;
pub use snippet::check_expression;
pub(crate) use snippet::names_after;
pub use variables::Variable;
pub(crate) use variables::{Key, serial};

pub use crate::lua::Inspector;
