//! Tests for carts.
//!
//! From `cargo test`, [`assert_golden`] checks one frame and [`assert_suite`] runs what
//! `cartwheel test` would.

mod account;
mod annotated;
mod assertions;
mod bless;
mod cause;
mod coverage;
mod difference;
mod find;
mod finish;
mod fuzz;
mod game;
mod goal_frames;
mod goals;
mod golden;
mod outcome;
mod passed;
mod pins;
mod pool;
mod repair;
mod script;
mod search;
mod solve;
mod suite;
mod tape_test;
mod web_speed;

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use cartwheel_runtime::Limits;
use parking_lot::Mutex;

use crate::project::FileReader;

pub(crate) use account::Account;
pub(crate) use annotated::Annotated;
pub use assertions::{assert_golden, assert_suite};
pub(crate) use cause::Cause;
pub(crate) use fuzz::{Finding, FuzzSettings, fuzz};
pub(crate) use goal_frames::goal_frames;
pub(crate) use outcome::{Change, Outcome, Problem, Replay};
pub(crate) use passed::check_revision;
pub(crate) use repair::{Mended, Repaired, repair};
pub(crate) use search::SearchSettings;
pub(crate) use solve::{BestTry, Hints, Phase, Solved, solve};
pub(crate) use suite::{Progress, Suite};
pub(crate) use web_speed::{WebSpeed, web_speed};

/// How tests run.
#[derive(Clone)]
pub(crate) struct Settings {
    /// For each cart, unless its tape sets others; and for a script's own code.
    pub limits: Limits,
    /// The longest that one test of a script may take, its carts' frames included.
    pub script_timeout: Option<Duration>,
    /// Whether to make the goldens match what the tests show.
    pub bless: bool,
    /// Whether to bless even a play that has lost its way.
    pub force: bool,
    /// A git revision to compare failing tests with, in place of the version that passed.
    pub against: Option<String>,
    /// How many tests run at once.
    pub jobs: NonZero<usize>,
    /// Where to note which of the carts' lines run.
    pub coverage: Option<cartwheel_runtime::Coverage>,
    /// For tests that run while their files are being edited.
    pub reader: FileReader,
    /// The carts whose size has been looked at, which once for all tests is enough.
    pub measured: Arc<Mutex<HashSet<String>>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            script_timeout: Some(Duration::from_secs(60)),
            bless: false,
            force: false,
            against: None,
            jobs: all_cores(),
            coverage: None,
            reader: FileReader::default(),
            measured: Arc::default(),
        }
    }
}

fn all_cores() -> NonZero<usize> {
    thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN)
}
