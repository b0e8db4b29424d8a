//! Art and sound from files: which ones a cart's tags and the flags name, and laying them on its banks.

mod maps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartwheel_import::sheet::{self, Transparency};
use cartwheel_import::{donor, flags, notation, palette};
use cartwheel_machine::cart::tags::FileTag;
use cartwheel_machine::cart::{FILE_LIMIT, Fault, LoadError, Region, bank, extension};
use cartwheel_machine::encoding::is_blank;
use cartwheel_machine::slot::{Kind, Slot};
use cartwheel_runtime::cart::{Loaded, built};

use super::reach::Reach;
use super::{LoadOptions, disk};
use maps::Maps;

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
    // A tileset says how its picture is cut, so the maps are read before the sheets.
    let maps = Maps::read(&sources, &options.reader, &mut cart.files)?;
    let mut loader = Loader { cart, maps, transparency: [[Transparency::None; 256]; 8] };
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

struct Loader<'a> {
    cart: &'a mut Loaded,
    maps: Maps,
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
        let (region, bytes) = match slot.kind {
            Kind::Data => {
                return Err("it is not a cart: a cart is a .lua, .tic or .png file".into());
            }
            Kind::Palette => (Region::Palettes, palette::read(file, warnings)?),
            Kind::Tiles | Kind::Sprites => {
                let cut = self.maps.cut_of(slot).unwrap_or_default();
                let banks = &self.cart.contents.banks;
                let colours = banks[bank::bank_with(banks, Region::Palettes, slot.bank)].colours();
                let sheet = sheet::read(file, colours, cut, warnings)?;
                if slot.kind == Kind::Tiles {
                    self.transparency[slot.bank] = sheet.transparency;
                }
                (slot.kind.regions()[0], sheet.bytes)
            }
            Kind::Flags => match self.maps.flags(slot, warnings) {
                Some(flags) => (Region::Flags, flags?),
                None => (Region::Flags, flags::read(file)?),
            },
            Kind::Map => {
                let around = maps::surroundings(self.cart, &self.transparency, slot.bank);
                (Region::Map, self.maps.cells(slot, source, &around, warnings)?)
            }
            Kind::Sound => {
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
}
