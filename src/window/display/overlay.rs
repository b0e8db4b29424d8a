//! Composes what the window shows: the cart's picture, and whatever the player lays over it.
//! This file has the small things; `panels` has the menu and the errors.

use std::time::Duration;

use cartwheel::{Picture, Pointer};

use super::canvas::{Area, Canvas, Colour, one_line};
use super::panels;
use crate::window::controls::bindings::{Action, Bindings};
use crate::window::link::{Motion, Note, View};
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
    pub bindings: &'a Bindings,
    pub menu: Option<&'a Menu>,
    pub notes: Vec<&'a Note>,
    /// `None` while muted.
    pub volume: Option<u8>,
    /// The pointer on the console's screen.
    pub pointer: Option<(i16, i16)>,
    /// How long the running frame has taken, if that is far too long.
    pub stuck_for: Option<Duration>,
    /// Whether a save would be noticed.
    pub is_watching: bool,
}

/// Draws the scene, and gives the places of the menu's entries. With nothing to lay over the
/// picture, the canvas is the picture itself, whatever the `detail`.
pub fn compose(scene: &Scene, detail: i32, canvas: &mut Canvas) -> Vec<(usize, Area)> {
    let view = scene.view;
    let is_covered = scene.menu.is_some() || view.crash.is_some();
    let is_bare = !is_covered
        && view.motion == Motion::Playing(1)
        && !view.is_recording
        && scene.notes.is_empty()
        && scene.stuck_for.is_none()
        && view.stats.is_none()
        && view.refusal.is_none();
    canvas.load(
        &view.picture,
        if is_bare { 1 } else { detail },
        if is_covered { 130 } else { 255 },
    );
    if let (Pointer::Sprite(sprite), Some(at), false) = (&view.pointer, scene.pointer, is_covered) {
        cursor(canvas, sprite, at);
    }
    if view.is_recording {
        let unit = canvas.detail;
        canvas.fill(Area::new(canvas.width() - 5 * unit, unit, 2 * unit, 2 * unit), RED);
    }
    stats(canvas, view);
    let mut entries = Vec::new();
    let mut bottom = canvas.height();
    match (scene.menu, view.refusal.as_ref().or(view.crash.as_ref())) {
        (Some(menu), _) => entries = panels::menu(canvas, scene, menu),
        (None, problem) => {
            if view.crash.is_none() || matches!(view.motion, Motion::CatchingUp(..)) {
                bottom = time_bar(canvas, scene);
            }
            bottom = problem.map_or(bottom, |it| panels::problem(canvas, scene, it, bottom));
        }
    }
    notes(canvas, scene, bottom);
    entries
}

fn cursor(canvas: &mut Canvas, sprite: &[Colour; 64], (x, y): (i16, i16)) {
    let unit = canvas.detail;
    let (left, top) =
        (i32::from(x) + Picture::BORDER_X as i32, i32::from(y) + Picture::BORDER_Y as i32);
    for (index, &colour) in (0..).zip(sprite) {
        canvas.fill(
            Area::new((left + index % 8) * unit, (top + index / 8) * unit, unit, unit),
            colour,
        );
    }
}

fn stats(canvas: &mut Canvas, view: &View) {
    let Some((stats, history)) = view.stats else { return };
    let milliseconds = |time: Duration| format!("{:.2} ms", time.as_secs_f64() * 1e3);
    let megabytes = |bytes: usize| format!("{:.2} MB", bytes as f64 / f64::from(1 << 20));
    let rows = [
        ("frame", view.frame.to_string(), TEXT),
        ("Lua", milliseconds(stats.lua), YELLOW),
        ("drawing", milliseconds(stats.drawing), BLUE),
        ("heap", megabytes(stats.heap), TEXT),
        ("history", megabytes(history), TEXT),
    ];
    let ((w, h), unit) = (canvas.cell(), canvas.detail);
    canvas.fill(Area::new(w, w, 20 * w, 5 * h + w + 3 * unit), PANEL);
    for (row, (name, value, colour)) in (0..).zip(rows) {
        let y = w + w / 2 + row * h;
        canvas.text(2 * w, y, 8, name, QUIET);
        canvas.text(10 * w, y, 10, &format!("{value:>10}"), colour);
    }
    // The bar is one frame's 1/60 s.
    let mut bar = Area::new(2 * w, w + w / 2 + 5 * h + unit, 18 * w, unit);
    canvas.fill(bar, RAISED);
    for (time, colour) in [(stats.lua, YELLOW), (stats.drawing, BLUE)] {
        bar.width = ((time.as_secs_f32() * 60.0 * 18.0 * w as f32) as i32).min(20 * w - bar.x);
        canvas.fill(bar, colour);
        bar.x += bar.width;
    }
}

