//! The tiles of a layer, cut into the console's 8x8 tiles and put where Tiled shows them.

use std::collections::{BTreeMap, BTreeSet};

use cartwheel_machine::cart::pixels::SHEET_SIDE;
use cartwheel_machine::cart::quoted;
use serde_json::Value;

use super::TiledFile;
use super::blocks::Block;
use super::document::Fields;
use crate::cells::Orientation;
use crate::csv_map::{FLIP_BITS, HEXAGON_BIT, HEXAGONS_ARE_PLAIN};
use crate::sheet::Transparency;

/// The cells of all layers together: 64 full layers, or so.
pub(super) const CELL_LIMIT: usize = 2 << 20;

pub(super) fn too_many_cells() -> String {
    format!("its layers are over the limit for a map, {CELL_LIMIT} cells")
}

/// What else decides whether the game shows what Tiled shows.
#[derive(Clone)]
pub struct Surroundings {
    pub bank: usize,
    /// Of each tile in the cart's sheet.
    pub transparency: [Transparency; 256],
    pub is_tile_0_blank: bool,
    /// Whether a tileset's margin and spacing were taken out of that sheet.
    pub is_closed_up: bool,
    /// Whether the code may `require` the map for its objects.
    pub may_require: bool,
}

impl Default for Surroundings {
    fn default() -> Self {
        let transparency = [Transparency::None; 256];
        Self {
            bank: 0,
            transparency,
            is_tile_0_blank: true,
            is_closed_up: false,
            may_require: true,
        }
    }
}

/// A tile layer, and how far it and its groups move it, in pixels.
pub(super) type Layer<'a> = (&'a Value, [f64; 2]);

/// One of the console's tiles.
pub(super) struct Part {
    /// The column and row of the tile that it is a part of, as the editor counts them.
    pub tile: [i64; 2],
    /// The place of its top left corner.
    pub pixel: [i64; 2],
    /// The nearest cell to that.
    pub cell: [i64; 2],
    pub id: u8,
    pub orientation: Orientation,
    /// Whether its tile has other parts.
    pub is_of_several: bool,
    /// Whether its tile is one of LDtk's, whose rules may put it over the edge of a level.
    pub is_free: bool,
}

pub(super) fn tile_at([x, y]: [i64; 2]) -> String {
    format!("the tile at {x},{y}")
}

/// The first warning on each subject.
#[derive(Default)]
pub(super) struct Losses(pub BTreeMap<&'static str, String>);

impl Losses {
    pub(super) fn add(&mut self, subject: &'static str, message: impl FnOnce() -> String) {
        self.0.entry(subject).or_insert_with(message);
    }

    pub(super) fn add_picture(&mut self, layer: &Value) {
        if !layer.text("image").is_empty() {
            let name = layer.called("layer");
            self.add("image", || format!("{name} is a picture, which map() does not draw"));
        }
    }

    /// Notes what a layer or a group does to its tiles that the console cannot.
    pub(super) fn add_effects(&mut self, layer: &Value) {
        let differs = |field| layer.number(field).is_some_and(|it| it != 1.0);
        for (effect, has_it) in [
            ("opacity", differs("opacity") || layer["hasfadedtiles"] == true),
            ("parallax", differs("parallaxx") || differs("parallaxy")),
            ("tint", !matches!(layer.text("tintcolor"), "" | "#ffffff" | "#ffffffff")),
            ("blend mode", !matches!(layer.text("mode"), "" | "normal")),
        ] {
            if has_it {
                let name = layer.called("layer");
                self.add(effect, || format!("map() does not show the {effect} of {name}"));
            }
        }
    }
}

/// A tile in a layer.
struct Placed {
    tile: [i64; 2],
    /// Its number, with the bits that flip it.
    cell: u32,
    /// Where its top left corner is, for one of LDtk's, which need not lie on the grid.
    pixel: Option<[i64; 2]>,
}

pub(super) struct Cutter<'a> {
    file: &'a TiledFile,
    around: &'a Surroundings,
    /// The size of a cell of Tiled's, in the console's cells. `None` if they make no such grid, and
    /// each tile then becomes one cell, for the cart to draw as it sees fit.
    pub grid: Option<[usize; 2]>,
    /// How many more parts it may make.
    pub room: usize,
    /// For each tileset that is in use, the ids that are.
    used: BTreeMap<usize, BTreeSet<u32>>,
    pub losses: Losses,
}

impl<'a> Cutter<'a> {
    pub(super) fn new(file: &'a TiledFile, around: &'a Surroundings, room: usize) -> Self {
        let mut losses = Losses::default();
        let grid = grid_of(&file.root).inspect_err(|cause| {
            losses
                .add("grid", || format!("{cause}, so map() cannot show it; each tile is one cell"))
        });
        Self { file, around, grid: grid.ok(), room, used: BTreeMap::new(), losses }
    }

