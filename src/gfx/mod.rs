//! The drawing calls, a file per family. Each takes time bounded by the screen, whatever its
//! arguments. This file has what they share: the clip rectangle, pixels and spans.

mod compose;
mod ellipse;
mod flood;
mod line;
mod map;
mod sheet;
mod shuffle;
mod sprite;
mod stamp;
mod text;
mod textri;
mod texture;
mod triangle;

use std::ops::Range;

pub use compose::compose;
pub use map::{MapView, mget, mset};
pub use sheet::Sheet;
pub use sprite::Sprite;
pub use stamp::{ColourKey, Orientation};
pub use text::Layout;
pub use texture::{Source, Vertex};

use crate::ram::{self, Ram, VideoBank, nibble, set_nibble};

pub const WIDTH: usize = crate::Picture::SCREEN_WIDTH;
pub const HEIGHT: usize = crate::Picture::SCREEN_HEIGHT;
const ROW_BYTES: usize = WIDTH / 2;

/// Columns `left..right` of rows `top..bottom`. Unless empty, it lies within the screen.
#[derive(Clone, Copy, PartialEq)]
pub struct Clip {
    left: i32,
    top: i32,
    right: i32,
    bottom: i32,
}

impl Default for Clip {
    fn default() -> Self {
        Self::new(0, 0, WIDTH as i32, HEIGHT as i32)
    }
}

impl Clip {
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self {
            left: x.max(0),
            top: y.max(0),
            right: x.wrapping_add(width).min(WIDTH as i32),
            bottom: y.wrapping_add(height).min(HEIGHT as i32),
        }
    }

    #[inline]
    fn contains(self, x: i32, y: i32) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    #[inline]
    fn columns(self, wanted: Range<i64>) -> Range<usize> {
        overlap(wanted, self.left, self.right)
    }

    #[inline]
    fn rows(self, wanted: Range<i64>) -> Range<usize> {
        overlap(wanted, self.top, self.bottom)
    }

    /// Whether the box with this corner and size lies wholly to one side.
    #[inline]
    fn misses(self, x: i64, y: i64, width: i64, height: i64) -> bool {
        x >= self.right.into()
            || y >= self.bottom.into()
            || x.saturating_add(width) <= self.left.into()
            || y.saturating_add(height) <= self.top.into()
    }
}

#[inline]
fn overlap(wanted: Range<i64>, low: i32, high: i32) -> Range<usize> {
    let (start, end) = (wanted.start.max(low.into()), wanted.end.min(high.into()));
    if start < end { start as usize..end as usize } else { 0..0 }
}

/// The drawing state outside RAM.
#[derive(Clone, Default)]
pub struct State {
    pub clip: Clip,
    /// Empty while it is all zero, as it is for most carts.
    depth: Vec<f64>,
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
        for row in self.state.depth.chunks_mut(WIDTH).take(rows.end).skip(rows.start) {
            row[columns.clone()].fill(0.0);
        }
        fill(self.ram.video_mut(), columns, rows, colour);
    }

    #[inline]
    pub fn pix(&mut self, x: i32, y: i32, colour: i32) {
        self.plot(x, y, self.mapped(colour));
    }

    /// The stored colour, whatever the clip; 0 off screen.
    #[inline]
    pub fn pixel(&self, x: i32, y: i32) -> u8 {
        if !Clip::default().contains(x, y) {
            return 0;
        }
        nibble(self.ram.video(), y as usize * WIDTH + x as usize)
    }

    pub fn rect(&mut self, x: i32, y: i32, width: i32, height: i32, colour: i32) {
        let [x, y, width, height] = [x, y, width, height].map(i64::from);
        self.fill(x..x + width, y..y + height, self.mapped(colour));
    }

    pub fn rectb(&mut self, x: i32, y: i32, width: i32, height: i32, colour: i32) {
        let [x, y, width, height] = [x, y, width, height].map(i64::from);
        let colour = self.mapped(colour);
        for row in [y, y + height - 1] {
            self.fill(x..x + width, row..row + 1, colour);
        }
        for column in [x, x + width - 1] {
            self.fill(column..column + 1, y..y + height, colour);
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

    #[inline]
    fn plot(&mut self, x: i32, y: i32, colour: u8) {
        if self.state.clip.contains(x, y) {
            set_nibble(self.ram.video_mut(), y as usize * WIDTH + x as usize, colour);
        }
    }

    #[inline]
    fn fill(&mut self, columns: Range<i64>, rows: Range<i64>, colour: u8) {
        let clip = self.state.clip;
        fill(self.ram.video_mut(), clip.columns(columns), clip.rows(rows), colour);
    }
}

/// Sixteen pixels of one colour.
#[inline]
fn sixteen(colour: u8) -> u64 {
    u64::from(colour) * 0x1111_1111_1111_1111
}

/// Replaces the masked pixels of the sixteen that start at byte `at`.
#[inline]
fn blend(screen: &mut VideoBank, at: usize, pixels: u64, mask: u64) {
    let bytes = screen[at..].first_chunk_mut().expect("the palette follows the screen");
    *bytes = (u64::from_le_bytes(*bytes) & !mask | pixels & mask).to_le_bytes();
}

/// Paints a rectangle that has been clipped, sixteen pixels at a time.
#[inline]
fn fill(screen: &mut VideoBank, columns: Range<usize>, rows: Range<usize>, colour: u8) {
    if columns.is_empty() {
        return;
    }
    let pixels = sixteen(colour);
    let (first, last) = (columns.start / 16, (columns.end - 1) / 16);
    let first_mask = u64::MAX << (columns.start % 16 * 4);
    let last_mask = u64::MAX >> (60 - (columns.end - 1) % 16 * 4);
    for row in rows {
        let mut mask = first_mask;
        for word in first..last {
            blend(screen, row * ROW_BYTES + word * 8, pixels, mask);
            mask = u64::MAX;
        }
        blend(screen, row * ROW_BYTES + last * 8, pixels, mask & last_mask);
    }
}

/// Truncates as x86 does for TIC-80: NaN and huge values land far off screen.
#[inline]
fn trunc(value: f32) -> i32 {
    if value.abs() < 2_147_483_648.0 { value as i32 } else { i32::MIN }
}
