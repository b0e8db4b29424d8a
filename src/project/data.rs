//! Art and sound from files: which ones a cart's tags and the flags name, and laying them on its banks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartwheel_import::sheet::{self, Transparency};
use cartwheel_import::tiled::{self, Surroundings, TiledFile};
use cartwheel_import::{csv_map, donor, flags, notation, palette};
use cartwheel_machine::cart::tags::FileTag;
use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::cart::{FILE_LIMIT, Fault, LoadError, Region, bank, extension};
use cartwheel_machine::encoding::is_blank;
use cartwheel_machine::ram::is_zero;
use cartwheel_machine::slot::{Kind, Slot};
use cartwheel_runtime::cart::{Loaded, built};

use super::reach::Reach;
use super::{FileReader, LoadOptions, disk};
use crate::host::paths;

/// A file that fills a slot.
struct Source {
    path: PathBuf,
    file: Vec<u8>,
    /// How far the files that it names in turn may lie. A file that the user names has no bounds.
    reach: Option<Reach>,
}

impl Source {
    fn name(&self) -> String {
        self.path.display().to_string()
    }
}

/// Lays on the cart the files that the flags name, or else its `tags`, whose paths start from `folder`.
/// Gives the file of each slot.
pub(super) fn load(
    cart: &mut Loaded,
    tags: &[FileTag],
    folder: &Path,
    project: &Reach,
    options: &LoadOptions,
) -> Result<BTreeMap<Slot, PathBuf>, LoadError> {
    let sources = read_sources(cart, tags, folder, project, options)?;
    // A tileset says how its picture is cut, so Tiled's files are read before the sheets.
    let mut tiled = BTreeMap::new();
    for (&slot, source) in &sources {
        let is_tiled = tiled::EXTENSIONS.contains(&extension(&source.path).as_str());
        if is_tiled && matches!(slot.kind, Kind::Map | Kind::Flags) {
            tiled.insert(slot, read_tiled(source, &sources, &options.reader, &mut cart.files)?);
        }
    }
    let mut loader = Loader { cart, tiled, transparency: [[Transparency::None; 256]; 8] };
    for (&slot, source) in &sources {
        let mut warnings = Vec::new();
        loader
            .fill(slot, source, &mut warnings)
            .map_err(|fault| fault.mendable().in_file(&source.name()))?;
        for warning in warnings.iter().map(|fault| fault.describe(&source.name())) {
            if !loader.cart.warnings.contains(&warning) {
                loader.cart.warnings.push(warning);
            }
        }
    }
    Ok(sources.into_iter().map(|(slot, source)| (slot, source.path)).collect())
}

/// All are read before any error is given, so that the cart's `files` list every one that a save could mend.
fn read_sources(
    cart: &mut Loaded,
    tags: &[FileTag],
    folder: &Path,
    project: &Reach,
    options: &LoadOptions,
) -> Result<BTreeMap<Slot, Source>, LoadError> {
    let mut sources = Vec::new();
    for slot in Slot::all() {
        let what = slot.kind.what();
        if let Some(path) = options.slots.get(&slot) {
            cart.files.push(path.clone());
            let file = options.reader.read(path, || disk::read(path, FILE_LIMIT, what));
            let file = file.map_err(|fault| fault.in_file(&path.display().to_string()));
            sources.push(file.map(|file| (slot, Source { path: path.clone(), file, reach: None })));
            continue;
        }
        let mut named: Vec<_> = tags.iter().filter(|tag| tag.slot == Some(slot)).collect();
        named.retain(|tag| !is_old_comment(cart, tag, folder));
        named.sort_by_key(|tag| !tag.is_of_first_release());
        for (index, tag) in named.iter().take(2).enumerate() {
            let (path, line) = (tag.path_from(folder), tag.tag.line);
            cart.files.push(path.clone());
            let read = || disk::read_named(&path, Some(project), slot.kind.extensions(), what);
            match options.reader.read(&path, read) {
                Err(fault) => {
                    let place = format!("{}:{line}: {}", cart.name, path.display());
                    sources.push(Err(fault.in_file(&place)));
                }
                Ok(_) if index > 0 => {
                    let counted = named[0].tag.line;
                    cart.warn(line, format!("only the `{slot}` tag on line {counted} counts"));
                }
                Ok(file) => {
                    sources.push(Ok((slot, Source { path, file, reach: Some(project.clone()) })))
                }
            }
        }
    }
    sources.into_iter().collect()
}

