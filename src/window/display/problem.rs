//! Draws an error over the picture.

use cartwheel_runtime::session::Problem;
use cartwheel_runtime::{ErrorKind, Location};

use super::composite::{Area, Composite};
use super::scene::{BLUE, GREEN, PANEL, QUIET, RAISED, RED, Scene, TEXT, YELLOW, wrap};
use crate::window::controls::bindings::Action;

/// Draws an error above `bottom`, and gives its top. While the game goes on, it is kept short.
pub fn draw(composite: &mut Composite, scene: &Scene, problem: &Problem, bottom: i32) -> i32 {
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
    if is_stopped && scene.view.follows_edit && scene.legend.bindings.offers(Action::Replay) {
        let offer = scene.legend.bindings.replay_offer(scene.view.mark.is_some());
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
    let [rewind, restart] =
        [Action::Rewind, Action::Restart].map(|it| scene.legend.bindings.label(it));
    match (scene.view.crash.is_some(), scene.view.frame, scene.is_watching) {
        (false, ..) => "The last good version is still running.".into(),
        _ if !scene.legend.bindings.offers(Action::Restart) => {
            format!(
                "{} opens the menu, to reset or quit.",
                scene.legend.bindings.label(Action::Menu)
            )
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
