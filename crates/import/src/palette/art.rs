//! A palette for a file's own art, where its first 16 swatches lack colours that it is drawn in.
//!
//! A new Aseprite file has 32 swatches, and in RGB mode its art may use any of them, or none. Swatches that the art
//! uses keep their places. Its other colours take those of the swatches that it does not use.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use cartwheel_machine::cart::Fault;
use cartwheel_machine::cart::pixels::Pixel;

use super::Rgba;

/// The colours that a picture shows.
#[derive(Default)]
pub(super) struct Usage {
    /// How many pixels have each, as an opaque colour.
    pixels: HashMap<Rgba, usize>,
    has_transparency: bool,
}

impl Usage {
    pub(super) fn add(&mut self, pixels: &[Pixel]) {
        for run in pixels.chunk_by(|a, b| a.rgba == b.rgba) {
            if run[0].alpha() < 128 {
                self.has_transparency = true;
            } else {
                *self.pixels.entry(opaque(run[0].rgba)).or_default() += run.len();
            }
        }
    }

    pub(super) fn colours(&self) -> usize {
        self.pixels.len()
    }

    /// Whether `table` is the palette as it stands: it starts with all the art's colours, or the art is a display
    /// of all its swatches.
    fn suits(&self, table: &[Rgba]) -> bool {
        let shown = |swatches: &[Rgba]| -> HashSet<Rgba> {
            swatches.iter().filter(|it| it[3] >= 128).map(|&it| opaque(it)).collect()
        };
        let (first, all) = (shown(&table[..table.len().min(16)]), shown(table));
        self.pixels.keys().all(|colour| first.contains(colour))
            || all.len() > 16
                && all.len() == self.colours()
                && all.iter().all(|colour| self.pixels.contains_key(colour))
    }

    pub(super) fn palette(&self, table: Vec<Rgba>, warnings: &mut Vec<Fault>) -> Vec<Rgba> {
        if self.suits(&table) {
            return table;
        }
        let count = self.colours();
        // Transparent pixels become colour 0, so a colour there could not be told from them.
        let first = usize::from(self.has_transparency && count != 16);
        let mut wanted = Vec::from_iter(self.pixels.keys().copied());
        wanted.sort_by_key(|colour| (Reverse(self.pixels[colour]), *colour));
        wanted.truncate(16 - first);
        if count > 16 {
            let outcome = format!("so the {} commonest are used", wanted.len());
            warnings.push(
                format!("it is drawn in {count} colours; a palette has 16, {outcome}").into(),
            );
        } else if count == 16 && self.has_transparency {
            let outcome = "so colour 0 stands both for one of them and for transparency";
            warnings.push(
                format!("it is drawn in 16 colours and has transparent pixels, {outcome}").into(),
            );
        }
        // An order that does not hang on the counts, so that a few strokes renumber nothing.
        let place = |colour: &Rgba| table.iter().position(|swatch| swatch == colour);
        wanted.sort_by_key(|colour| (place(colour).unwrap_or(usize::MAX), *colour));

        let mut slots = [None; 16];
        let mut homeless = Vec::new();
        for colour in wanted {
            match place(&colour).filter(|at| (first..16).contains(at)) {
                Some(at) => slots[at] = Some(colour),
                None => homeless.push(colour),
            }
        }
        let past_the_table = table.len().clamp(first, 16)..16;
        let free = past_the_table.clone().chain((first..past_the_table.start).rev());
        let free = Vec::from_iter(free.filter(|&at| slots[at].is_none()));
        for (at, colour) in free.into_iter().zip(homeless) {
            slots[at] = Some(colour);
        }
        let length = slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let colour = |at: usize| slots[at].unwrap_or_else(|| self.spare(&table, at));
        (0..length.max(table.len().min(16))).map(colour).collect()
    }

    /// A colour for a place that the art does not need: its own swatch, unless the art's pixels would match that.
    fn spare(&self, table: &[Rgba], at: usize) -> Rgba {
        let is_unused = |colour: &Rgba| !self.pixels.contains_key(&opaque(*colour));
        let darkest = || {
            let unused = table.iter().copied().filter(is_unused);
            unused.min_by_key(|&[r, g, b, _]| u32::from(r) + u32::from(g) + u32::from(b))
        };
        let grey = || (0..=255).map(|level| [level, level, level, 255]).find(is_unused);
        let own = table.get(at).copied().filter(is_unused);
        own.or_else(darkest).or_else(grey).unwrap_or([0, 0, 1, 255])
    }
}

fn opaque([r, g, b, _]: Rgba) -> Rgba {
    [r, g, b, 255]
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn art_of_up_to_16_colours_gets_them_all(
            table in vec(0..40_u8, 0..40),
            art in btree_set(0..40_u8, 1..=16),
            has_transparency: bool,
        ) {
            let colour = |&level: &u8| [level, 0, 0, 255];
            let table = Vec::from_iter(table.iter().map(colour));
            let mut usage = Usage { has_transparency, ..Usage::default() };
            usage.add(&Vec::from_iter(art.iter().map(|it| Pixel { rgba: colour(it), index: None })));
            let palette = usage.palette(table.clone(), &mut Vec::new());
            let place = |among: &[Rgba], level| among.iter().take(16).position(|it| *it == colour(level));
            for level in &art {
                prop_assert!(place(&palette, level).is_some());
                if let Some(own @ 1..) = place(&table, level) {
                    prop_assert_eq!(place(&palette, level), Some(own));
                }
                if has_transparency && art.len() < 16 && palette != table {
                    prop_assert_ne!(place(&palette, level), Some(0));
                }
            }
        }
    }
}
