//! The numbered places that a cart has for one kind of thing, and the names that they go by.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cartwheel_machine::cart::Fault;
use cartwheel_machine::text::quote;

use super::words::{Statement, Word, Words};

#[derive(Clone)]
pub(super) struct Slots<T> {
    kind: &'static str,
    numbers: RangeInclusive<u8>,
    items: BTreeMap<u8, T>,
    names: BTreeMap<String, u8>,
}

impl<T: Copy + Default + PartialEq> Slots<T> {
    /// Also returns each statement's number: its own, or else the lowest that is free.
    pub(super) fn declare(
        kind: &'static str,
        numbers: RangeInclusive<u8>,
        statements: &[&Statement],
    ) -> Result<(Self, Vec<u8>), Fault> {
        let mut slots = Self { kind, numbers, items: BTreeMap::new(), names: BTreeMap::new() };
        let mut labels = Vec::new();
        for statement in statements {
            let mut words = Words(&statement.labels);
            let pin = words.next_if(|word| word.is_number()).map(|word| slots.pin(word));
            labels.push((pin.transpose()?, words.next()));
            if let Some(extra) = words.next() {
                return Err(extra.expected(&format!("`:`, as in `{kind} 3 some_name:`")));
            }
        }
        let mut numbers = Vec::new();
        for (statement, (pin, name)) in statements.iter().zip(labels) {
            let number = pin.or_else(|| slots.free().next());
            let number = number.ok_or_else(|| statement.keyword.fault(slots.full()))?;
            slots.set(number, T::default());
            if let Some(name) = name
                && slots.names.insert(name.name()?.into(), number).is_some()
            {
                return Err(name.fault(format!("another {kind} is named {}", quote(name.text))));
            }
            numbers.push(number);
        }
        Ok((slots, numbers))
    }

    fn number(&self, word: Word) -> Result<u8, Fault> {
        let range = i32::from(*self.numbers.start())..=i32::from(*self.numbers.end());
        Ok(word.number(&format!("the {}'s number", self.kind), range)? as u8)
    }

    fn pin(&mut self, word: Word) -> Result<u8, Fault> {
        let number = self.number(word)?;
        match self.items.insert(number, T::default()) {
            Some(_) => Err(word.fault(format!("another {} has the number {number}", self.kind))),
            None => Ok(number),
        }
    }

    fn free(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.numbers.clone().filter(|number| !self.items.contains_key(number))
    }

    /// The cause of a fault when no number is free.
    pub(super) fn full(&self) -> String {
        format!("a cart holds {} {}s, and this needs one more", self.numbers.len(), self.kind)
    }

    pub(super) fn named(&self, name: &str) -> Option<u8> {
        self.names.get(name).copied()
    }

    /// What a number or a name stands for. `others` are further names to suggest.
    pub(super) fn find(&self, word: Word, others: &[(&str, &str)]) -> Result<u8, Fault> {
        if word.is_number() {
            let number = self.number(word)?;
            let missing = || word.fault(format!("this file has no `{} {number}:`", self.kind));
            return self.items.get(&number).map(|_| number).ok_or_else(missing);
        }
        let known = self.names.keys().map(String::as_str).chain(others.iter().map(|it| it.0));
        self.named(word.text).ok_or_else(|| word.unknown(self.kind, known))
    }

    pub(super) fn get(&self, number: u8) -> T {
        self.items.get(&number).copied().unwrap_or_default()
    }

    pub(super) fn set(&mut self, number: u8, item: T) {
        self.items.insert(number, item);
    }

    /// The number of an equal item, or else the highest that is free, where the item is put. Such
    /// nameless items stay clear of the numbers that a game uses.
    pub(super) fn share(&mut self, item: T) -> Option<u8> {
        let highest = self.free().next_back();
        self.share_at(item, highest)
    }

    /// As [`Self::share`], with the lowest free number.
    pub(super) fn share_in_order(&mut self, item: T) -> Option<u8> {
        let lowest = self.free().next();
        self.share_at(item, lowest)
    }

    fn share_at(&mut self, item: T, free: Option<u8>) -> Option<u8> {
        let equal = self.items.iter().find(|(_, other)| **other == item).map(|(number, _)| *number);
        let number = equal.or(free)?;
        self.set(number, item);
        Some(number)
    }

    pub(super) fn used(&self) -> usize {
        self.items.len()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = T> {
        self.numbers.clone().map(|number| self.get(number))
    }

    pub(super) fn names(&self) -> BTreeMap<u8, String> {
        self.names.iter().map(|(name, number)| (*number, name.clone())).collect()
    }
}
