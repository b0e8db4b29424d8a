//! Composes what the window shows: the cart's picture, and whatever the player lays over it.
//! This file has the small things; `menu`, `controls_page` and `problem` have the panels.

use std::time::Duration;

use cartwheel_machine::Picture;
use cartwheel_runtime::Pointer;
use cartwheel_runtime::session::{Motion, View};

use super::composite::{Area, Colour, Composite, one_line};
use super::scene::{BLUE, GREEN, PANEL, QUIET, RAISED, RED, Scene, TEXT, YELLOW, wrap};
use super::{controls_page, menu, problem};
use crate::window::controls::bindings::Action;
use crate::window::menu::{Menu, Target};

/// Draws the scene, and gives the places of the menu's entries. With nothing to lay over the
/// picture, the composite is the picture itself, whatever the `detail`.
pub fn compose(scene: &Scene, detail: i32, composite: &mut Composite) -> Vec<(Target, Area)> {
    let view = scene.view;
    if let Some(draw) = scene.viewer {
        let mut bottom = draw(composite);
        bottom = view.refusal.iter().fold(bottom, |y, it| problem::draw(composite, scene, it, y));
        notes(composite, scene, bottom);
        return Vec::new();
    }
    let is_covered = scene.menu.is_some() || view.crash.is_some();
    let is_bare = !is_covered
        && view.motion == Motion::Playing
        && !view.is_recording
        && view.mark.is_none()
        && scene.notes.is_empty()
        && scene.stuck_for.is_none()
        && view.stats.is_none()
        && view.watches.is_empty()
        && view.refusal.is_none();
    let light = if is_covered { 130 } else { 255 };
    composite.load(&view.picture, if is_bare { 1 } else { detail }, light);
    if let (Pointer::Sprite(sprite), Some(at), false) = (&view.pointer, scene.pointer, is_covered) {
        cursor(composite, sprite, at);
    }
    if view.is_recording {
        let unit = composite.detail;
        composite.fill(Area::new(composite.width() - 5 * unit, unit, 2 * unit, 2 * unit), RED);
    }
    stats(composite, view);
    watches(composite, view);
    let mut entries = Vec::new();
    let mut bottom = composite.height();
    match (scene.menu, view.refusal.as_ref().or(view.crash.as_ref())) {
        (Some(Menu { controls: Some(page), .. }), _) => {
            entries = controls_page::draw(composite, scene, page)
        }
        (Some(first_page), _) => entries = menu::draw(composite, scene, first_page),
        (None, problem) => {
            if view.crash.is_none() || matches!(view.motion, Motion::CatchingUp(..)) {
                bottom = time_bar(composite, scene);
            }
            bottom = problem.map_or(bottom, |it| problem::draw(composite, scene, it, bottom));
            bottom = mark_label(composite, view, bottom);
        }
    }
    if let Some(pixel) = scene.inspected_pixel {
        pixel_label(composite, pixel);
    }
    if let Some(history) = scene.pixel_history.filter(|_| scene.menu.is_none()) {
        bottom = pixel_history(composite, scene, history, bottom);
    }
    notes(composite, scene, bottom);
    entries
}

fn cursor(composite: &mut Composite, sprite: &[Colour; 64], (x, y): (i16, i16)) {
    let unit = composite.detail;
    for (index, &colour) in (0..).zip(sprite) {
        let left = i32::from(x) + Picture::BORDER_X as i32 + index % 8;
        let top = i32::from(y) + Picture::BORDER_Y as i32 + index / 8;
        composite.fill(Area::new(left * unit, top * unit, unit, unit), colour);
    }
}

