//! The page of the two palettes.

use super::page::{FAINT, Gesture, Grid, Layout, PAPER, Subject, opaque};
use crate::window::display::{Area, Composite, QUIET, TEXT, YELLOW};

#[derive(Default)]
pub struct PalettePage {
    /// Rows 2 and 3 are video bank 1's.
    selected: (i32, i32),
}

/// The colours of one video bank, under a line for its title.
fn grid(layout: &Layout, bank: i32) -> Grid {
    let unit = layout.unit;
    let first = Area::new(4 * unit, layout.body.y + (9 + 60 * bank) * unit, 31 * unit, 25 * unit);
    Grid { first, columns: 8, rows: 2 }
}

impl PalettePage {
    pub fn take(&mut self, gesture: Gesture, layout: &Layout) {
        self.selected = match gesture {
            Gesture::Point(x, y) | Gesture::Click(x, y) => {
                let within = |bank| grid(layout, bank).at(x, y).map(|(x, y)| (x, y + 2 * bank));
                (0..2).find_map(within).unwrap_or(self.selected)
            }
            _ => Grid { rows: 4, ..grid(layout, 0) }.moved(self.selected, gesture, (4, 2)),
        };
    }

    /// The selected video bank and index.
    pub fn selection(&self) -> (i32, i32) {
        (self.selected.1 / 2, self.selected.1 % 2 * 8 + self.selected.0)
    }

    pub fn draw(&self, composite: &mut Composite, subject: &Subject) {
        let layout @ Layout { unit, line, .. } = subject.layout;
        for (bank, title) in [(0, "vbank 0"), (1, "vbank 1, the overlay")] {
            let grid = grid(&layout, bank);
            composite.text(grid.first.x + 2 * unit, grid.first.y - line, 30, title, QUIET);
            for (index, colour) in (0..).zip(subject.assets.palette(bank == 1)) {
                let swatch = grid.place((index % 8, index / 8)).grown(-2 * unit);
                composite.fill(swatch.grown(1), FAINT);
                composite.fill(swatch, opaque(colour));
                let [red, green, blue] = colour.map(u32::from);
                let ink = if 3 * red + 6 * green + blue > 1250 { PAPER } else { TEXT };
                let (x, bottom) = (swatch.x + 2 * unit, swatch.y + swatch.height - unit);
                composite.text(x, swatch.y + unit, 2, &index.to_string(), ink);
                composite.text(x, bottom - line, 6, &hex(colour), ink);
                if self.selection() == (bank, index) {
                    layout.select(composite, swatch);
                }
            }
        }
        let (bank, index) = self.selection();
        let colour @ [red, green, blue] = subject.assets.palette(bank == 1)[index as usize];
        let pieces = [
            ("colour ", QUIET),
            (&format!("{index:<4}"), YELLOW),
            (&format!("#{}  ", hex(colour)), TEXT),
            ("rgb ", QUIET),
            (&format!("{:13}", format!("{red},{green},{blue}")), TEXT),
            ("address ", QUIET),
            (&format!("0x{:04X}", 0x3FC0 + 3 * index), TEXT),
        ];
        layout.status(composite, &pieces);
    }
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("{red:02x}{green:02x}{blue:02x}")
}
