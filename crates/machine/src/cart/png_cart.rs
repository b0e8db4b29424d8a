//! PNG carts: a label picture that carries a compressed `.tic`, in a chunk or in its pixels.

use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use super::image::Image;
use super::{Contents, Fault, tic};

const CHUNK_NAME: [u8; 4] = *b"caRt";

/// TIC-80's own limit on the `.tic` within.
const INFLATED_LIMIT: usize = 1_445_320;

/// The longest side of a picture whose pixels are searched. TIC-80's labels are 256x256.
const SIDE_LIMIT: usize = 2048;

pub fn read(file: &[u8], warnings: &mut Vec<Fault>) -> Result<Contents, Fault> {
    let (payload, not_inflatable) = match payload_chunk(file)? {
        Some(payload) => (payload.to_vec(), "the cart within this PNG is damaged".into()),
        None => {
            let pixels = Image::open(file, SIDE_LIMIT, "a PNG cart")?.rgba()?;
            let payload = payload_in_pixels(pixels.as_flattened()).unwrap_or_default();
            (payload, Fault::wrong_file("this PNG is only a picture: it holds no cart"))
        }
    };
    match decompress_to_vec_zlib_with_limit(&payload, INFLATED_LIMIT) {
        Ok(inflated) => tic::read(&inflated, warnings),
        Err(error) if error.status == TINFLStatus::HasMoreOutput => Err(Fault::from(format!(
            "the cart within is over the limit for inflated data, {INFLATED_LIMIT} bytes"
        ))),
        Err(_) => Err(not_inflatable),
    }
}

fn payload_chunk(file: &[u8]) -> Result<Option<&[u8]>, Fault> {
    let mut rest = file.get(8..).unwrap_or_default();
    while let [a, b, c, d, e, f, g, h, after @ ..] = rest {
        let size = u32::from_be_bytes([*a, *b, *c, *d]) as usize;
        if [*e, *f, *g, *h] == CHUNK_NAME {
            let payload = after.get(..size).ok_or("the PNG is damaged: it ends early")?;
            return Ok((size > 0).then_some(payload));
        }
        rest = after.get(size.saturating_add(4)..).unwrap_or_default();
    }
    Ok(None)
}

/// The payload that is hidden in a picture's bytes. The low nibbles of the first eight give its length
/// and its `depth`, which is how many low bits of each later byte belong to it.
fn payload_in_pixels(bytes: &[u8]) -> Option<Vec<u8>> {
    let (header, carriers) = bytes.split_first_chunk::<8>()?;
    let header = header.iter().rev().fold(0, |sum, &byte| sum << 4 | usize::from(byte & 15));
    let (depth, length) = (header & 255, header >> 8);
    if !(1..=8).contains(&depth) || length == 0 || length + 8 > bytes.len() * depth / 8 {
        return None;
    }
    let bit = |at: usize| carriers[at / depth] >> (at % depth) & 1;
    let byte = |index: usize| (0..8).map(|place| bit(index * 8 + place) << place).sum::<u8>();
    Some((0..length).map(byte).collect())
}

/// A PNG cart that shows `label`. Eight full banks and the most code are within the limit.
pub fn write(contents: &Contents, mut label: image::RgbaImage) -> Vec<u8> {
    let payload = miniz_oxide::deflate::compress_to_vec_zlib(&tic::write(contents), 9);
    hide_in_pixels(&payload, &mut label);

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, label.width(), label.height());
    encoder.set_color(png::ColorType::Rgba);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&label)?;
        writer.write_chunk(png::chunk::ChunkType(CHUNK_NAME), &payload)
    });
    written.expect("the image has the stated size, and a vector takes any write");
    file
}

/// Stores a second copy of the payload in the pixels, since some sites strip unknown chunks. A payload
/// that needs enough bits of each byte to be visible is not stored.
fn hide_in_pixels(payload: &[u8], bytes: &mut [u8]) {
    const DEEPEST_UNSEEN: usize = 2;
    let depth = ((payload.len() + 8) * 8).div_ceil(bytes.len());
    if depth > DEEPEST_UNSEEN {
        return;
    }
    let (header, carriers) = bytes.split_at_mut(8);
    for (index, byte) in header.iter_mut().enumerate() {
        *byte = *byte & 0xF0 | ((payload.len() << 8 | depth) >> (index * 4) & 15) as u8;
    }
    let mask = (1 << depth) - 1;
    let groups = payload.iter().flat_map(|byte| (0..8).step_by(depth).map(move |at| byte >> at));
    for (byte, group) in carriers.iter_mut().zip(groups) {
        *byte = *byte & !mask | group & mask;
    }
}
