//! The header and the chunks of an Aseprite file, as its `ase-file-specs.md` lays them out.
//!
//! Each `read` gives `None` for one that is damaged. Fields are read in the order in which they are written here.

use super::blend::BlendMode;
use super::reader::Reader;

pub(super) struct Header {
    pub frames: u16,
    pub size: [usize; 2],
    /// The bytes in a pixel: 1 for an index, 2 for a grey and 4 for a colour.
    pub depth: usize,
    pub layers_have_opacity: bool,
    /// A group is then flattened on its own, and blended as one layer.
    pub groups_are_blended: bool,
    /// The oldest files have this one duration for all frames.
    pub milliseconds: u16,
    pub transparent_index: u8,
    /// A pixel's width and height. With a side of 0 it is square.
    pub pixel_ratio: [u8; 2],
}

impl Header {
    pub fn read(file: &mut Reader) -> Option<Self> {
        const LAYERS_HAVE_OPACITY: u32 = 1;
        const GROUPS_ARE_BLENDED: u32 = 2;
        let mut fields = Reader(file.bytes(128)?);
        let (frames, size) = (fields.skip(6)?.u16()?, fields.size()?);
        let bits_in_pixel = fields.u16().filter(|bits| matches!(bits, 8 | 16 | 32))?;
        let flags = fields.u32()?;
        let header = Self {
            frames,
            size,
            depth: usize::from(bits_in_pixel / 8),
            layers_have_opacity: flags & LAYERS_HAVE_OPACITY != 0,
            groups_are_blended: flags & GROUPS_ARE_BLENDED != 0,
            milliseconds: fields.u16()?,
            transparent_index: fields.skip(8)?.u8()?,
            pixel_ratio: fields.skip(5)?.array()?,
        };
        (header.frames > 0 && !header.size.contains(&0)).then_some(header)
    }
}

pub(super) struct Layer<'a> {
    pub is_visible: bool,
    pub is_background: bool,
    pub is_group: bool,
    /// How many groups it is in.
    pub child_level: u16,
    /// `None` for one that is not known.
    pub blend_mode: Option<BlendMode>,
    pub opacity: u8,
    pub name: &'a str,
    pub tileset: Option<u32>,
}

impl<'a> Layer<'a> {
    pub fn read(mut fields: Reader<'a>) -> Option<Self> {
        const VISIBLE: u16 = 1;
        const BACKGROUND: u16 = 8;
        /// A picture to trace over, which is not exported.
        const REFERENCE: u16 = 64;
        const GROUP: u16 = 1;
        const TILEMAP: u16 = 2;
        let (flags, kind) = (fields.u16()?, fields.u16()?);
        Some(Self {
            is_visible: flags & VISIBLE != 0 && flags & REFERENCE == 0,
            is_background: flags & BACKGROUND != 0,
            is_group: kind == GROUP,
            child_level: fields.u16()?,
            blend_mode: BlendMode::from_number(fields.skip(4)?.u16()?),
            opacity: fields.u8()?,
            name: fields.skip(3)?.string()?,
            tileset: if kind == TILEMAP { Some(fields.u32()?) } else { None },
        })
    }
}

pub(super) struct Cel<'a> {
    pub layer: u16,
    pub position: [i16; 2],
    pub opacity: u8,
    pub z_index: i16,
    pub content: CelContent<'a>,
}

pub(super) enum CelContent<'a> {
    Image {
        size: [usize; 2],
        is_compressed: bool,
        bytes: &'a [u8],
    },
    Linked {
        frame: u16,
    },
    /// `masks` are the bits of a cell that give its tile, and that flip it across, down and diagonally.
    Tilemap {
        size: [usize; 2],
        masks: [u32; 4],
        compressed: &'a [u8],
    },
    Unknown,
}

