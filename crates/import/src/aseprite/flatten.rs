//! Drawing a frame's cels over each other, as Aseprite shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use aseprite_loader::binary::chunk::Chunk;
use aseprite_loader::binary::chunks::cel::{CelChunk, CelContent};
use aseprite_loader::binary::chunks::layer::{LayerChunk, LayerFlags, LayerType};
use aseprite_loader::binary::chunks::tileset::TilesetChunk;
use cartwheel_machine::cart::pixels::Pixel;
use cartwheel_machine::cart::quoted;
use flate2::read::ZlibDecoder;

use super::Sprite;
use super::blend::{blend, times};

/// The bytes that are inflated and the pixels that are drawn, for all frames together.
const WORK_LIMIT: usize = 32 << 20;
/// The crate's constant for this has the wrong value.
const REFERENCE_LAYER: u16 = 0x40;
/// The header's flags. With the second, a group is flattened on its own and then blended as one layer.
const LAYERS_HAVE_OPACITY: u32 = 1;
const GROUPS_ARE_BLENDED: u32 = 2;
/// How deep such groups may nest.
const DEPTH_LIMIT: usize = 64;
const DAMAGED: &str = "its pixels are damaged";

pub(super) struct Flattener<'a> {
    sprite: &'a Sprite<'a>,
    /// Each layer that shows.
    layers: BTreeMap<u16, Layer<'a>>,
    /// By frame and layer.
    cels: BTreeMap<(usize, u16), &'a CelChunk<'a>>,
    tilesets: BTreeMap<u32, &'a TilesetChunk<'a>>,
    allowance: usize,
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    chunk: &'a LayerChunk<'a>,
    opacity: u8,
    /// The blended group that it is in.
    group: Option<u16>,
    /// Its place among the layers that are drawn on the same canvas, hidden ones included.
    order: i32,
}

/// For each blended group, and for `None` at the top, the layers in it that have something in one frame.
type Contents = BTreeMap<Option<u16>, Vec<u16>>;

/// A cel's pixels, in the sprite's own format.
struct Painted {
    size: [usize; 2],
    bytes: Vec<u8>,
}

impl<'a> Flattener<'a> {
    pub(super) fn new(sprite: &'a Sprite<'a>) -> Self {
        let (mut layers, mut cels, mut tilesets) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let flags = sprite.header.flags;
        // The groups around the layer in hand, and whether each shows.
        let mut groups: Vec<(u16, bool)> = Vec::new();
        let mut counts = BTreeMap::new();
        for (index, chunk) in (0..=u16::MAX).zip(sprite.layers()) {
            groups.truncate(chunk.child_level.into());
            let is_visible = chunk.flags.contains(LayerFlags::VISIBLE)
                && chunk.flags.bits() & REFERENCE_LAYER == 0
                && groups.last().is_none_or(|&(_, is_visible)| is_visible);
            let group = groups.last().map(|&(index, _)| index);
            let group = group.filter(|_| flags & GROUPS_ARE_BLENDED != 0);
            let order = counts.entry(group).or_insert(0);
            *order += 1;
            let is_group = chunk.layer_type == LayerType::Group;
            let has_opacity = is_group || flags & LAYERS_HAVE_OPACITY != 0;
            let opacity = if has_opacity { chunk.opacity } else { 255 };
            if is_visible {
                layers.insert(index, Layer { chunk, opacity, group, order: *order });
            }
            if is_group {
                groups.push((index, is_visible));
            }
        }
        for (number, frame) in sprite.frames.iter().enumerate() {
            for chunk in &frame.chunks {
                match chunk {
                    Chunk::Cel(cel) => _ = cels.insert((number, cel.layer_index), cel),
                    Chunk::Tileset(tileset) => _ = tilesets.insert(tileset.id, tileset),
                    _ => {}
                }
            }
        }
        Self { sprite, layers, cels, tilesets, allowance: WORK_LIMIT }
    }

