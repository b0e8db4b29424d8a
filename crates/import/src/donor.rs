//! Another cart as the source of a cart's art or sound. Its code, in any language, is left behind.

use cartwheel_machine::cart::bank::{self, Bank, Banks};
use cartwheel_machine::cart::tags::file_tags;
use cartwheel_machine::cart::{Fault, image, png_cart, text, tic};
use cartwheel_machine::slot::{Kind, Slot};

/// Fills `slot` from `file`, and says whether that was a file of a cart's kind.
pub fn give(
    slot: Slot,
    extension: &str,
    file: &[u8],
    banks: &mut Banks,
    warnings: &mut Vec<Fault>,
) -> Result<bool, Fault> {
    let takes_pictures = matches!(slot.kind, Kind::Palette | Kind::Tiles | Kind::Sprites);
    let donor = match extension {
        _ if file.starts_with(image::SIGNATURE) => match png_cart::read(file, warnings) {
            Err(_) if takes_pictures => return Ok(false),
            read => read?,
        },
        "tic" if !tic::is_whole(file) => {
            return Err("it is damaged, cut short or no cart: its chunks do not fill it".into());
        }
        "tic" => tic::read(file, warnings)?,
        "lua" if slot.kind == Kind::Data && !text::has_sections(file) => {
            return Err("it has no section such as `-- <TILES>`".into());
        }
        // Most likely a remark that names a module, such as `-- sound: sounds.lua`.
        "lua" if !text::has_sections(file) => {
            let cause = "it has no section such as `-- <TILES>`";
            warnings.push(format!("{cause}, so it gives no {}", slot.kind.name()).into());
            return Ok(true);
        }
        "lua" => {
            let donor = text::read_whole(file)?;
            if let Some(own) = file_tags(&donor.code).iter().find(|it| it.slot.is_some()) {
                let cause = "only this cart's sections are taken, and not the files that it names";
                warnings.push(Fault::at(own.tag.line, cause));
            }
            donor
        }
        _ => return Ok(false),
    };
    if (slot.kind, slot.bank) == (Kind::Data, 0) {
        *banks = donor.banks;
    } else {
        let from = &donor.banks[bank_for(slot, &donor.banks)];
        bank::edit(banks, slot.bank).copy(slot.kind, from);
    }
    Ok(true)
}

/// Which of a donor's banks fills `slot`. The free TIC-80 edits only bank 0, so a cart that has no other can fill any.
pub fn bank_for(slot: Slot, banks: &Banks) -> usize {
    let has_others = banks[1..].iter().any(|bank| **bank != Bank::default());
    if has_others { slot.bank } else { 0 }
}
