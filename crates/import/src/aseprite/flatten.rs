//! Drawing a frame's cels over each other, as Aseprite shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use cartwheel_machine::cart::pixels::Pixel;
use cartwheel_machine::cart::quoted;
use flate2::read::ZlibDecoder;

use super::Sprite;
use super::blend::{BlendMode, blend, times};
use super::chunks::{self, Cel, CelContent, Tileset};

/// The bytes that are inflated and the pixels that are drawn, for all frames together.
const WORK_LIMIT: usize = 32 << 20;
/// How deep blended groups may nest.
const DEPTH_LIMIT: usize = 64;
const DAMAGED: &str = "its pixels are damaged";
const UNKNOWN_BLEND_MODE: &str = "it has a blend mode that cartwheel does not know";

pub(super) struct Flattener<'a> {
    sprite: &'a Sprite<'a>,
    /// Each layer that shows.
    layers: BTreeMap<u16, Layer<'a>>,
    /// By frame and layer.
    cels: BTreeMap<(usize, u16), &'a Cel<'a>>,
    tilesets: BTreeMap<u32, &'a Tileset<'a>>,
    allowance: usize,
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    chunk: &'a chunks::Layer<'a>,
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
        // The groups around the layer in hand, and whether each shows.
        let mut groups: Vec<(u16, bool)> = Vec::new();
        let mut counts = BTreeMap::new();
        for (index, chunk) in (0..=u16::MAX).zip(&sprite.layers) {
            groups.truncate(chunk.child_level.into());
            let is_visible =
                chunk.is_visible && groups.last().is_none_or(|&(_, is_visible)| is_visible);
            let group = groups.last().map(|&(index, _)| index);
            let group = group.filter(|_| sprite.header.groups_are_blended);
            let order = counts.entry(group).or_insert(0);
            *order += 1;
            let has_opacity = chunk.is_group || sprite.header.layers_have_opacity;
            let opacity = if has_opacity { chunk.opacity } else { 255 };
            if is_visible {
                layers.insert(index, Layer { chunk, opacity, group, order: *order });
            }
            if chunk.is_group {
                groups.push((index, is_visible));
            }
        }
        for (number, frame) in sprite.frames.iter().enumerate() {
            cels.extend(frame.cels.iter().map(|cel| ((number, cel.layer), cel)));
        }
        tilesets.extend(sprite.tilesets.iter().map(|tileset| (tileset.id, tileset)));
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
        let mut blank = if self.sprite.header.depth == 1 {
            Pixel::indexed(clear, table)
        } else {
            Pixel::default()
        };
        blank.rgba[3] = 0;
        let mut canvas = vec![blank; self.spend(&self.sprite.size())?];
        for &index in contents.get(&group).into_iter().flatten() {
            let layer = self.layers[&index];
            let in_layer =
                |cause: &str| format!("layer {}: {cause}", quoted(layer.chunk.name.as_bytes()));
            let mode = layer.chunk.blend_mode.ok_or_else(|| in_layer(UNKNOWN_BLEND_MODE))?;
            if layer.chunk.is_group {
                let picture = self.group(frame, contents, Some(index), nesting + 1)?;
                for (under, pixel) in canvas.iter_mut().zip(picture) {
                    lay(under, pixel, mode, layer.opacity);
                }
            } else {
                self.draw_cel(frame, index, mode, &mut canvas).map_err(|cause| in_layer(&cause))?;
            }
        }
        Ok(canvas)
    }

    fn draw_cel(
        &mut self,
        frame: usize,
        index: u16,
        mode: BlendMode,
        canvas: &mut [Pixel],
    ) -> Result<(), String> {
        let [width, height] = self.sprite.size();
        let table = self.sprite.palettes.in_frame(frame);
        let clear = self.sprite.header.transparent_index;
        let (layer, mut cel) = (self.layers[&index], self.cels[&(frame, index)]);
        if let CelContent::Linked { frame } = cel.content {
            cel = self.cels.get(&(frame.into(), index)).ok_or(DAMAGED)?;
        }
        let Painted { size, bytes } = self.paint(cel, layer.chunk)?;
        let opacity = times(layer.opacity.into(), cel.opacity.into()) as u8;
        let is_background = layer.chunk.is_background;
        for (at, bytes) in bytes.chunks(self.sprite.header.depth).enumerate() {
            let x = (at % size[0]).wrapping_add_signed(cel.position[0].into());
            let y = (at / size[0]).wrapping_add_signed(cel.position[1].into());
            let pixel = match *bytes {
                [r, g, b, alpha] => Pixel { rgba: [r, g, b, alpha], index: None },
                [grey, alpha] => Pixel { rgba: [grey, grey, grey, alpha], index: None },
                [index] if index != clear || is_background => Pixel::indexed(index, table),
                _ => continue,
            };
            if x < width && y < height {
                lay(&mut canvas[y * width + x], pixel, mode, opacity);
            }
        }
        Ok(())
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

    fn paint(&mut self, cel: &Cel, layer: &chunks::Layer) -> Result<Painted, String> {
        let depth = self.sprite.header.depth;
        match cel.content {
            CelContent::Image { size: size @ [width, height], is_compressed, bytes } => {
                let bytes = if is_compressed {
                    self.take(ZlibDecoder::new(bytes), &[width, height, depth])
                } else {
                    self.take(bytes, &[width, height, depth])
                };
                Ok(Painted { size, bytes: bytes? })
            }
            CelContent::Tilemap { size: size @ [columns, rows], masks, compressed } => {
                let cells = self.take(ZlibDecoder::new(compressed), &[columns, rows, 4])?;
                self.paint_tiles(layer, &cells, size, masks)
            }
            CelContent::Linked { .. } => Err(DAMAGED.into()),
            CelContent::Unknown => Err("it has a kind of cel that cartwheel does not know".into()),
        }
    }

    fn paint_tiles(
        &mut self,
        layer: &chunks::Layer,
        cells: &[u8],
        [columns, rows]: [usize; 2],
        masks: [u32; 4],
    ) -> Result<Painted, String> {
        let set = *layer.tileset.and_then(|id| self.tilesets.get(&id)).ok_or(DAMAGED)?;
        let packed = set.compressed.ok_or("its tileset is in another file")?;
        let ([width, height], depth) = (set.tile_size, self.sprite.header.depth);
        let count = set.count as usize;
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
fn lay(under: &mut Pixel, pixel: Pixel, mode: BlendMode, opacity: u8) {
    if pixel.alpha() > 0 && opacity > 0 {
        let rgba = blend(mode, under.rgba, pixel.rgba, opacity);
        *under = Pixel { rgba, index: pixel.index.filter(|_| rgba == pixel.rgba) };
    }
}
