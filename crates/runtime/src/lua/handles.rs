//! What the host keeps in order to refer to a cart's objects between frames.

/// The registry's table of objects by index, and indices by object. It is made with the state.
pub const HANDLES: &std::ffi::CStr = c"cartwheel.handles";

/// Stands for an object of the cart's, and keeps it alive. The same object has the same handle. It
/// ends when the cart starts anew or a snapshot is restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    pub era: u64,
    pub index: i64,
}
