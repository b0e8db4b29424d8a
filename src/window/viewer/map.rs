//! The page of the map, which scrolls and zooms.

use super::page::{Gesture, Grid, Subject};
use crate::window::display::{Area, Colour, Composite, QUIET, TEXT, YELLOW};

const CELLS: (i32, i32) = (240, 136);
/// The cells that fill the console's screen.
const SCREEN: (i32, i32) = (30, 17);
/// The sides that a cell may have on the composite. From 8 on, each of a tile's pixels is square.
const SIDES: [i32; 12] = [1, 2, 3, 4, 6, 8, 16, 24, 32, 48, 64, 96];

#[derive(Default)]
pub struct MapPage {
    selected: (i32, i32),
    /// `None` until the page is scrolled or zoomed: it shows all that is not empty.
    lens: Option<Lens>,
}

#[derive(Clone, Copy)]
struct Lens {
    /// The point in the middle of the page, in cells.
    centre: (f64, f64),
    /// An index of [`SIDES`].
    zoom: usize,
}

impl Lens {
    /// Shows the screens that have anything in them.
    fn fitting(subject: &Subject) -> Self {
        let all = (0..CELLS.1).flat_map(|y| (0..CELLS.0).map(move |x| (x, y)));
        let used = all.filter(|&(x, y)| subject.assets.cell(x, y) != 0);
        let last = used.fold((0, 0), |last, (x, y)| (x.max(last.0), y.max(last.1)));
        let size = ((last.0 / SCREEN.0 + 1) * SCREEN.0, (last.1 / SCREEN.1 + 1) * SCREEN.1);
        let port = subject.layout.split().1;
        let fits = |side: &i32| side * size.0 <= port.width && side * size.1 <= port.height;
        let centre = (f64::from(size.0) / 2.0, f64::from(size.1.min(port.height)) / 2.0);
        Self { centre, zoom: SIDES.iter().rposition(fits).unwrap_or(0) }
    }

    /// Where the cells lie. The map leaves no gap beside it unless it is smaller than `port`.
    fn grid(&self, port: Area) -> Grid {
        let side = SIDES[self.zoom];
        let start = |room: i32, cells: i32, centre: f64| match room - cells * side {
            spare @ 0.. => spare / 2,
            spare => (room / 2 - (centre * f64::from(side)).round() as i32).clamp(spare, 0),
        };
        let x = port.x + start(port.width, CELLS.0, self.centre.0);
        let y = port.y + start(port.height, CELLS.1, self.centre.1);
        Grid { first: Area::new(x, y, side, side), columns: CELLS.0, rows: CELLS.1 }
    }

    /// The point of the map at a position, in cells.
    fn under(&self, port: Area, (x, y): (i32, i32)) -> (f64, f64) {
        let first = self.grid(port).first;
        let side = f64::from(first.width);
        (f64::from(x - first.x) / side, f64::from(y - first.y) / side)
    }

    /// Scrolls a point of the map to a position.
    fn pin(&mut self, port: Area, point: (f64, f64), (x, y): (i32, i32)) {
        let (middle, side) = (port.middle(), f64::from(SIDES[self.zoom]));
        self.centre.0 = point.0 + f64::from(middle.0 - x) / side;
        self.centre.1 = point.1 + f64::from(middle.1 - y) / side;
    }
}

impl MapPage {
    fn lens(&self, subject: &Subject) -> Lens {
        self.lens.unwrap_or_else(|| Lens::fitting(subject))
    }