/// A cart that the first release built still has such a line as it was written, and needs no file for it.
pub(super) fn is_old_comment(cart: &Loaded, tag: &FileTag, folder: &Path) -> bool {
    let was_built = || cart.has_own_palette && built::is_build(&cart.contents.code);
    !tag.is_of_first_release() && !tag.path_from(folder).exists() && was_built()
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
    file.match_sheets(|image| {
        let image = stem(&folder.join(image));
        sheets.iter().filter(|(_, sheet)| image.as_ref() == Some(sheet)).map(|it| it.0).collect()
    });
    Ok(file)
}

struct Loader<'a> {
    cart: &'a mut Loaded,
    tiled: BTreeMap<Slot, TiledFile>,
    /// Of the tiles of each bank.
    transparency: [[Transparency; 256]; 8],
}

impl Loader<'_> {
    fn fill(
        &mut self,
        slot: Slot,
        source: &Source,
        warnings: &mut Vec<Fault>,
    ) -> Result<(), Fault> {
        let (file, extension) = (&source.file[..], extension(&source.path));
        // Some formats could be empty, but far more often an export has failed.
        let is_bare_map = extension == "map" && !file.is_empty();
        if is_blank(file) && !is_bare_map {
            return Err("the file is empty".into());
        }
        if donor::give(slot, &extension, file, &mut self.cart.contents.banks, warnings)? {
            return Ok(());
        }
        let tiled = self.tiled.get(&slot);
        let (region, bytes) = match (slot.kind, tiled) {
            (Kind::Data, _) => {
                return Err("it is not a cart: a cart is a .lua, .tic or .png file".into());
            }
            (Kind::Palette, _) => (Region::Palettes, palette::read(file, warnings)?),
            (Kind::Tiles | Kind::Sprites, _) => {
                let cut = self.tiled.values().find_map(|it| it.cut_of(slot)).unwrap_or_default();
                let banks = &self.cart.contents.banks;
                let colours = banks[bank::bank_with(banks, Region::Palettes, slot.bank)].colours();
                let sheet = sheet::read(file, colours, cut, warnings)?;
                if slot.kind == Kind::Tiles {
                    self.transparency[slot.bank] = sheet.transparency;
                }
                (slot.kind.regions()[0], sheet.bytes)
            }
            (Kind::Flags, Some(tiled)) => (Region::Flags, tiled.flags(slot.bank, warnings)?),
            (Kind::Flags, None) => (Region::Flags, flags::read(file)?),
            (Kind::Map, Some(tiled)) => {
                (Region::Map, tiled.map(&self.around(slot.bank), warnings)?)
            }
            (Kind::Map, None) if extension == "map" => (Region::Map, csv_map::read_raw(file)?),
            (Kind::Map, None) => (Region::Map, csv_map::read(file, warnings)?),
            (Kind::Sound, _) => {
                let sound = notation::read(file, warnings)?;
                bank::edit(&mut self.cart.contents.banks, slot.bank).copy(slot.kind, &sound.bank);
                self.cart.sound_names.insert(slot.bank, sound.names);
                return Ok(());
            }
        };
        // A short palette leaves the other colours as they are.
        let bank = bank::edit(&mut self.cart.contents.banks, slot.bank);
        bank.region_mut(region)[..bytes.len()].copy_from_slice(&bytes);
        Ok(())
    }

    fn around(&self, bank: usize) -> Surroundings {
        let banks = &self.cart.contents.banks;
        let with_tiles = bank::bank_with(banks, Region::Tiles, bank);
        Surroundings {
            bank,
            transparency: self.transparency[with_tiles],
            is_tile_0_blank: is_zero(&banks[with_tiles].region(Region::Tiles)[..32]),
            may_require: code_tokens(&self.cart.contents.code)
                .any(|token| matches!(token.text, b"require" | b"include")),
        }
    }
}
