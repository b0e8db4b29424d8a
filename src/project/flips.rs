//! The flipped cells of a cart's eight maps, which it carries in a statement of its code.

use cartwheel_import::cells::Flips;
use cartwheel_runtime::cart::flips;

use super::bundle::reopen;

pub(super) type BankFlips = [Flips; 8];

/// Those that `code` has. A statement that someone has changed by hand gives `None`.
pub(super) fn read(code: &[u8]) -> Option<BankFlips> {
    let mut banks = BankFlips::default();
    for (bank, text) in flips::text(code).unwrap_or_default().split('|').enumerate() {
        *banks.get_mut(bank)? = Flips::from_text(text)?;
    }
    Some(banks)
}

pub(super) fn write(code: &mut Vec<u8>, banks: &BankFlips) {
    let text = banks.each_ref().map(Flips::to_text).join("|");
    let text = text.trim_end_matches('|');
    // A cart that was built with no flipped cell lacks the library.
    if !text.is_empty() && flips::span(code).is_none() {
        reopen(code);
    }
    flips::set(code, text);
}
