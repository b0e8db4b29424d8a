//! A finished frame: the screen and its border, in RGBA.

use image::RgbImage;

/// One composed frame of 256x144 pixels, with the 240x136 screen in its middle.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture(Box<Rows>);

/// Aligned so that no vector store straddles two cache lines.
#[derive(Clone, PartialEq, Eq)]
#[repr(align(64))]
struct Rows([PixelRow; Picture::HEIGHT]);

pub type PixelRow = [[u8; 4]; Picture::WIDTH];

impl Picture {
    /// The width with the border.
    pub const WIDTH: usize = 256;
    /// The height with the border.
    pub const HEIGHT: usize = 144;
    /// The width of the screen that carts draw on.
    pub const SCREEN_WIDTH: usize = 240;
    /// The height of the screen that carts draw on.
    pub const SCREEN_HEIGHT: usize = 136;
    /// The width of the border at the left and right.
    pub const BORDER_X: usize = 8;
    /// The height of the border at the top and bottom.
    pub const BORDER_Y: usize = 4;

    /// Every pixel as R, G, B, 255, row by row, border included.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.0.0.as_flattened()
    }

    /// The same pixels, for a host to draw over.
    pub fn pixels_mut(&mut self) -> &mut [[u8; 4]] {
        self.0.0.as_flattened_mut()
    }

    /// The 240x136 screen.
    pub fn screen(&self) -> RgbImage {
        self.without_margin(Self::BORDER_X, Self::BORDER_Y)
    }

    /// The screen with its border, 256x144.
    pub fn with_border(&self) -> RgbImage {
        self.without_margin(0, 0)
    }

    /// The CRC-32 of the R, G, B bytes, border included, as in a `--digest` file.
    pub fn digest(&self) -> u32 {
        let mut crc = crc32fast::Hasher::new();
        let mut rgb = [[0; 12]; Self::WIDTH * 2];
        for rows in self.pixels().chunks(Self::WIDTH * 8) {
            for (packed, four) in rgb.iter_mut().zip(rows.as_chunks::<4>().0) {
                let [a, b, c, d] = four.map(|pixel| u32::from_le_bytes(pixel) & 0xFF_FFFF);
                let words = [a | b << 24, b >> 8 | c << 16, c >> 16 | d << 8];
                packed.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
            }
            crc.update(rgb.as_flattened());
        }
        crc.finalize()
    }

    pub(crate) fn row_mut(&mut self, row: usize) -> &mut PixelRow {
        &mut self.0.0[row]
    }

    fn without_margin(&self, left: usize, top: usize) -> RgbImage {
        let (width, height) = (Self::WIDTH - 2 * left, Self::HEIGHT - 2 * top);
        RgbImage::from_fn(width as u32, height as u32, |x, y| {
            let [r, g, b, _] = self.0.0[y as usize + top][x as usize + left];
            image::Rgb([r, g, b])
        })
    }
}

impl Default for Picture {
    /// A black picture.
    fn default() -> Self {
        // A constant goes straight into the box. Made at run time, it would first fill 36 fresh pages of the stack.
        Self(Box::new(const { Rows([[[0, 0, 0, 255]; Self::WIDTH]; Self::HEIGHT]) }))
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Picture({:08x})", self.digest())
    }
}
