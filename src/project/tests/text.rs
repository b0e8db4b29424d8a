//! Text carts, their tags, and their languages.

use cartwheel_machine::cart::CODE_LIMIT;

use super::*;
use crate::project::{self, LoadOptions};

const ROW: &str = "0123456789abcdef0123456789abcdef";

fn waves(rows: &str) -> String {
    format!("{CODE}\n-- <WAVES>\n{rows}\n-- </WAVES>\n")
}

fn load(text: impl AsRef<[u8]>) -> Result<Cart, LoadError> {
    Cart::from_bytes("cart.lua", text.as_ref())
}

#[test]
fn every_encoding_and_line_end_reads_like_a_clean_file() {
    let text = format!("-- title: Café\n{}", waves(&format!("-- 001:{ROW}")));
    let clean = load(&text).unwrap();
    assert_eq!(region(&clean, Region::Waves)[16..18], [0x10, 0x32]);
    for saved in as_editors_save(&text) {
        let cart = Cart::from_bytes("CART.LUA", &saved).unwrap();
        assert!(cart.contents == clean.contents);
        assert_eq!(cart.tag("title").unwrap(), "Café");
    }
}

#[test]
fn sections_survive_a_formatter() {
    let clean = load(waves(&format!("-- 001:{ROW}"))).unwrap();
    let messy =
        format!("{CODE}\n\t--<WAVES>  \n\n \n  --001:{}\t\n\n  --</WAVES>", ROW.to_uppercase());
    let messy = load(messy).unwrap();
    assert!(messy.contents == clean.contents && messy.warnings.is_empty());
}

#[test]
fn a_shebang_line_is_a_comment() {
    assert!(load(format!("#!/usr/bin/env cartwheel\n{CODE}")).unwrap().code().starts_with(b"--#!"));
}

#[test]
fn only_a_section_tag_ends_the_code() {
    let code = "a=1\n-- <3\n-- <TODO>\n-- <MAP> is below\nb=2";
    assert_eq!(
        load(format!("{code}\n-- <MAP1>\n-- </MAP1>\nc=3")).unwrap().code(),
        code.as_bytes()
    );
}

#[test]
fn a_bad_row_is_an_error_that_names_its_line() {
    let refused = |row: String, words| assert_refused(load(waves(&row)), words);
    refused("-- 001:012".into(), "cart.lua:4: row 001 of <WAVES> has 3 hex digits, and needs 32");
    refused(format!("-- 001:{ROW}0"), "cart.lua:4: row 001 of <WAVES> has 33 hex digits");
    refused(
        format!("-- 001:{}", ROW.replace('f', "g")),
        "cart.lua:4: row 001 of <WAVES> has something",
    );
    refused(format!("-- -01:{ROW}"), "cart.lua:4: expected a row");
    refused("\x1b[2J".into(), "found `\\x1b[2J`");
}

#[test]
fn data_that_tic80_drops_is_dropped_with_a_warning() {
    for (text, words) in [
        (
            format!("{CODE}-- <WAVES>\n-- 001:{ROW}\n"),
            "cart.lua:2: this section has no `-- </WAVES>`",
        ),
        (waves(&format!("-- 016:{ROW}\n-- 001:{ROW}")), "cart.lua:4: <WAVES> ends at row 015"),
    ] {
        let cart = load(text).unwrap();
        assert_warned(&cart, words);
        assert_eq!(region(&cart, Region::Waves), [0; 256]);
    }
    assert_warned(&load(format!("{CODE}\0x = 1")).unwrap(), "cart.lua:2: a zero byte ends");
    assert_warned(&load(format!("{CODE}-- </MAP>")).unwrap(), "`-- <MAP>` is missing");
}

#[test]
fn a_flood_of_stray_tags_does_not_hide_a_section() {
    let text = waves(&format!("-- 001:{ROW}")).replace(CODE, &"-- </WAVES>\n".repeat(40_000));
    assert_eq!(region(&load(text).unwrap(), Region::Waves)[16], 0x10);
}

#[test]
fn sizes_past_a_limit_name_it() {
    let long = load(vec![b' '; CODE_LIMIT + 1]).unwrap();
    assert_eq!(long.code().len(), CODE_LIMIT);
    assert_warned(&long, "size limit of 524288 bytes");
    let folder = folder(&[]);
    fs::File::create(folder.path().join("huge.lua")).unwrap().set_len(1 << 32).unwrap();
    assert_refused(project::load(folder.path().join("huge.lua")), "size limit for a cart, 16 MB");
}

#[test]
fn what_is_no_lua_cart_says_what_it_is() {
    assert_refused(load(""), "no code");
    assert_refused(load("-- script: moon\n"), "MoonScript");
    assert_refused(load(";; script: fennel\n"), "Fennel");
    assert_refused(load(format!("{CODE}-- <LANG>\n-- 000:0c\n-- </LANG>")), "JavaScript");
    assert_refused(Cart::from_bytes("cart.py", b"def TIC(): pass\n"), "Python");
    assert_refused(Cart::from_bytes("notes.txt", b"hello\n"), "not a cart");
    assert!(load("-- script: lua\nx = '// script: js'\n").is_ok());
}

