//! The pause menu: its entries and the selection. `display` draws it, and `app` acts on it.

mod controls;

use cartwheel_runtime::session::View;

use super::controls::bindings::{Action, Bindings};

pub use controls::{ControlsPage, Spot};

/// What the mouse can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// An index into the first page's entries.
    Entry(usize),
    Controls(Spot),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Resume,
    /// One of the cart's own, with its position in the `menu` tag.
    Cart(u8, String),
    TakeOver,
    Reset,
    Volume,
    Fullscreen,
    Controls,
    Viewer,
    Quit,
}

pub struct Menu {
    pub entries: Vec<Entry>,
    pub selected: usize,
    /// Shown in place of the entries.
    pub controls: Option<ControlsPage>,
}

impl Menu {
    pub fn new(view: &View, bindings: &Bindings) -> Self {
        let labels = view.labels.menu.iter().cloned();
        let mut entries = vec![Entry::Resume];
        entries.extend((0..=u8::MAX).zip(labels).map(|(index, label)| Entry::Cart(index, label)));
        entries.extend(view.plays_tape.then_some(Entry::TakeOver));
        entries.extend([Entry::Reset, Entry::Volume, Entry::Fullscreen, Entry::Controls]);
        entries.extend(bindings.offers(Action::Viewer).then_some(Entry::Viewer));
        entries.push(Entry::Quit);
        Self { entries, selected: 0, controls: None }
    }

    /// Moves the selection down, or up if negative, and round at the ends.
    pub fn step(&mut self, by: isize) {
        let count = self.entries.len() as isize;
        self.selected = (self.selected as isize + by).rem_euclid(count) as usize;
    }

    /// False if the target is not on the page that is open, or that page waits for a press.
    pub fn select(&mut self, target: Target) -> bool {
        match (target, &mut self.controls) {
            (Target::Entry(index), None) if index < self.entries.len() => self.selected = index,
            (Target::Controls(spot), Some(page)) if page.awaited().is_none() => page.select(spot),
            _ => return false,
        }
        true
    }

    pub fn entry(&self) -> &Entry {
        &self.entries[self.selected]
    }
}