    /// How many cells a layer has, which is known before anything is inflated.
    pub(super) fn size_of(&self, layer: &Value) -> usize {
        let blocks = Block::all(layer, &self.file.root);
        blocks.map(|block| block.area().max(16)).fold(0, usize::saturating_add)
    }

    /// From the bottom up.
    pub(super) fn cut_layer(&mut self, (layer, offset): Layer) -> Result<Vec<Part>, String> {
        if let Some(refusal) = layer["refusal"].as_str() {
            return Err(refusal.into());
        }
        if layer["showsvalues"] == true {
            return self.cut_values(layer, offset);
        }
        let (name, mut parts) = (layer.called("layer"), Vec::new());
        for placed in self.tiles_of(layer)? {
            self.cut(&placed, offset, &name, &mut parts)?;
        }
        Ok(parts)
    }

    /// The values of one of LDtk's IntGrids as tile ids, each filling the cells that it covers.
    fn cut_values(&mut self, layer: &Value, offset: [f64; 2]) -> Result<Vec<Part>, String> {
        let (side, width) = (layer.count("gridsize"), layer.count("width").max(1) as i64);
        if side % 8 != 0 || side > SHEET_SIDE {
            let name = layer.called("layer");
            return Err(format!(
                "the grid of {name} is {side} pixels, not a multiple of 8 up to 128"
            ));
        }
        let (span, mut parts) = (side as i64 / 8, Vec::new());
        for (at, value) in (0..).zip(layer.list("values")) {
            let Some(id @ 1..) = value.as_u64() else { continue };
            self.spend((span * span) as usize)?;
            let tile = [at % width, at / width];
            for within in (0..span * span).map(|at| [at % span, at / span]) {
                let (pixel, cell) =
                    shifted([0, 1].map(|axis| tile[axis] * span + within[axis]), offset);
                let (id, orientation) = (id as u8, Orientation::default());
                parts.push(Part {
                    tile,
                    pixel,
                    cell,
                    id,
                    orientation,
                    is_of_several: false,
                    is_free: true,
                });
            }
        }
        Ok(parts)
    }

    fn spend(&mut self, parts: usize) -> Result<(), String> {
        self.room = self.room.checked_sub(parts).ok_or_else(too_many_cells)?;
        Ok(())
    }

    fn tiles_of(&self, layer: &Value) -> Result<Vec<Placed>, String> {
        let mut tiles = Vec::new();
        for block in Block::all(layer, &self.file.root) {
            let ([left, top], width) = (block.corner, block.size[0] as i64);
            let cells = (0..).zip(block.cells()?).filter(|(_, cell)| cell & !FLIP_BITS != 0);
            tiles.extend(cells.map(|(at, cell)| Placed {
                tile: [left + at % width, top + at / width],
                cell,
                pixel: None,
            }));
        }
        // The order matters where tiles are larger than the grid.
        let order = self.file.root.text("renderorder");
        let [across, down] = ["left", "up"].map(|back| if order.contains(back) { -1 } else { 1 });
        tiles.sort_by_key(|Placed { tile: [x, y], .. }| (y * down, x * across));

        let side = layer.count("gridsize").max(1) as i64;
        for [x, y, cell] in layer.list("placed").as_chunks().0 {
            let pixel = [x, y].map(|it| i64::from(it.as_i64().unwrap_or(0) as i32));
            let (tile, cell) = (pixel.map(|it| it.div_euclid(side)), cell.as_u64().unwrap_or(0));
            tiles.push(Placed { tile, cell: cell as u32, pixel: Some(pixel) });
        }
        Ok(tiles)
    }

