//! The files that a cart's `map` and `flags` tags name, with the tilesets that they link to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartwheel_import::cells::Map;
use cartwheel_import::map_file::{self, LINKED_EXTENSIONS, MapFile};
use cartwheel_import::sheet::{Cut, Transparency};
use cartwheel_import::tiled::{Area, Placement, Surroundings};
use cartwheel_import::{csv_map, donor};
use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::cart::{self, Fault, LoadError, Region, bank, extension};
use cartwheel_machine::ram::is_zero;
use cartwheel_machine::slot::{Kind, Slot};
use cartwheel_runtime::cart::Loaded;

use super::Source;
use crate::host::paths;
use crate::project::flips::{self, BankFlips};
use crate::project::{FileReader, disk};

/// What a cart's maps are drawn with.
#[derive(Default)]
pub(in crate::project) struct MapSheets {
    /// Each picture on a sheet, by its [`stem`].
    pictures: Vec<(PathBuf, Placement)>,
    /// For each bank.
    surroundings: [Surroundings; 8],
}

/// Tiled often shows a PNG that was exported from the Aseprite file of the same name.
fn stem(path: &Path) -> Option<PathBuf> {
    soft_canonicalize::soft_canonicalize(path.with_extension("")).ok()
}

impl MapSheets {
    /// Where a tileset's picture lies.
    pub(in crate::project) fn with_picture(&self, picture: &Path) -> Vec<Placement> {
        let picture = stem(picture);
        let same = self.pictures.iter().filter(|(known, _)| picture.as_ref() == Some(known));
        same.map(|(_, placement)| *placement).collect()
    }

    pub(in crate::project) fn around(&self, bank: usize) -> &Surroundings {
        &self.surroundings[bank]
    }
}

/// The map editor's files among a cart's sources, and what has been made of them.
pub(super) struct Maps {
    /// Each with its folder.
    files: BTreeMap<Slot, (MapFile, PathBuf)>,
    pub(super) sheets: MapSheets,
    /// `None` until a file has filled a map.
    pub(super) flips: Option<BankFlips>,
}

fn sheets_among(sources: &BTreeMap<Slot, Source>) -> impl Iterator<Item = (Slot, &Source)> {
    let all = sources.iter().map(|(&slot, source)| (slot, source));
    all.filter(|(slot, _)| matches!(slot.kind, Kind::Tiles | Kind::Sprites))
}

impl Maps {
    /// The files that they link to are added to `cart_files`.
    pub(super) fn read(
        sources: &BTreeMap<Slot, Source>,
        reader: &FileReader,
        cart_files: &mut Vec<PathBuf>,
    ) -> Result<Self, LoadError> {
        let mut maps = Self { files: BTreeMap::new(), sheets: MapSheets::default(), flips: None };
        for (&slot, source) in sources {
            let is_of_editor = map_file::EXTENSIONS.contains(&extension(&source.path).as_str());
            if is_of_editor && matches!(slot.kind, Kind::Map | Kind::Flags) {
                let file = read_file(source, reader, cart_files)?;
                maps.files.insert(slot, (file, paths::folder_of(&source.path)));
            }
        }
        for (slot, source) in sheets_among(sources) {
            let placement = Placement { slot, area: None };
            maps.sheets.pictures.extend(stem(&source.path).map(|stem| (stem, placement)));
        }
        maps.match_sheets();
        Ok(maps)
    }

    fn match_sheets(&mut self) {
        for (file, folder) in self.files.values_mut() {
            file.match_sheets(|picture| self.sheets.with_picture(&folder.join(picture)));
        }
    }

    /// How a tileset cuts the first picture of that sheet.
    pub(super) fn cut_of(&self, sheet: Slot) -> Option<Cut> {
        self.files.values().find_map(|(file, _)| file.tilesets().cut_of(sheet))
    }

