//! All that a save does to a running game. docs/architecture.md has a glossary and a worked example.
//!
//! | step | what it does | where |
//! |---|---|---|
//! | trial | runs the edited cart's set-up in the game's own VM, notes what it built, and undoes it | `record`, `compiled`, `names` |
//! | match | finds which new function and object stands for which old one, and which live one | `code`, `merge::pairing`, `merge::identity` |
//! | merge | lists the changes to the live heap, on plain data | the rest of `merge` |
//! | patch | makes those changes | `patch`, `c` |
//!
//! `apply` takes the steps in turn.

mod apply;
mod code;
mod compiled;
mod merge;
mod names;
mod patch;
mod record;
mod report;

pub use apply::{Origin, reload};
pub use compiled::on_load;
pub use report::Reloaded;