    pub(super) fn frame(&mut self, frame: usize) -> Result<Vec<Pixel>, String> {
        let (mut contents, mut seen) = (Contents::new(), BTreeSet::new());
        for (&(_, index), _) in self.cels.range((frame, 0)..(frame + 1, 0)) {
            let mut next = Some(index);
            while let Some(index) = next.filter(|&index| seen.insert(index))
                && let Some(layer) = self.layers.get(&index)
            {
                contents.entry(layer.group).or_default().push(index);
                next = layer.group;
            }
        }
        for layers in contents.values_mut() {
            layers.sort_by_key(|index| {
                let z = self.cels.get(&(frame, *index)).map_or(0, |cel| cel.z_index);
                (self.layers[index].order + i32::from(z), z)
            });
        }
        self.group(frame, &contents, None, 0)
    }

    /// Flattens a blended group, or the whole frame.
    fn group(
        &mut self,
        frame: usize,
        contents: &Contents,
        group: Option<u16>,
        nesting: usize,
    ) -> Result<Vec<Pixel>, String> {
        if nesting > DEPTH_LIMIT {
            return Err(format!("its groups nest deeper than the limit, {DEPTH_LIMIT}"));
        }
        let clear = self.sprite.header.transparent_index;
        let table = self.sprite.palettes.in_frame(frame);
        let mut blank =
            if self.depth() == 1 { Pixel::indexed(clear, table) } else { Pixel::default() };
        blank.rgba[3] = 0;
        let mut canvas = vec![blank; self.spend(&self.sprite.size())?];
        for &index in contents.get(&group).into_iter().flatten() {
            let layer = self.layers[&index];
            if layer.chunk.layer_type == LayerType::Group {
                let picture = self.group(frame, contents, Some(index), nesting + 1)?;
                for (under, pixel) in canvas.iter_mut().zip(picture) {
                    lay(under, pixel, layer.chunk, layer.opacity);
                }
            } else {
                let name = layer.chunk.name.as_bytes();
                self.draw_cel(frame, index, &mut canvas)
                    .map_err(|cause| format!("layer {}: {cause}", quoted(name)))?;
            }
        }
        Ok(canvas)
    }

    fn draw_cel(&mut self, frame: usize, index: u16, canvas: &mut [Pixel]) -> Result<(), String> {
        let [width, height] = self.sprite.size();
        let table = self.sprite.palettes.in_frame(frame);
        let clear = self.sprite.header.transparent_index;
        let (layer, mut cel) = (self.layers[&index], self.cels[&(frame, index)]);
        if let CelContent::LinkedCel { frame_position } = cel.content {
            cel = self.cels.get(&(frame_position.into(), index)).ok_or(DAMAGED)?;
        }
        let Painted { size, bytes } = self.paint(cel, layer.chunk)?;
        let opacity = times(layer.opacity.into(), cel.opacity.into()) as u8;
        let is_background = layer.chunk.flags.contains(LayerFlags::BACKGROUND);
        for (at, bytes) in bytes.chunks(self.depth()).enumerate() {
            let x = (at % size[0]).wrapping_add_signed(cel.x.into());
            let y = (at / size[0]).wrapping_add_signed(cel.y.into());
            let pixel = match *bytes {
                [r, g, b, alpha] => Pixel { rgba: [r, g, b, alpha], index: None },
                [grey, alpha] => Pixel { rgba: [grey, grey, grey, alpha], index: None },
                [index] if index != clear || is_background => Pixel::indexed(index, table),
                _ => continue,
            };
            if x < width && y < height {
                lay(&mut canvas[y * width + x], pixel, layer.chunk, opacity);
            }
        }
        Ok(())
    }

    /// The bytes in a pixel.
    fn depth(&self) -> usize {
        self.sprite.header.color_depth.pixel_size().unwrap_or(1)
    }

