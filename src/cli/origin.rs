//! Where this binary comes from, as `build/origin.rs` has recorded it.

use std::hint::black_box;

use memchr::memmem;

const OPENING_LENGTH: usize = "\0cartwheel origin:".len();
/// The git URL, the commit, and the folders that Rust's panic messages may name. One record that can be found in
/// the binary's bytes, so that `build --exe` can read that of a runtime for any platform.
static RECORD: &str = concat!("\0cartwheel origin:", env!("CARTWHEEL_ORIGIN"), "\0");
const SEPARATOR: char = '\x1f';

/// Unhidden, a part of the record could be put into the binary a second time.
fn record() -> &'static str {
    black_box(RECORD)
}

/// The git URL and the commit. Either is empty if it is not known.
pub fn source() -> (&'static str, &'static str) {
    let mut fields = record()[OPENING_LENGTH..].split(SEPARATOR);
    (fields.next().unwrap_or_default(), fields.next().unwrap_or_default())
}

/// A cartwheel binary with its record, and each folder that the record names, overwritten. So too the folders of
/// this one, as an older binary has no record and was most likely compiled here.
pub fn blank_out(binary: &[u8]) -> Vec<u8> {
    let (opening, own) = record().as_bytes().split_at(OPENING_LENGTH);
    let theirs = memmem::find(binary, opening).map(|at| &binary[at + OPENING_LENGTH..]);
    let mut blanked = binary.to_vec();
    for record in theirs.into_iter().chain([own]) {
        let record = &record[..memchr::memchr(0, record).unwrap_or(0)];
        let folders = record.split(|&byte| byte == SEPARATOR as u8).skip(2);
        for text in folders.chain([record]).filter(|text| !text.is_empty()) {
            for at in memmem::find_iter(binary, text) {
                blanked[at..][..text.len()].fill(b'_');
            }
        }
    }
    blanked
}
