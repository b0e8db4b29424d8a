//! Many files on one sheet: repeated tags, and Aseprite files that are only required.

use cartwheel_import::sheet;
use cartwheel_machine::Input;
use cartwheel_machine::cart::bank::SWEETIE_16;
use cartwheel_runtime::Options;
use proptest::prelude::*;

use super::aseprite::filled;
use super::*;
use crate::host;

fn load(code: &str, files: &[(&str, &[u8])]) -> (TempDir, Result<Cart, LoadError>) {
    let folder = folder(&[files, &[("cart.lua", code.as_bytes())]].concat());
    let cart = project::load(folder.path().join("cart.lua"));
    (folder, cart)
}

/// The ids in a module, each with the colour that the sheet has there.
fn shown(cart: &Cart, name: &str) -> Vec<(usize, u8)> {
    let module = cart.modules.find(name, "?.lua;art/?.lua").unwrap();
    let text = String::from_utf8_lossy(&module.source).replace('\n', "");
    let frames = text.split_once("frames={").unwrap().1.split_once("}}").unwrap().0;
    let ids = frames.split("id=").skip(1).map(|it| it.split('}').next().unwrap().parse().unwrap());
    let sheets = [region(cart, Region::Tiles), region(cart, Region::Sprites)].concat();
    ids.map(|id: usize| (id, sheets[id * 32] & 15)).collect()
}

fn whole_sheet(byte: u8) -> Vec<u8> {
    sheet::write(&[byte; 8192], SWEETIE_16.as_chunks().0)
}

