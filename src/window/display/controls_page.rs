//! Draws the pause menu's Controls page.

use std::ops::Range;
use std::time::Instant;

use cartwheel_machine::Button;

use super::composite::{Area, Composite};
use super::menu::{Panel, ROWS};
use super::scene::{BLUE, GREEN, QUIET, Scene, TEXT, YELLOW, wrap};
use crate::window::controls::Device;
use crate::window::controls::bindings::Action;
use crate::window::controls::legend::{buttons_of, control_label};
use crate::window::menu::{ControlsPage, Spot, Target};

const HEADING_ROW: usize = 2;
const RESET_ROW: usize = 12;
const ADVICE_ROW: usize = 15;

/// Gives the places of all that can be selected.
pub fn draw(composite: &mut Composite, scene: &Scene, page: &ControlsPage) -> Vec<(Target, Area)> {
    let (legend, panel) = (scene.legend, Panel::draw(composite, "Controls", ROWS));
    let longest = buttons_of(page.player).map(|it| legend.name(it).chars().count() as i32).max();
    let names = 2..2 + longest.unwrap_or(0).max(14);
    let keys = names.end + 2..names.end + 2 + (panel.columns - names.end - 6) * 2 / 5;
    let pad = keys.end + 2..panel.columns - 2;

    panel.write(composite, 0, names.clone(), "Player", TEXT);
    panel.write(composite, HEADING_ROW, keys.clone(), "Keys", BLUE);
    panel.write(composite, HEADING_ROW, pad.clone(), "Pad", BLUE);
    let rows = || (HEADING_ROW + 1..).zip(buttons_of(page.player));
    for (row, button) in rows() {
        let is_named = scene.view.labels.controls.action(button).is_some();
        let colour = if is_named { GREEN } else { QUIET };
        panel.write(composite, row, names.clone(), legend.name(button), colour);
    }

    let mut places = Vec::new();
    let mut put = |spot: Spot, row, columns: Range<i32>, text: &str, colour| {
        let area = panel.choice(composite, row, columns.clone(), spot == page.selected());
        panel.write(composite, row, columns, text, colour);
        places.push((Target::Controls(spot), area));
    };
    for player in 0..4 {
        let (left, number) = (keys.start + 5 * i32::from(player), player + 1);
        let (text, colour) = match player == page.player {
            true => (format!("[{number}]"), YELLOW),
            false => (format!(" {number}"), QUIET),
        };
        put(Spot::Player(player), 0, left..left + 3, &text, colour);
    }
    for (row, button) in rows() {
        for (device, columns) in [(Device::Keys, keys.clone()), (Device::Pad, pad.clone())] {
            let (text, colour) = match page.awaited() == Some((button, device)) {
                true => ("...".into(), YELLOW),
                false => (listed(&legend.labels(button, device), columns.len()), TEXT),
            };
            put(Spot::Cell(button, device), row, columns, &text, colour);
        }
    }
    put(Spot::Reset, RESET_ROW, 2..22, "Reset to defaults", TEXT);
    put(Spot::Back, RESET_ROW + 1, 2..22, "Back", TEXT);

    let (advice, colour) = match (prompt(scene, page), &page.message) {
        (Some(prompt), _) => (prompt, YELLOW),
        (None, Some(message)) => (message.clone(), YELLOW),
        (None, None) => (how_to_work_it(scene), QUIET),
    };
    for (row, line) in (ADVICE_ROW..).zip(wrap(&advice, panel.columns - 4, ROWS - ADVICE_ROW)) {
        panel.write(composite, row, 2..panel.columns - 2, &line, colour);
    }
    places
}

/// All the labels if they fit, and else the first and a count of the rest.
fn listed(labels: &[String], columns: usize) -> String {
    let all = labels.join(" or ");
    match labels {
        [] => "(none)".into(),
        [first, _, ..] if all.chars().count() > columns => format!("{first} +{}", labels.len() - 1),
        _ => all,
    }
}

fn prompt(scene: &Scene, page: &ControlsPage) -> Option<String> {
    let (button, device) = page.awaited()?;
    let seconds = page.waits_until?.saturating_duration_since(Instant::now()).as_secs() + 1;
    let wanted = match device {
        Device::Keys => "Press a key",
        Device::Pad => "Press a button or tilt a stick",
    };
    let mut on_pad = scene.legend.bindings.pad_actions.iter();
    let cancel = match on_pad.find(|(_, action)| *action == Action::Menu) {
        Some(&(control, _)) if scene.last_used.device == Device::Pad => control_label(control),
        _ => "Esc",
    };
    let name = scene.legend.name(button);
    Some(format!("{wanted} for \"{name}\".\nTo cancel, press {cancel} or wait {seconds} s."))
}

fn how_to_work_it(scene: &Scene) -> String {
    let bindings = scene.legend.bindings;
    let on_pad = |button| bindings.menu_control(button).map_or("-", control_label);
    let (choose, back) = match scene.last_used.device {
        Device::Keys => ("Enter or a click", bindings.label(Action::Menu)),
        Device::Pad => (on_pad(Button::A), on_pad(Button::B).into()),
    };
    format!("{choose}: change   {back}: back\nChanges are kept, for this game only.")
}
