//! A cart as a project: its code, with its art and sound in files that other programs edit.

use cartwheel_import::{csv_map, flags, notation, palette, sheet};
use cartwheel_machine::cart::bank::{Bank, bank_with, edit};
use cartwheel_machine::cart::header::opening_tags;
use cartwheel_machine::cart::tags::BUILT_IN;
use cartwheel_machine::cart::{Contents, Region, text};
use cartwheel_machine::ram::is_zero;
use cartwheel_machine::slot::{Kind, Slot};
use cartwheel_machine::sound::SoundNames;

use super::link::reopen;
use crate::project::flips;

fn file_name(slot: Slot) -> Option<String> {
    match slot.kind {
        Kind::Data => None,
        Kind::Palette => Some(format!("{slot}.hex")),
        Kind::Tiles | Kind::Sprites => Some(format!("{slot}.png")),
        Kind::Flags => Some(format!("{slot}.txt")),
        Kind::Map => Some(format!("{slot}.csv")),
        Kind::Sound if slot.bank == 0 => Some("game.sound".into()),
        Kind::Sound => Some(format!("bank{}.sound", slot.bank)),
    }
}

/// `names` are those of each bank's sounds.
pub(super) fn project(mut contents: Contents, names: &[SoundNames]) -> Vec<(String, Vec<u8>)> {
    let (banks, mut tags, mut files) = (contents.banks.clone(), String::new(), Vec::new());
    // The flipped cells go from the code into the maps' files.
    let flipped = flips::read(&contents.code)
        .inspect(|_| flips::write(&mut contents.code, &Default::default()));
    let flipped = flipped.unwrap_or_default();
    for (slot, name) in Slot::all().filter_map(|slot| Some((slot, file_name(slot)?))) {
        let (bank, regions) = (&banks[slot.bank], slot.kind.regions());
        // Bank 0 gets files to start from. Without them it would also get the default colours and waves.
        let is_needed = slot.bank == 0 && slot.kind != Kind::Flags
            || slot.kind == Kind::Map && !flipped[slot.bank].is_empty();
        if !is_needed && regions.iter().all(|&region| is_zero(bank.region(region))) {
            continue;
        }
        let (bytes, shown_with) =
            (bank.region(regions[0]), bank_with(&banks, Region::Palettes, slot.bank));
        let file = match slot.kind {
            Kind::Tiles | Kind::Sprites => sheet::write(bytes, banks[shown_with].colours()),
            Kind::Palette => palette::write(bytes),
            Kind::Flags => flags::write(bytes),
            Kind::Map => csv_map::write(bytes, &flipped[slot.bank]),
            Kind::Sound | Kind::Data => notation::write(bank, &names[slot.bank]),
        };
        tags += &format!("-- {:8} {name}\n", format!("{slot}:"));
        files.push((name, file));
        edit(&mut contents.banks, slot.bank).copy(slot.kind, &Bank::default());
    }
    reopen(&mut contents.code);
    contents.code = with_tags(contents.code, &tags);
    [("main.lua".into(), text::write_beside_files(contents))].into_iter().chain(files).collect()
}

/// Puts the tags after those that open the code, in place of any that building has retired.
fn with_tags(mut code: Vec<u8>, added: &str) -> Vec<u8> {
    let tags = opening_tags(&code);
    let retired = tags.iter().filter(|tag| tag.value.ends_with(BUILT_IN));
    let retired: Vec<_> =
        retired.map(|tag| tag.span.start..code.len().min(tag.span.end + 1)).collect();
    for span in retired.into_iter().rev() {
        code.drain(span);
    }
    let tags = opening_tags(&code);
    let header = (1..).zip(&tags).take_while(|(line, tag)| tag.line == *line);
    let ends = header.map(|(_, tag)| tag.span.end + 1).filter(|&end| end <= code.len());
    let at = ends.last().unwrap_or(0);
    code.splice(at..at, added.bytes());
    code
}
