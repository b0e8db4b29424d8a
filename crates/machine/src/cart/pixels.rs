//! A decoded picture, which keeps its file's own indices and colours.

use super::Fault;

/// The side of a whole sheet.
pub const SHEET_SIDE: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pixel {
    pub rgba: [u8; 4],
    /// Its place in the file's table of colours, if the picture is indexed.
    pub index: Option<u8>,
}

impl Pixel {
    /// Decoders show an index that the table lacks as black.
    pub fn indexed(index: u8, table: &[[u8; 4]]) -> Self {
        Self { rgba: *table.get(usize::from(index)).unwrap_or(&[0, 0, 0, 255]), index: Some(index) }
    }

    pub fn rgb(self) -> [u8; 3] {
        [self.rgba[0], self.rgba[1], self.rgba[2]]
    }

    pub fn alpha(self) -> u8 {
        self.rgba[3]
    }
}

pub struct Pixels {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Pixel>,
    /// The file's own colours. Empty unless it is indexed.
    pub table: Vec<[u8; 4]>,
}

/// Fails if either side is longer than `side`, the limit for `what`.
pub fn check_size([width, height]: [usize; 2], side: usize, what: &str) -> Result<(), Fault> {
    if width > side || height > side {
        let size = format!("{width}x{height} pixels");
        return Err(format!("it is {size}, over the limit for {what}, {side}x{side}").into());
    }
    Ok(())
}