#[test]
fn defold_scripts_get_the_adapter_and_carts_do_not() {
    let adapted = |name, code: &str| {
        Cart::from_bytes(name, code.as_bytes()).unwrap().code().starts_with(b"require \"defold\" ")
    };
    assert!(adapted("a.script", "function init(self) end"));
    assert!(adapted("a.lua", "STATIC = 1 function update( self, dt) end"));
    assert!(adapted("a.lua", "function on_input(self) end"));
    assert!(!adapted("a.lua", "function update(self) end function TIC() end"));
    assert!(!adapted("a.lua", "function Enemy.update(self) end"));
}

#[test]
fn an_art_tag_counts_only_in_the_opening_comments_and_with_a_known_extension() {
    let first_cell = |header: &str| {
        let cart = format!("{header}\n{CODE}");
        let folder = folder(&[("é 1/cart.lua", cart.as_bytes()), ("ma carte é.CSV", b"7")]);
        region(&project::load(folder.path().join("é 1/cart.lua")).unwrap(), Region::Map)[0]
    };
    assert_eq!(first_cell("-- title: x\n--   map:  ../ma carte é.CSV "), 7);
    assert_eq!(first_cell("--[[ a\nlicence ]]\n\n  --map: ..\\ma carte é.CSV"), 7);
    assert_eq!(first_cell("x = 1\n-- map: ../ma carte é.CSV"), 0);
    assert_eq!(first_cell("-- map: by my sister\n-- tiles: https://example.org/tiles.png"), 0);
}

#[test]
fn a_flag_beats_a_tag_and_missing_art_is_watched() {
    let folder = folder(&[("cart.lua", b"-- map: gone.csv\nx=1"), ("other.csv", b"9")]);
    let path = |name| folder.path().join(name);
    let error = project::load(path("cart.lua")).unwrap_err();
    assert!(error.to_string().contains("cart.lua:1: "), "{error}");
    assert_eq!(error.files(), [path("cart.lua"), path("gone.csv")]);
    let options = LoadOptions {
        slots: [(cartwheel_machine::Slot::from_name("map").unwrap(), path("other.csv"))].into(),
        ..LoadOptions::default()
    };
    assert_eq!(region(&project::load_with(path("cart.lua"), &options).unwrap(), Region::Map)[0], 9);
}

#[test]
fn the_save_key_is_the_saveid_or_else_bank_0() {
    assert_eq!(load("-- saveid: mine \n").unwrap().tic80_save_key(), b"mine");
    let key = load(CODE).unwrap().tic80_save_key();
    assert_eq!((key.len(), &key[82_264..82_267]), (82_360, &[0x1a, 0x1c, 0x2c][..]));
}

#[test]
fn what_tic80_takes_for_a_comment_never_stops_a_cart() {
    let load = |text: &str| Cart::from_bytes("a.lua", text.as_bytes()).unwrap();
    for remark in ["--<PALETTE>\n-- 00bbbbbb\n--</PALETTE>", "--<MAP>", "--  <SFX>\nz=3\n-- </SFX>"]
    {
        let code = format!("x=1\n{remark}\ny=2");
        let cart = load(&code);
        assert_eq!((cart.code(), cart.warnings.len()), (code.as_bytes(), 1));
        assert!(cart.banks() == load("x=1").banks());
    }
    let row = format!("-- 001:{}", "7".repeat(64));
    let damaged = load(&format!("x=1\n--<TILES>\n-- 000:123\n{row}\n--</TILES>"));
    assert!(damaged.warnings[0].starts_with("a.lua:3: row 000"));
    assert!(damaged.banks() == load(&format!("x=1\n-- <TILES>\n{row}\n-- </TILES>")).banks());
}

#[test]
fn a_palette_that_costs_a_cart_its_waves_gets_a_warning() {
    let palette = format!("-- <PALETTE>\n-- 000:{}\n-- </PALETTE>\n", "12".repeat(48));
    let load = |text: String| Cart::from_bytes("a.lua", text.as_bytes()).unwrap();
    assert_warned(&load(format!("sfx(0)\n{palette}")), "a.lua:2: with a PALETTE section");
    let noise_is_meant = format!("sfx(0)\n{palette}-- <WAVES>\n-- </WAVES>\n");
    for text in [
        noise_is_meant,
        format!("x = 1 -- no sfx(0)\n{palette}"),
        format!("function sfx() end\n{palette}"),
        "sfx(0)\n".into(),
    ] {
        assert_eq!(load(text).warnings.as_slice(), [""; 0]);
    }
}

#[test]
fn a_cart_that_means_noise_still_does_when_it_is_written_out() {
    let effect = format!("-- <SFX>\n-- 000:{}\n-- </SFX>\n", "10".repeat(66));
    for start in ["sfx(0)\n".into(), format!("x = 1\n{effect}")] {
        let text = format!("{start}-- <WAVES>\n-- </WAVES>\n");
        let cart = Cart::from_bytes("a.lua", text.as_bytes()).unwrap();
        let again =
            Cart::from_bytes("a.lua", &cartwheel_machine::cart::text::write(&cart.contents))
                .unwrap();
        assert_eq!(again.warnings.as_slice(), [""; 0]);
        assert!(again.contents == cart.contents);
    }
}
