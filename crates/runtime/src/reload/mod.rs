//! Hot reload: applies a save to a running game, as a three-way merge of Lua heaps. It knows nothing of files or of
//! watching them. docs/architecture.md has a glossary, and `merge` a worked example.
//!
//! | step | what it does | where |
//! |---|---|---|
//! | trial | runs the edited cart's set-up in the game's own VM, records what it built, and undoes it | `origin`, `record`, `compiled`, `chance` |
//! | decompile | turns the prototypes that differ back into statements | `bytecode`, `decompile`, `idioms` |
//! | match | finds the edited and the live counterpart of each base prototype, name and object | `code`, `align`, and `renames`, `pairing` and `identity` in `merge` |
//! | replay | plays the frames that built live objects again, with and without the edit | `past`, `play` |
//! | merge | plans the changes to the live heap, on plain data | the rest of `merge` |
//! | patch | makes those changes | `patch`, `c` |
//!
//! `apply` takes the steps in turn, and `save` holds what they share.

mod align;
mod apply;
mod bytecode;
mod call_graph;
mod chance;
mod code;
mod compiled;
mod decompile;
mod heap;
mod idioms;
mod merge;
mod modules;
mod origin;
mod past;
mod patch;
mod play;
mod record;
mod report;
mod save;
mod version;

pub use align::align;
pub use apply::reload;
pub use compiled::on_load;
pub use origin::Origin;
pub use past::{Births, Past};
pub use report::Reloaded;
