//! Drawing a frame's cels over each other, as Aseprite shows them.

use std::collections::BTreeMap;
use std::io::Read;

use aseprite_loader::binary::chunk::Chunk;
use aseprite_loader::binary::chunks::cel::{CelChunk, CelContent};
use aseprite_loader::binary::chunks::layer::{LayerChunk, LayerFlags};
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
/// The header's flags that say whether the opacity of a layer, and that of a group, count.
const LAYERS_HAVE_OPACITY: u32 = 1;
const GROUPS_HAVE_OPACITY: u32 = 2;
const DAMAGED: &str = "its pixels are damaged";

pub(super) struct Flattener<'a> {
    sprite: &'a Sprite<'a>,
    /// Each layer that shows, with its opacity.
    layers: BTreeMap<u16, (&'a LayerChunk<'a>, u8)>,
    /// By frame and layer.
    cels: BTreeMap<(usize, u16), &'a CelChunk<'a>>,
    tilesets: BTreeMap<u32, &'a TilesetChunk<'a>>,
    allowance: usize,
}

/// A cel's pixels, in the sprite's own format.
struct Painted {
    size: [usize; 2],
    bytes: Vec<u8>,
}

impl<'a> Flattener<'a> {
    pub(super) fn new(sprite: &'a Sprite<'a>) -> Self {
        let (mut layers, mut cels, mut tilesets) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        // For each group around the layer in hand, its opacity, or `None` if it is hidden.
        let mut groups: Vec<Option<u8>> = Vec::new();
        for (index, layer) in (0..=u16::MAX).zip(sprite.layers()) {
            groups.truncate(layer.child_level.into());
            let is_visible = layer.flags.contains(LayerFlags::VISIBLE)
                && layer.flags.bits() & REFERENCE_LAYER == 0;
            let around = groups.last().copied().unwrap_or(Some(255)).filter(|_| is_visible);
            let opacity = |flag: u32| {
                let own = if sprite.header.flags & flag == 0 { 255 } else { layer.opacity };
                around.map(|around| times(around.into(), own.into()) as u8)
            };
            groups.push(opacity(GROUPS_HAVE_OPACITY));
            layers.extend(opacity(LAYERS_HAVE_OPACITY).map(|opacity| (index, (layer, opacity))));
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
        let [width, height] = self.sprite.size();
        let table = self.sprite.opaque_table(frame);
        let (depth, clear) = (self.depth(), self.sprite.header.transparent_index);
        let mut blank = if depth == 1 { Pixel::indexed(clear, &table) } else { Pixel::default() };
        blank.rgba[3] = 0;
        let mut canvas = vec![blank; width * height];

        let mut cels = Vec::from_iter(self.cels.range((frame, 0)..(frame + 1, 0)).map(|it| *it.1));
        cels.sort_by_key(|cel| (i32::from(cel.layer_index) + i32::from(cel.z_index), cel.z_index));
        for cel in cels {
            let Some(&(layer, opacity)) = self.layers.get(&cel.layer_index) else { continue };
            let in_layer = |cause| format!("layer {}: {cause}", quoted(layer.name.as_bytes()));
            let cel = match cel.content {
                CelContent::LinkedCel { frame_position } => {
                    *self.cels.get(&(frame_position.into(), cel.layer_index)).unwrap_or(&cel)
                }
                _ => cel,
            };
            let Painted { size, bytes } = self.paint(cel, layer).map_err(in_layer)?;
            let opacity = times(opacity.into(), cel.opacity.into()) as u8;
            let is_background = layer.flags.contains(LayerFlags::BACKGROUND);
            for (at, bytes) in bytes.chunks(depth).enumerate() {
                let x = (at % size[0]).wrapping_add_signed(cel.x.into());
                let y = (at / size[0]).wrapping_add_signed(cel.y.into());
                let pixel = match *bytes {
                    [r, g, b, alpha] => Pixel { rgba: [r, g, b, alpha], index: None },
                    [grey, alpha] => Pixel { rgba: [grey, grey, grey, alpha], index: None },
                    [index] if index != clear || is_background => Pixel::indexed(index, &table),
                    _ => continue,
                };
                if x < width && y < height && pixel.alpha() > 0 && opacity > 0 {
                    let under = &mut canvas[y * width + x];
                    let rgba = blend(layer.blend_mode, under.rgba, pixel.rgba, opacity);
                    *under = Pixel { rgba, index: pixel.index.filter(|_| rgba == pixel.rgba) };
                }
            }
        }
        Ok(canvas)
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
