//! Encoding PNG files, and decoding those that come from outside without the panic that the png crate has for some.

use std::error::Error;
use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, ImageFormat, PixelWithColorType};

/// png 0.18.1 accepts a palette that ends within a colour, and then panics when it looks colours up.
pub(crate) fn check_palette(info: &png::Info) -> Result<(), &'static str> {
    let length = info.palette.as_ref().map_or(0, |palette| palette.len());
    if info.color_type == png::ColorType::Indexed && !length.is_multiple_of(3) {
        return Err("its palette ends within a colour");
    }
    Ok(())
}

pub fn decode(file: &[u8]) -> Result<DynamicImage, Box<dyn Error>> {
    check_palette(png::Decoder::new(Cursor::new(file)).read_info()?.info())?;
    Ok(image::load_from_memory_with_format(file, ImageFormat::Png)?)
}

pub fn encode<P: PixelWithColorType<Subpixel = u8>>(image: &ImageBuffer<P, Vec<u8>>) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).expect("writing to memory cannot fail");
    file.into_inner()
}
