//! Which pixels a console call writes, even those that it leaves in the colour that they had.
//!
//! Comparing before with after would miss those. So the call is also tried on a copy whose screen is inverted: a pixel
//! that the call does not write comes out different in the two, and one that it writes comes out the same.

use std::ops::Range;

use super::Machine;
use crate::gfx::{HEIGHT, WIDTH};
use crate::ram::{self, SCREEN_SIZE, VideoBank};

/// What kind of thing a console call does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It may write any pixels, in colours that do not depend on the screen.
    Draw,
    Plot {
        x: i32,
        y: i32,
    },
    /// A flood fill, which reads the screen, and changes each pixel that it writes.
    Flood,
    Poke {
        cell: i32,
        bits: i32,
    },
    /// `memcpy`, or `memset` with `from` the same as `to`.
    Copy {
        to: i32,
        from: i32,
        size: i32,
    },
    Sound,
    Random,
    Trace,
    /// It changes something, but no pixel.
    Other,
}

impl Effect {
    pub fn is_drawing(self) -> bool {
        matches!(self, Self::Draw | Self::Plot { .. } | Self::Flood)
    }
}

impl Machine {
    /// Carries out `call`, and gives the pixels that it has written in the selected bank, as `y * 240 + x`.
    pub fn pixels_written_by(
        &mut self,
        effect: Effect,
        call: &mut dyn FnMut(&mut Self),
    ) -> Vec<usize> {
        let pixels_of = |bits: Range<usize>| {
            (bits.start / 4..bits.end.div_ceil(4).min(WIDTH * HEIGHT)).collect()
        };
        let written = match effect {
            Effect::Draw => {
                let mut trial = self.clone();
                invert(trial.ram.video_mut());
                call(&mut trial);
                call(self);
                return same_pixels(self.ram.video(), trial.ram.video());
            }
            Effect::Flood => {
                let before = *self.ram.video();
                call(self);
                return (0..WIDTH * HEIGHT)
                    .filter(|&pixel| {
                        ram::nibble(&before, pixel) != ram::nibble(self.ram.video(), pixel)
                    })
                    .collect();
            }
            Effect::Plot { x, y } if self.gfx.clip.contains(x, y) => {
                vec![y as usize * WIDTH + x as usize]
            }
            Effect::Poke { cell: cell @ 0..0x2_0000, bits: bits @ (1 | 2 | 4 | 8) } => {
                pixels_of((cell * bits) as usize..((cell + 1) * bits) as usize)
            }
            Effect::Copy { to, from, size } => {
                match (ram::within(to, size), ram::within(from, size)) {
                    (Some(to), Some(_)) => pixels_of(to.start * 8..to.end * 8),
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        };
        call(self);
        written
    }
}

fn words(bank: &VideoBank) -> &[[u8; 8]] {
    bank[..SCREEN_SIZE].as_chunks().0
}

fn invert(bank: &mut VideoBank) {
    for word in bank[..SCREEN_SIZE].as_chunks_mut().0 {
        *word = (!u64::from_le_bytes(*word)).to_le_bytes();
    }
}

fn same_pixels(a: &VideoBank, b: &VideoBank) -> Vec<usize> {
    let mut same = Vec::new();
    for (word, (a, b)) in words(a).iter().zip(words(b)).enumerate() {
        let unlike = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if unlike != u64::MAX {
            same.extend((0..16).filter(|n| unlike >> (4 * n) & 15 == 0).map(|n| word * 16 + n));
        }
    }
    same
}