/// Outlines the pixel, and puts its coordinates beside it, clear of the pointer and the window's edges.
fn pixel_label(composite: &mut Composite, (x, y): (usize, usize)) {
    let ((w, h), unit) = (composite.cell(), composite.detail);
    let pixel = Area::new(
        (x + Picture::BORDER_X) as i32 * unit,
        (y + Picture::BORDER_Y) as i32 * unit,
        unit,
        unit,
    );
    let ring = pixel.grown(1);
    for edge in [
        Area { height: 1, ..ring },
        Area { y: pixel.y + unit, height: 1, ..ring },
        Area { width: 1, ..ring },
        Area { x: pixel.x + unit, width: 1, ..ring },
    ] {
        composite.fill(edge, YELLOW);
    }
    let text = format!("{x},{y}");
    let width = (text.len() as i32 + 1) * w;
    let left = (pixel.x + 2 * w).min(composite.width() - width);
    let top = if pixel.y > 2 * h { pixel.y - h - unit } else { pixel.y + 2 * h };
    composite.fill(Area::new(left, top, width, h), PANEL);
    composite.text(left + w / 2, top, 7, &text, TEXT);
}

/// Draws it in the half of the window that the pointer is not in, and gives what is then the `bottom`.
fn pixel_history(composite: &mut Composite, scene: &Scene, history: &str, bottom: i32) -> i32 {
    const MOST_ROWS: usize = 8;
    let ((w, h), width) = (composite.cell(), composite.width());
    let mut lines: Vec<_> = history.lines().flat_map(|line| wrap(line, width / w - 2, 2)).collect();
    if lines.len() > MOST_ROWS {
        lines.splice(1..lines.len() + 2 - MOST_ROWS, ["  (the terminal has the rest)".into()]);
    }
    let height = lines.len() as i32 * h + w;
    let is_on_top = scene.inspected_pixel.is_some_and(|(_, y)| y > Picture::SCREEN_HEIGHT / 2);
    let top = if is_on_top { 0 } else { bottom - height };
    composite.fill(Area::new(0, top, width, height), PANEL);
    for (row, line) in (0..).zip(&lines) {
        composite.text(
            w,
            top + w / 2 + row * h,
            width / w - 2,
            line,
            if row == 0 { YELLOW } else { TEXT },
        );
    }
    if is_on_top { bottom } else { top }
}

fn stats(composite: &mut Composite, view: &View) {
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
    let ((w, h), unit) = (composite.cell(), composite.detail);
    let height = 5 * h + w + 3 * unit;
    composite.fill(Area::new(w, w, 20 * w, height + view.costliest.len() as i32 * h), PANEL);
    for (row, (name, share)) in (0..).zip(&view.costliest) {
        let y = w / 2 + height + unit + row * h;
        composite.text(2 * w, y, 13, &one_line(name), QUIET);
        composite.text(16 * w, y, 4, &format!("{:3.0}%", share * 100.0), TEXT);
    }
    for (row, (name, value, colour)) in (0..).zip(rows) {
        let y = w + w / 2 + row * h;
        composite.text(2 * w, y, 8, name, QUIET);
        composite.text(10 * w, y, 10, &format!("{value:>10}"), colour);
    }
    // The bar is one frame's 1/60 s.
    let mut bar = Area::new(2 * w, w + w / 2 + 5 * h + unit, 18 * w, unit);
    composite.fill(bar, RAISED);
    for (time, colour) in [(stats.lua, YELLOW), (stats.drawing, BLUE)] {
        bar.width = ((time.as_secs_f32() * 60.0 * 18.0 * w as f32) as i32).min(20 * w - bar.x);
        composite.fill(bar, colour);
        bar.x += bar.width;
    }
}

/// In the top right corner, clear of the stats.
fn watches(composite: &mut Composite, view: &View) {
    let ((w, h), right) = (composite.cell(), composite.width());
    let (room, mut y) = (right / w - if view.stats.is_some() { 25 } else { 4 }, w);
    for (text, value) in &view.watches {
        for line in wrap(&format!("{text} = {value}"), room, 3) {
            let columns = line.chars().count() as i32;
            composite.fill(Area::new(right - (columns + 3) * w, y, (columns + 2) * w, h), PANEL);
            composite.text(right - (columns + 2) * w, y, columns, &line, TEXT);
            y += h;
        }
    }
}

