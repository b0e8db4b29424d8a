//! Sprite sheets: PNGs of up to 128x128 pixels, read as 16 columns of 8x8 tiles.

use super::bank::{Region, nearest};
use super::error::Fault;
use super::image::Image;
use crate::ram::{nibble, set_nibble};

const SIDE: usize = 128;

/// Which nibble of the region holds the sheet's pixel at `x`, `y`.
fn nibble_at(x: usize, y: usize) -> usize {
    (y / 8 * 16 + x / 8) * 64 + y % 8 * 8 + x % 8
}

/// The bytes of a tiles or sprites region.
pub(crate) fn read(
    file: &[u8],
    palette: &[[u8; 3]],
    warnings: &mut Vec<Fault>,
) -> Result<Vec<u8>, Fault> {
    let image = Image::open(file, SIDE, "a sheet")?;
    let colours = match image.indices()? {
        Some(indices) if indices.iter().all(|&index| index < 16) => indices,
        _ => match_colours(&image, palette, warnings)?,
    };
    let mut region = vec![0; Region::Tiles.size()];
    for (at, colour) in colours.into_iter().enumerate() {
        set_nibble(&mut region, nibble_at(at % image.width, at / image.width), colour);
    }
    Ok(region)
}

fn match_colours(
    image: &Image,
    palette: &[[u8; 3]],
    warnings: &mut Vec<Fault>,
) -> Result<Vec<u8>, Fault> {
    let pixels = image.rgba()?;
    let mut colours = Vec::with_capacity(pixels.len());
    let mut inexact = Vec::new();
    for run in pixels.chunk_by(|a, b| a == b) {
        let [r, g, b, alpha] = run[0];
        let colour = if alpha < 128 { 0 } else { nearest(palette, [r, g, b]) };
        if alpha > 0 && (alpha < 255 || palette[usize::from(colour)] != [r, g, b]) {
            inexact.extend(colours.len()..colours.len() + run.len());
        }
        colours.resize(colours.len() + run.len(), colour);
    }
    if let Some(&first) = inexact.first() {
        let (x, y) = (first % image.width, first / image.width);
        let rgba = format!("{:08x}", u32::from_be_bytes(pixels[first]));
        let rgb = rgba.strip_suffix("ff").unwrap_or(&rgba);
        let count = inexact.len();
        warnings.push(Fault::from(format!(
            "pixels that are not in the cart's palette take its nearest colour: \
             {count} in all, the first being #{rgb} at {x},{y}"
        )));
    }
    Ok(colours)
}

/// A tiles or sprites region as an indexed PNG, so that it reads back exactly.
pub(crate) fn write(region: &[u8], palette: &[[u8; 3]]) -> Vec<u8> {
    let nibbles = (0..SIDE * SIDE).map(|at| nibble_at(at % SIDE, at / SIDE));
    let indices: Vec<u8> = nibbles.map(|at| nibble(region, at)).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&indices));
    written.expect("the image has the stated size, and a vector takes any write");
    file
}
