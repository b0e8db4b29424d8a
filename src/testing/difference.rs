//! Comparing two pictures of one size, and saying where they differ.

use image::{Pixel, Rgb, RgbImage, Rgba, RgbaImage};

const MARK: Rgb<u8> = Rgb([255, 0, 80]);

pub(super) struct Difference {
    /// How many pixels differ, and the colours of the first.
    pub message: String,
    /// x, y, width and height.
    pub region: [u32; 4],
    /// The actual picture, faded, with the differing pixels marked.
    pub picture: RgbImage,
}

impl Difference {
    /// `None` if the two are the same.
    pub fn between(expected: &RgbaImage, actual: &RgbImage) -> Option<Self> {
        let differs = |x, y| *expected.get_pixel(x, y) != actual.get_pixel(x, y).to_rgba();
        let mut places = actual.enumerate_pixels().map(|(x, y, _)| (x, y));
        let (x, y) = places.find(|&(x, y)| differs(x, y))?;
        let (wanted, got) = (hex(*expected.get_pixel(x, y)), hex(actual.get_pixel(x, y).to_rgba()));

        let (top, mut left, mut right, mut bottom, mut count) = (y, x, x, y, 0);
        let picture = RgbImage::from_fn(actual.width(), actual.height(), |x, y| {
            if !differs(x, y) {
                return Rgb([16 + actual.get_pixel(x, y).to_luma()[0] / 4; 3]);
            }
            (left, right, bottom, count) = (left.min(x), right.max(x), bottom.max(y), count + 1);
            MARK
        });
        let (width, height) = (right - left + 1, bottom - top + 1);
        let extent = match count {
            1 => "1 pixel differs:".into(),
            n => format!("{n} pixels differ, within {width}x{height} at {left},{top}; for one,"),
        };
        let message = format!("{extent} {x},{y} is {got}, not {wanted}");
        Some(Self { message, region: [left, top, width, height], picture })
    }
}

fn hex(Rgba([r, g, b, alpha]): Rgba<u8>) -> String {
    let alpha = if alpha == 255 { String::new() } else { format!(" with alpha {alpha}") };
    format!("#{r:02x}{g:02x}{b:02x}{alpha}")
}

/// The picture as a PNG. Goldens are committed, so it has a palette to keep it small, unless row
/// callbacks have put more than 256 colours in the picture.
pub(super) fn png(picture: &RgbImage) -> Vec<u8> {
    let mut palette: Vec<[u8; 3]> = Vec::new();
    let mut index_of = |&Rgb(colour): &Rgb<u8>| {
        let known = palette.iter().position(|known| *known == colour);
        palette.extend(known.is_none().then_some(colour));
        u8::try_from(known.unwrap_or(palette.len() - 1)).ok()
    };
    let indices: Option<Vec<u8>> = picture.pixels().map(&mut index_of).collect();

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width(), picture.height());
    encoder.set_compression(png::Compression::Balanced);
    encoder.set_color(png::ColorType::Rgb);
    if indices.is_some() {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.as_flattened());
        // PNG's filters suit smooth changes of colour, and only make palette indices compress worse.
        encoder.set_filter(png::Filter::NoFilter);
    }
    let pixels = indices.as_deref().unwrap_or(picture);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    written.expect("the image has the stated size, and a vector takes any write");
    file
}