/// Says how time is moving, unless it moves as usual. Gives the top of what it drew.
fn time_bar(canvas: &mut Canvas, scene: &Scene) -> i32 {
    let View { frame, history: (first, last), motion, .. } = *scene.view;
    let key = |action| scene.bindings.label(action);
    let in_history = Some((frame.saturating_sub(first), last.saturating_sub(first)));
    let position = match last - frame {
        0 => format!("frame {frame}"),
        back => format!("frame {frame}, {:.2} s back", back as f64 / 60.0),
    };
    let (state, position, hint, progress) = match (scene.stuck_for, motion) {
        (Some(time), _) => {
            let detail = format!("a frame has run for {} s", time.as_secs());
            ("Busy".into(), detail, format!("{} interrupts it", key(Action::Menu)), None)
        }
        (_, Motion::Playing(1)) => return canvas.height(),
        (_, Motion::Playing(slowness)) => (
            format!("1/{slowness} speed"),
            position,
            format!("{} changes", key(Action::Slow)),
            None,
        ),
        (_, Motion::Paused) => {
            let [back, on, play] = [Action::Rewind, Action::Forward, Action::Pause].map(key);
            ("Paused".into(), position, format!("{back} back  {on} on  {play} play"), in_history)
        }
        (_, Motion::Rewinding) => ("<< Rewind".into(), position, String::new(), in_history),
        (_, Motion::FastForward) => (">> Fast".into(), position, String::new(), None),
        (_, Motion::CatchingUp(done, all)) => {
            ("Replaying".into(), format!("frame {done} of {all}"), String::new(), Some((done, all)))
        }
    };
    let ((w, h), unit, width) = (canvas.cell(), canvas.detail, canvas.width());
    let top = canvas.height() - h - 3 * unit;
    canvas.fill(Area::new(0, top, width, h + 3 * unit), PANEL);
    if let Some((done, all)) = progress {
        canvas.fill(Area::new(0, top, width, unit), RAISED);
        let length = f64::from(width) * done as f64 / all.max(1) as f64;
        canvas.fill(Area::new(0, top, length as i32, unit), YELLOW);
    }
    let (y, columns) = (top + 2 * unit, |text: &str| text.len() as i32);
    canvas.text(w, y, 12, &state, YELLOW);
    canvas.text((columns(&state) + 3) * w, y, 40, &position, TEXT);
    canvas.text(width - (columns(&hint) + 1) * w, y, 60, &hint, QUIET);
    top
}

/// Stacks the notes upwards from `bottom`, the newest lowest.
fn notes(canvas: &mut Canvas, scene: &Scene, mut bottom: i32) {
    let ((w, h), unit) = (canvas.cell(), canvas.detail);
    for note in scene.notes.iter().rev() {
        let lines = wrap(&note.text, canvas.width() / w - 5, 3);
        let columns = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0) as i32;
        let height = lines.len() as i32 * h + 2 * unit;
        bottom -= height + w / 2;
        canvas.fill(Area::new(w, bottom, (columns + 2) * w + unit, height), PANEL);
        canvas
            .fill(Area::new(w, bottom, unit, height), if note.is_warning { YELLOW } else { GREEN });
        for (row, line) in (0..).zip(&lines) {
            canvas.text(2 * w + unit, bottom + unit + row * h, columns, line, TEXT);
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_length_and_content_is_wrapped_to_fit() {
        assert_eq!(wrap("one two three\nfour", 8, 5), ["one two", "three", "four"]);
        assert_eq!(wrap(&"é".repeat(1 << 20), 4, 2), ["éééé", "éé.."]);
        assert_eq!(wrap("\x1b[2J", 20, 1), ["\\x1b[2J"]);
    }
}