fn picture(width: u32, height: u32, colour: usize) -> Vec<u8> {
    let rgb = image::Rgb(SWEETIE_16.as_chunks().0[colour]);
    let mut file = std::io::Cursor::new(Vec::new());
    let picture = image::RgbImage::from_pixel(width, height, rgb);
    picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

#[test]
fn repeated_tags_share_a_sheet_and_each_module_has_its_ids() {
    let (fox, bat, font) = (filled([16, 16], &[2, 3]), filled([8, 8], &[4]), picture(128, 9, 5));
    let code = "-- sprites: fox.ase\n-- sprites: font.png\n-- sprites: bat.ase\nx=1";
    let (_folder, cart) = load(code, &[("fox.ase", &fox), ("bat.ase", &bat), ("font.png", &font)]);
    let cart = cart.unwrap();
    assert_eq!(cart.warnings, [""; 0]);
    assert_eq!(shown(&cart, "fox"), [(256, 2), (258, 3)]);
    assert_eq!(shown(&cart, "font"), [(288, 5)]);
    assert_eq!(shown(&cart, "bat"), [(260, 4)]);
}

#[test]
fn a_picture_is_a_module_only_on_a_sheet_and_gives_way_to_other_data() {
    let (png, fox) = (picture(8, 8, 2), filled([8, 8], &[2]));
    let files = [("fox.png", &png[..]), ("fox.ase", &fox), ("cover.png", &png)];
    let (_folder, cart) = load("-- tiles: fox.png\nrequire 'fox'", &files);
    let cart = cart.unwrap();
    assert!(cart.modules.find("cover", "?.lua").is_err());
    assert_eq!(cart.modules.find("fox", "?.lua").unwrap().relative, "fox.ase");
    // The picture is its export, so the two share their room.
    assert_eq!(shown(&cart, "fox"), [(0, 2)]);
}

#[test]
fn required_files_follow_the_tags_in_the_order_of_the_code() {
    let art = [2, 3, 4, 5, 6].map(|colour| filled([8, 8], &[colour]));
    let code = "-- sprites: tag.ase\nrequire 'z' -- require 'unused'\nrequire('foes') require 'tag' require [[a]]";
    let files = [
        ("tag.ase", &art[0][..]),
        ("z.ase", &art[1]),
        ("art/m.aseprite", &art[2]),
        ("a.ase", &art[3]),
        ("unused.ase", &art[4]),
        ("foes.lua", b"require 'foes' return function() return require 'art.m' end"),
    ];
    let (folder, cart) = load(code, &files);
    let cart = cart.unwrap();
    let all = ["tag", "z", "art.m", "a"].map(|name| shown(&cart, name)[0]);
    assert_eq!(all, [(256, 2), (257, 3), (258, 4), (259, 5)]);
    assert!(cart.files.contains(&folder.path().join("art/m.aseprite")));
    let refusal = format!("{:?}", cart.modules.find("unused", "?.lua").unwrap_err());
    assert!(refusal.contains("unused.ase: it is on no sheet"), "{refusal}");
}

#[test]
fn names_that_are_worked_out_keep_the_order_in_which_they_are_spelled() {
    let art = [2, 3, 4].map(|colour| filled([8, 8], &[colour]));
    let files = [("art/fox.ase", &art[0][..]), ("art/ant.ase", &art[1]), ("bee.ase", &art[2])];
    for code in [
        "for _, name in ipairs{'fox', 'ant'} do require('art.' .. name) end require 'bee'",
        "package.path = '?.lua;art/?.lua' require 'fox' require 'ant' require 'bee'",
        "pcall(require, 'art.fox') local get = require get 'art.ant' get 'bee'",
    ] {
        let (_folder, cart) = load(code, &files);
        let cart = cart.unwrap();
        let all = ["art.fox", "art.ant", "bee"].map(|name| shown(&cart, name)[0]);
        assert_eq!(all, [(256, 2), (257, 3), (258, 4)], "{code}");
    }
}

#[test]
fn a_required_file_keeps_off_the_carts_own_art_and_the_maps_tiles() {
    let fox = filled([8, 8], &[2]);
    let own = format!("require 'fox'\n-- <SPRITES>\n-- 001:{}\n-- </SPRITES>\n", "7".repeat(64));
    let (_folder, cart) = load(&own, &[("fox.ase", &fox)]);
    assert_eq!(shown(&cart.unwrap(), "fox"), [(272, 2)]);

    let code = "-- sprites: all.png\n-- map: a.csv\nrequire 'fox'";
    let files = [("fox.ase", &fox[..]), ("all.png", &whole_sheet(0x11)), ("a.csv", b"1,2,4")];
    let (_folder, cart) = load(code, &files);
    assert_eq!(shown(&cart.unwrap(), "fox"), [(3, 2)]);
}

#[test]
fn a_full_sheet_is_an_error_that_says_what_takes_the_room() {
    let (big, wide) = (filled([64, 64], &[1, 2, 3]), filled([64, 8], &[4]));
    let all = whole_sheet(0x11);
    let files = [("big.ase", &big[..]), ("wide.ase", &wide), ("more.ase", &big), ("all.png", &all)];
    assert_refused(
        load("-- sprites: big.ase\n-- sprites: more.ase\nx=1", &files).1,
        "more.ase: there is no room for its 3 frames of 64x64, as the sheet is full. \
         On `sprites`, big.ase takes 192 tiles, and 64 are free",
    );
    let tags = "-- sprites: big.ase\n-- sprites: wide.ase\n-- tiles: all.png\n";
    assert_refused(
        load(&format!("{tags}require 'more'"), &files).1,
        "On `sprites`, big.ase takes 192 tiles, wide.ase 8, and 56 are free. \
         On `tiles`, all.png takes 256 tiles, and none is free",
    );
    // The game may never ask for this one.
    let (_folder, cart) = load(&format!("{tags}pcall(require, 'more')"), &files);
    let refusal = format!("{:?}", cart.unwrap().modules.find("more", "?.lua").unwrap_err());
    assert!(refusal.contains("more.ase: there is no room"), "{refusal}");
    assert_refused(
        load(&"-- tiles: wide.ase\n".repeat(257), &files).1,
        "limit of 256 `tiles` tags",
    );
}

#[test]
fn a_tag_that_adds_nothing_gets_a_warning() {
    let fox = filled([8, 8], &[2]);
    let other = format!("x=1\n-- <TILES>\n-- 000:{}\n-- </TILES>\n", "7".repeat(64));
    let files = [("fox.ase", &fox[..]), ("other.lua", other.as_bytes())];
    let cart = |code| load(code, &files).1.unwrap();
    assert_warned(&cart("-- tiles: fox.ase\n-- tiles: ./fox.ase\nx=1"), "names the same file");
    assert_warned(&cart("-- tiles: fox.ase\n-- tiles: other.lua\nx=1"), "only in the first");
    let (_folder, cart) = load("-- tiles: other.lua\n-- tiles: fox.ase\nx=1", &files);
    assert_eq!(shown(&cart.unwrap(), "fox"), [(16, 2)]);
}

#[test]
fn a_map_finds_its_tileset_wherever_that_lies_on_the_sheet() {
    let map = br#"{"width": 1, "height": 1, "tilesets": [{"firstgid": 1, "image": "walls.png"}],
        "layers": [{"type": "tilelayer", "width": 1, "height": 1, "data": [2]}]}"#;
    let (fox, walls) = (filled([8, 8], &[2]), picture(16, 8, 3));
    let files = [("fox.ase", &fox[..]), ("walls.png", &walls), ("a.tmj", map)];
    let cart = |tags| load(&format!("{tags}-- map: a.tmj\nx=1"), &files).1;
    let first = cart("-- tiles: walls.png\n-- tiles: fox.ase\n").unwrap();
    assert_eq!(region(&first, Region::Map)[0], 1);
    let later = cart("-- tiles: fox.ase\n-- tiles: walls.png\n").unwrap();
    assert_eq!(region(&later, Region::Map)[0], 2);
    assert_refused(cart("-- sprites: fox.ase\n-- sprites: walls.png\n"), "is not the cart's tiles");
}

