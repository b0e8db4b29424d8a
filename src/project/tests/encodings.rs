//! Every reader of text takes the same encodings, and refuses the same.

use cartwheel_import::notation;

use super::*;

const SOUND: &str = include_str!("../../../tools/fuzz/seeds/every-statement.sound");

/// `text` in UTF-16 without a byte-order mark, and in UTF-32 with one.
fn in_unsupported_encodings(text: &str) -> [Vec<u8>; 4] {
    let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let marked = format!("\u{feff}{text}");
    let utf32 = |unit: fn(u32) -> [u8; 4]| marked.chars().map(u32::from).flat_map(unit).collect();
    [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        utf32(u32::to_le_bytes),
        utf32(u32::to_be_bytes),
    ]
}

#[test]
fn how_an_editor_saves_a_sound_file_makes_no_difference() {
    let bank = |file: &[u8]| notation::read(file, &mut Vec::new()).unwrap().bank;
    for file in as_editors_save(SOUND) {
        assert!(bank(&file) == bank(SOUND.as_bytes()));
    }
}

#[test]
fn an_encoding_that_would_have_to_be_guessed_is_refused() {
    const ADVICE: &str = "save it as UTF-8";
    for file in in_unsupported_encodings(CODE) {
        assert_refused(Cart::from_bytes("cart.lua", &file), ADVICE);
    }
    let art = [
        ("map", "a.csv", "1,2\n"),
        ("map", "a.tmx", "<map/>"),
        ("palette", "a.hex", "1a1c2c\n"),
        ("flags", "a.txt", "0: 1\n"),
        ("sound", "a.sound", SOUND),
    ];
    for (tag, name, text) in art {
        for file in in_unsupported_encodings(text) {
            assert_refused(with_art(tag, name, &file), ADVICE);
        }
    }
}

#[test]
fn a_map_file_is_not_tried_as_csv() {
    assert_refused(with_art("map", "a.map", b"1,2\n"), "if it is CSV, rename it");
}
