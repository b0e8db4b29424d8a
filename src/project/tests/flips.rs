//! Flipped and turned cells, drawn by a plain `map()`. What they should look like is drawn by `spr`, or pixel by pixel.

use proptest::prelude::*;
use serde_json::json;

use super::playing::{Game, drawn, tile_layer, tmj};
use super::*;
use crate::project::{BuildOptions, Bundle};

const ACROSS: u32 = 1 << 31;
const DOWN: u32 = 1 << 30;
const DIAGONAL: u32 = 1 << 29;

/// Tiles 1, 2 and 3: flipped across, flipped down, and plain.
fn row() -> String {
    tmj(8, 3, json!([tile_layer("a", &[2 | ACROSS, 3 | DOWN, 4])]))
}

#[track_caller]
fn assert_draws(code: &str, expected: &str) {
    let files = [("m.tmj", &*row()), ("n.csv", "1,-2147483646.0")];
    assert_eq!(
        drawn("-- map: m.tmj\n-- map1: n.csv", code, &files),
        drawn("", expected, &[]),
        "{code}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn each_pixel_is_where_tiled_shows_it(
        span in 1..4_usize,
        cells in prop::collection::vec((1..20_u32, 0..8_u32), 8),
    ) {
        let (side, columns) = (span * 8, 16 / span as u32);
        let numbers = Vec::from_iter(cells.iter().map(|(id, bits)| (id + 1) | bits << 29));
        let map = tmj(side, 4, json!([tile_layer("a", &numbers)]));
        let mut expected = String::new();
        for (at, number) in numbers.iter().enumerate() {
            let (id, last) = (cells[at].0, side - 1);
            let x = if number & ACROSS != 0 { format!("{last}-x") } else { "x".into() };
            let y = if number & DOWN != 0 { format!("{last}-y") } else { "y".into() };
            let (u, v) = if number & DIAGONAL != 0 { (y, x) } else { (x, y) };
            expected += &format!(
                "for y=0,{last} do for x=0,{last} do local u,v={}*{side}+{u},{}*{side}+{v}
                 pix({}+x,{}+y,peek4(0x8000+(v//8*16+u//8)*64+v%8*8+u%8)) end end ",
                id % columns, id / columns, at % 4 * side, at / 4 * side,
            );
        }
        let (expected, files) = (drawn("", &expected, &[]), [("m.tmj", &*map)]);
        prop_assert_eq!(drawn("-- map: m.tmj", "map()", &files), expected);
        prop_assert_eq!(drawn("", "require('cartwheel.level').load(require 'm') map()", &files), expected);
        prop_assert_eq!(drawn("", "require('cartwheel.level').draw(require 'm')", &files), expected);
    }
}

#[test]
fn map_takes_its_arguments_as_it_does_without_flips() {
    let plain = tmj(8, 3, json!([tile_layer("a", &[2, 3, 4])]));
    let far = plain.replace("[2,3,4]}", "[2,3,4]},{\"offsety\":800,\"data\":[2147483650,0,0]}");
    for arguments in [
        "",
        "1",
        "1,0,2",
        "-1.9,'0',5,5,3.7",
        "0,0,9,9,-11,-3",
        "239,135,3,2,230,125,nil",
        "0,0,3,1,0,0,{3,4},2",
        "0,0,3,1,-20,4,5,3",
        "0,0,3,1,0,0,-1,nil",
        "0,0,nil,nil",
        "0,0,240,50,-9,0,-1,1,7",
    ] {
        let [with, without] = [&far, &plain].map(|it| {
            drawn("-- map: m.tmj", &format!("cls(9) map({arguments})"), &[("m.tmj", it)])
        });
        assert_eq!(with, without, "{arguments}");
    }
}

#[test]
fn a_remap_callback_works_on_the_cell_as_it_is_shown() {
    let remapped = |body| format!("map(0,0,3,1,0,0,-1,1,function(id,x,y) {body} end)");
    assert_draws(&remapped("return id+x"), "spr(1,0,0,-1,1,1) spr(3,8,0,-1,1,2) spr(5,16,0)");
    assert_draws(&remapped("return id,1"), "spr(1,0,0) spr(2,8,0,-1,1,3) spr(3,16,0,-1,1,1)");
    // Each of them turned as a whole, pixel by pixel.
    let turned = "spr(1,0,8,-1,1,1) spr(2,8,8,-1,1,2) spr(3,16,8)
        for x=0,23 do for y=0,7 do pix(x//8*8+7-y,x%8,pix(x,8+y)) end end rect(0,8,24,8,0)";
    assert_draws(&remapped("return id,0,1"), turned);
}

#[test]
fn a_cell_that_is_written_is_plain() {
    assert_draws("mset(0,0,1) poke(0x8001,7) map()", "spr(1,0,0) spr(7,8,0) spr(3,16,0)");
    assert_draws("mset(240,-1,5) mset(1.5,0,2) map()", "spr(1,0,0,-1,1,1) spr(2,8,0) spr(3,16,0)");
}

#[test]
fn sync_moves_the_flips_when_it_moves_the_map() {
    let (first, second) =
        ("spr(1,0,0,-1,1,1) spr(2,8,0,-1,1,2) spr(3,16,0)", "spr(1,0,0) spr(2,8,0,-1,1,1)");
    assert_draws("sync(4,1) map()", second);
    assert_draws("sync(4,1) sync(4,0) map()", second);
    assert_draws("sync(8,1) map()", first);
    let code = "-- tiles: set.png\n-- map: m.tmj\nf=0 function TIC() f=f+1 sync(4,({2,1,2})[f],f==1) cls() map() end";
    let mut game = Game::new(code, &[("m.tmj", &row())]);
    let pictures = [(); 3].map(|()| game.picture());
    assert_eq!(pictures, [drawn("", first, &[]), drawn("", "", &[]), drawn("", first, &[])]);
}

#[test]
fn a_map_without_flips_adds_nothing_to_the_cart() {
    let code = "-- map: m.tmj\nfunction TIC() end";
    let game = Game::new(code, &[("m.tmj", &tmj(8, 2, json!([tile_layer("a", &[2, ACROSS])])))]);
    assert_eq!(game.cart().unwrap().code(), code.as_bytes());
}

#[test]
fn an_error_shows_the_first_line_as_it_was_written() {
    let error = Game::new("-- map: m.tmj\nerror('here')", &[("m.tmj", &row())]).play(1);
    assert!(error.contains("main.lua:2: here") && !error.contains("flips"), "{error}");
}

#[test]
fn a_save_adds_changes_and_removes_flips() {
    let code = "-- tiles: set.png\n-- map: m.csv\nlocal map=map function TIC() cls() map() end";
    let mut game = Game::new(code, &[("m.csv", "1,2")]);
    game.play(5);
    for map in ["-2147483647,2", "1073741825,-2147483646", "1,-2147483645", "1,2"] {
        game.save("m.csv", map);
        assert_eq!(game.picture(), drawn("-- map: m.csv", "map()", &[("m.csv", map)]), "{map}");
    }
}

#[test]
fn flips_go_with_a_map_that_is_built_unpacked_or_lent() {
    let mut game = Game::new(
        "-- tiles: set.png\n-- map: m.tmj\nfunction TIC() cls() map() end",
        &[("m.tmj", &row())],
    );
    let (expected, path) = (game.picture(), game.folder.path());
    let build = |cart: &Cart| Bundle::new(cart, &BuildOptions::default()).unwrap();
    let picture = |cart: Result<Cart, LoadError>| Game::of(folder(&[]), &cart.unwrap()).picture();
    fs::write(path.join("built.tic"), build(&game.cart().unwrap()).to_tic()).unwrap();
    assert_eq!(picture(project::load(path.join("built.tic"))), expected);

    let files = build(&project::load(path.join("built.tic")).unwrap()).to_project();
    let unpacked = folder(&Vec::from_iter(files.iter().map(|(name, file)| (&**name, &file[..]))));
    let read = |name| fs::read_to_string(unpacked.path().join(name)).unwrap();
    assert!(
        read("map.csv").starts_with("-2147483647,1073741826,3,0")
            && !read("main.lua").contains(".start\"")
    );
    assert_eq!(picture(project::load(unpacked.path().join("main.lua"))), expected);

    for tags in ["-- data: built.tic", "-- tiles: set.png\n-- map: built.tic"] {
        fs::write(path.join("user.lua"), format!("{tags}\nfunction TIC() cls() map() end"))
            .unwrap();
        assert_eq!(picture(project::load(path.join("user.lua"))), expected, "{tags}");
    }
}