    fn cut(
        &mut self,
        &Placed { tile, cell, pixel }: &Placed,
        offset: [f64; 2],
        layer: &str,
        parts: &mut Vec<Part>,
    ) -> Result<(), String> {
        let (tilesets, number) = (&self.file.tilesets, cell & !FLIP_BITS);
        let Some(set) = tilesets.iter().rposition(|it| it.first_id <= number) else {
            return Err(format!("{} of {layer} is in none of its tilesets", tile_at(tile)));
        };
        let (tileset, id) = (&tilesets[set], number - tilesets[set].first_id);
        self.used.entry(set).or_default().insert(id);
        let mut orientation = Orientation::of_tiled(cell);
        if self.grid.is_none() && self.file.root.text("orientation") == "hexagonal" {
            // There the bit that transposes a tile turns it by 60 degrees.
            if std::mem::take(&mut orientation.is_transposed) || cell & HEXAGON_BIT != 0 {
                self.losses.add("turn", || format!("{HEXAGONS_ARE_PLAIN}, as {}", tile_at(tile)));
            }
        }

        let (mut corner, mut shift, mut span) = (tile, [0.0; 2], [1, 1]);
        if let Some(grid) = self.grid {
            span = tileset.span();
            for (axis, name) in ["x", "y"].into_iter().enumerate() {
                let own = tileset.fields["tileoffset"].number(name).unwrap_or(0.0);
                shift[axis] = offset[axis] + own + pixel.map_or(0, |it| it[axis] & 7) as f64;
                corner[axis] = pixel.map_or(tile[axis] * grid[axis] as i64, |it| it[axis] >> 3);
            }
            // A tile of Tiled's stands on the bottom of its cell.
            if pixel.is_none() {
                corner[1] += grid[1] as i64 - orientation.size(span)[1] as i64;
            }
        }
        self.spend(span[0] * span[1])?;

        for (within, [column, row]) in tileset.parts(id, span) {
            let part = match u8::try_from(id) {
                _ if column < 16 && row < 16 => (row * 16 + column) as u8,
                Ok(id) if self.grid.is_none() => id,
                // The first release loaded such a map of Tiled's, so it cannot be an error.
                Ok(_) if pixel.is_none() => {
                    self.losses
                        .add("sheet", || format!("{} {BEYOND}, so it is left out", tile_at(tile)));
                    continue;
                }
                _ if pixel.is_some() => {
                    return Err(format!("{} of {layer} {BEYOND}", tile_at(tile)));
                }
                _ => return Err(format!("{} has id {id}, and the last is 255", tile_at(tile))),
            };
            let within = orientation.place(within, span);
            let is_free = pixel.is_some();
            let (pixel, cell) =
                shifted([0, 1].map(|axis| corner[axis] + within[axis] as i64), shift);
            parts.push(Part {
                tile,
                pixel,
                cell,
                id: part,
                orientation,
                is_of_several: span != [1, 1],
                is_free,
            });
        }
        Ok(())
    }

    /// Looks at the tilesets of all that has been cut. One that would make the game show other tiles than Tiled does
    /// is an error.
    pub(super) fn check_tilesets(&mut self) -> Result<(), String> {
        let file = self.file;
        let main = file.main_tileset(self.around.bank).map(|it| (it, &file.tilesets[it]));
        for (set, ids) in std::mem::take(&mut self.used) {
            let (tileset, name) = (&file.tilesets[set], file.tilesets[set].called());
            let is_main = main.is_some_and(|(index, it)| {
                index == set || it.image.is_some() && it.image == tileset.image
            });
            if !is_main && tileset.first_sprite(self.around.bank) != Some(0) {
                let cause =
                    "is not the cart's tiles, and a map shows several tilesets only if all are";
                return Err(format!(
                    "{name} {cause}: name each one's picture in a `-- tiles:` tag"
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
                self.losses.add("gaps", || format!("{name} has a margin or spacing: {cause}"));
            } else if tileset.cut.has_gaps() && tileset.area.is_some() {
                let cause =
                    "name its picture in the first `-- tiles:` tag, so that they are taken out";
                return Err(format!("{name} has a margin or spacing: {cause}"));
            } else if tileset.cut.has_gaps() && !self.around.is_closed_up {
                let cause = "name one of its maps in a `-- map:` tag, so that they are taken out";
                return Err(format!("{name} has a margin or spacing: {cause}"));
            }
            for (id, tile) in
                ids.into_iter().filter_map(|id| Some((id, tileset.odd_tiles.get(&id)?)))
            {
                if !tile["animation"].is_null() {
                    let cause = "has an animation, which map() does not play";
                    self.losses.add("animation", || format!("tile {id} of {name} {cause}"));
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
}

/// Where a cell is once it is moved by `shift` pixels, and the cell that is nearest to that.
fn shifted(cell: [i64; 2], shift: [f64; 2]) -> ([i64; 2], [i64; 2]) {
    let rounded = |length: f64| i64::from(length.round() as i32);
    let pixel = [0, 1].map(|axis| cell[axis] * 8 + rounded(shift[axis]));
    (pixel, [0, 1].map(|axis| cell[axis] + rounded(shift[axis] / 8.0)))
}

const BEYOND: &str = "lies outside the first 128x128 pixels of its tileset";

/// The size of a map's cells in the console's, or why they make no such grid.
fn grid_of(map: &Value) -> Result<[usize; 2], String> {
    let [width, height] = ["tilewidth", "tileheight"].map(|it| map.number(it).unwrap_or(8.0));
    let fits = |side: f64| side % 8.0 == 0.0 && (8.0..=SHEET_SIDE as f64).contains(&side);
    match map.text("orientation") {
        "" | "orthogonal" if fits(width) && fits(height) => {
            Ok([width, height].map(|side| side as usize / 8))
        }
        "" | "orthogonal" => Err(format!("its tiles are {width}x{height}, not multiples of 8")),
        other => Err(format!("its orientation is {}, not orthogonal", quoted(other.as_bytes()))),
    }
}
