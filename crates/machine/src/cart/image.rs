//! Decoding a PNG of any colour type and depth, once its size is known to be acceptable.

use std::io::Cursor;

use png::{ColorType, Transformations};

use super::Fault;
use super::pixels::{Pixel, Pixels, check_size};
use crate::png_file::check_palette;

pub const SIGNATURE: &[u8] = b"\x89PNG";

/// A PNG whose header has been read.
pub struct Image<'a> {
    file: &'a [u8],
    width: usize,
    height: usize,
    indexed: bool,
}

/// The bytes of the rows, their layout, and the table of colours.
type Decoded = (Vec<u8>, png::OutputInfo, Vec<[u8; 4]>);

impl<'a> Image<'a> {
    /// Fails if either side is longer than `side`, the limit for `what`.
    pub fn open(file: &'a [u8], side: usize, what: &str) -> Result<Self, Fault> {
        if !file.starts_with(SIGNATURE) {
            return Err(match file {
                [] => "the file is empty",
                [0xFF, 0xD8, ..] => "it is a JPEG, not a PNG",
                [b'B', b'M', ..] => "it is a BMP, not a PNG",
                _ => "it is not a PNG, a GIF or an Aseprite file",
            }
            .into());
        }
        let mut decoder = png::Decoder::new(Cursor::new(file));
        let header = decoder.read_header_info().map_err(damaged)?;
        let (width, height) = (header.width as usize, header.height as usize);
        check_size([width, height], side, what)?;
        Ok(Self { file, width, height, indexed: header.color_type == ColorType::Indexed })
    }

    pub fn pixels(&self) -> Result<Pixels, Fault> {
        let Self { width, height, .. } = *self;
        if !self.indexed {
            let pixels = self.rgba()?.into_iter().map(|rgba| Pixel { rgba, index: None });
            return Ok(Pixels { width, height, pixels: pixels.collect(), table: Vec::new() });
        }
        let (bytes, layout, table) = self.decode(Transformations::IDENTITY)?;
        let depth = layout.bit_depth as usize;
        let index = |row: &[u8], x: usize| row[x * depth / 8] << (x * depth % 8) >> (8 - depth);
        let mut pixels = Vec::with_capacity(width * height);
        for row in bytes.chunks(layout.line_size) {
            pixels.extend((0..width).map(|x| Pixel::indexed(index(row, x), &table)));
        }
        Ok(Pixels { width, height, pixels, table })
    }

    /// Every pixel as 8-bit R, G, B, A.
    pub fn rgba(&self) -> Result<Vec<[u8; 4]>, Fault> {
        let (bytes, layout, _) = self.decode(Transformations::normalize_to_color8())?;
        let pixels = bytes.chunks_exact(layout.color_type.samples()).map(|pixel| match *pixel {
            [r, g, b, alpha] => [r, g, b, alpha],
            [r, g, b] => [r, g, b, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            _ => [pixel[0], pixel[0], pixel[0], 255],
        });
        Ok(pixels.collect())
    }

    fn decode(&self, changes: Transformations) -> Result<Decoded, Fault> {
        let mut decoder = png::Decoder::new(Cursor::new(self.file));
        decoder.set_transformations(changes);
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let mut reader = decoder.read_info().map_err(damaged)?;
        check_palette(reader.info()).map_err(|cause| format!("the PNG is damaged: {cause}"))?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let layout = reader.next_frame(&mut bytes).map_err(damaged)?;
        if (layout.width as usize, layout.height as usize) != (self.width, self.height) {
            return Err("the PNG is damaged: its first frame does not fill it".into());
        }
        let [colours, alphas] =
            [&reader.info().palette, &reader.info().trns].map(|it| it.as_deref().unwrap_or(&[]));
        let entries =
            colours.as_chunks().0.iter().zip(alphas.iter().chain(std::iter::repeat(&255)));
        Ok((bytes, layout, entries.map(|(&[r, g, b], &alpha)| [r, g, b, alpha]).collect()))
    }
}

fn damaged(error: png::DecodingError) -> Fault {
    match error {
        png::DecodingError::IoError(_) => "the PNG is damaged: it ends early".into(),
        _ => format!("the PNG is damaged: {error}").into(),
    }
}
