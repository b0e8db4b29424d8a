//! The names of the places into which a file can put data. Tags, flags, tapes and tests share them.

use std::fmt;
use std::sync::LazyLock;

/// A kind of data. They are laid on in this order, so a sheet is matched to the final palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// All the others, and the screen.
    Data,
    Palette,
    Tiles,
    Sprites,
    Flags,
    Map,
    Sound,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Data,
        Self::Palette,
        Self::Tiles,
        Self::Sprites,
        Self::Flags,
        Self::Map,
        Self::Sound,
    ];

    pub fn name(self) -> &'static str {
        ["data", "palette", "tiles", "sprites", "flags", "map", "sound"][self as usize]
    }
}

/// One kind of data in one bank, such as `palette` or `map1`.
///
/// ```
/// let slot = cartwheel_machine::Slot::from_name("map1").unwrap();
/// assert_eq!((slot.bank, slot.name()), (1, "map1"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub kind: Kind,
    /// From 0 to 7.
    pub bank: usize,
}

impl Slot {
    /// Every slot, those of bank 0 first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).flat_map(|bank| Kind::ALL.map(|kind| Self { kind, bank }))
    }

    /// `data`, `palette`, `tiles`, `sprites`, `flags`, `map` or `sound`, with a digit for banks 1 to 7.
    pub fn from_name(name: &str) -> Option<Self> {
        let word = name.strip_suffix(|last| ('1'..='7').contains(&last)).unwrap_or(name);
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == word)?;
        Some(Self { kind, bank: name[word.len()..].parse().unwrap_or(0) })
    }

    /// The name of its tag, which is that of its flag too.
    pub fn name(self) -> &'static str {
        static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
            let name = |slot: Slot| match slot.bank {
                0 => slot.kind.name().into(),
                bank => format!("{}{bank}", slot.kind.name()),
            };
            Slot::all().map(name).collect()
        });
        &NAMES[self.bank * Kind::ALL.len() + self.kind as usize]
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
