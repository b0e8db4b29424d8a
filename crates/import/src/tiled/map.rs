//! A Tiled map as the console's map: its visible tile layers flattened, the topmost tile winning.

use cartwheel_machine::cart::Fault;
use serde_json::Value;

use super::TiledFile;
use super::document::Fields;
use super::parts::{
    CELL_LIMIT, Cutter, Layer, Losses, Part, Surroundings, tile_at, too_many_cells,
};
use crate::cells::{HEIGHT, Map, Orientation, WIDTH};
use crate::sheet::Transparency;

/// The console's map, as one or more levels are painted on it.
pub(crate) struct Canvas<'a> {
    around: &'a Surroundings,
    cells: Vec<Option<(u8, Orientation)>>,
    /// How many more parts may be painted.
    room: usize,
    losses: Losses,
}

impl TiledFile {
    pub fn map(&self, around: &Surroundings, warnings: &mut Vec<Fault>) -> Result<Map, Fault> {
        if !self.has_tile_layer() {
            return Err("it has no tile layer".into());
        }
        let mut canvas = Canvas::new(around);
        canvas.paint(self, [0, 0])?;
        Ok(canvas.finish(warnings))
    }

    pub(crate) fn has_tile_layer(&self) -> bool {
        has_tile_layer(&self.root)
    }
}

fn is_tile_layer(layer: &Value) -> bool {
    layer.text("type") == "tilelayer" || !layer["data"].is_null() || !layer["chunks"].is_null()
}

fn has_tile_layer(group: &Value) -> bool {
    group.list("layers").iter().any(|layer| is_tile_layer(layer) || has_tile_layer(layer))
}

impl<'a> Canvas<'a> {
    pub(crate) fn new(around: &'a Surroundings) -> Self {
        let cells = vec![None; WIDTH * HEIGHT];
        Self { around, cells, room: CELL_LIMIT, losses: Losses::default() }
    }

    /// Paints a level with its top left at the cell `corner`.
    pub(crate) fn paint(&mut self, file: &TiledFile, corner: [usize; 2]) -> Result<(), String> {
        let mut cutter = Cutter::new(file, self.around, self.room);
        let mut layers = Vec::new();
        self.collect(&file.root, [0.0; 2], &mut layers);
        let sizes = layers.iter().map(|(layer, _)| cutter.size_of(layer));
        if sizes.fold(0, usize::saturating_add) > CELL_LIMIT {
            return Err(too_many_cells());
        }
        for layer in layers {
            let name = layer.0.called("layer");
            for part in cutter.cut_layer(layer)? {
                self.paint_part(&part, corner, &name)?;
            }
        }
        cutter.check_tilesets()?;
        self.check_empty_cells(&file.root, cutter.grid.unwrap_or([1, 1]), corner);
        self.room = cutter.room;
        for (subject, message) in cutter.losses.0 {
            self.losses.add(subject, || message);
        }
        Ok(())
    }

    pub(crate) fn finish(self, warnings: &mut Vec<Fault>) -> Map {
        warnings.extend(self.losses.0.into_values().map(Fault::from));
        let mut map = Map::default();
        for (place, cell) in self.cells.into_iter().enumerate() {
            if let Some((id, orientation)) = cell {
                map.set(place, id, orientation);
            }
        }
        map
    }

    /// Lists the visible tile layers from the bottom up.
    fn collect<'b>(&mut self, group: &'b Value, outer: [f64; 2], found: &mut Vec<Layer<'b>>) {
        for layer in group.list("layers") {
            let name = layer.called("layer");
            let shows_values = layer["showsvalues"] == true && layer["visible"] != false;
            if !shows_values && layer.list("values").iter().any(|value| value != 0) {
                self.lose_unless_required("values", &name, "has IntGrid values");
            }
            if layer["visible"] == false || layer.number("opacity") == Some(0.0) {
                continue;
            }
            if !layer.list("objects").is_empty() {
                self.lose_unless_required("objects", &name, "has objects");
            }
            self.losses.add_picture(layer);
            if is_tile_layer(layer) || has_tile_layer(layer) {
                self.losses.add_effects(layer);
            }
            let offset = layer.offset_within(outer);
            found.extend(is_tile_layer(layer).then_some((layer, offset)));
            self.collect(layer, offset, found);
        }
    }

    fn lose_unless_required(&mut self, subject: &'static str, layer: &str, has: &str) {
        if !self.around.may_require {
            let cause = "which map() does not draw: `require` the map to get them";
            self.losses.add(subject, || format!("{layer} {has}, {cause}"));
        }
    }

    fn paint_part(&mut self, part: &Part, corner: [usize; 2], layer: &str) -> Result<(), String> {
        let tile = || tile_at(part.tile);
        if part.pixel != part.cell.map(|it| it * 8) {
            let cause = "is not whole cells of 8 pixels, so it is rounded";
            self.losses.add("offset", || format!("the offset of {} of {layer} {cause}", tile()));
        }
        // A tile that is beyond the limits by its own numbers is an error. If only its size or its
        // offset takes it there, the first release loaded the map, so that is a warning.
        let outside = || format!("{} is outside the limit for a map, {WIDTH}x{HEIGHT}", tile());
        match place([0, 1].map(|axis| corner[axis] as i64 + part.cell[axis])) {
            Some(place) => self.cover(place, part, layer),
            None if place(part.tile).is_none() && !part.is_free => return Err(outside()),
            None => self.losses.add("outside", || format!("{} cells, and is left out", outside())),
        }
        Ok(())
    }

    fn cover(&mut self, place: usize, part: &Part, layer: &str) {
        let transparency = |id: u8| self.around.transparency[usize::from(id)];
        let top = (part.id, part.orientation);
        let hides = self.cells[place]
            .is_some_and(|it| it != top && transparency(it.0) != Transparency::Whole);
        match transparency(part.id) {
            Transparency::Whole if hides && part.is_of_several => return,
            Transparency::Whole | Transparency::Partial if hides => self.losses.add("cover", || {
                let (x, y) = (place % WIDTH, place / WIDTH);
                format!(
                    "a cell holds one tile, so what shows through {layer} is lost, first in the cell \
                     {x},{y}; `require` the map, and draw its layers with `cartwheel.level`"
                )
            }),
            _ => {}
        }
        self.cells[place] = Some(top);
    }

    fn check_empty_cells(
        &mut self,
        map: &Value,
        [across, down]: [usize; 2],
        [left, top]: [usize; 2],
    ) {
        let width = map.count("width").min(WIDTH) * across;
        let rows = self.cells.chunks(WIDTH).skip(top).take(map.count("height").min(HEIGHT) * down);
        let has_empty = rows.flat_map(|row| row.iter().skip(left).take(width)).any(Option::is_none);
        if has_empty && !self.around.is_tile_0_blank {
            self.losses.add("empty", || {
                "its empty cells show tile 0, which is not blank: clear it, or fill them".into()
            });
        }
    }
}

/// Where a cell lies in a map region, if it does.
fn place([x, y]: [i64; 2]) -> Option<usize> {
    let (x, y) = (usize::try_from(x).ok()?, usize::try_from(y).ok()?);
    (x < WIDTH && y < HEIGHT).then(|| y * WIDTH + x)
}
