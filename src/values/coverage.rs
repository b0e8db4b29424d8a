//! Which lines of a cart and its modules have run.

use std::collections::BTreeMap;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;

/// For each file, and each of its lines that has code, whether that has run.
type Files = BTreeMap<String, BTreeMap<u32, bool>>;

/// The lines that have run, in every console that was given a clone of this as
/// [`Options::coverage`](crate::Options). A module counts once it has been required.
#[derive(Clone, Debug, Default)]
pub struct Coverage(pub(crate) Arc<Mutex<Files>>);

// A panic cannot leave it half made, and released programs pass settings through `catch_unwind`.
impl UnwindSafe for Coverage {}
impl RefUnwindSafe for Coverage {}

impl Coverage {
    /// For each file, as errors name it, and each of its lines that has code, whether that has run.
    pub fn files(&self) -> BTreeMap<String, BTreeMap<u32, bool>> {
        self.0.lock().clone()
    }
}
