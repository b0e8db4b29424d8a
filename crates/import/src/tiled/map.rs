//! A Tiled map as the console's map: its visible tile layers flattened, the topmost tile winning.

use std::collections::{BTreeMap, BTreeSet};

use cartwheel_machine::cart::pixels::SHEET_SIDE;
use cartwheel_machine::cart::{Fault, quoted};
use serde_json::Value;

use super::TiledFile;
use super::cells::Block;
use super::document::Fields;
use crate::csv_map::{FLIP_BITS, FLIPS_ARE_LOST, HEIGHT, WIDTH};
use crate::sheet::Transparency;

/// The cells of all visible layers together: 64 full layers, or so.
const CELL_LIMIT: usize = 2 << 20;

/// What else decides whether the game shows what Tiled shows.
pub struct Surroundings {
    pub bank: usize,
    /// Of each tile in the cart's sheet.
    pub transparency: [Transparency; 256],
    pub is_tile_0_blank: bool,
    /// Whether the code may `require` the map for its objects.
    pub may_require: bool,
}

/// A visible tile layer, and how far it and its groups move it, in pixels.
type Layer<'a> = (&'a Value, [f64; 2]);

struct Painter<'a> {
    file: &'a TiledFile,
    around: &'a Surroundings,
    /// The size of a cell of Tiled's, in the console's cells. `None` if they make no such grid, and
    /// each tile then becomes one cell, for the cart to draw as it sees fit.
    grid: Option<[usize; 2]>,
    cells: Vec<Option<u8>>,
    painted: usize,
    /// For each tileset that is in use, the ids that are.
    used: BTreeMap<usize, BTreeSet<u32>>,
    /// The first warning on each subject.
    losses: BTreeMap<&'static str, String>,
}

impl TiledFile {
    /// The bytes of a map region.
    pub fn map(&self, around: &Surroundings, warnings: &mut Vec<Fault>) -> Result<Vec<u8>, Fault> {
        if !has_tile_layer(&self.root) {
            return Err("it has no tile layer".into());
        }
        let cells = vec![None; WIDTH * HEIGHT];
        let (used, losses) = Default::default();
        let mut painter =
            Painter { file: self, around, grid: None, cells, painted: 0, used, losses };
        painter.choose_grid();
        let mut layers = Vec::new();
        painter.collect(&self.root, [0.0; 2], &mut layers);
        // Checked before anything is inflated.
        let blocks = layers.iter().flat_map(|(layer, _)| Block::all(layer, &self.root));
        if blocks.map(|block| block.area().max(16) as u64).sum::<u64>() > CELL_LIMIT as u64 {
            return Err(too_many_cells().into());
        }
        layers.into_iter().try_for_each(|layer| painter.paint_layer(layer))?;
        painter.check_tilesets()?;
        painter.check_empty_cells();
        warnings.extend(painter.losses.into_values().map(Fault::from));
        Ok(painter.cells.into_iter().map(Option::unwrap_or_default).collect())
    }
}

fn too_many_cells() -> String {
    format!("its layers are over the limit for a map, {CELL_LIMIT} cells")
}

fn is_tile_layer(layer: &Value) -> bool {
    layer.text("type") == "tilelayer" || !layer["data"].is_null() || !layer["chunks"].is_null()
}

fn has_tile_layer(group: &Value) -> bool {
    group.list("layers").iter().any(|layer| is_tile_layer(layer) || has_tile_layer(layer))
}

impl<'a> Painter<'a> {
    fn lose(&mut self, subject: &'static str, message: impl FnOnce() -> String) {
        self.losses.entry(subject).or_insert_with(message);
    }

    fn choose_grid(&mut self) {
        let map = &self.file.root;
        let [width, height] = ["tilewidth", "tileheight"].map(|it| map.number(it).unwrap_or(8.0));
        let fits = |side: f64| side % 8.0 == 0.0 && (8.0..=SHEET_SIDE as f64).contains(&side);
        let cause = match map.text("orientation") {
            "" | "orthogonal" if fits(width) && fits(height) => {
                self.grid = Some([width, height].map(|side| side as usize / 8));
                return;
            }
            "" | "orthogonal" => format!("its tiles are {width}x{height}, not multiples of 8"),
            other => format!("its orientation is {}, not orthogonal", quoted(other.as_bytes())),
        };
        self.lose("grid", || format!("{cause}, so map() cannot show it; each tile is one cell"));
    }

