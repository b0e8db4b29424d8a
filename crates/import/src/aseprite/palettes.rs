//! A sprite's palette, which any frame may change.
//!
//! The crate's parser of the new form is not used: it refuses a chunk that changes only some entries, or has more
//! than 256.

use aseprite_loader::binary::chunks::old_palette::OldPaletteChunk;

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
    pub(super) fn apply_new(&mut self, frame: usize, mut body: &[u8]) -> Option<()> {
        self.has_new_form = true;
        let (table, most) = self.edit(frame);
        let head = body.split_off(..20)?.as_chunks().0;
        let [size, first, last] = [0, 1, 2].map(|at| u32::from_le_bytes(head[at]) as usize);
        if size > 0 {
            table.resize(size.min(most), BLACK);
        }
        for index in first..=last {
            let [flags, _, rgba @ ..] = *body.split_off(..6)?.first_chunk::<6>()?;
            let has_name = flags & 1 == 1;
            if has_name {
                let length = u16::from_le_bytes(*body.split_off(..2)?.first_chunk()?);
                body.split_off(..usize::from(length))?;
            }
            set(table, index, most, rgba);
        }
        (first <= last).then_some(())
    }

    pub(super) fn apply_old(&mut self, frame: usize, chunk: &OldPaletteChunk, has_six_bits: bool) {
        if self.has_new_form {
            return;
        }
        let level = |level: u8| if has_six_bits { level << 2 | level >> 4 } else { level };
        let (table, most) = self.edit(frame);
        let mut index = 0;
        for packet in &chunk.packets {
            index += usize::from(packet.entries_to_skip);
            for rgb in &packet.colors {
                set(table, index, most, [level(rgb.red), level(rgb.green), level(rgb.blue), 255]);
                index += 1;
            }
        }
    }
}

fn set(table: &mut Vec<[u8; 4]>, index: usize, most: usize, rgba: [u8; 4]) {
    if index < most {
        table.resize(table.len().max(index + 1), BLACK);
        table[index] = rgba;
    }
}
