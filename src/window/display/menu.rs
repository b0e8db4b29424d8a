//! Draws the pause menu's first page, and the panel that every page is on.

use std::ops::Range;

use cartwheel_machine::Button;

use super::composite::{Area, Colour, Composite};
use super::scene::{BLUE, GREEN, PANEL, QUIET, RAISED, Scene, TEXT, YELLOW, wrap};
use crate::window::controls::Device;
use crate::window::controls::bindings::ACTIONS;
use crate::window::controls::legend::{Hint, buttons_of};
use crate::window::menu::{Entry, Menu, Target};

/// The rows below the title that even the smallest window has room for.
pub const ROWS: usize = 17;
const TITLE_ROWS: i32 = 3;
const ENTRY_COLUMNS: i32 = 20;

/// A grid of characters under a title, in the middle of the window.
pub struct Panel {
    left: i32,
    top: i32,
    pub columns: i32,
}

impl Panel {
    pub fn draw(composite: &mut Composite, title: &str, rows: usize) -> Self {
        let ((w, h), unit) = (composite.cell(), composite.detail);
        let columns = (composite.width() / w).min(72);
        let (width, height) = (columns * w, (rows as i32 + TITLE_ROWS) * h);
        let (left, top) = ((composite.width() - width) / 2, (composite.height() - height) / 2);
        composite.fill(Area::new(left, top, width, height), PANEL);
        composite.fill(Area::new(left, top, width, unit), BLUE);
        composite.text(left + 2 * w, top + h * 3 / 4, columns - 4, title, YELLOW);
        Self { left, top: top + h * 9 / 4, columns }
    }

    /// Text that is longer than the `columns` is cut.
    pub fn write(
        &self,
        composite: &mut Composite,
        row: usize,
        columns: Range<i32>,
        text: &str,
        colour: Colour,
    ) {
        let (area, w) = (self.area(composite, row, columns.clone()), composite.cell().0);
        composite.text(area.x + w, area.y, columns.end - columns.start, text, colour);
    }

    /// Gives the area of something that can be selected, and marks it if it is.
    pub fn choice(
        &self,
        composite: &mut Composite,
        row: usize,
        columns: Range<i32>,
        is_selected: bool,
    ) -> Area {
        let area = self.area(composite, row, columns);
        if is_selected {
            composite.fill(area, RAISED);
            composite.fill(Area { width: composite.detail, ..area }, YELLOW);
        }
        area
    }

    /// With a margin of one column on each side.
    fn area(&self, composite: &Composite, row: usize, columns: Range<i32>) -> Area {
        let (w, h) = composite.cell();
        let (x, y) = (self.left + (columns.start - 1) * w, self.top + row as i32 * h);
        Area::new(x, y, (columns.end - columns.start + 2) * w, h)
    }
}

/// Draws the first page, and gives the places of the entries that are in view.
pub fn draw(composite: &mut Composite, scene: &Scene, menu: &Menu) -> Vec<(Target, Area)> {
    let (hints, shortcuts) = (game_hints(scene), shortcut_hints(scene));
    let room = (composite.height() / composite.cell().1 - TITLE_ROWS) as usize;
    let rows = (hints.len() + 1 + shortcuts.len()).min(room).max(ROWS);
    let panel = Panel::draw(composite, &scene.view.labels.title, rows);

    let first = menu.selected.saturating_sub(rows - 2).min(menu.entries.len().saturating_sub(rows));
    let mut places = Vec::new();
    for (row, (index, entry)) in menu.entries.iter().enumerate().skip(first).take(rows).enumerate()
    {
        let columns = 2..2 + ENTRY_COLUMNS;
        let area = panel.choice(composite, row, columns.clone(), index == menu.selected);
        let colour = if matches!(entry, Entry::Cart(..)) { BLUE } else { TEXT };
        panel.write(composite, row, columns, &label(entry, scene.volume), colour);
        places.push((Target::Entry(index), area));
    }

    let spare = panel.columns - 64;
    let (left, right) = (ENTRY_COLUMNS + 4 + spare / 3, panel.columns);
    let middle = left + 16 + spare / 4;
    let table = |composite: &mut Composite, top: usize, hints: &[Hint], colour| {
        for (row, hint) in (top..).zip(hints) {
            // Long labels push their meaning aside.
            let start = middle.max(left + hint.controls.chars().count() as i32 + 1).min(right - 10);
            panel.write(composite, row, left..start - 1, &hint.controls, TEXT);
            panel.write(composite, row, start..right, &hint.meaning, colour);
        }
    };
    let top = (hints.len() + 1).min(rows - shortcuts.len());
    if hints.len() <= top {
        table(composite, 0, &hints, GREEN);
    } else {
        for (row, line) in
            wrap(&packed(&hints, right - left - 1), right - left - 1, top).iter().enumerate()
        {
            panel.write(composite, row, left..right, line, GREEN);
        }
    }
    table(composite, top, &shortcuts, QUIET);
    places
}

/// As many hints to a line as fit.
fn packed(hints: &[Hint], columns: i32) -> String {
    let mut lines: Vec<String> = Vec::new();
    for hint in hints.iter().map(Hint::to_string) {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 3 + hint.chars().count() <= columns as usize => {
                *line += &format!("   {hint}");
            }
            _ => lines.push(hint),
        }
    }
    lines.join("\n")
}

/// What the game's buttons are on the device that was last used.
fn game_hints(scene: &Scene) -> Vec<Hint> {
    let (legend, device, player) = (scene.legend, scene.last_used.device, scene.last_used.player);
    let in_a_row = |buttons: &mut dyn Iterator<Item = Button>, meaning: &str| {
        let labels: Vec<_> = buttons.map(|button| legend.label(button, Device::Keys)).collect();
        Hint { controls: labels.join(" "), meaning: meaning.into() }
    };
    let mut hints = legend.actions(player, device);
    let faces = || buttons_of(player).skip(4);
    match device {
        _ if !hints.is_empty() => {}
        Device::Keys => hints.push(in_a_row(&mut faces(), "buttons A B X Y")),
        Device::Pad => hints.extend(faces().map(|button| Hint {
            controls: legend.label(button, device),
            meaning: legend.name(button).into(),
        })),
    }
    // A cart that asks for all the buttons at once shows no sign of having a second player.
    let read = scene.view.buttons_read;
    if device == Device::Keys && read & 0xFF00 != 0 && read != u32::MAX {
        hints.push(in_a_row(&mut buttons_of(1), "player 2"));
    }
    hints
}

fn shortcut_hints(scene: &Scene) -> Vec<Hint> {
    let bindings = scene.legend.bindings;
    let claimed = scene.view.keys_read | bindings.keys_of_buttons();
    let offered = ACTIONS.into_iter().filter(|(action, ..)| bindings.offers(*action));
    let hints = offered.map(|(action, _, meaning, _)| Hint {
        controls: bindings.labels(action, claimed).join(", "),
        meaning: meaning.into(),
    });
    hints.collect()
}

fn label(entry: &Entry, volume: Option<u8>) -> String {
    match entry {
        Entry::Resume => "Resume".into(),
        Entry::Cart(_, label) => label.replace('_', " "),
        Entry::TakeOver => "Stop the tape".into(),
        Entry::Reset => "Reset".into(),
        Entry::Volume => volume.map_or("Volume  < muted >".into(), |v| format!("Volume  < {v}% >")),
        Entry::Fullscreen => "Full screen".into(),
        Entry::Controls => "Controls".into(),
        Entry::Viewer => "Art and sound".into(),
        Entry::Quit => "Quit".into(),
    }
}