    /// Lists the visible tile layers from the bottom up.
    fn collect(&mut self, group: &'a Value, [x, y]: [f64; 2], found: &mut Vec<Layer<'a>>) {
        for layer in group.list("layers") {
            if layer["visible"] == false || layer.number("opacity") == Some(0.0) {
                continue;
            }
            let name = layer.called("layer");
            let offset = [("offsetx", x), ("offsety", y)]
                .map(|(name, outer)| outer + layer.number(name).unwrap_or(0.0));
            if !layer.list("objects").is_empty() && !self.around.may_require {
                let cause = "has objects, which map() does not draw: `require` the map to get them";
                self.lose("objects", || format!("{name} {cause}"));
            }
            if !layer.text("image").is_empty() {
                self.lose("image", || format!("{name} is a picture, which map() does not draw"));
            }
            if is_tile_layer(layer) || has_tile_layer(layer) {
                let differs = |field| layer.number(field).is_some_and(|it| it != 1.0);
                for (effect, has_it) in [
                    ("opacity", differs("opacity")),
                    ("parallax", differs("parallaxx") || differs("parallaxy")),
                    ("tint", !matches!(layer.text("tintcolor"), "" | "#ffffff" | "#ffffffff")),
                    ("blend mode", !matches!(layer.text("mode"), "" | "normal")),
                ] {
                    if has_it {
                        self.lose(effect, || format!("map() does not show the {effect} of {name}"));
                    }
                }
            }
            found.extend(is_tile_layer(layer).then_some((layer, offset)));
            self.collect(layer, offset, found);
        }
    }

    fn paint_layer(&mut self, (layer, offset): Layer) -> Result<(), String> {
        let mut tiles = Vec::new();
        for block in Block::all(layer, &self.file.root) {
            let ([left, top], width) = (block.corner, block.size[0] as i64);
            let cells = (0..).zip(block.cells()?).filter(|(_, cell)| cell & !FLIP_BITS != 0);
            tiles.extend(cells.map(|(at, cell)| ([left + at % width, top + at / width], cell)));
        }
        // The order matters where tiles are larger than the grid.
        let order = self.file.root.text("renderorder");
        let [across, down] = ["left", "up"].map(|back| if order.contains(back) { -1 } else { 1 });
        tiles.sort_by_key(|([x, y], _)| (y * down, x * across));
        let name = layer.called("layer");
        tiles.into_iter().try_for_each(|(at, cell)| self.paint(at, cell, offset, &name))
    }

    fn paint(
        &mut self,
        at: [i64; 2],
        cell: u32,
        offset: [f64; 2],
        layer: &str,
    ) -> Result<(), String> {
        let (tilesets, number) = (&self.file.tilesets, cell & !FLIP_BITS);
        let Some(set) = tilesets.iter().rposition(|it| it.first_id <= number) else {
            return Err(format!(
                "the tile at {},{} of {layer} is in none of its tilesets",
                at[0], at[1]
            ));
        };
        let (tileset, id) = (&tilesets[set], number - tilesets[set].first_id);
        self.used.entry(set).or_default().insert(id);
        let tile = || format!("the tile at {},{}", at[0], at[1]);
        if cell & FLIP_BITS != 0 {
            self.lose("flip", || format!("{FLIPS_ARE_LOST}; the first is {} of {layer}", tile()));
        }

        let (mut corner, mut span) = (at, [1, 1]);
        if let Some(grid) = self.grid {
            span = tileset.span();
            for (axis, name) in ["x", "y"].into_iter().enumerate() {
                let own = tileset.fields["tileoffset"].number(name).unwrap_or(0.0);
                let shift = (offset[axis] + own) / 8.0;
                if shift.fract() != 0.0 {
                    let cause = "is not whole cells of 8 pixels, so it is rounded";
                    self.lose("offset", || format!("the offset of {} of {layer} {cause}", tile()));
                }
                corner[axis] = at[axis] * grid[axis] as i64 + i64::from(shift.round() as i32);
            }
            // A tile stands on the bottom of its cell.
            corner[1] += grid[1] as i64 - span[1] as i64;
        }
        self.painted += span[0] * span[1];
        if self.painted > CELL_LIMIT {
            return Err(too_many_cells());
        }

        // A tile that is beyond the limits by its own numbers is an error. If only its size or its
        // offset takes it there, the first release loaded the map, so that is a warning.
        let outside = || format!("{} is outside the limit for a map, {WIDTH}x{HEIGHT}", tile());
        for ([across, down], [column, row]) in tileset.parts(id, span) {
            let part = match u8::try_from(id) {
                _ if column < 16 && row < 16 => (row * 16 + column) as u8,
                Ok(id) if self.grid.is_none() => id,
                Ok(_) => {
                    let cause = "lies outside the first 128x128 pixels of its tileset";
                    self.lose("sheet", || format!("{} {cause}, so it is left out", tile()));
                    continue;
                }
                Err(_) => return Err(format!("{} has id {id}, and the last is 255", tile())),
            };
            match place([corner[0] + across as i64, corner[1] + down as i64]) {
                Some(place) => self.cover(place, part, span != [1, 1], layer),
                None if place(at).is_none() => return Err(outside()),
                None => self.lose("outside", || format!("{} cells, and is left out", outside())),
            }
        }
        Ok(())
    }

