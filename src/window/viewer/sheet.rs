//! The page of the tiles, and that of the sprites: a sheet, and beside it the selected picture.

use std::collections::BTreeSet;

use super::page::{FAINT, Gesture, Grid, Layout, Subject};
use crate::window::display::{Area, Composite, QUIET, TEXT, YELLOW};

pub struct SheetPage {
    /// The id of its first picture.
    first: usize,
    selected: (i32, i32),
}

fn grid(layout: &Layout) -> Grid {
    let side = 8 * layout.unit;
    Grid { first: Area::new(2 * layout.unit, layout.body.y, side, side), columns: 16, rows: 16 }
}

impl SheetPage {
    pub fn starting_at(first: usize) -> Self {
        Self { first, selected: (0, 0) }
    }

    pub fn take(&mut self, gesture: Gesture, layout: &Layout) {
        self.selected = grid(layout).moved(self.selected, gesture, (4, 4));
    }

    fn id_at(&self, (column, row): (i32, i32)) -> usize {
        self.first + (16 * row + column) as usize
    }

    /// Names and values that describe the selected picture.
    pub fn facts(&self, subject: &Subject) -> Vec<(&'static str, String)> {
        let (id, (column, row)) = (self.id_at(self.selected), self.selected);
        let mut facts = vec![
            ("id", id.to_string()),
            ("pixel", format!("{},{}", 8 * column, 8 * row)),
            ("address", format!("0x{:04X}", 0x4000 + 32 * id)),
        ];
        if let Ok(id) = u8::try_from(id) {
            let cells = (0..240 * 136).filter(|at| subject.assets.cell(at % 240, at / 240) == id);
            facts.push(("map cells", cells.count().to_string()));
        }
        facts
    }

    /// Draws a line round all the tiles that came from the same file as the selected one.
    fn outline_file(&self, composite: &mut Composite, subject: &Subject) {
        let Some((file, _)) = subject.assets.file_of(self.id_at(self.selected)) else { return };
        let (grid, hair) = (grid(&subject.layout), subject.layout.hair());
        let places = file.frames.iter().flatten().map(|&id| (id as i32 % 16, id as i32 % 256 / 16));
        let places = BTreeSet::from_iter(places);
        for &(column, row) in &places {
            let area = grid.place((column, row));
            let edges = [
                ((column - 1, row), Area { width: hair, ..area }),
                ((column + 1, row), Area { x: area.x + area.width - hair, width: hair, ..area }),
                ((column, row - 1), Area { height: hair, ..area }),
                ((column, row + 1), Area { y: area.y + area.height - hair, height: hair, ..area }),
            ];
            for (neighbour, edge) in edges {
                if !places.contains(&neighbour) {
                    composite.fill(edge, TEXT);
                }
            }
        }
    }

    pub fn draw(&self, composite: &mut Composite, subject: &Subject) {
        let (layout, grid) = (&subject.layout, grid(&subject.layout));
        let Layout { unit, column, line, body } = *layout;
        for place in (0..256).map(|at| (at % 16, at / 16)) {
            let area = grid.place(place);
            subject.draw_tile(composite, self.id_at(place), area);
            // With less room, lines would hide too much of the art.
            if unit >= 3 {
                composite.fill(Area { width: 1, ..area }, [128, 128, 128, 70]);
                composite.fill(Area { height: 1, ..area }, [128, 128, 128, 70]);
            }
        }
        self.outline_file(composite, subject);
        layout.select(composite, grid.place(self.selected));

        let id = self.id_at(self.selected);
        let large = Area::new(140 * unit, body.y + 6 * unit, 64 * unit, 64 * unit);
        composite.fill(large.grown(layout.hair()), FAINT);
        subject.draw_tile(composite, id, large);
        let (mut y, values) = (large.y + large.height + 6 * unit, large.x + 10 * column);
        for (name, value) in self.facts(subject) {
            composite.text(large.x, y, 10, name, QUIET);
            composite.text(values, y, 12, &value, if name == "id" { YELLOW } else { TEXT });
            y += line + unit;
        }
        composite.text(large.x, y, 10, "flags", QUIET);
        layout.flags(composite, values, y, subject.assets.flags(id));

        let Some((file, frame)) = subject.assets.file_of(id) else { return };
        let columns = (body.width - large.x) / column - 1;
        y += line + 2 * unit;
        composite.text(large.x, y, columns, &end_of(&file.name, columns as usize), TEXT);
        if file.frames.len() > 1 {
            let beside = large.x + large.width + column;
            composite.text(beside, large.y, 10, &format!("frame {}", frame + 1), QUIET);
            composite.text(beside, large.y + line, 10, &format!("of {}", file.frames.len()), QUIET);
        }
    }
}

/// As much of a path as fits. Its end tells the most.
fn end_of(path: &str, columns: usize) -> String {
    match path.chars().count().checked_sub(columns) {
        None | Some(0) => path.into(),
        Some(over) => "..".chars().chain(path.chars().skip(over + 2)).collect(),
    }
}
