//! What there is to show, and the colours and wrapping in which it is shown.

use std::time::Duration;

use cartwheel_runtime::session::View;

use super::composite::{Colour, Composite, one_line};
use crate::window::controls::LastUsed;
use crate::window::controls::legend::Legend;
use crate::window::link::Note;
use crate::window::menu::Menu;

pub const PANEL: Colour = [0x14, 0x16, 0x24, 238];
pub const RAISED: Colour = [0x33, 0x3C, 0x57, 255];
pub const TEXT: Colour = [0xF4, 0xF4, 0xF4, 255];
pub const QUIET: Colour = [0x94, 0xB0, 0xC2, 255];
pub const YELLOW: Colour = [0xFF, 0xCD, 0x75, 255];
pub const GREEN: Colour = [0xA7, 0xF0, 0x70, 255];
pub const BLUE: Colour = [0x41, 0xA6, 0xF6, 255];
pub const RED: Colour = [0xFF, 0x6B, 0x78, 255];

/// All that there is to show.
pub struct Scene<'a> {
    pub view: &'a View,
    pub legend: Legend<'a>,
    pub last_used: LastUsed,
    pub menu: Option<&'a Menu>,
    /// Draws in place of the game, and gives the top of what notes must leave in view.
    pub viewer: Option<&'a dyn Fn(&mut Composite) -> i32>,
    pub notes: Vec<&'a Note>,
    /// `None` while muted.
    pub volume: Option<u8>,
    /// The pointer on the console's screen.
    pub pointer: Option<(i16, i16)>,
    /// The pixel under the pointer, in a pause.
    pub inspected_pixel: Option<(usize, usize)>,
    /// Who has drawn the pixel that was clicked.
    pub pixel_history: Option<&'a str>,
    /// How long the running frame has taken, if that is far too long.
    pub stuck_for: Option<Duration>,
    /// Whether a save would be noticed.
    pub is_watching: bool,
}

/// Breaks any text into at most `rows` lines of at most `columns`, between words where it can.
pub fn wrap(text: &str, columns: i32, rows: usize) -> Vec<String> {
    let columns = columns.max(4) as usize;
    let mut lines = Vec::new();
    for paragraph in text.lines().take(rows + 1) {
        let paragraph: String = paragraph.chars().take(columns * (rows + 1)).collect();
        let characters: Vec<char> = one_line(&paragraph).chars().collect();
        let mut rest = characters.as_slice();
        while rest.len() > columns {
            let space = rest[..=columns].iter().rposition(|&c| c == ' ').filter(|&at| at > 0);
            lines.push(rest[..space.unwrap_or(columns)].iter().collect::<String>());
            rest = &rest[space.map_or(columns, |at| at + 1)..];
        }
        lines.push(rest.iter().collect());
    }
    if lines.len() > rows {
        lines.truncate(rows);
        lines[rows - 1] = lines[rows - 1].chars().take(columns - 2).chain("..".chars()).collect();
    }
    lines
}
