//! The files that a cart's `map` and `flags` tags name, with the tilesets that they link to.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartwheel_import::csv_map;
use cartwheel_import::sheet::{Cut, Transparency};
use cartwheel_import::tiled::{self, Surroundings, TiledFile};
use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::cart::{Fault, LoadError, Region, bank, extension};
use cartwheel_machine::ram::is_zero;
use cartwheel_machine::slot::{Kind, Slot};
use cartwheel_runtime::cart::Loaded;

use super::Source;
use crate::host::paths;
use crate::project::{FileReader, disk};

/// The map editor's files among a cart's sources.
pub(super) struct Maps {
    tiled: BTreeMap<Slot, TiledFile>,
}

impl Maps {
    /// The files that they link to are added to `cart_files`.
    pub(super) fn read(
        sources: &BTreeMap<Slot, Source>,
        reader: &FileReader,
        cart_files: &mut Vec<PathBuf>,
    ) -> Result<Self, LoadError> {
        let mut tiled = BTreeMap::new();
        for (&slot, source) in sources {
            let is_tiled = tiled::EXTENSIONS.contains(&extension(&source.path).as_str());
            if is_tiled && matches!(slot.kind, Kind::Map | Kind::Flags) {
                tiled.insert(slot, read_tiled(source, sources, reader, cart_files)?);
            }
        }
        Ok(Self { tiled })
    }

    /// How a tileset cuts the picture of that sheet.
    pub(super) fn cut_of(&self, sheet: Slot) -> Option<Cut> {
        self.tiled.values().find_map(|it| it.cut_of(sheet))
    }

    /// The bytes of a flags region, if the slot's file is a map editor's.
    pub(super) fn flags(
        &self,
        slot: Slot,
        warnings: &mut Vec<Fault>,
    ) -> Option<Result<Vec<u8>, Fault>> {
        self.tiled.get(&slot).map(|tiled| tiled.flags(slot.bank, warnings))
    }

    /// The bytes of a map region.
    pub(super) fn cells(
        &self,
        slot: Slot,
        source: &Source,
        around: &Surroundings,
        warnings: &mut Vec<Fault>,
    ) -> Result<Vec<u8>, Fault> {
        match self.tiled.get(&slot) {
            Some(tiled) => tiled.map(around, warnings),
            None if extension(&source.path) == "map" => csv_map::read_raw(&source.file),
            None => csv_map::read(&source.file, warnings),
        }
    }
}

/// What the map of `bank` is drawn with. `transparency` is that of the tiles of each bank.
pub(super) fn surroundings(
    cart: &Loaded,
    transparency: &[[Transparency; 256]; 8],
    bank: usize,
) -> Surroundings {
    let banks = &cart.contents.banks;
    let with_tiles = bank::bank_with(banks, Region::Tiles, bank);
    Surroundings {
        bank,
        transparency: transparency[with_tiles],
        is_tile_0_blank: is_zero(&banks[with_tiles].region(Region::Tiles)[..32]),
        may_require: code_tokens(&cart.contents.code)
            .any(|token| matches!(token.text, b"require" | b"include")),
    }
}

fn read_tiled(
    source: &Source,
    sources: &BTreeMap<Slot, Source>,
    reader: &FileReader,
    cart_files: &mut Vec<PathBuf>,
) -> Result<TiledFile, LoadError> {
    let folder = paths::folder_of(&source.path);
    let mut open = |linked: &Path| {
        let (path, reach) = (folder.join(linked), source.reach.as_ref());
        cart_files.push(path.clone());
        reader
            .read(&path, || disk::read_named(&path, reach, &tiled::LINKED_EXTENSIONS, "a tileset"))
    };
    let read = TiledFile::read(&source.file, &mut open);
    let mut file = read.map_err(|fault| fault.in_file(&source.name()))?;
    // Tiled often shows a PNG that was exported from the Aseprite file of the same name.
    let stem = |path: &Path| soft_canonicalize::soft_canonicalize(path.with_extension("")).ok();
    let sheets =
        sources.iter().filter(|(slot, _)| matches!(slot.kind, Kind::Tiles | Kind::Sprites));
    let sheets: Vec<_> = sheets.filter_map(|(&slot, it)| Some((slot, stem(&it.path)?))).collect();
    let later = sources.values().flat_map(|first| &first.later);
    let later: BTreeMap<_, _> = later.filter_map(|it| Some((stem(&it.path)?, it))).collect();
    let misplaced = Cell::new(None);
    file.match_sheets(|image| {
        let image = stem(&folder.join(image));
        if let Some(found) = image.as_ref().and_then(|image| later.get(image))
            && sheets.iter().all(|(_, first)| Some(first) != image.as_ref())
        {
            misplaced.set(Some(&found.label));
        }
        sheets.iter().filter(|(_, sheet)| image.as_ref() == Some(sheet)).map(|it| it.0).collect()
    });
    // Its tileset would be taken for the tiles, whose ids start at 0, and the picture lies further on.
    let has_tiles =
        sheets.iter().any(|&(slot, _)| slot.kind == Kind::Tiles && file.cut_of(slot).is_some());
    if let Some(label) = misplaced.get().filter(|_| !has_tiles) {
        let cause =
            format!("its tileset's picture, {label}, must be in the first tag of its sheet");
        return Err(Fault::from(cause).in_file(&source.name()));
    }
    Ok(file)
}
