//! All that a save does to a running game. docs/architecture.md has a glossary and a worked example.
//!
//! | step | what it does | where |
//! |---|---|---|
//! | trial | runs the edited cart's set-up in the game's own VM, notes what it built, and undoes it | `origin`, `record`, `compiled` |
//! | read | turns the functions that differ back into statements | `bytecode`, `reading` |
//! | match | finds which new function, name and object stands for which old one, and which live one | `code`, `renames`, `align`, `merge::pairing`, `merge::identity` |
//! | merge | lists the changes to the live heap, on plain data | the rest of `merge` |
//! | patch | makes those changes | `patch`, `c` |
//!
//! `apply` takes the steps in turn.

mod align;
mod apply;
mod bytecode;
mod code;
mod compiled;
mod merge;
mod origin;
mod patch;
mod reading;
mod record;
mod renames;
mod report;

pub use align::align;
pub use apply::reload;
pub use compiled::on_load;
pub use origin::Origin;
pub use report::Reloaded;
