//! The system font, which `print` draws with.

use std::io::Cursor;
use std::sync::OnceLock;

/// The system font as RAM holds it: 256 glyphs of 8 rows, leftmost pixel in the lowest bit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Font(pub [u8; 2048]);

impl Font {
    /// Reads 16x16 cells of 8x8 pixels, light on dark. `None` unless the image is 128x128.
    pub fn from_image(image: &image::DynamicImage) -> Option<Self> {
        if (image.width(), image.height()) != (128, 128) {
            return None;
        }
        let mut bytes = [0; 2048];
        for (x, y, &image::LumaA([light, alpha])) in image.to_luma_alpha8().enumerate_pixels() {
            let glyph = y / 8 * 16 + x / 8;
            let ink = light >= 128 && alpha >= 128;
            bytes[(glyph * 8 + y % 8) as usize] |= u8::from(ink) << (x % 8);
        }
        Some(Self(bytes))
    }
}

impl Default for Font {
    /// The built-in font.
    fn default() -> Self {
        static BUILT_IN: OnceLock<Option<Font>> = OnceLock::new();
        // The file has a bit for each pixel. Taking those as they are spares a twentieth of a short run.
        let decode = || {
            let (file, mut rows) = (Cursor::new(include_bytes!("font.png")), [0u8; 2048]);
            png::Decoder::new(file).read_info().ok()?.next_frame(&mut rows).ok()?;
            Some(Self(std::array::from_fn(|at| {
                let (glyph, y) = (at / 8, at % 8);
                rows[(glyph / 16 * 8 + y) * 16 + glyph % 16].reverse_bits()
            })))
        };
        BUILT_IN.get_or_init(decode).clone().expect("font.png is a 128x128 PNG of 1 bit a pixel")
    }
}

#[test]
fn the_built_in_font_is_what_its_image_shows() {
    let image = image::load_from_memory(include_bytes!("font.png")).unwrap();
    assert_eq!(Some(Font::default()), Font::from_image(&image));
}
