//! Tests of the readers and writers, on files made here. The probe carts cover TIC-80's own quirks.

mod aseprite;
mod binary;
mod encodings;
mod flips;
mod ldtk;
mod levels;
mod maps;
mod palettes;
mod playing;
mod properties;
mod sandbox;
mod shared_sheets;
mod sheets;
mod tags;
mod tapes;
mod text;
mod tiled;

use std::fs;

use cartwheel_machine::cart::{LoadError, Region};
use cartwheel_runtime::Cart;
use tempfile::TempDir;

use crate::project;

const CODE: &str = "function TIC() end\n";

/// A temporary folder with these files in it.
fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// Loads a cart whose one art tag names a file with these bytes.
fn with_art(tag: &str, name: &str, bytes: &[u8]) -> Result<Cart, LoadError> {
    let cart = format!("-- {tag}: {name}\n{CODE}");
    project::load(folder(&[("cart.lua", cart.as_bytes()), (name, bytes)]).path().join("cart.lua"))
}

fn region(cart: &Cart, region: Region) -> &[u8] {
    cart.banks()[0].region(region)
}

#[track_caller]
fn assert_refused(result: Result<Cart, LoadError>, words: &str) {
    let error = result.expect_err(words).to_string();
    assert!(error.contains(words), "{error:?} lacks {words:?}");
}

#[track_caller]
fn assert_warned(cart: &Cart, words: &str) {
    assert!(
        matches!(cart.warnings.as_slice(), [only] if only.contains(words)),
        "{:?}",
        cart.warnings.as_slice()
    );
}

/// `text` in each of the ways that editors save it.
pub(super) fn as_editors_save(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |mark: &str, unit: fn(u16) -> [u8; 2]| {
        format!("{mark}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(unit).collect()
    };
    vec![
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\u{feff}{text}").into(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
    ]
}
