//! Tests for carts: golden frames from tapes, scripts in Lua, and a search for crashes.
//!
//! From `cargo test`, [`assert_golden`] checks one frame and [`assert_suite`] runs what
//! `cartwheel test` would. The rest is what that command is made of.

mod assertions;
mod bless;
mod coverage;
mod difference;
mod find;
mod fuzz;
mod game;
mod golden;
mod outcome;
mod pins;
mod pool;
mod script;
mod suite;
mod tape_test;

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::{Limits, Patience};

pub use assertions::{assert_golden, assert_suite};
pub use find::SuiteError;
pub use fuzz::{Finding, FuzzReport, FuzzSettings, fuzz};
pub use outcome::{Change, Outcome, Problem, Replay};
pub use suite::{Progress, Suite};

/// How tests run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// For each cart, unless its tape sets others; and for a script's own code.
    pub limits: Limits,
    /// The longest that one test of a script may take, its carts' frames included.
    pub script_timeout: Option<Duration>,
    /// Whether to make the goldens match what the tests show.
    pub bless: bool,
    /// How many tests run at once.
    pub jobs: NonZero<usize>,
    /// Where to note which of the carts' lines run.
    pub coverage: Option<crate::Coverage>,
    /// For tests that run while their files are being edited.
    pub patience: Patience,
    /// The carts whose size has been looked at, which once for all tests is enough.
    measured: Arc<Mutex<HashSet<String>>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            script_timeout: Some(Duration::from_secs(60)),
            bless: false,
            jobs: all_cores(),
            coverage: None,
            patience: Patience::default(),
            measured: Arc::default(),
        }
    }
}

fn all_cores() -> NonZero<usize> {
    thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN)
}