    /// Takes note of the sheets, once they are filled. `transparency` is that of the tiles of each bank.
    pub(super) fn look_at_sheets(
        &mut self,
        cart: &Loaded,
        sources: &BTreeMap<Slot, Source>,
        transparency: &[[Transparency; 256]; 8],
    ) {
        for (slot, first) in sheets_among(sources) {
            for source in &first.later {
                let placement = Placement { slot, area: Some(area_of(cart, slot, source)) };
                self.sheets.pictures.extend(stem(&source.path).map(|stem| (stem, placement)));
            }
        }
        self.match_sheets();
        let may_require = !self.files.is_empty()
            && code_tokens(&cart.contents.code)
                .any(|it| matches!(it.text, b"require" | b"include"));
        let banks = &cart.contents.banks;
        self.sheets.surroundings = std::array::from_fn(|bank| {
            let with_tiles = bank::bank_with(banks, Region::Tiles, bank);
            let cut = self.cut_of(Slot { kind: Kind::Tiles, bank: with_tiles });
            Surroundings {
                bank,
                transparency: transparency[with_tiles],
                is_tile_0_blank: is_zero(&banks[with_tiles].region(Region::Tiles)[..32]),
                is_closed_up: cut.is_some_and(|cut| cut.has_gaps()),
                may_require,
            }
        });
    }

    /// The bytes of a flags region, if the slot's file is a map editor's.
    pub(super) fn flags(
        &self,
        slot: Slot,
        warnings: &mut Vec<Fault>,
    ) -> Option<Result<Vec<u8>, Fault>> {
        self.files.get(&slot).map(|(file, _)| file.tilesets().flags(slot.bank, warnings))
    }

    /// The bytes of a map region.
    pub(super) fn cells(
        &mut self,
        cart: &Loaded,
        slot: Slot,
        source: &Source,
        warnings: &mut Vec<Fault>,
    ) -> Result<Vec<u8>, Fault> {
        let Map { ids, flips } = match self.files.get(&slot) {
            Some((file, _)) => file.map(self.sheets.around(slot.bank), warnings),
            None if extension(&source.path) == "map" => csv_map::read_raw(&source.file),
            None => csv_map::read(&source.file, warnings),
        }?;
        self.flips_of(cart)[slot.bank] = flips;
        Ok(ids)
    }

    /// Takes the flipped cells of another cart, which has filled the slot.
    pub(super) fn take_flips(&mut self, cart: &Loaded, slot: Slot, source: &Source) {
        let giver = cart::read(&extension(&source.path), &source.file, &mut Vec::new());
        let giver = giver.unwrap_or_default();
        let mut given = flips::read(&giver.code).unwrap_or_default();
        let flips = self.flips_of(cart);
        match (slot.kind, slot.bank) {
            (Kind::Data, 0) => *flips = given,
            (_, bank) => {
                flips[bank] = std::mem::take(&mut given[donor::bank_for(slot, &giver.banks)])
            }
        }
    }

    fn flips_of(&mut self, cart: &Loaded) -> &mut BankFlips {
        self.flips.get_or_insert_with(|| flips::read(&cart.contents.code).unwrap_or_default())
    }
}

/// Where the first frame of a file lies that shares a sheet.
fn area_of(cart: &Loaded, slot: Slot, source: &Source) -> Area {
    let files =
        cart.sheet_files.iter().filter(|it| it.name == source.label && it.bank == slot.bank);
    let mut frames =
        files.filter_map(|file| file.frames.first()?.first().zip(file.frames[0].last()));
    let frame = frames.find(|(first, _)| (**first >= 256) == (slot.kind == Kind::Sprites));
    let place = |id: &usize| [id % 16, id % 256 / 16];
    frame.map_or(Area::default(), |(first, last)| Area {
        start: place(first),
        end: place(last).map(|it| it + 1),
    })
}

fn read_file(
    source: &Source,
    reader: &FileReader,
    cart_files: &mut Vec<PathBuf>,
) -> Result<MapFile, LoadError> {
    let folder = paths::folder_of(&source.path);
    let mut open = |linked: &Path| {
        let (path, reach) = (folder.join(linked), source.reach.as_ref());
        cart_files.push(path.clone());
        let what = map_file::what_is(linked);
        reader.read(&path, || disk::read_named(&path, reach, &LINKED_EXTENSIONS, what))
    };
    let read = MapFile::read(&extension(&source.path), &source.file, &mut open);
    read.map_err(|fault| fault.in_file(&source.name()))
}
