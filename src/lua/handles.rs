//! What the host keeps in order to refer to a cart's objects between frames.

use std::collections::HashMap;
use std::ffi::c_int;

/// The registry's table of objects by index, and indices by object. It is made with the state.
pub const HANDLES: &std::ffi::CStr = c"cartwheel.handles";

/// Stands for an object of the cart's, and keeps it alive. The same object has the same handle. It
/// ends when the cart starts anew or a snapshot is restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    pub(super) era: u64,
    pub(super) index: i64,
}

/// What inspection keeps between calls.
#[derive(Default)]
pub struct Inspection {
    pub(super) era: u64,
    /// Each top-level local by name, found when that many had been made.
    pub(super) locals: Option<(u64, HashMap<Vec<u8>, Local>)>,
}

impl Inspection {
    /// Ends all handles.
    pub fn forget(&mut self) {
        *self = Self { era: self.era + 1, locals: None };
    }
}

/// A top-level local, as an upvalue of some function.
#[derive(Clone, Copy)]
pub struct Local {
    pub(super) function: Handle,
    pub(super) upvalue: c_int,
    pub(super) in_module: bool,
}
