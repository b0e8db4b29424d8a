//! A sprite's palette, which any frame may change.

use super::reader::Reader;

/// Entries past these are passed over. No pixel can have such an index.
const SWATCH_LIMIT: usize = 4096;
const BLACK: [u8; 4] = [0, 0, 0, 255];

pub(super) struct Palettes {
    /// Each table with the frame from which it holds, in order. The first is that of frame 0.
    tables: Vec<(usize, Vec<[u8; 4]>)>,
    /// A file may have the old form after the new, which alone has alpha.
    has_new_form: bool,
}

impl Palettes {
    pub(super) fn new() -> Self {
        Self { tables: vec![(0, Vec::new())], has_new_form: false }
    }

    pub(super) fn in_frame(&self, frame: usize) -> &[[u8; 4]] {
        &self.tables[self.tables.partition_point(|(since, _)| *since <= frame) - 1].1
    }

    /// The table to change, and the most entries that it keeps. Later frames need only those that a pixel can name.
    fn edit(&mut self, frame: usize) -> (&mut Vec<[u8; 4]>, usize) {
        let mut last = self.tables.len() - 1;
        if self.tables[last].0 != frame {
            self.tables.push((frame, self.tables[last].1.iter().take(256).copied().collect()));
            last += 1;
        }
        (&mut self.tables[last].1, if frame == 0 { SWATCH_LIMIT } else { 256 })
    }

    /// Applies the body of a chunk 0x2019. `None` if it is damaged.
    pub(super) fn apply_new(&mut self, frame: usize, mut body: Reader) -> Option<()> {
        self.has_new_form = true;
        let (table, most) = self.edit(frame);
        let [size, first, last] = [body.u32()?, body.u32()?, body.u32()?].map(|it| it as usize);
        body.skip(8)?;
        if size > 0 {
            table.resize(size.min(most), BLACK);
        }
        for index in first..=last {
            let (has_name, rgba) = (body.u16()? & 1 == 1, body.array()?);
            if has_name {
                let length = body.u16()?;
                body.skip(length.into())?;
            }
            set(table, index, most, rgba);
        }
        (first <= last).then_some(())
    }

    /// The same for a chunk 0x0004, or 0x0011 which has six bits to a level.
    pub(super) fn apply_old(
        &mut self,
        frame: usize,
        mut body: Reader,
        has_six_bits: bool,
    ) -> Option<()> {
        if self.has_new_form {
            return Some(());
        }
        let level = |level: u8| if has_six_bits { level << 2 | level >> 4 } else { level };
        let (table, most) = self.edit(frame);
        let mut index = 0;
        for _ in 0..body.u16()? {
            let [skipped, count] = body.array()?.map(usize::from);
            index += skipped;
            for _ in 0..if count == 0 { 256 } else { count } {
                let [red, green, blue] = body.array()?.map(level);
                set(table, index, most, [red, green, blue, 255]);
                index += 1;
            }
        }
        Some(())
    }
}

fn set(table: &mut Vec<[u8; 4]>, index: usize, most: usize, rgba: [u8; 4]) {
    if index < most {
        table.resize(table.len().max(index + 1), BLACK);
        table[index] = rgba;
    }
}
