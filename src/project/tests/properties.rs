//! Seeded properties: what is written reads back, and no damage makes a reader panic.

use cartwheel_import::aseprite::Sprite;
use cartwheel_import::tiled::TiledFile;
use cartwheel_import::{csv_map, flags, palette, sheet};
use cartwheel_machine::cart::bank::edit;
use cartwheel_machine::cart::{CODE_LIMIT, Contents, png_cart, text, tic};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::{host, project};

const REGIONS: [Region; 10] = {
    use Region::*;
    [Screen, Tiles, Sprites, Map, Waves, Effects, Patterns, Tracks, Flags, Palettes]
};

fn contents() -> impl Strategy<Value = Contents> {
    let poke = (0..8_usize, 0..REGIONS.len(), any::<usize>(), any::<u8>());
    ("x[a-z =\n\"é]{0,200}", vec(poke, 0..40)).prop_map(|(code, pokes)| {
        let mut contents = Contents { code: code.into(), ..Contents::default() };
        for (bank, region, at, byte) in pokes {
            let region = edit(&mut contents.banks, bank).region_mut(REGIONS[region]);
            region[at % region.len()] = byte;
        }
        edit(&mut contents.banks, 0).region_mut(Region::Palettes)[5] = 1;
        contents
    })
}

fn in_every_format(contents: &Contents) -> [(&'static str, Vec<u8>); 3] {
    let png = png_cart::write(contents, image::RgbaImage::new(32, 32));
    [("a.lua", text::write(contents)), ("a.tic", tic::write(contents)), ("a.png", png)]
}

macro_rules! seed {
    ($name:literal) => {
        &include_bytes!(concat!("../../../tools/fuzz/seeds/", $name))[..]
    };
}

proptest! {
    #![proptest_config(Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(80),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_format_round_trips(contents in contents()) {
        for (name, file) in in_every_format(&contents) {
            let cart = Cart::from_bytes(name, &file).unwrap();
            prop_assert!(cart.contents == contents && cart.warnings.is_empty(), "{name}");
        }
    }

    #[test]
    fn sheets_and_maps_round_trip(tiles in vec(any::<u8>(), 8192), cells in vec(any::<u8>(), 0..32_641)) {
        let palette = [[0; 3]; 16];
        prop_assert_eq!(sheet::read(&sheet::write(&tiles, &palette), &palette, Default::default(), &mut vec![]).unwrap().bytes, tiles);
        let map = [&cells[..], &vec![0; 32_640 - cells.len()]].concat();
        prop_assert_eq!(csv_map::read(&csv_map::write(&map, &Default::default()), &mut vec![]).unwrap().ids, map);
    }

    #[test]
    fn palettes_and_flags_round_trip(colours in vec(any::<u8>(), 96), bits in vec(any::<u8>(), 512)) {
        prop_assert_eq!(palette::read(&palette::write(&colours), &mut vec![]).unwrap(), colours);
        prop_assert_eq!(flags::read(&flags::write(&bits)).unwrap(), bits);
    }

    #[test]
    fn an_unpacked_cart_loads_as_it_was(mut contents in contents()) {
        contents.code = CODE.into();
        let cart = Cart::from_bytes("a.tic", &tic::write(&contents)).unwrap();
        let files = crate::project::Bundle::new(&cart, &Default::default()).unwrap().to_project();
        let folder = folder(&Vec::from_iter(files.iter().map(|(name, file)| (name.as_str(), &file[..]))));
        prop_assert!(project::load(folder.path().join("main.lua")).unwrap().banks() == cart.banks());
    }

    #[test]
    fn damaged_art_loads_or_is_an_error_that_names_it(
        damages in vec(vec((any::<usize>(), any::<u8>()), 1..4), 8),
    ) {
        for (tag, name, whole) in [
            ("palette", "p.gpl", seed!("palette.gpl")),
            ("flags", "f.txt", seed!("flags.txt")),
            ("flags", "f.tsx", seed!("flags.tsx")),
            ("map", "m.tmx", seed!("layers.tmx")),
            ("map", "m.tmj", seed!("layers.tmj")),
            ("tiles", "s.gif", seed!("sheet-indexed.gif")),
            ("tiles", "s.ase", &aseprite::animation()),
        ] {
            for damage in &damages {
                let mut file = whole.to_vec();
                damage.iter().for_each(|&(at, byte)| file[at % whole.len()] = byte);
                if let Err(error) = with_art(tag, name, &file) {
                    prop_assert!(error.to_string().contains(name), "{error}");
                }
                let mut open = |_: &_| Err("gone".into());
                let as_map = TiledFile::read(&file, &mut open).and_then(|it| it.module(name, &Default::default(), &mut open, &|_| false));
                let as_map = as_map.map(|module| module.source);
                for module in [as_map, Sprite::read(&file).and_then(|it| it.module(0))].into_iter().flatten() {
                    let cart = Cart::from_bytes("a.lua", &[b"function TIC() end ", &module[..]].concat());
                    prop_assert!(host::console(&cart.unwrap(), Default::default()).is_ok(), "it is Lua");
                }
            }
        }
    }

    #[test]
    fn a_damaged_cart_is_a_cart_or_an_error_that_names_it(
        contents in contents(),
        damage in vec((any::<usize>(), any::<u8>()), 1..8),
    ) {
        for (name, mut file) in in_every_format(&contents) {
            let size = file.len();
            damage.iter().for_each(|&(at, byte)| file[at % size] = byte);
            if let Err(error) = Cart::from_bytes(name, &file) {
                prop_assert!(error.to_string().starts_with(name));
            }
        }
    }
}

#[test]
fn each_truncation_is_an_error_or_a_cart_with_the_start_of_the_code() {
    let whole = Cart::from_bytes("a.lua", CODE.as_bytes()).unwrap();
    for (name, file) in in_every_format(&whole.contents) {
        for length in 0..file.len() {
            match Cart::from_bytes(name, &file[..length]) {
                Ok(cart) if name == "a.lua" => assert!(file.starts_with(cart.code())),
                Ok(cart) => assert!(whole.code().starts_with(cart.code())),
                Err(error) => assert!(error.to_string().starts_with(name)),
            }
        }
    }
}

#[test]
fn the_fullest_cart_round_trips() {
    let mut contents = Contents::default();
    for (bank, region) in (0..8).flat_map(|bank| REGIONS.map(|region| (bank, region))) {
        edit(&mut contents.banks, bank).region_mut(region).fill(0x12 + bank as u8);
    }
    for size in [65_535, 65_536, 8 * 65_535, CODE_LIMIT - 1] {
        contents.code = (0..size).map(|at| b'a' + (at % 23) as u8).collect();
        for (name, file) in in_every_format(&contents) {
            assert!(Cart::from_bytes(name, &file).unwrap().contents == contents, "{name}, {size}");
        }
    }
}