    pub fn take(&mut self, gesture: Gesture, subject: &Subject) {
        let (port, mut lens) = (subject.layout.split().1, self.lens(subject));
        let grid = lens.grid(port);
        if matches!(gesture, Gesture::Point(x, y) | Gesture::Click(x, y) if !port.contains(x, y)) {
            return;
        }
        self.selected = grid.moved(self.selected, gesture, SCREEN);
        let cell = grid.place(self.selected);
        let (x, y) = cell.middle();
        // The nearest position at which the selected cell is in full view.
        let inner = port.grown(-cell.width / 2 - 2 * subject.layout.hair());
        let seen =
            (x.clamp(inner.x, inner.x + inner.width), y.clamp(inner.y, inner.y + inner.height));
        match gesture {
            Gesture::Step(..) | Gesture::Leap(..) => lens.pin(port, lens.under(port, (x, y)), seen),
            Gesture::Drag(x, y) => lens.pin(port, lens.under(port, (0, 0)), (x, y)),
            Gesture::Zoom(by, pointer) => {
                let point = lens.under(port, pointer.unwrap_or((x, y)));
                lens.zoom = lens.zoom.saturating_add_signed(by as isize).min(SIDES.len() - 1);
                lens.pin(port, point, pointer.unwrap_or(port.middle()));
            }
            Gesture::Home => {
                self.lens = None;
                return;
            }
            _ => return,
        }
        self.lens = Some(lens);
    }

    /// The selected cell, and the tile in it.
    pub fn selection(&self, subject: &Subject) -> ((i32, i32), u8) {
        (self.selected, subject.assets.cell(self.selected.0, self.selected.1))
    }

    pub fn draw(&self, composite: &mut Composite, subject: &Subject) {
        let (layout, (status, port)) = (&subject.layout, subject.layout.split());
        let grid = self.lens(subject).grid(port);
        cells(composite, subject, &grid, port);
        let Area { x, y, width: side, .. } = grid.first;
        let whole = Area::new(x, y, CELLS.0 * side, CELLS.1 * side);
        for screen in 1..8 {
            let (corner, line) =
                (grid.place((screen * SCREEN.0, screen * SCREEN.1)), [150, 150, 150, 110]);
            composite.fill(Area { x: corner.x, width: 1, ..whole }, line);
            composite.fill(Area { y: corner.y, height: 1, ..whole }, line);
        }
        layout.select(composite, grid.place(self.selected));

        let ((x, y), id) = self.selection(subject);
        let (cell, pixel) = (format!("{x},{y}"), format!("{},{}", 8 * x, 8 * y));
        let pieces = [
            ("cell ", QUIET),
            (&format!("{cell:9}"), YELLOW),
            ("pixel ", QUIET),
            (&format!("{pixel:11}"), TEXT),
            ("tile ", QUIET),
            (&format!("{id:<5}"), YELLOW),
            ("flags", QUIET),
        ];
        layout.status(composite, &pieces);
        let top = status.y + (status.height - layout.line) / 2;
        layout.flags(composite, 48 * layout.column, top, subject.assets.flags(id.into()));
    }
}

fn cells(composite: &mut Composite, subject: &Subject, grid: &Grid, port: Area) {
    let Area { x: left, y: top, width: side, .. } = grid.first;
    let dots = side.min(8);
    let tiles: Vec<_> = (0..256).map(|id| shrunk(&subject.tile(id), dots as usize)).collect();
    // Each position that the map covers, with its cell and the dot within that.
    let along = |start: i32, cells: i32, from: i32, length: i32| {
        let covered = start.max(from)..(start + cells * side).min(from + length);
        covered.map(move |at| (at, (at - start) / side, (at - start) % side * dots / side))
    };
    let columns: Vec<_> = along(left, CELLS.0, port.x, port.width).collect();
    let width = composite.width();
    for (y, row, down) in along(top, CELLS.1, port.y, port.height) {
        for &(x, column, across) in &columns {
            let tile = &tiles[usize::from(subject.assets.cell(column, row))];
            composite.pixels[(y * width + x) as usize] = tile[(down * dots + across) as usize];
        }
    }
}

/// A tile at `side` pixels each way, up to 8. Each is the mean of those that it stands for.
fn shrunk(tile: &[Colour; 64], side: usize) -> Vec<Colour> {
    let mut sums = vec![[0; 4]; side * side];
    for (at, colour) in tile.iter().enumerate() {
        let sum = &mut sums[at / 8 * side / 8 * side + at % 8 * side / 8];
        *sum = std::array::from_fn(|part| sum[part] + u32::from(colour[part]));
    }
    // The opacities count the pixels.
    sums.into_iter().map(|sum| sum.map(|part| (part * 255 / sum[3]) as u8)).collect()
}
