//! Stands in for `device` on the targets that the sound library does not support.

use std::sync::mpsc;

use super::Playback;
use crate::terminal::output;

pub(super) fn keep_device(_: &Playback, _opening: mpsc::Sender<()>) {
    output::warn("cartwheel has no sound on this platform; playing without");
}
