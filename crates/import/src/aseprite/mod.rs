//! Aseprite files: as a sheet of their frames, as a palette, and as a module of their animations.
//!
//! The chunks are read here. `aseprite-loader` misreads flipped tiles and some palettes, and adds 6 s to a first build.

mod blend;
mod chunks;
mod flatten;
mod module;
mod palettes;
mod reader;
#[cfg(test)]
mod tests;

use cartwheel_machine::cart::Fault;
use cartwheel_machine::cart::pixels::{Pixel, Pixels, SHEET_SIDE, check_size};

use chunks::{Cel, Header, Layer, Slice, Tag, Tileset};
use flatten::Flattener;
use palettes::Palettes;
use reader::Reader;

const CHUNK_LIMIT: usize = 65_536;

pub(crate) fn is_sprite(file: &[u8]) -> bool {
    file.get(4..6) == Some(&[0xE0, 0xA5])
}

pub struct Sprite<'a> {
    header: Header,
    /// There is at least one.
    frames: Vec<Frame<'a>>,
    palettes: Palettes,
    layers: Vec<Layer<'a>>,
    tilesets: Vec<Tileset<'a>>,
    tags: Vec<Tag<'a>>,
    slices: Vec<Slice<'a>>,
}

struct Frame<'a> {
    milliseconds: u16,
    cels: Vec<Cel<'a>>,
}

impl<'a> Sprite<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Fault> {
        if !is_sprite(file) {
            return Err("it is not an Aseprite file".into());
        }
        let mut file = Reader(file);
        let mut sprite = Self {
            header: Header::read(&mut file)
                .ok_or("the Aseprite file is damaged: its header is not valid")?,
            frames: Vec::new(),
            palettes: Palettes::new(),
            layers: Vec::new(),
            tilesets: Vec::new(),
            tags: Vec::new(),
            slices: Vec::new(),
        };
        let mut allowance = 0..CHUNK_LIMIT;
        for number in 1..=sprite.header.frames {
            let damaged = |cause| format!("frame {number}: the Aseprite file is damaged: {cause}");
            let frame = file.sized().ok_or_else(|| damaged("it ends early"))?;
            let mut chunks =
                sprite.begin_frame(frame).ok_or_else(|| damaged("its header is not valid"))?;
            while !chunks.0.is_empty() {
                if allowance.next().is_none() {
                    let limit = format!("an Aseprite file, {CHUNK_LIMIT} chunks");
                    return Err(format!("it is over the limit for {limit}").into());
                }
                let chunk = chunks.sized().and_then(|mut fields| Some((fields.u16()?, fields)));
                let (kind, fields) = chunk.ok_or_else(|| damaged("a chunk's size is wrong"))?;
                sprite.add_chunk(kind, fields).ok_or_else(|| damaged("a chunk cannot be read"))?;
            }
        }
        Ok(sprite)
    }

    /// Gives the frame's chunks.
    fn begin_frame(&mut self, mut frame: Reader<'a>) -> Option<Reader<'a>> {
        const MAGIC_NUMBER: u16 = 0xF1FA;
        frame.u16().filter(|&number| number == MAGIC_NUMBER)?;
        let milliseconds = match frame.skip(2)?.u16()? {
            0 => self.header.milliseconds,
            own => own,
        };
        frame.skip(6)?;
        self.frames.push(Frame { milliseconds, cels: Vec::new() });
        Some(frame)
    }

    fn add_chunk(&mut self, kind: u16, fields: Reader<'a>) -> Option<()> {
        let frame = self.frames.len() - 1;
        match kind {
            0x0004 => self.palettes.apply_old(frame, fields, false)?,
            0x0011 => self.palettes.apply_old(frame, fields, true)?,
            0x2019 => self.palettes.apply_new(frame, fields)?,
            0x2004 => self.layers.push(Layer::read(fields)?),
            0x2005 => self.frames[frame].cels.push(Cel::read(fields)?),
            0x2018 => self.tags.extend(Tag::read_all(fields)?),
            0x2022 => self.slices.push(Slice::read(fields)?),
            0x2023 => self.tilesets.push(Tileset::read(fields)?),
            _ => {}
        }
        Some(())
    }

    pub(crate) fn size(&self) -> [usize; 2] {
        self.header.size
    }

    /// The palette as it stands in a frame. Without a background, one index stands for transparency.
    pub fn table(&self, frame: usize) -> Vec<[u8; 4]> {
        let mut table = self.palettes.in_frame(frame).to_vec();
        let has_background = self.layers.iter().any(|it| it.is_background);
        if self.header.depth == 1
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
        let ratio = self.header.pixel_ratio;
        if ratio[0] != ratio[1] && !ratio.contains(&0) {
            warnings.push("its pixels are not square, and the console's are".into());
        }
        Ok(Pixels { width, height, pixels, table: self.table(0) })
    }
}