    fn cover(&mut self, place: usize, id: u8, is_part: bool, layer: &str) {
        let transparency = |id: u8| self.around.transparency[usize::from(id)];
        let hides =
            self.cells[place].is_some_and(|it| it != id && transparency(it) != Transparency::Whole);
        match transparency(id) {
            Transparency::Whole if hides && is_part => return,
            Transparency::Whole | Transparency::Partial if hides => self.lose("cover", || {
                let (x, y) = (place % WIDTH, place / WIDTH);
                format!(
                    "a cell holds one tile, so what shows through {layer} is lost, first in the cell \
                     {x},{y}; put that layer in another part of the map, and draw it over the first"
                )
            }),
            _ => {}
        }
        self.cells[place] = Some(id);
    }

    /// A tileset that would make the game show other tiles than Tiled does is an error.
    fn check_tilesets(&mut self) -> Result<(), String> {
        let file = self.file;
        let main = file.main_tileset(self.around.bank).map(|it| (it, &file.tilesets[it]));
        for (set, ids) in std::mem::take(&mut self.used) {
            let (tileset, name) = (&file.tilesets[set], file.tilesets[set].called());
            if !main.is_some_and(|(index, it)| {
                index == set || it.image.is_some() && it.image == tileset.image
            }) {
                let cause = "is not the cart's tiles, and a map cannot show several tilesets";
                return Err(format!(
                    "{name} {cause}: paint with the tileset of the `-- tiles:` sheet"
                ));
            }
            if self.grid.is_some() && !tileset.cut.is_in_cells() {
                let [width, height] = tileset.cut.tile;
                return Err(format!(
                    "the tiles of {name} are {width}x{height}, not multiples of 8 up to 128"
                ));
            }
            if tileset.cut.has_gaps() && tileset.sheets.is_empty() {
                let cause =
                    "name its picture in the `-- tiles:` tag, so that they can be taken out";
                self.lose("gaps", || format!("{name} has a margin or spacing: {cause}"));
            }
            for (id, tile) in tileset.tiles().into_iter().filter(|(id, _)| ids.contains(id)) {
                if !tile["animation"].is_null() {
                    let cause = "has an animation, which map() does not play";
                    self.lose("animation", || format!("tile {id} of {name} {cause}"));
                }
                if !tile["image"].is_null() {
                    let cause =
                        "is a collection of pictures, and map() shows only the cart's sheet";
                    return Err(format!("{name} {cause}"));
                }
            }
        }
        Ok(())
    }

    fn check_empty_cells(&mut self) {
        let [across, down] = self.grid.unwrap_or([1, 1]);
        let width = self.file.root.count("width").min(WIDTH) * across;
        let rows = self.cells.chunks(WIDTH).take(self.file.root.count("height").min(HEIGHT) * down);
        let has_empty = rows.flat_map(|row| row.iter().take(width)).any(Option::is_none);
        if has_empty && !self.around.is_tile_0_blank {
            let cause = "its empty cells show tile 0, which is not blank: clear it, or fill them";
            self.lose("empty", || cause.into());
        }
    }
}

/// Where a cell lies in a map region, if it does.
fn place([x, y]: [i64; 2]) -> Option<usize> {
    let (x, y) = (usize::try_from(x).ok()?, usize::try_from(y).ok()?);
    (x < WIDTH && y < HEIGHT).then(|| y * WIDTH + x)
}
