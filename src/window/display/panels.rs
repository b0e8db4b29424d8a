//! Draws the pause menu, and errors.

use cartwheel_machine::Button;
use cartwheel_runtime::session::Problem;
use cartwheel_runtime::{ErrorKind, Location};

use super::composite::{Area, Composite};
use super::scene::{BLUE, GREEN, PANEL, QUIET, RAISED, RED, Scene, TEXT, YELLOW, wrap};
use crate::window::controls::bindings::{ACTIONS, Action, Chord};
use crate::window::menu::{Entry, Menu};

/// The rows of the menu below its title, and the columns of its entries.
const ROWS: usize = ACTIONS.len() + 2;
const ENTRY_COLUMNS: i32 = 20;

/// Draws the menu, and gives the places of the entries that are in view.
pub fn menu(composite: &mut Composite, scene: &Scene, menu: &Menu) -> Vec<(usize, Area)> {
    let ((w, h), unit) = (composite.cell(), composite.detail);
    let columns = (composite.width() / w).min(72);
    let (width, height) = (columns * w, (ROWS as i32 + 3) * h);
    let (left, top) = ((composite.width() - width) / 2, (composite.height() - height) / 2);
    composite.fill(Area::new(left, top, width, height), PANEL);
    composite.fill(Area::new(left, top, width, unit), BLUE);
    composite.text(left + 2 * w, top + h * 3 / 4, columns - 4, &scene.view.labels.title, YELLOW);
    let row_top = |row: usize| top + h * 9 / 4 + row as i32 * h;

    let first = menu.selected.saturating_sub(ROWS - 2).min(menu.entries.len().saturating_sub(ROWS));
    let mut places = Vec::new();
    for (row, (index, entry)) in menu.entries.iter().enumerate().skip(first).take(ROWS).enumerate()
    {
        let area = Area::new(left + w, row_top(row), (ENTRY_COLUMNS + 2) * w, h);
        if index == menu.selected {
            composite.fill(area, RAISED);
            composite.fill(Area { width: unit, ..area }, YELLOW);
        }
        let colour = if matches!(entry, Entry::Cart(..)) { BLUE } else { TEXT };
        composite.text(area.x + w, area.y, ENTRY_COLUMNS, &label(entry, scene.volume), colour);
        places.push((index, area));
    }

    let spare = columns - 64;
    let key_left = left + (ENTRY_COLUMNS + 4 + spare / 3) * w;
    let key_columns = 15 + spare / 4;
    let mut line = |row, keys: &str, meaning: &str| {
        composite.text(key_left, row_top(row), key_columns, keys, TEXT);
        composite.text(key_left + (key_columns + 1) * w, row_top(row), 24, meaning, QUIET);
    };
    let key_of = |button| {
        let bound = scene.bindings.key_buttons.iter().find(|(_, to)| *to == button);
        bound.map_or("-".into(), |&(key, _)| Chord { modifier: None, key }.to_string())
    };
    line(0, &[Button::A, Button::B, Button::X, Button::Y].map(key_of).join(" "), "buttons A B X Y");
    let offered = ACTIONS.into_iter().filter(|(action, ..)| scene.bindings.offers(*action));
    for (row, (action, _, meaning, _)) in (2..).zip(offered) {
        line(row, &scene.bindings.labels(action, scene.view.keys_read).join(", "), meaning);
    }
    places
}

fn label(entry: &Entry, volume: Option<u8>) -> String {
    match entry {
        Entry::Resume => "Resume".into(),
        Entry::Cart(_, label) => label.replace('_', " "),
        Entry::TakeOver => "Stop the tape".into(),
        Entry::Reset => "Reset".into(),
        Entry::Volume => volume.map_or("Volume  < muted >".into(), |v| format!("Volume  < {v}% >")),
        Entry::Fullscreen => "Full screen".into(),
        Entry::Viewer => "Art and sound".into(),
        Entry::Quit => "Quit".into(),
    }
}

