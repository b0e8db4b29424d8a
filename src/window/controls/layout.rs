//! What is on the caps of the host's keys. Systems tell that only of a key that is pressed, so it is learned in play.

use std::collections::BTreeMap;

use cartwheel_machine::Key;

/// The marks of a US keyboard, in the order of the keys' codes. The keys after these are alike everywhere.
const US_MARKS: &str = "abcdefghijklmnopqrstuvwxyz0123456789-=[]\\;'`,./";

/// A key that has gone down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Press {
    /// The key that a US keyboard has there.
    pub position: Key,
    /// What it types with no modifier.
    pub mark: Option<char>,
}

impl Press {
    pub fn new(position: Key, typed: Option<char>) -> Self {
        // The number pad types marks too, but does not stand for the keys that have them.
        let mark = typed.filter(|_| us_mark(position).is_some());
        Self { position, mark: mark.map(|mark| mark.to_ascii_lowercase()) }
    }

    /// The key that has this mark on a US keyboard.
    pub fn namesake(self) -> Option<Key> {
        Key::all().find(|&key| self.mark.is_some() && us_mark(key) == self.mark)
    }
}

pub fn us_mark(key: Key) -> Option<char> {
    US_MARKS.chars().nth(usize::from(key.code()) - 1)
}

/// The marks that have been seen, by position.
#[derive(Default)]
pub struct Layout(BTreeMap<Key, char>);

impl Layout {
    pub fn learn(&mut self, press: Press) {
        let Some(mark) = press.mark else { return };
        // A key with a new mark means that the layout has been switched.
        if self.mark_at(press.position).is_some_and(|known| known != mark) {
            self.0.clear();
        }
        self.0.insert(press.position, mark);
    }

    pub fn mark_at(&self, position: Key) -> Option<char> {
        self.0.get(&position).copied()
    }

    /// The host's key that has the mark which `key` has on a US keyboard.
    pub fn marked_as(&self, key: Key) -> Option<Press> {
        let found = self.0.iter().find(|(_, mark)| Some(**mark) == us_mark(key));
        found.map(|(&position, &mark)| Press { position, mark: Some(mark) })
    }
}
