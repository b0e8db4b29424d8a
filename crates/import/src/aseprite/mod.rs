//! Aseprite files: as a sheet of their frames, as a palette, and as a module of their animations.
//!
//! `aseprite-loader` parses the chunks. Its own flattening is not used: it lacks tilemaps, the order
//! of cels and hidden groups, and it gives no indices.

mod blend;
mod flatten;
mod module;
mod palettes;
#[cfg(test)]
mod tests;

use aseprite_loader::binary::chunk::{Chunk, parse_chunk};
use aseprite_loader::binary::chunks::layer::{LayerChunk, LayerFlags};
use aseprite_loader::binary::color_depth::ColorDepth;
use aseprite_loader::binary::header::{Header, parse_header};
use cartwheel_machine::cart::Fault;
use cartwheel_machine::cart::pixels::{Pixel, Pixels, SHEET_SIDE, check_size};

use flatten::Flattener;
use palettes::Palettes;

const CHUNK_LIMIT: usize = 65_536;
/// Old palettes of two kinds, layers, cels, tags, slices and tilesets. The crate is given no others, as user data can
/// nest without end.
const WANTED_CHUNKS: [u16; 7] = [0x0004, 0x0011, 0x2004, 0x2005, 0x2018, 0x2022, 0x2023];
const PALETTE_CHUNK: u16 = 0x2019;

pub(crate) fn is_sprite(file: &[u8]) -> bool {
    file.get(4..6) == Some(&[0xE0, 0xA5])
}

pub struct Sprite<'a> {
    header: Header,
    /// There is at least one.
    frames: Vec<Frame<'a>>,
    palettes: Palettes,
}

struct Frame<'a> {
    milliseconds: u16,
    chunks: Vec<Chunk<'a>>,
}

/// Splits off a frame or a chunk, which starts with its own size, and gives its first `N` bytes too.
fn split_sized<'a, const N: usize>(bytes: &mut &'a [u8]) -> Option<([u8; N], &'a [u8])> {
    let whole = bytes.split_off(..u32::from_le_bytes(*bytes.first_chunk()?) as usize)?;
    Some((*whole.first_chunk()?, whole))
}

