//! What a comparison has found. Its text may hold a cart's own words.

use std::collections::BTreeMap;

use cartwheel_machine::Picture;

use super::{Edit, LostFunction};
use crate::debug::ConsoleCall;

#[derive(Default)]
pub struct Comparison {
    /// How many frames both versions finished.
    pub frames: u64,
    /// How the files that were used differ.
    pub edits: Vec<Edit>,
    /// A sentence for each value that differs from the start, such as `WALK is 3, was 2`.
    pub edited_values: Vec<String>,
    /// The first difference of each kind, in the order in which they came about.
    pub findings: Vec<Finding>,
    pub verdict: Verdict,
    /// Whether the heaps were too large to compare after every frame, so that a brief difference may have been missed.
    pub has_skipped_frames: bool,
    /// The first frame whose picture differs, old and new.
    pub first_drawings: Option<[Drawing; 2]>,
    /// The frames of the new version that were asked for.
    pub new_drawings: BTreeMap<u64, Drawing>,
}

impl Comparison {
    pub fn finding(&self, kind: FindingKind) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.kind == kind)
    }

    /// The first frame in which a player could tell the two apart, or one of them failed.
    pub fn first_noticeable(&self) -> Option<u64> {
        use FindingKind::{Ending, Picture, Sound, Trace};
        self.findings
            .iter()
            .find(|finding| matches!(finding.kind, Picture | Sound | Trace | Ending))
            .map(|finding| finding.frame)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    Random,
    Variable,
    /// RAM outside the video banks.
    Memory,
    Picture,
    Sound,
    Trace,
    /// A version fails or exits.
    Ending,
}

pub struct Finding {
    pub kind: FindingKind,
    pub frame: u64,
    /// How many instructions into the frame it comes about.
    pub(super) position: u64,
    /// Whether it is of the game's state, and not only of how that is shown.
    pub is_of_play: bool,
    pub headline: String,
    /// Lines that name the code.
    pub details: Vec<String>,
    pub suspect: Option<Suspect>,
    /// The edits to the very lines whose calls differ. They are to blame, whatever else has gone another way.
    pub edited_calls: Vec<Edit>,
}

/// The edit that took effect last before a finding came about.
pub struct Suspect {
    /// `None` for an edited value whose line is not known.
    pub edit: Option<Edit>,
    /// How it took effect, such as `WALK is read at main.lua:4`.
    pub account: String,
}

#[derive(Default)]
pub enum Verdict {
    /// No variable has gone another way.
    #[default]
    SamePlay,
    /// The play differs, but runs the same functions. If all that differs is a variable that starts with another value, this names it.
    OtherPlay(Option<String>),
    /// The new version never runs these functions, which it still has, in the order in which the old one came to them.
    Lost(Vec<LostFunction>),
}

/// A frame, with the call that drew each pixel.
pub struct Drawing {
    pub picture: Picture,
    /// Each call that shows, and the pixels of the screen in which it does, as `y * 240 + x`, rising.
    pub calls: Vec<(ConsoleCall, Vec<usize>)>,
}
