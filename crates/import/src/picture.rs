//! Reading a picture from an artist's tool: a PNG, a GIF or an Aseprite file.

use cartwheel_machine::cart::Fault;
use cartwheel_machine::cart::image::{self, Image};
use cartwheel_machine::cart::pixels::{Pixel, Pixels, check_size};

use crate::aseprite::{self, Sprite};

/// Whether the file is in one of the formats of a picture, whatever its name says.
pub(crate) fn is_picture(file: &[u8]) -> bool {
    file.starts_with(image::SIGNATURE) || file.starts_with(b"GIF8") || aseprite::is_sprite(file)
}

/// `side` is the limit for `what`.
pub fn read(
    file: &[u8],
    side: usize,
    what: &str,
    warnings: &mut Vec<Fault>,
) -> Result<Pixels, Fault> {
    if aseprite::is_sprite(file) {
        Sprite::read(file)?.sheet(side, warnings)
    } else if file.starts_with(b"GIF8") {
        from_gif(file, side, what, warnings)
    } else {
        Image::open(file, side, what)?.pixels()
    }
}

fn from_gif(
    file: &[u8],
    side: usize,
    what: &str,
    warnings: &mut Vec<Fault>,
) -> Result<Pixels, Fault> {
    let damaged = |error| Fault::from(format!("the GIF is damaged: {error}"));
    let mut decoder = gif::DecodeOptions::new().read_info(file).map_err(damaged)?;
    let [width, height] = [decoder.width(), decoder.height()].map(usize::from);
    check_size([width, height], side, what)?;
    let image = decoder.next_frame_info().map_err(damaged)?.ok_or("the GIF has no picture")?;
    let clear = image.transparent.map(usize::from);
    let [left, top, across, down] =
        [image.left, image.top, image.width, image.height].map(usize::from);
    if left + across > width || top + down > height {
        return Err("the GIF is damaged: its picture lies outside its canvas".into());
    }
    let colours = decoder.palette().map_err(damaged)?.as_chunks().0.iter().enumerate();
    let table: Vec<_> = colours
        .map(|(index, &[r, g, b])| [r, g, b, if clear == Some(index) { 0 } else { 255 }])
        .collect();
    let mut indices = vec![0; across * down];
    decoder.read_into_buffer(&mut indices).map_err(damaged)?;
    let mut pixels = vec![Pixel::default(); width * height];
    for (at, index) in indices.into_iter().enumerate() {
        pixels[(top + at / across) * width + left + at % across] = Pixel::indexed(index, &table);
    }
    if matches!(decoder.next_frame_info(), Ok(Some(_))) {
        warnings.push("it is an animation, and only its first frame is used".into());
    }
    Ok(Pixels { width, height, pixels, table })
}
