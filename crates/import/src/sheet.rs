//! Sprite sheets: pictures of up to 128x128 pixels, read as 16 columns of 8x8 tiles.

use cartwheel_machine::cart::Fault;
use cartwheel_machine::cart::bank::{Region, nearest};
use cartwheel_machine::cart::pixels::{Pixel, Pixels, SHEET_SIDE, check_size};
use cartwheel_machine::ram::nibble;
use serde_json::json;

use crate::aseprite::{self, Sprite};
use crate::{lua_data, picture};

/// The limit for a picture that still has gaps between its tiles.
const SPACED_SIDE: usize = 512;

/// How the warning about a sheet's colours ends.
pub const PALETTE_ADVICE: &str =
    "; to give the cart this file's colours, name it in a `-- palette:` tag too";

/// Which nibble of the region holds the sheet's pixel at `x`, `y`.
fn nibble_at(x: usize, y: usize) -> usize {
    (y / 8 * 16 + x / 8) * 64 + y % 8 * 8 + x % 8
}

pub struct Sheet {
    /// A tiles or sprites region.
    pub bytes: Vec<u8>,
    pub transparency: [Transparency; 256],
    /// Of one frame, in pixels. A picture is a single frame.
    pub size: [usize; 2],
    /// The first tile of each frame.
    pub frames: Vec<usize>,
}

impl Sheet {
    /// The columns and rows of tiles in one frame.
    pub fn tiles(&self) -> [usize; 2] {
        self.size.map(|length| length.div_ceil(8))
    }

    /// What `require` gets from the sheet's `file`, once its frames lie at these ids.
    pub fn module(&self, file: &[u8], ids: &[usize]) -> Result<Vec<u8>, Fault> {
        if aseprite::is_sprite(file) {
            return Sprite::read(file)?.module_at(ids);
        }
        let ([width, height], [columns, rows]) = (self.size, self.tiles());
        Ok(lua_data::module(&json!({
            "width": width, "height": height, "columns": columns, "rows": rows,
            "id": ids[0], "frames": [{ "id": ids[0] }],
        })))
    }
}

/// How much of a tile is transparent in the picture that it came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transparency {
    None,
    Partial,
    Whole,
}

/// How a Tiled tileset cuts its picture into tiles.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    pub tile: [usize; 2],
    pub margin: usize,
    pub spacing: usize,
    /// A colour that stands for transparency.
    pub clear: Option<[u8; 3]>,
}

impl Cut {
    /// How many tiles fit along a side of the picture: 0 is across, and 1 down.
    pub fn count(&self, axis: usize, length: usize) -> usize {
        (length + self.spacing).saturating_sub(self.margin)
            / (self.tile[axis] + self.spacing).max(1)
    }

    /// Whether each of its tiles is a whole number of the console's.
    pub(crate) fn is_in_cells(&self) -> bool {
        self.tile.iter().all(|side| side % 8 == 0 && (8..=SHEET_SIDE).contains(side))
    }

    pub fn has_gaps(&self) -> bool {
        self.margin + self.spacing > 0 && self.is_in_cells()
    }

    /// The picture with its tiles pushed together.
    fn closed_up(&self, picture: Pixels) -> Pixels {
        let [columns, rows] = [(0, picture.width), (1, picture.height)].map(|(axis, length)| {
            let (side, count) = (self.tile[axis], self.count(axis, length));
            Vec::from_iter((0..count * side).map(|at| self.margin + at + at / side * self.spacing))
        });
        let places = rows.iter().flat_map(|y| columns.iter().map(move |x| y * picture.width + x));
        let pixels = places.map(|at| picture.pixels[at]).collect();
        Pixels { width: columns.len(), height: rows.len(), pixels, table: picture.table }
    }
}

