//! The clip rectangle.

use std::ops::Range;

use super::{HEIGHT, WIDTH};

/// Columns `left..right` of rows `top..bottom`. Unless empty, it lies within the screen.
#[derive(Clone, Copy, PartialEq)]
pub struct Clip {
    pub(super) left: i32,
    pub(super) top: i32,
    pub(super) right: i32,
    pub(super) bottom: i32,
}

impl Default for Clip {
    #[inline]
    fn default() -> Self {
        Self::new(0, 0, WIDTH as i32, HEIGHT as i32)
    }
}

impl Clip {
    /// Nothing is drawn under it.
    pub const EMPTY: Self = Self { left: 0, top: 0, right: 0, bottom: 0 };

    #[inline]
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self {
            left: x.max(0),
            top: y.max(0),
            right: x.wrapping_add(width).min(WIDTH as i32),
            bottom: y.wrapping_add(height).min(HEIGHT as i32),
        }
    }

    #[inline]
    pub(crate) fn contains(self, x: i32, y: i32) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    #[inline]
    pub(super) fn columns(self, wanted: Range<i64>) -> Range<usize> {
        overlap(wanted, self.left, self.right)
    }

    #[inline]
    pub(super) fn rows(self, wanted: Range<i64>) -> Range<usize> {
        overlap(wanted, self.top, self.bottom)
    }

    /// Whether the box with this corner and size lies wholly to one side.
    #[inline]
    pub(super) fn misses(self, x: i64, y: i64, width: i64, height: i64) -> bool {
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