/// Says how time is moving, unless it moves as usual. Gives the top of what it drew.
fn time_bar(composite: &mut Composite, scene: &Scene) -> i32 {
    let View { frame, history: (first, last), motion, .. } = *scene.view;
    let key = |action| scene.legend.bindings.label(action);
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
        _ if let Some((file, line)) = &scene.view.halted_at => {
            let file = one_line(file.rsplit(std::path::is_separator).next().unwrap_or(file));
            let hint = format!("{} play", key(Action::Pause));
            ("Stopped".into(), format!("in frame {}, {file}:{line}", frame + 1), hint, None)
        }
        (_, Motion::Playing) => return composite.height(),
        (_, Motion::Slow(slowness)) => {
            let hint = format!("{} changes", key(Action::Slow));
            (format!("1/{slowness} speed"), position, hint, None)
        }
        (_, Motion::Paused) if !scene.legend.bindings.offers(Action::Pause) => {
            ("Paused".into(), position, format!("{} menu", key(Action::Menu)), None)
        }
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
    let ((w, h), unit, width) = (composite.cell(), composite.detail, composite.width());
    let top = composite.height() - h - 3 * unit;
    composite.fill(Area::new(0, top, width, h + 3 * unit), PANEL);
    if let Some((done, all)) = progress {
        composite.fill(Area::new(0, top, width, unit), RAISED);
        let length = f64::from(width) * done as f64 / all.max(1) as f64;
        composite.fill(Area::new(0, top, length as i32, unit), YELLOW);
        // A replay's bar is of its own frames, and not of the history.
        if let Some(mark) = scene.view.mark.filter(|_| !matches!(motion, Motion::CatchingUp(..))) {
            let along =
                f64::from(width - 2 * unit) * mark.saturating_sub(first) as f64 / all.max(1) as f64;
            composite.fill(Area::new(along as i32, top - unit, 2 * unit, 3 * unit), BLUE);
        }
    }
    let (y, columns) = (top + 2 * unit, |text: &str| text.len() as i32);
    composite.text(w, y, 12, &state, YELLOW);
    composite.text((columns(&state) + 3) * w, y, 40, &position, TEXT);
    composite.text(width - (columns(&hint) + 1) * w, y, 60, &hint, QUIET);
    top
}

/// At the right edge, above `bottom`. It stays for as long as the mark does, since that changes what a save does.
/// Gives its top.
fn mark_label(composite: &mut Composite, view: &View, bottom: i32) -> i32 {
    let Some(mark) = view.mark else { return bottom };
    let text = match view.frame.checked_sub(mark) {
        Some(since) => format!("mark {:.1} s ago", since as f64 / 60.0),
        None => format!("mark {:.1} s ahead", (mark - view.frame) as f64 / 60.0),
    };
    let ((w, h), unit, columns) = (composite.cell(), composite.detail, text.len() as i32);
    let (width, height) = ((columns + 2) * w + unit, h + 2 * unit);
    let (left, top) = (composite.width() - w - width, bottom - height - w / 2);
    composite.fill(Area::new(left, top, width, height), PANEL);
    composite.fill(Area::new(left, top, unit, height), BLUE);
    composite.text(left + w + unit, top + unit, columns, &text, TEXT);
    top
}

/// Stacks the notes upwards from `bottom`, the newest lowest.
fn notes(composite: &mut Composite, scene: &Scene, mut bottom: i32) {
    let ((w, h), unit) = (composite.cell(), composite.detail);
    for note in scene.notes.iter().rev() {
        let lines = wrap(&note.text, composite.width() / w - 5, 3);
        let columns = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0) as i32;
        let height = lines.len() as i32 * h + 2 * unit;
        bottom -= height + w / 2;
        composite.fill(Area::new(w, bottom, (columns + 2) * w + unit, height), PANEL);
        composite.fill(
            Area::new(w, bottom, unit, height),
            if note.is_warning() { YELLOW } else { GREEN },
        );
        for (row, line) in (0..).zip(&lines) {
            composite.text(2 * w + unit, bottom + unit + row * h, columns, line, TEXT);
        }
    }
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