#[test]
fn a_tile_names_its_file_in_the_bank_that_ram_shows() {
    let (fox, bat) = (filled([16, 8], &[2, 3]), filled([8, 8], &[4]));
    let code = "-- sprites: fox.ase\n-- sprites1: bat.ase\nfunction TIC() sync(2, 1) end";
    let (_folder, cart) = load(code, &[("fox.ase", &fox), ("bat.ase", &bat)]);
    let mut console = host::console(&cart.unwrap(), Options::default()).unwrap();
    let files = |assets: cartwheel_runtime::Assets| {
        [0, 256, 259].map(|id| assets.file_of(id).map(|(file, frame)| (file.name.clone(), frame)))
    };
    let of = |name: &str, frame| Some((name.to_owned(), frame));
    assert_eq!(files(console.assets()), [None, of("fox.ase", 0), of("fox.ase", 1)]);
    console.tick(&Input::default()).unwrap();
    assert_eq!(files(console.assets()), [None, of("bat.ase", 0), None]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn one_more_file_moves_none_before_it(
        shapes in prop::collection::vec((1..25_u16, 1..25_u16, 1..4_usize), 2..6),
        tagged in 0..6_usize,
    ) {
        let names = Vec::from_iter((0..shapes.len()).map(|n| format!("f{}.ase", 9 - n)));
        let art = (1..).zip(&shapes).map(|(n, &(x, y, frames))| filled([x, y], &vec![n; frames]));
        let art = Vec::from_iter(art);
        let files = Vec::from_iter(names.iter().map(String::as_str).zip(art.iter().map(Vec::as_slice)));
        let ids = |count: usize| {
            let line = |(n, name): (usize, &String)| {
                if n < tagged { format!("-- sprites: {name}\n") } else { format!("require '{}'\n", &name[..2]) }
            };
            let (_folder, cart) = load(&String::from_iter(names[..count].iter().enumerate().map(line)), &files);
            let cart = cart.unwrap();
            Vec::from_iter(names[..count].iter().map(|name| shown(&cart, &name[..2])))
        };
        let (fewer, all) = (ids(names.len() - 1), ids(names.len()));
        prop_assert_eq!(&all[..fewer.len()], fewer);
        for (colour, frames) in (1..).zip(all) {
            prop_assert!(frames.iter().all(|frame| frame.1 == colour));
        }
    }
}
