//! Which comments load files, into which bank, and what gives way to what.

use cartwheel_machine::cart::tic;

use super::*;
use crate::project::{self, LoadOptions};

/// Loads a cart that opens with `header`, beside maps whose first cell is the number in their name.
fn load_with(header: &str, flags: &[(&str, &str)]) -> Result<Cart, LoadError> {
    let section = |name, first| format!("-- <{name}>\n-- 000:{first:0<480}\n-- </{name}>\n");
    let flags_section = format!("-- <FLAGS>\n-- 000:{:0<512}\n-- </FLAGS>\n", 7);
    let donor = format!("{CODE}{}{}{flags_section}", section("MAP", 5), section("MAP2", 6));
    let donor = tic::write(&Cart::from_bytes("a.lua", donor.as_bytes()).unwrap().contents);
    let cart = format!("{header}\n{CODE}{}", section("MAP", 9));
    let folder = folder(&[
        ("cart.lua", cart.as_bytes()),
        ("1.csv", b"1"),
        ("art/a -- 2.csv", b"2"),
        ("3.map", &[&[3][..], &[0; 32_639]].concat()),
        ("5.tic", &donor),
        ("4.xls", b"4"),
        ("sounds.lua", b""),
        ("notes.txt", b""),
    ]);
    let mut options = LoadOptions::default();
    for (name, file) in flags {
        options
            .slots
            .insert(cartwheel_machine::Slot::from_name(name).unwrap(), folder.path().join(file));
    }
    project::load_with(folder.path().join("cart.lua"), &options)
}

fn load(header: &str) -> Cart {
    load_with(header, &[]).unwrap()
}

/// The first cell of each bank's map.
fn cells(cart: &Cart) -> Vec<u8> {
    cart.banks().iter().map(|bank| bank.region(Region::Map)[0]).collect()
}

#[test]
fn a_path_may_be_quoted_and_have_a_remark() {
    for (value, cell) in [
        ("1.csv", 1),
        ("1.csv   -- the level", 1),
        ("\"art/a -- 2.csv\" -- odd", 2),
        ("'art/a -- 2.csv'", 2),
        ("art\\a -- 2.csv", 2),
        ("3.map", 3),
        ("5.tic", 5),
    ] {
        let cart = load(&format!("-- map: {value}"));
        assert_eq!((cells(&cart)[0], cart.warnings.as_slice()), (cell, &[][..]), "{value}");
    }
}

#[test]
fn a_digit_picks_the_bank() {
    assert_eq!(cells(&load("-- map7: 1.csv\n-- map2: 5.tic")), [9, 0, 6, 0, 0, 0, 0, 1]);
}

#[test]
fn sections_give_way_to_data_that_to_other_tags_and_those_to_flags() {
    assert_eq!(cells(&load("-- data: 5.tic"))[..3], [5, 0, 6]);
    let header = "-- map: 1.csv\n-- data: 5.tic";
    assert_eq!(cells(&load(header))[..3], [1, 0, 6]);
    assert_eq!(cells(&load_with(header, &[("map", "3.map")]).unwrap())[..3], [3, 0, 6]);
    assert!(load(header).code().starts_with(header.as_bytes()), "the code is the cart's own");
}

#[test]
fn a_tag_takes_only_its_own_kind_from_a_cart() {
    let first_flag = |cart: &Cart| region(cart, Region::Flags)[0];
    assert_eq!(first_flag(&load("-- map: 5.tic")), 0);
    let cart = load("-- flags: 5.tic");
    assert_eq!((first_flag(&cart), cells(&cart)[0]), (7, 9));
}

#[test]
fn prose_is_left_alone() {
    for header in [
        "-- sprites: by my sister",
        "-- lib: none",
        "-- palette: https://example.org/sweetie.hex",
        "-- file: cart.lua",
    ] {
        assert_eq!(load(header).warnings.as_slice(), [""; 0], "{header}");
    }
}

#[test]
fn a_missing_file_stops_the_cart() {
    for tag in [
        "map: gone.csv",
        "map1: gone.csv",
        "map: 1.csv\n-- map: gone.json",
        "sound: gone.sound",
        "lib: ../gone",
    ] {
        assert_refused(load_with(&format!("-- {tag}"), &[]), "gone");
    }
    assert_refused(load_with("", &[("map1", "gone.csv")]), "gone.csv");
}

#[test]
fn a_comment_that_names_a_file_and_does_nothing_gets_a_warning() {
    for (header, words) in [
        ("-- mpa: 1.csv", "cart.lua:1: 1.csv is not loaded"),
        ("-- map8: 1.csv", "1.csv is not loaded"),
        (
            "x = 1\n-- map: 1.csv",
            "cart.lua:2: 1.csv is not loaded: a tag counts only as a `--` line above",
        ),
        ("-- map 1.csv", "a tag has a colon"),
        ("-- map: 4.xls", "`map` takes a file that ends in .csv"),
        ("-- sfx: sounds.lua", "did you mean `sound`?"),
        ("x = 1\n-- music: 5.tic", "did you mean `sound`?"),
        ("-- Tile map: 1.csv", "did you mean `map`?"),
        ("-- font: 4.xls", "the tags are data, "),
        ("-- include: sounds.lua", "write `require \"sounds\"`"),
        ("-- map: 1.csv (by Ann)", "only its path"),
        ("-- map: `1.csv`", "only its path"),
        ("-- music 5.tic", "did you mean `sound`?"),
        ("-- libs: art", "did you mean `lib`?"),
        ("-- lib: sounds.lua", "`lib` takes a folder"),
        ("--[[\nmap: 1.csv\n]]", "cart.lua:2: 1.csv is not loaded"),
    ] {
        let cart = load(header);
        assert_warned(&cart, words);
        assert_eq!(cells(&cart)[0], 9, "{header}");
    }
    assert_warned(&load("-- map: 1.csv\n-- map: 3.map"), "only the `map` tag on line 1 counts");
    for prose in [
        "-- file: cart.lua",
        "-- thanks: notes.txt",
        "-- uses: sounds.lua\nx = 'sounds'",
        "-- lib: rxi/lume",
    ] {
        assert_eq!(load(prose).warnings.as_slice(), [""; 0]);
    }
}

#[test]
fn a_button_tag_below_the_first_line_of_code_gets_a_warning() {
    assert_warned(&load("x = 1\n-- button.p2.a: hop"), "cart.lua:2: this tag is ignored");
    for harmless in ["-- button.a: hop", "x = 1\n-- button.a:draw()\n-- button.size: in pixels"] {
        assert_eq!(load(harmless).warnings.as_slice(), [""; 0]);
    }
}

#[test]
fn an_empty_file_of_flags_or_sound_is_refused() {
    for (tag, name) in [("flags", "f.txt"), ("sound", "s.sound")] {
        assert_refused(with_art(tag, name, b""), "the file is empty");
    }
}