/// Draws an error above `bottom`, and gives its top. While the game goes on, it is kept short.
pub fn problem(composite: &mut Composite, scene: &Scene, problem: &Problem, bottom: i32) -> i32 {
    let ((w, h), unit) = (composite.cell(), composite.detail);
    let columns = composite.width() / w - 4;
    let is_stopped = scene.view.crash.is_some();
    let plain = |line| (line, TEXT, false);
    // Each line has its colour, and may be raised.
    let mut lines = Vec::new();
    match problem {
        Problem::File(message) => {
            lines.push(("Cannot load the cart".to_owned(), RED, false));
            lines.extend(wrap(message, columns, 4).into_iter().map(plain));
        }
        Problem::Cart(error) => {
            let kind = match error.kind {
                ErrorKind::Syntax => "Syntax error",
                ErrorKind::Timeout => "Runaway frame",
                ErrorKind::HeapLimit | ErrorKind::Memory => "Out of memory",
                ErrorKind::Interrupted => "Interrupted",
                _ => "Error",
            };
            let at = error.location.as_ref().map(|at| {
                let place = format!("{}:{}", at.file, at.line);
                format!(" at {}", tail(&place, columns - kind.len() as i32 - 4))
            });
            lines.push((format!("{kind}{}", at.unwrap_or_default()), RED, false));
            let rows = if is_stopped { 5 } else { 2 };
            lines.extend(wrap(&error.message, columns, rows).into_iter().map(plain));
            if let Some(Location { line, source: Some(source), .. }) = &error.location {
                lines.push((format!("{line} | {}", source.trim()), YELLOW, true));
            }
            let locals: Vec<_> =
                error.locals.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            let locals = wrap(&locals.join(",  "), columns, 3).into_iter().filter(|_| is_stopped);
            lines.extend(locals.map(|line| (line, GREEN, false)));
            let calls = error.traceback.iter().take(if is_stopped { 4 } else { 0 });
            lines.extend(calls.map(|call| (tail(call, columns), QUIET, false)));
        }
    }
    if is_stopped && scene.view.follows_edit && scene.bindings.offers(Action::Replay) {
        let offer = scene.bindings.replay_offer(scene.view.mark.is_some());
        let offer = wrap(&format!("The edit may need a new game: {offer}."), columns, 2);
        lines.extend(offer.into_iter().map(|line| (line, BLUE, false)));
    }
    lines.push((advice(scene), BLUE, false));

    let raised = lines.iter().filter(|(.., is_raised)| *is_raised).count() as i32;
    let height = (lines.len() as i32 + 1) * h + (4 * raised + 3) * unit;
    let top = bottom - height;
    composite.fill(Area::new(0, top, composite.width(), height), PANEL);
    composite.fill(Area::new(0, top, composite.width(), unit), RED);
    let mut y = top + unit + h / 2;
    for (index, (line, colour, is_raised)) in lines.iter().enumerate() {
        let gap = if *is_raised { 2 * unit } else { 0 };
        y += gap + if index + 1 == lines.len() { 2 * unit } else { 0 };
        if *is_raised {
            composite.fill(Area::new(w, y - unit, (columns + 2) * w, h + 2 * unit), RAISED);
        }
        composite.text(2 * w, y, columns, line, *colour);
        y += h + gap;
    }
    top
}

fn advice(scene: &Scene) -> String {
    let [rewind, restart] = [Action::Rewind, Action::Restart].map(|it| scene.bindings.label(it));
    match (scene.view.crash.is_some(), scene.view.frame, scene.is_watching) {
        (false, ..) => "The last good version is still running.".into(),
        _ if !scene.bindings.offers(Action::Restart) => {
            format!("{} opens the menu, to reset or quit.", scene.bindings.label(Action::Menu))
        }
        (true, 0, true) => "Save a fix, and the cart starts.".into(),
        (true, 0, false) => format!("{restart} loads the cart again."),
        (true, _, true) if scene.view.mark.is_some() => {
            format!("Save a fix to go on from the mark.  {rewind} rewind  {restart} to the mark")
        }
        (true, frame, true) => {
            format!("Save a fix to go on from frame {frame}.  {rewind} rewind  {restart} restart")
        }
        (true, frame, false) => {
            format!("Stopped after frame {frame}.  {rewind} rewind  {restart} restart")
        }
    }
}

/// The end of `text`, where a long path has its file's name.
fn tail(text: &str, columns: i32) -> String {
    let surplus = text.chars().count() as i32 - columns;
    if surplus > 0 {
        "..".chars().chain(text.chars().skip(surplus as usize + 2)).collect()
    } else {
        text.into()
    }
}
