//! Laying pictures and Aseprite files on a cart's sheets, and writing the modules that tell where each went.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cartwheel_import::room::{Room, tiles_of};
use cartwheel_import::sheet::{self, Cut, Sheet, Transparency};
use cartwheel_machine::cart::{Fault, Region, bank};
use cartwheel_machine::slot::{Kind, Slot};
use cartwheel_runtime::cart::{Loaded, SheetFile};

use super::Source;
use crate::project::modules::{RequiredSprite, SheetModule, SheetModules};

/// Where a file that is only required may go, in order.
const SPARE_SHEETS: [Slot; 2] =
    [Slot { kind: Kind::Sprites, bank: 0 }, Slot { kind: Kind::Tiles, bank: 0 }];

/// What lies on the sheets of a cart that is being loaded.
pub(in crate::project) struct Sheets {
    rooms: BTreeMap<Slot, Room>,
    /// Of the tiles of each bank.
    pub(super) transparency: [[Transparency; 256]; 8],
    pub(in crate::project) modules: SheetModules,
}

/// A file, read as if it had a sheet to itself.
struct Art<'a> {
    /// Its path from the cart's folder, which says nothing of the machine.
    name: &'a str,
    real: &'a Path,
    file: &'a [u8],
    sheet: Sheet,
}

impl Sheets {
    pub(super) fn new() -> Self {
        let transparency = [[Transparency::None; 256]; 8];
        Self { rooms: BTreeMap::new(), transparency, modules: SheetModules::new() }
    }

    /// Replaces a sheet with the first file that is named for it.
    pub(super) fn start(
        &mut self,
        cart: &mut Loaded,
        slot: Slot,
        source: &Source,
        cut: Cut,
        warnings: &mut Vec<Fault>,
    ) -> Result<(), Fault> {
        bank::edit(&mut cart.contents.banks, slot.bank).region_mut(region_of(slot)).fill(0);
        if slot.kind == Kind::Tiles {
            self.transparency[slot.bank] = [Transparency::Whole; 256];
        }
        self.rooms.insert(slot, Room::default());
        self.add(cart, slot, source, cut, warnings)
    }

    /// Notes that another cart has filled a sheet.
    pub(super) fn start_from_cart(&mut self, cart: &Loaded, slot: Slot, source: &Source) {
        let region = cart.contents.banks[slot.bank].region(region_of(slot));
        self.rooms.entry(slot).or_default().take_drawn_rows(&source.label, region);
    }

    /// Finds room on a sheet for a file that a tag names.
    pub(super) fn add(
        &mut self,
        cart: &mut Loaded,
        slot: Slot,
        source: &Source,
        cut: Cut,
        warnings: &mut Vec<Fault>,
    ) -> Result<(), Fault> {
        let sheet = sheet::read(&source.file, colours(cart, slot), cut, warnings)?;
        let real = fs::canonicalize(&source.path).unwrap_or_default();
        let art = Art { name: &source.label, real: &real, file: &source.file, sheet };
        if self.lay(cart, slot, &art, None) { Ok(()) } else { Err(self.no_room(&art, &[slot])) }
    }

    /// Finds room for an Aseprite file that no tag names. Any fault in it is kept for `require` to give, as the game
    /// may never ask. Only a full sheet is an error here, and only if the code plainly asks for the file.
    pub(in crate::project) fn add_required(
        &mut self,
        cart: &mut Loaded,
        sprite: &RequiredSprite,
        file: Result<Vec<u8>, Fault>,
    ) -> Result<(), Fault> {
        let mut warnings = Vec::new();
        let colours = colours(cart, SPARE_SHEETS[0]);
        let read =
            file.and_then(|it| Ok((sheet::read(&it, colours, Cut::default(), &mut warnings)?, it)));
        let (sheet, file) = match read {
            Ok(read) => read,
            Err(fault) => {
                self.modules.insert(sprite.real.clone(), Err(fault));
                return Ok(());
            }
        };
        let art = Art { name: &sprite.relative, real: &sprite.real, file: &file, sheet };
        if let Some(slot) = exported_to(cart, &art) {
            self.write_module(slot, &art, &art.sheet.frames, None);
            return Ok(());
        }
        self.reserve_what_the_cart_uses(cart);
        let warning = warnings.into_iter().next_back();
        if SPARE_SHEETS.into_iter().any(|slot| self.lay(cart, slot, &art, warning.clone())) {
            return Ok(());
        }
        let fault = self.no_room(&art, &SPARE_SHEETS);
        self.modules.insert(sprite.real.clone(), Err(fault.clone()));
        if sprite.is_plainly_required { Err(fault) } else { Ok(()) }
    }

