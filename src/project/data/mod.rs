//! Art and sound from files: which ones a cart's tags and the flags name, and laying them on its banks.

mod maps;
mod sheets;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cartwheel_import::sheet::{Cut, PALETTE_ADVICE};
use cartwheel_import::{donor, flags, notation, palette};
use cartwheel_machine::cart::tags::FileTag;
use cartwheel_machine::cart::{FILE_LIMIT, Fault, LoadError, Region, bank, extension, text};
use cartwheel_machine::encoding::is_blank;
use cartwheel_machine::slot::{Kind, Slot};
use cartwheel_runtime::cart::{Loaded, built};

use super::flips::BankFlips;
use super::reach::Reach;
use super::{LoadOptions, disk};
use crate::host::paths;
pub(super) use maps::MapSheets;
use maps::Maps;
pub(super) use sheets::Sheets;

/// Each takes a tile at least, so a sheet holds no more.
const SHEET_FILE_LIMIT: usize = 256;

/// A file that fills a slot.
struct Source {
    path: PathBuf,
    /// Its path as the tag has it, or the name of a flag's file. It says nothing of the machine.
    label: String,
    file: Vec<u8>,
    /// How far the files that it names in turn may lie. A file that the user names has no bounds.
    reach: Option<Reach>,
    /// For a sheet, the other files that share it.
    later: Vec<Source>,
}

impl Source {
    fn name(&self) -> String {
        self.path.display().to_string()
    }
}

/// What the rest of loading needs to know of a cart's art.
pub(super) struct Laid {
    pub sheets: Sheets,
    pub map_sheets: MapSheets,
    /// `None` if no file has filled a map.
    pub flips: Option<BankFlips>,
}

/// Lays on the cart the files that the flags name, or else its `tags`, whose paths start from `folder`.
pub(super) fn load(
    cart: &mut Loaded,
    tags: &[FileTag],
    folder: &Path,
    project: &Reach,
    options: &LoadOptions,
) -> Result<Laid, LoadError> {
    let sources = read_sources(cart, tags, folder, project, options)?;
    // A tileset says how its picture is cut, so the maps are read before the sheets.
    let maps = Maps::read(&sources, &options.reader, &mut cart.files)?;
    let mut loader = Loader { cart, maps, sheets: Sheets::new(), palette: None };
    let first_after_sheets = Slot { kind: Kind::Flags, bank: 0 };
    loader.load_all(sources.range(..first_after_sheets))?;
    loader.maps.look_at_sheets(loader.cart, &sources, &loader.sheets.transparency);
    loader.load_all(sources.range(first_after_sheets..))?;
    Ok(Laid { sheets: loader.sheets, map_sheets: loader.maps.sheets, flips: loader.maps.flips })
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
            let label = path.file_name().unwrap_or_default().display().to_string();
            let source =
                |file| Source { path: path.clone(), label, file, reach: None, later: Vec::new() };
            sources.push(file.map(|file| (slot, source(file))));
            continue;
        }
        let mut named: Vec<_> = tags.iter().filter(|tag| tag.slot == Some(slot)).collect();
        named.retain(|tag| !is_old_comment(cart, tag, folder));
        let is_sheet = matches!(slot.kind, Kind::Tiles | Kind::Sprites);
        if !is_sheet {
            named.sort_by_key(|tag| !tag.is_of_first_release());
            named.truncate(2);
        } else if let Some(tag) = named.get(SHEET_FILE_LIMIT) {
            let cause = format!("this is over the limit of {SHEET_FILE_LIMIT} `{slot}` tags");
            sources.push(Err(Fault::at(tag.tag.line, cause).in_file(&cart.name)));
            continue;
        }
        let mut files: Vec<Source> = Vec::new();
        let mut seen = BTreeSet::new();
        for (index, tag) in named.iter().enumerate() {
            let (path, line) = (tag.path_from(folder), tag.tag.line);
            cart.files.push(path.clone());
            let read = || disk::read_named(&path, Some(project), slot.kind.extensions(), what);
            match options.reader.read(&path, read) {
                Err(fault) => {
                    let place = format!("{}:{line}: {}", cart.name, path.display());
                    sources.push(Err(fault.in_file(&place)));
                }
                Ok(_) if index > 0 && !is_sheet => {
                    let counted = named[0].tag.line;
                    cart.warn(line, format!("only the `{slot}` tag on line {counted} counts"));
                }
                Ok(_) if !seen.insert(paths::real(&path)) => {
                    cart.warn(line, format!("an earlier `{slot}` tag names the same file"));
                }
                Ok(file) => {
                    let (label, reach) = (tag.path.into(), Some(project.clone()));
                    files.push(Source { path, label, file, reach, later: Vec::new() });
                }
            }
        }
        // A remark that names a module, such as `-- sprites: sprites.lua`, must not take the first place.
        files.sort_by_key(|it| extension(&it.path) == "lua" && !text::has_sections(&it.file));
        let mut files = files.into_iter();
        if let Some(first) = files.next() {
            sources.push(Ok((slot, Source { later: files.collect(), ..first })));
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
    sheets: Sheets,
    /// The file of the latest `palette` slot, with its links followed.
    palette: Option<PathBuf>,
}

