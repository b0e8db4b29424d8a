//! Comparing two pictures of one size, and saying where they differ.

use std::fmt;
use std::io::Cursor;

use image::{ImageFormat, Pixel, Rgb, RgbImage, Rgba, RgbaImage};

const MARK: Rgb<u8> = Rgb([255, 0, 80]);

pub(super) struct Difference {
    count: usize,
    /// x, y, width and height.
    pub region: [u32; 4],
    /// The first pixel that differs: where, expected and actual.
    first: (u32, u32, Rgba<u8>, Rgba<u8>),
    /// The actual picture, faded, with the differing pixels marked.
    pub picture: RgbImage,
}

impl Difference {
    /// `None` if the two are the same.
    pub fn between(expected: &RgbaImage, actual: &RgbImage) -> Option<Self> {
        let differs = |x, y| *expected.get_pixel(x, y) != actual.get_pixel(x, y).to_rgba();
        let mut places = actual.enumerate_pixels().map(|(x, y, _)| (x, y));
        let (x, y) = places.find(|&(x, y)| differs(x, y))?;
        let first = (x, y, *expected.get_pixel(x, y), actual.get_pixel(x, y).to_rgba());

        let (top, mut left, mut right, mut bottom, mut count) = (y, x, x, y, 0);
        let picture = RgbImage::from_fn(actual.width(), actual.height(), |x, y| {
            if !differs(x, y) {
                return Rgb([16 + actual.get_pixel(x, y).to_luma()[0] / 4; 3]);
            }
            (left, right, bottom, count) = (left.min(x), right.max(x), bottom.max(y), count + 1);
            MARK
        });
        let region = [left, top, right - left + 1, bottom - top + 1];
        Some(Self { count, region, first, picture })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (x, y, expected, actual) = self.first;
        let [left, top, width, height] = self.region;
        match self.count {
            1 => write!(f, "1 pixel differs: ")?,
            n => {
                write!(f, "{n} pixels differ, within {width}x{height} at {left},{top}; for one, ")?
            }
        }
        write!(f, "{x},{y} is {}, not {}", hex(actual), hex(expected))
    }
}

fn hex(Rgba([r, g, b, alpha]): Rgba<u8>) -> String {
    let alpha = if alpha == 255 { String::new() } else { format!(" with alpha {alpha}") };
    format!("#{r:02x}{g:02x}{b:02x}{alpha}")
}

pub(super) fn png(picture: &RgbImage) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, ImageFormat::Png).expect("encoding to memory cannot fail");
    bytes.into_inner()
}
