//! What the viewer's pages share: the gestures that they take, their measures, and common drawing.

use cartwheel_runtime::Assets;

use crate::window::display::{Area, Colour, Composite, QUIET, RAISED, TEXT, YELLOW};

pub const PAPER: Colour = [0x0C, 0x0D, 0x16, 255];
pub const BAR: Colour = [0x1E, 0x22, 0x38, 255];
pub const FAINT: Colour = [0x56, 0x6C, 0x86, 255];

/// What the keyboard, the mouse or a pad asks of a page. Positions are on the composite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gesture {
    Step(i32, i32),
    /// A larger step.
    Leap(i32, i32),
    Point(i32, i32),
    Drag(i32, i32),
    /// In if positive, round the pointer if it is given.
    Zoom(i32, Option<(i32, i32)>),
    Home,
    Click(i32, i32),
    Choose,
}

/// The measures of a composite. Each page is laid out in the picture's pixels, so it is the same at
/// every scale.
#[derive(Clone, Copy)]
pub struct Layout {
    /// One of the picture's pixels.
    pub unit: i32,
    /// The size of a character.
    pub column: i32,
    pub line: i32,
    /// What lies between the tabs and the hints: as high as a sheet.
    pub body: Area,
}

impl Layout {
    pub fn new(detail: i32) -> Self {
        let empty = Composite { detail, pixels: Vec::new() };
        let (column, line) = empty.cell();
        let body = Area::new(0, 8 * detail, empty.width(), 128 * detail);
        Self { unit: detail, column, line, body }
    }

    /// The width of a thin line.
    pub fn hair(&self) -> i32 {
        (self.unit + 1) / 2
    }

    /// The last line of the body, which tells of what is selected, and all that is above it.
    pub fn split(&self) -> (Area, Area) {
        let Area { y, height, .. } = self.body;
        let status = Area { y: y + height - 8 * self.unit, height: 8 * self.unit, ..self.body };
        (status, Area { height: height - status.height, ..self.body })
    }

    /// Writes coloured pieces of text in a row, a character in from the left of `area` and halfway down.
    pub fn write(&self, composite: &mut Composite, area: Area, pieces: &[(&str, Colour)]) {
        let (mut x, y) = (area.x + self.column, area.y + (area.height - self.line) / 2);
        for &(text, colour) in pieces {
            let room = (area.x + area.width - x) / self.column;
            if room > 2 || room >= text.len() as i32 {
                composite.text(x, y, room, text, colour);
            }
            x += text.chars().count() as i32 * self.column;
        }
    }

    /// Fills the body's last line.
    pub fn status(&self, composite: &mut Composite, pieces: &[(&str, Colour)]) {
        composite.fill(self.split().0, BAR);
        self.write(composite, self.split().0, pieces);
    }

    /// Marks `area` from outside, in a way that shows on any colour.
    pub fn select(&self, composite: &mut Composite, area: Area) {
        let hair = self.hair();
        for (by, colour) in [(hair, TEXT), (2 * hair, PAPER)] {
            let Area { x, y, width, height } = area.grown(by);
            for side in [
                Area::new(x, y, width, hair),
                Area::new(x, y + height - hair, width, hair),
                Area::new(x, y, hair, height),
                Area::new(x + width - hair, y, hair, height),
            ] {
                composite.fill(side, colour);
            }
        }
    }

    /// Draws the eight flags as numbered boxes from `x` on, lit where they are set.
    pub fn flags(&self, composite: &mut Composite, x: i32, y: i32, flags: u8) {
        for flag in 0..8 {
            let (back, ink) =
                if flags >> flag & 1 == 1 { (YELLOW, PAPER) } else { (RAISED, QUIET) };
            let width = 2 * self.column - self.hair();
            let area = Area::new(x + 2 * flag * self.column, y, width, self.line);
            composite.fill(area, back);
            composite.text(area.x + self.column / 2, y, 1, &flag.to_string(), ink);
        }
    }
}

/// What a page shows, and how.
pub struct Subject<'a> {
    pub assets: &'a Assets,
    pub layout: Layout,
    /// Whether tiles take the colours of video bank 1.
    pub in_overlay: bool,
}

impl Subject<'_> {
    /// A tile's pixels in reading order.
    pub fn tile(&self, id: usize) -> [Colour; 64] {
        let palette = self.assets.palette(self.in_overlay);
        self.assets.tile(id).map(|index| opaque(palette[usize::from(index)]))
    }

    /// Fills a square whose side is a multiple of 8.
    pub fn draw_tile(&self, composite: &mut Composite, id: usize, area: Area) {
        let dot = area.width / 8;
        for (at, colour) in (0..).zip(self.tile(id)) {
            composite
                .fill(Area::new(area.x + at % 8 * dot, area.y + at / 8 * dot, dot, dot), colour);
        }
    }
}

pub fn opaque([red, green, blue]: [u8; 3]) -> Colour {
    [red, green, blue, 255]
}

/// Places of one size in rows and columns.
pub struct Grid {
    /// The first place.
    pub first: Area,
    pub columns: i32,
    pub rows: i32,
}

impl Grid {
    pub fn place(&self, (column, row): (i32, i32)) -> Area {
        let Area { x, y, width, height } = self.first;
        Area::new(x + column * width, y + row * height, width, height)
    }

    pub fn at(&self, x: i32, y: i32) -> Option<(i32, i32)> {
        let column = (x - self.first.x).div_euclid(self.first.width);
        let row = (y - self.first.y).div_euclid(self.first.height);
        ((0..self.columns).contains(&column) && (0..self.rows).contains(&row))
            .then_some((column, row))
    }

    /// The place that is selected after the gesture.
    pub fn moved(&self, from: (i32, i32), gesture: Gesture, leap: (i32, i32)) -> (i32, i32) {
        let (x, y) = match gesture {
            Gesture::Step(x, y) => (from.0 + x, from.1 + y),
            Gesture::Leap(x, y) => (from.0 + x * leap.0, from.1 + y * leap.1),
            Gesture::Point(x, y) | Gesture::Click(x, y) => self.at(x, y).unwrap_or(from),
            Gesture::Home => (0, 0),
            _ => from,
        };
        (x.clamp(0, self.columns - 1), y.clamp(0, self.rows - 1))
    }
}