pub fn read(
    file: &[u8],
    palette: &[[u8; 3]],
    cut: Cut,
    warnings: &mut Vec<Fault>,
) -> Result<Sheet, Fault> {
    let mut picture = if cut.has_gaps() {
        cut.closed_up(picture::read(file, SPACED_SIDE, "a sheet with gaps", warnings)?)
    } else {
        picture::read(file, SHEET_SIDE, "a sheet", warnings)?
    };
    check_size([picture.width, picture.height], SHEET_SIDE, "a sheet")?;
    // A colour that the cart has can be the key of `map`, so it stays.
    let clear = cut.clear.filter(|colour| !palette.contains(colour));
    for pixel in picture.pixels.iter_mut().filter(|pixel| Some(pixel.rgb()) == clear) {
        pixel.rgba[3] = 0;
    }

    let (mut bytes, mut solid_pixels) = (vec![0; Region::Tiles.size()], [0; 256]);
    let colour_of = match_colours(&picture, palette, warnings);
    for (y, row) in picture.pixels.chunks(picture.width.max(1)).enumerate() {
        for (column, pixels) in row.chunks(8).enumerate() {
            let place = nibble_at(column * 8, y);
            let nibbles =
                pixels.iter().rfold(0u32, |later, it| later << 4 | u32::from(colour_of(it)));
            bytes[place / 2..][..4].copy_from_slice(&nibbles.to_le_bytes());
            solid_pixels[place / 64] += pixels.iter().filter(|it| it.alpha() >= 128).count();
        }
    }
    let transparency = solid_pixels.map(|count| match count {
        0 => Transparency::Whole,
        64 => Transparency::None,
        _ => Transparency::Partial,
    });
    let (size, frames) = if aseprite::is_sprite(file) && !cut.has_gaps() {
        let sprite = Sprite::read(file)?;
        (sprite.size(), sprite.first_tiles()?)
    } else {
        ([picture.width, picture.height], vec![0])
    };
    Ok(Sheet { bytes, transparency, size, frames })
}

/// Gives the cart's colour for each of the picture's pixels.
fn match_colours<'a>(
    picture: &Pixels,
    palette: &'a [[u8; 3]],
    warnings: &mut Vec<Fault>,
) -> impl Fn(&Pixel) -> u8 + use<'a> {
    let pixels = &picture.pixels;
    let own_index = |pixel: &Pixel| pixel.index.filter(|&index| index < 16);
    let shown = || pixels.iter().enumerate().filter(|(_, pixel)| pixel.alpha() > 0);
    let opaque: Vec<_> = palette.iter().map(|&[r, g, b]| [r, g, b, 255]).collect();
    // The commonest case by far, and quicker to see than a search of the palette.
    let is_own =
        |pixel: &Pixel| opaque.get(usize::from(pixel.index.unwrap_or(0))) == Some(&pixel.rgba);
    let mut inexact = shown().filter(|(_, pixel)| !is_own(pixel) && !opaque.contains(&pixel.rgba));
    let mut keeps_indices = false;
    if let Some((first, pixel)) = inexact.next() {
        keeps_indices = shown().all(|(_, pixel)| own_index(pixel).is_some());
        let outcome = if keeps_indices {
            "keep their indices, and so show the cart's colours"
        } else {
            "take its nearest colour"
        };
        let (x, y, count) = (first % picture.width, first / picture.width, 1 + inexact.count());
        let rgba = format!("{:08x}", u32::from_be_bytes(pixel.rgba));
        let rgb = rgba.strip_suffix("ff").unwrap_or(&rgba);
        warnings.push(Fault::from(format!(
            "pixels that are not in the cart's palette {outcome}: {count} in all, the first being \
             #{rgb} at {x},{y}{PALETTE_ADVICE}"
        )));
    }
    move |pixel| match own_index(pixel) {
        Some(index) if keeps_indices || palette[usize::from(index)] == pixel.rgb() => index,
        _ if pixel.alpha() < 128 => 0,
        _ => match palette.iter().position(|colour| *colour == pixel.rgb()) {
            Some(exact) => exact as u8,
            None => nearest(palette, pixel.rgb()),
        },
    }
}

/// A tiles or sprites region as an indexed PNG, so that it reads back exactly.
pub fn write(region: &[u8], palette: &[[u8; 3]]) -> Vec<u8> {
    let nibbles =
        (0..SHEET_SIDE * SHEET_SIDE).map(|at| nibble_at(at % SHEET_SIDE, at / SHEET_SIDE));
    let indices: Vec<u8> = nibbles.map(|at| nibble(region, at)).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SHEET_SIDE as u32, SHEET_SIDE as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&indices));
    written.expect("the image has the stated size, and a vector takes any write");
    file
}