    /// Charges for as many bytes as the product of `factors`, and gives that.
    fn spend(&mut self, factors: &[usize]) -> Result<usize, String> {
        let bytes = factors.iter().fold(1_usize, |product, &it| product.saturating_mul(it));
        let cause = || format!("the cels are over the limit for a sheet, {} MB", WORK_LIMIT >> 20);
        self.allowance = self.allowance.checked_sub(bytes).ok_or_else(cause)?;
        Ok(bytes)
    }

    fn take(&mut self, mut from: impl Read, factors: &[usize]) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; self.spend(factors)?];
        from.read_exact(&mut bytes).or(Err(DAMAGED))?;
        Ok(bytes)
    }

    fn paint(&mut self, cel: &CelChunk, layer: &LayerChunk) -> Result<Painted, String> {
        let depth = self.depth();
        match cel.content {
            CelContent::Image(ref image) => {
                let size @ [width, height] = [image.width, image.height].map(usize::from);
                let bytes = if image.compressed {
                    self.take(ZlibDecoder::new(image.data), &[width, height, depth])
                } else {
                    self.take(image.data, &[width, height, depth])
                };
                Ok(Painted { size, bytes: bytes? })
            }
            CelContent::CompressedTilemap {
                width,
                height,
                bits_per_tile: 32,
                bitmask_tile_id,
                bitmask_x_flip,
                bitmask_y_flip,
                bitmask_diagonal_flip,
                data,
            } => {
                let cells = self.take(ZlibDecoder::new(data), &[width.into(), height.into(), 4])?;
                // The crate reads the masks of the first two flips in each other's place.
                let masks =
                    [bitmask_tile_id, bitmask_y_flip, bitmask_x_flip, bitmask_diagonal_flip];
                self.paint_tiles(layer, &cells, [width, height].map(usize::from), masks)
            }
            CelContent::LinkedCel { .. } => Err(DAMAGED.into()),
            _ => Err("it has a kind of cel that cartwheel does not know".into()),
        }
    }

    /// `masks` are the bits of a cell that give its tile, and that flip it across, down and diagonally.
    fn paint_tiles(
        &mut self,
        layer: &LayerChunk,
        cells: &[u8],
        [columns, rows]: [usize; 2],
        masks: [u32; 4],
    ) -> Result<Painted, String> {
        let set = *layer.tileset_index.and_then(|id| self.tilesets.get(&id)).ok_or(DAMAGED)?;
        let packed = set.tiles.as_ref().ok_or("its tileset is in another file")?.data;
        let ([width, height], depth) = ([set.width, set.height].map(usize::from), self.depth());
        let count = set.number_of_tiles as usize;
        let tiles = self.take(ZlibDecoder::new(packed), &[count, width, height, depth])?;
        let blank = if depth == 1 { self.sprite.header.transparent_index } else { 0 };
        let mut bytes = vec![blank; self.spend(&[columns, width, rows, height, depth])?];
        for (at, pixel) in bytes.chunks_mut(depth).enumerate() {
            let (x, y) = (at % (columns * width), at / (columns * width));
            let cell = u32::from_le_bytes(cells.as_chunks().0[y / height * columns + x / width]);
            let [id, across, down, diagonal] = masks.map(|mask| (cell & mask) as usize);
            let x = if across == 0 { x % width } else { width - 1 - x % width };
            let y = if down == 0 { y % height } else { height - 1 - y % height };
            let (x, y) = if diagonal == 0 { (x, y) } else { (y, x) };
            if id < count && x < width && y < height {
                pixel.copy_from_slice(&tiles[((id * height + y) * width + x) * depth..][..depth]);
            }
        }
        Ok(Painted { size: [columns * width, rows * height], bytes })
    }
}

/// A pixel keeps its index only if its colour comes through unchanged.
fn lay(under: &mut Pixel, pixel: Pixel, layer: &LayerChunk, opacity: u8) {
    if pixel.alpha() > 0 && opacity > 0 {
        let rgba = blend(layer.blend_mode, under.rgba, pixel.rgba, opacity);
        *under = Pixel { rgba, index: pixel.index.filter(|_| rgba == pixel.rgba) };
    }
}
