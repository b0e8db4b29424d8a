//! The drawing calls, a file per family. Each takes time bounded by the screen, whatever its
//! arguments. This file has what they share: the canvas, and its simplest calls.
//!
//! The algorithms are TIC-80's, by Vadim Grigoruk, down to their rounding: a cart needs the same pixels.

mod clip;
mod compose;
mod ellipse;
mod flood;
mod line;
mod map;
mod pen;
mod sheet;
mod shuffle;
mod sprite;
mod stamp;
mod text;
mod textri;
mod texture;
mod triangle;
#[cfg(test)]
mod twins;

pub use clip::Clip;
pub use compose::{PixelOrigin, compose, origin};
pub use map::{MapView, mget, mset};
use pen::{NARROW, Pen, Strip, blend, fill, sixteen};
pub use sheet::Sheet;
pub use sprite::Sprite;
pub use stamp::{ColourKey, Orientation};
pub use text::Layout;
pub use texture::{Source, Vertex};
use triangle::{BAND, Lanes};

use crate::ram::{self, Ram, nibble};

pub const WIDTH: usize = crate::Picture::SCREEN_WIDTH;
pub const HEIGHT: usize = crate::Picture::SCREEN_HEIGHT;
const ROW_BYTES: usize = WIDTH / 2;

/// The drawing state outside RAM.
#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub clip: Clip,
    /// Band by band. Empty while it is all zero, as it is for most carts.
    depth: Vec<Lanes<f64>>,
}

impl State {
    pub fn heap_size(&self) -> usize {
        size_of_val(&self.depth[..])
    }
}

/// The selected video bank, ready to be drawn on.
pub struct Canvas<'a> {
    pub ram: &'a mut Ram,
    pub state: &'a mut State,
}

impl Canvas<'_> {
    pub fn cls(&mut self, colour: i32) {
        let (clip, colour) = (self.state.clip, self.mapped(colour));
        if clip == Clip::default() {
            self.ram.video_mut()[..ram::SCREEN_SIZE].fill(colour * 0x11);
            self.state.depth.clear();
            return;
        }
        let (columns, rows) = (clip.columns(0..i64::MAX), clip.rows(0..i64::MAX));
        for row in rows.clone() {
            if let Some(band) = self.state.depth.chunks_mut(WIDTH).nth(row / BAND) {
                band[columns.clone()].iter_mut().for_each(|depths| depths[row % BAND] = 0.0);
            }
        }
        fill(self.ram.video_mut(), columns, rows, colour);
    }

    #[inline]
    pub fn pix(&mut self, x: i32, y: i32, colour: i32) {
        self.pen(colour).plot(x, y);
    }

    /// The stored colour, whatever the clip; 0 off screen.
    #[inline]
    pub fn pixel(&self, x: i32, y: i32) -> u8 {
        if !Clip::default().contains(x, y) {
            return 0;
        }
        nibble(self.ram.video(), y as usize * WIDTH + x as usize)
    }

    #[inline]
    pub fn rect(&mut self, x: i32, y: i32, width: i32, height: i32, colour: i32) {
        // Only the columns wrap: TIC-80 counts the rows off.
        let [y, height] = [y, height].map(i64::from);
        self.pen(colour).fill(span(x, width), y..y + height);
    }

    pub fn rectb(&mut self, x: i32, y: i32, width: i32, height: i32, colour: i32) {
        let (mut pen, columns, rows) = (self.pen(colour), span(x, width), span(y, height));
        for row in [rows.start, rows.end - 1] {
            pen.fill(columns.clone(), row..row + 1);
        }
        for column in [columns.start, columns.end - 1] {
            pen.fill(column..column + 1, rows.clone());
        }
    }

    #[inline]
    fn palette_map(&self) -> u64 {
        u64::from_le_bytes(
            *self.ram.array(Ram::bank_start(self.ram.overlay_selected) + ram::PALETTE_MAP),
        )
    }

    /// What a colour argument paints.
    #[inline]
    fn mapped(&self, colour: i32) -> u8 {
        (self.palette_map() >> ((colour & 15) * 4) & 15) as u8
    }

    /// A pen for what a colour argument paints.
    #[inline]
    fn pen(&mut self, colour: i32) -> Pen<'_> {
        Pen { colour: self.mapped(colour), clip: self.state.clip, screen: self.ram.video_mut() }
    }
}

/// The sum wraps as it does in TIC-80, where NaN is the most negative int.
#[inline]
fn span(start: i32, length: i32) -> std::ops::Range<i64> {
    start.into()..start.wrapping_add(length).into()
}

/// Truncates as x86 does for TIC-80: NaN and huge values land far off screen.
#[inline]
fn trunc(value: f32) -> i32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    return unsafe { std::arch::x86_64::_mm_cvttss_si32(std::arch::x86_64::_mm_set_ss(value)) };
    #[cfg(not(target_arch = "x86_64"))]
    if value.abs() < 2_147_483_648.0 { value as i32 } else { i32::MIN }
}
