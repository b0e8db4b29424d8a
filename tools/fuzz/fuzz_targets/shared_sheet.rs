//! Any bytes as the code of a cart that has Aseprite files beside it. Whichever it requires, the files of its tags
//! stay where they are, and no tile belongs to two.

#![no_main]

use std::collections::BTreeSet;

use cartwheel_fuzz::scratch_file;

const SPRITE: &[u8] = include_bytes!("../seeds/animation.aseprite");
const TAGS: &[u8] = b"-- sprites: a.ase\n-- sprites: b.ase\nlocal _\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["a.ase", "b.ase", "c.ase", "d.ase", "module.ase"] {
        scratch_file(name, SPRITE);
    }
    let plain = cartwheel::load(scratch_file("cart.lua", TAGS)).unwrap();
    let Ok(cart) = cartwheel::load(scratch_file("cart.lua", &[TAGS, bytes].concat())) else {
        return;
    };
    for at in 0..2 {
        assert_eq!(cart.sheet_files[at].frames, plain.sheet_files[at].frames);
    }
    let mut seen = BTreeSet::new();
    let mut tiles = cart.sheet_files.iter().flat_map(|file| file.frames.iter().flatten());
    assert!(tiles.all(|id| *id < 512 && seen.insert(id)));
});