impl<'a> Sprite<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Fault> {
        let is_sound = |(_, header): &(_, Header)| {
            header.color_depth.pixel_size().is_some()
                && ![header.frames, header.width, header.height].contains(&0)
        };
        let (mut rest, header) =
            parse_header(file).ok().filter(is_sound).ok_or(if is_sprite(file) {
                "the Aseprite file is damaged: its header is not valid"
            } else {
                "it is not an Aseprite file"
            })?;
        let (mut frames, mut allowance) = (Vec::new(), 0..CHUNK_LIMIT);
        let mut palettes = Palettes::new();
        for number in 1..=header.frames {
            let damaged = |cause| format!("frame {number}: the Aseprite file is damaged: {cause}");
            let (head, frame) =
                split_sized::<16>(&mut rest).ok_or_else(|| damaged("it ends early"))?;
            let (mut body, mut chunks) = (&frame[16..], Vec::new());
            while !body.is_empty() {
                if allowance.next().is_none() {
                    let limit = format!("an Aseprite file, {CHUNK_LIMIT} chunks");
                    return Err(format!("it is over the limit for {limit}").into());
                }
                let ([.., low, high], chunk) = split_sized::<6>(&mut body)
                    .ok_or_else(|| damaged("a chunk's size is wrong"))?;
                let unreadable = || damaged("a chunk cannot be read");
                let kind = u16::from_le_bytes([low, high]);
                if kind == PALETTE_CHUNK {
                    palettes.apply_new(frames.len(), &chunk[6..]).ok_or_else(unreadable)?;
                } else if WANTED_CHUNKS.contains(&kind) {
                    match parse_chunk(chunk).map_err(|_| unreadable())?.1 {
                        Chunk::Palette0004(old) => palettes.apply_old(frames.len(), &old, false),
                        Chunk::Palette0011(old) => palettes.apply_old(frames.len(), &old, true),
                        other => chunks.push(other),
                    }
                }
            }
            let milliseconds = match u16::from_le_bytes([head[8], head[9]]) {
                // The oldest files have one duration for all frames, in the header.
                0 => u16::from_le_bytes([file[18], file[19]]),
                own => own,
            };
            frames.push(Frame { milliseconds, chunks });
        }
        Ok(Self { header, frames, palettes })
    }

    fn chunks(&self) -> impl Iterator<Item = &Chunk<'a>> {
        self.frames.iter().flat_map(|frame| &frame.chunks)
    }

    fn layers(&self) -> impl Iterator<Item = &LayerChunk<'a>> {
        self.chunks().filter_map(|chunk| if let Chunk::Layer(it) = chunk { Some(it) } else { None })
    }

    pub(crate) fn size(&self) -> [usize; 2] {
        [self.header.width, self.header.height].map(usize::from)
    }

    /// The palette as it stands in a frame. Without a background, one index stands for transparency.
    pub fn table(&self, frame: usize) -> Vec<[u8; 4]> {
        let mut table = self.palettes.in_frame(frame).to_vec();
        let has_background = self.layers().any(|it| it.flags.contains(LayerFlags::BACKGROUND));
        if matches!(self.header.color_depth, ColorDepth::Indexed)
            && !has_background
            && let Some(clear) = table.get_mut(usize::from(self.header.transparent_index))
        {
            clear[3] = 0;
        }
        table
    }

    /// The pixels in all its frames.
    pub(crate) fn area(&self) -> usize {
        (self.size()[0] * self.size()[1]).saturating_mul(self.frames.len())
    }

    /// Gives each frame to `take`, with its visible layers flattened.
    pub(crate) fn each_frame(&self, mut take: impl FnMut(usize, &[Pixel])) -> Result<(), Fault> {
        let mut flattener = Flattener::new(self);
        for frame in 0..self.frames.len() {
            take(
                frame,
                &flattener.frame(frame).map_err(|it| format!("frame {}: {it}", frame + 1))?,
            );
        }
        Ok(())
    }

    /// The tile at which each frame starts, in reading order, as a column and a row.
    fn places(&self, side: usize) -> Result<Vec<[usize; 2]>, Fault> {
        check_size(self.size(), side, "a sheet")?;
        let [across, down] = self.size().map(|length| length.div_ceil(8));
        let [columns, rows] = [across, down].map(|tiles| (SHEET_SIDE / 8 / tiles).max(1));
        let (count, [width, height], most) = (self.frames.len(), self.size(), columns * rows);
        if count > most {
            let cause = format!("the limit for a sheet, which holds {most}");
            return Err(format!("its {count} frames of {width}x{height} are over {cause}").into());
        }
        Ok((0..count).map(|frame| [frame % columns * across, frame / columns * down]).collect())
    }

    /// The tile at which each frame starts, on a sheet of its own.
    pub(crate) fn first_tiles(&self) -> Result<Vec<usize>, Fault> {
        Ok(self.places(SHEET_SIDE)?.into_iter().map(|[column, row]| row * 16 + column).collect())
    }

    /// All frames side by side, each with its visible layers flattened.
    pub fn sheet(&self, side: usize, warnings: &mut Vec<Fault>) -> Result<Pixels, Fault> {
        let (places, size) = (self.places(side)?, self.size());
        let [width, height] = [0, 1]
            .map(|axis| places.iter().map(|it| it[axis] * 8).fold(0, usize::max) + size[axis]);
        let mut pixels = vec![Pixel::default(); width * height];
        self.each_frame(|frame, picture| {
            let [column, row] = places[frame];
            for (y, line) in (row * 8..).zip(picture.chunks(size[0])) {
                pixels[y * width + column * 8..][..size[0]].copy_from_slice(line);
            }
        })?;
        // A side of 0 means that they are.
        let ratio = [self.header.pixel_width, self.header.pixel_height];
        if ratio[0] != ratio[1] && !ratio.contains(&0) {
            warnings.push("its pixels are not square, and the console's are".into());
        }
        Ok(Pixels { width, height, pixels, table: self.table(0) })
    }
}