impl<'a> Cel<'a> {
    pub fn read(mut fields: Reader<'a>) -> Option<Self> {
        let (layer, position) = (fields.u16()?, [fields.i16()?, fields.i16()?]);
        let (opacity, kind, z_index) = (fields.u8()?, fields.u16()?, fields.i16()?);
        fields.skip(5)?;
        let content = match kind {
            0 | 2 => CelContent::Image {
                size: fields.size()?,
                is_compressed: kind == 2,
                bytes: fields.0,
            },
            1 => CelContent::Linked { frame: fields.u16()? },
            3 => {
                let (size, bits_in_cell) = (fields.size()?, fields.u16()?);
                let masks = [fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?];
                match bits_in_cell {
                    32 => CelContent::Tilemap { size, masks, compressed: fields.skip(10)?.0 },
                    _ => CelContent::Unknown,
                }
            }
            _ => CelContent::Unknown,
        };
        Some(Self { layer, position, opacity, z_index, content })
    }
}

pub(super) struct Tileset<'a> {
    pub id: u32,
    pub count: u32,
    pub tile_size: [usize; 2],
    /// `None` if the tiles are only in another file.
    pub compressed: Option<&'a [u8]>,
}

impl<'a> Tileset<'a> {
    pub fn read(mut fields: Reader<'a>) -> Option<Self> {
        const LINKS_TO_FILE: u32 = 1;
        const HAS_TILES: u32 = 2;
        let (id, flags) = (fields.u32()?, fields.u32()?);
        let (count, tile_size) = (fields.u32()?, fields.size()?);
        let _name = fields.skip(16)?.string()?;
        if flags & LINKS_TO_FILE != 0 {
            fields.skip(8)?;
        }
        let mut compressed = None;
        if flags & HAS_TILES != 0 {
            let length = fields.u32()?;
            compressed = Some(fields.bytes(length as usize)?);
        }
        Some(Self { id, count, tile_size, compressed })
    }
}

pub(super) struct Tag<'a> {
    pub from: u16,
    pub to: u16,
    /// As a required file's module names it.
    pub direction: &'static str,
    pub repeats: u16,
    pub name: &'a str,
}

impl<'a> Tag<'a> {
    pub fn read_all(mut fields: Reader<'a>) -> Option<Vec<Self>> {
        let count = fields.u16()?;
        fields.skip(8)?;
        (0..count).map(|_| Self::read(&mut fields)).collect()
    }

    fn read(fields: &mut Reader<'a>) -> Option<Self> {
        let tag = Self {
            from: fields.u16()?,
            to: fields.u16()?,
            direction: match fields.u8()? {
                1 => "reverse",
                2 => "pingpong",
                3 => "pingpong_reverse",
                // Aseprite takes any other number so too.
                _ => "forward",
            },
            repeats: fields.u16()?,
            name: fields.skip(10)?.string()?,
        };
        (tag.from <= tag.to).then_some(tag)
    }
}

pub(super) struct Slice<'a> {
    pub name: &'a str,
    pub keys: Vec<SliceKey>,
}

/// Where a slice lies from one frame on.
pub(super) struct SliceKey {
    pub frame: u32,
    pub area: Area,
    pub centre: Option<Area>,
    pub pivot: Option<[i32; 2]>,
}

pub(super) struct Area {
    pub position: [i32; 2],
    pub size: [u32; 2],
}

impl<'a> Slice<'a> {
    pub fn read(mut fields: Reader<'a>) -> Option<Self> {
        const HAS_CENTRE: u32 = 1;
        const HAS_PIVOT: u32 = 2;
        let (count, flags, name) = (fields.u32()?, fields.u32()?, fields.skip(4)?.string()?);
        let point = |fields: &mut Reader| Some([fields.i32()?, fields.i32()?]);
        let area = |fields: &mut Reader| {
            Some(Area { position: point(fields)?, size: [fields.u32()?, fields.u32()?] })
        };
        let mut keys = Vec::new();
        for _ in 0..count {
            keys.push(SliceKey {
                frame: fields.u32()?,
                area: area(&mut fields)?,
                centre: if flags & HAS_CENTRE != 0 { Some(area(&mut fields)?) } else { None },
                pivot: if flags & HAS_PIVOT != 0 { Some(point(&mut fields)?) } else { None },
            });
        }
        Some(Self { name, keys })
    }
}