impl Loader<'_> {
    fn load_all<'a>(
        &mut self,
        sources: impl Iterator<Item = (&'a Slot, &'a Source)>,
    ) -> Result<(), LoadError> {
        for (&slot, first) in sources {
            self.load(first, |loader, warnings| loader.fill(slot, first, warnings))?;
            for source in &first.later {
                self.load(source, |loader, warnings| loader.add_to_sheet(slot, source, warnings))?;
            }
        }
        Ok(())
    }

    /// Runs `lay`, and names the file in its error and its warnings.
    fn load(
        &mut self,
        source: &Source,
        lay: impl FnOnce(&mut Self, &mut Vec<Fault>) -> Result<(), Fault>,
    ) -> Result<(), LoadError> {
        // Some formats could be empty, but far more often an export has failed.
        let is_bare_map = extension(&source.path) == "map" && !source.file.is_empty();
        let mut warnings = Vec::new();
        let laid = if is_blank(&source.file) && !is_bare_map {
            Err("the file is empty".into())
        } else {
            lay(self, &mut warnings)
        };
        laid.map_err(|fault| fault.mendable().in_file(&source.name()))?;
        for mut warning in warnings.iter().map(|fault| fault.describe(&source.name())) {
            if warning.ends_with(PALETTE_ADVICE) && self.palette == Some(paths::real(&source.path))
            {
                warning.truncate(warning.len() - PALETTE_ADVICE.len());
            }
            if !self.cart.warnings.contains(&warning) {
                self.cart.warnings.push(warning);
            }
        }
        Ok(())
    }

    fn add_to_sheet(
        &mut self,
        slot: Slot,
        source: &Source,
        warnings: &mut Vec<Fault>,
    ) -> Result<(), Fault> {
        let (mut banks, extension) = (Default::default(), extension(&source.path));
        if donor::give(slot, &extension, &source.file, &mut banks, &mut Vec::new())? {
            let cause =
                format!("a cart fills a whole sheet, so it counts only in the first `{slot}` tag");
            warnings.push(cause.into());
            return Ok(());
        }
        self.sheets.add(self.cart, slot, source, Cut::default(), warnings)
    }

    fn fill(
        &mut self,
        slot: Slot,
        source: &Source,
        warnings: &mut Vec<Fault>,
    ) -> Result<(), Fault> {
        let (file, extension) = (&source.file[..], extension(&source.path));
        if donor::give(slot, &extension, file, &mut self.cart.contents.banks, warnings)? {
            if matches!(slot.kind, Kind::Tiles | Kind::Sprites) {
                self.sheets.start_from_cart(self.cart, slot, source);
            } else if matches!(slot.kind, Kind::Data | Kind::Map) {
                self.maps.take_flips(self.cart, slot, source);
            }
            return Ok(());
        }
        let (region, bytes) = match slot.kind {
            Kind::Data => {
                return Err("it is not a cart: a cart is a .lua, .tic or .png file".into());
            }
            Kind::Palette => {
                self.palette = Some(paths::real(&source.path));
                (Region::Palettes, palette::read(file, warnings)?)
            }
            Kind::Tiles | Kind::Sprites => {
                let cut = self.maps.cut_of(slot).unwrap_or_default();
                return self.sheets.start(self.cart, slot, source, cut, warnings);
            }
            Kind::Flags => match self.maps.flags(slot, warnings) {
                Some(flags) => (Region::Flags, flags?),
                None => (Region::Flags, flags::read(file)?),
            },
            Kind::Map => (Region::Map, self.maps.cells(self.cart, slot, source, warnings)?),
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