    /// Keeps required files off the cart's own art, and off the tiles that its maps show.
    fn reserve_what_the_cart_uses(&mut self, cart: &Loaded) {
        let banks = &cart.contents.banks;
        for slot in SPARE_SHEETS {
            self.rooms.entry(slot).or_insert_with(|| {
                let mut room = Room::default();
                room.take_drawn_rows("the cart's own art", banks[0].region(region_of(slot)));
                room
            });
        }
        let cells = banks.iter().flat_map(|bank| bank.region(Region::Map));
        let tiles = self.rooms.entry(SPARE_SHEETS[1]).or_default();
        tiles.take("the map", cells.map(|&id| usize::from(id)));
    }

    /// False if there is no room.
    fn lay(&mut self, cart: &mut Loaded, slot: Slot, art: &Art, warning: Option<Fault>) -> bool {
        let (sheet, size) = (&art.sheet, art.sheet.tiles());
        let room = self.rooms.entry(slot).or_default();
        let Some(frames) = room.place(art.name, size, sheet.frames.len()) else { return false };
        let region = bank::edit(&mut cart.contents.banks, slot.bank).region_mut(region_of(slot));
        let mut tiles = Vec::new();
        for (&from, &to) in sheet.frames.iter().zip(&frames) {
            for (from, to) in tiles_of(from, size).zip(tiles_of(to, size)) {
                region[to * 32..][..32].copy_from_slice(&sheet.bytes[from * 32..][..32]);
                if slot.kind == Kind::Tiles {
                    self.transparency[slot.bank][to] = sheet.transparency[from];
                }
            }
            tiles.push(tiles_of(first_id(slot) + to, size).collect());
        }
        cart.sheet_files.push(SheetFile { name: art.name.into(), bank: slot.bank, frames: tiles });
        self.write_module(slot, art, &frames, warning);
        true
    }

    /// A file that is on several sheets has the ids of a `sprites` sheet.
    fn write_module(&mut self, slot: Slot, art: &Art, frames: &[usize], warning: Option<Fault>) {
        if slot.kind == Kind::Sprites || !self.modules.contains_key(art.real) {
            let ids = Vec::from_iter(frames.iter().map(|first| first_id(slot) + first));
            let module = art.sheet.module(art.file, &ids).map(|lua| SheetModule { lua, warning });
            self.modules.insert(art.real.into(), module);
        }
    }

    fn no_room(&self, art: &Art, slots: &[Slot]) -> Fault {
        let [width, height] = art.sheet.size;
        let needs = match art.sheet.frames.len() {
            1 => format!("its {width}x{height} pixels"),
            count => format!("its {count} frames of {width}x{height}"),
        };
        let full = slots.iter().map(|slot| format!("On `{slot}`, {}", self.rooms[slot].describe()));
        let full = Vec::from_iter(full).join(". ");
        let advice = "Crop a picture, or name a file for another sheet or bank";
        format!("there is no room for {needs}, as the sheet is full. {full}. {advice}").into()
    }
}

/// The sheet whose first file is an export of this one, as `hero.png` may be of `hero.aseprite`. The two share room.
fn exported_to(cart: &Loaded, art: &Art) -> Option<Slot> {
    let stem = |name: &str| Path::new(name).file_stem().map(ToOwned::to_owned);
    SPARE_SHEETS.into_iter().find(|&slot| {
        let first = cart.sheet_file(slot.bank, first_id(slot));
        let region = cart.contents.banks[slot.bank].region(region_of(slot));
        let mut tiles = art.sheet.frames.iter().flat_map(|&it| tiles_of(it, art.sheet.tiles()));
        first.is_some_and(|(file, _)| stem(&file.name) == stem(art.name))
            && tiles.all(|tile| region[tile * 32..][..32] == art.sheet.bytes[tile * 32..][..32])
    })
}

fn region_of(slot: Slot) -> Region {
    slot.kind.regions()[0]
}

fn first_id(slot: Slot) -> usize {
    if slot.kind == Kind::Sprites { 256 } else { 0 }
}

fn colours(cart: &Loaded, slot: Slot) -> &[[u8; 3]] {
    let banks = &cart.contents.banks;
    banks[bank::bank_with(banks, Region::Palettes, slot.bank)].colours()
}
