//! Sharing one sheet among many files.
//!
//! Each frame takes the first place, in reading order, where it fits. Nothing moves once it is placed, so one more
//! file changes no id of those before it.

/// The side of a sheet, in tiles.
const SIDE: usize = 16;
/// How many takers a message lists by name.
const LISTED: usize = 12;

/// The tiles of a frame of `columns` by `rows` whose top left tile is `first`.
pub fn tiles_of(first: usize, [columns, rows]: [usize; 2]) -> impl Iterator<Item = usize> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| first + row * SIDE + column))
}

/// Which tiles of a sheet are taken, and by what.
#[derive(Clone)]
pub struct Room {
    is_taken: [bool; SIDE * SIDE],
    takers: Vec<Taker>,
}

#[derive(Clone)]
struct Taker {
    name: String,
    tiles: usize,
}

impl Default for Room {
    fn default() -> Self {
        Self { is_taken: [false; _], takers: Vec::new() }
    }
}

impl Room {
    /// Gives `name` those of the tiles that are still free.
    pub fn take(&mut self, name: &str, tiles: impl IntoIterator<Item = usize>) {
        let was_free = |&tile: &usize| !std::mem::replace(&mut self.is_taken[tile], true);
        let tiles = tiles.into_iter().filter(was_free).count();
        if tiles > 0 {
            self.takers.push(Taker { name: name.into(), tiles });
        }
    }

    /// Takes each row of a sheet's `region` that has something drawn in it. A blank tile there may be part of a
    /// larger sprite.
    pub fn take_drawn_rows(&mut self, name: &str, region: &[u8]) {
        let rows = region.chunks(region.len() / SIDE).enumerate();
        let drawn = rows.filter(|(_, row)| !cartwheel_machine::ram::is_zero(row));
        self.take(name, drawn.flat_map(|(row, _)| tiles_of(row * SIDE, [SIDE, 1])));
    }

    /// Finds room for `count` frames of `size` tiles, and gives the first tile of each. It takes all or none.
    pub fn place(&mut self, name: &str, size: [usize; 2], count: usize) -> Option<Vec<usize>> {
        let mut is_taken = self.is_taken;
        let mut frames = Vec::new();
        let is_inside =
            |first: &usize| first % SIDE + size[0] <= SIDE && first / SIDE + size[1] <= SIDE;
        for first in (0..SIDE * SIDE).filter(is_inside) {
            if frames.len() < count && tiles_of(first, size).all(|tile| !is_taken[tile]) {
                tiles_of(first, size).for_each(|tile| is_taken[tile] = true);
                frames.push(first);
            }
        }
        if frames.len() < count {
            return None;
        }
        self.take(name, frames.iter().flat_map(|&first| tiles_of(first, size)));
        Some(frames)
    }

    /// What takes the room, the largest first: "fox.ase takes 192 tiles, bat.ase 60, and 4 are free".
    pub fn describe(&self) -> String {
        let mut takers = Vec::from_iter(&self.takers);
        takers.sort_by_key(|taker| std::cmp::Reverse(taker.tiles));
        let (listed, others) = takers.split_at(takers.len().min(LISTED));
        let mut text = String::new();
        for Taker { name, tiles } in listed {
            text += &match (text.is_empty(), tiles) {
                (true, 1) => format!("{name} takes 1 tile, "),
                (true, _) => format!("{name} takes {tiles} tiles, "),
                (false, _) => format!("{name} {tiles}, "),
            };
        }
        if !others.is_empty() {
            let tiles: usize = others.iter().map(|taker| taker.tiles).sum();
            text += &format!("{} more {tiles}, ", others.len());
        }
        match self.is_taken.iter().filter(|&&is_taken| !is_taken).count() {
            0 => text + "and none is free",
            1 => text + "and 1 is free",
            free => format!("{text}and {free} are free"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn frames_stay_on_the_sheet_and_never_overlap(
            files in prop::collection::vec((1..18_usize, 1..6_usize, 1..9_usize), 1..40),
        ) {
            let (mut room, mut seen) = (Room::default(), [false; 256]);
            for (columns, rows, count) in files {
                let before = room.describe();
                let Some(frames) = room.place("a", [columns, rows], count) else {
                    prop_assert_eq!(room.describe(), before);
                    continue;
                };
                prop_assert_eq!(frames.len(), count);
                for first in frames {
                    prop_assert!(first % 16 + columns <= 16);
                    for tile in tiles_of(first, [columns, rows]) {
                        prop_assert!(!std::mem::replace(&mut seen[tile], true));
                    }
                }
            }
        }

        #[test]
        fn an_empty_sheet_holds_a_whole_grid_of_frames(columns in 1..17_usize, rows in 1..17_usize) {
            let (across, most) = (16 / columns, 16 / columns * (16 / rows));
            let grid = (0..most).map(|at| at / across * rows * 16 + at % across * columns);
            prop_assert_eq!(Room::default().place("a", [columns, rows], most), Some(grid.collect()));
            prop_assert_eq!(Room::default().place("a", [columns, rows], most + 1), None);
        }
    }
}
