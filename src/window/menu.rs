//! The pause menu: its entries and the selection. `display` draws it, and `app` acts on it.

use cartwheel_runtime::session::View;

use super::controls::bindings::{Action, Bindings};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Resume,
    /// One of the cart's own, with its position in the `menu` tag.
    Cart(u8, String),
    TakeOver,
    Reset,
    Volume,
    Fullscreen,
    Viewer,
    Quit,
}

pub struct Menu {
    pub entries: Vec<Entry>,
    pub selected: usize,
}

impl Menu {
    pub fn new(view: &View, bindings: &Bindings) -> Self {
        let labels = view.labels.menu.iter().cloned();
        let mut entries = vec![Entry::Resume];
        entries.extend((0..=u8::MAX).zip(labels).map(|(index, label)| Entry::Cart(index, label)));
        entries.extend(view.plays_tape.then_some(Entry::TakeOver));
        entries.extend([Entry::Reset, Entry::Volume, Entry::Fullscreen]);
        entries.extend(bindings.offers(Action::Viewer).then_some(Entry::Viewer));
        entries.push(Entry::Quit);
        Self { entries, selected: 0 }
    }

    /// Moves the selection down, or up if negative, and round at the ends.
    pub fn step(&mut self, by: isize) {
        let count = self.entries.len() as isize;
        self.selected = (self.selected as isize + by).rem_euclid(count) as usize;
    }

    pub fn entry(&self) -> &Entry {
        &self.entries[self.selected]
    }
}
