//! LDtk projects as maps, flags and modules.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::playing::{Game, drawn};
use super::*;

/// A hall with a layer of each kind, and a cellar above it and to its right.
const WORLD: &str = include_str!("../../../tools/fuzz/seeds/world.ldtk");

fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut world = serde_json::from_str(WORLD).unwrap();
    edit(&mut world);
    world.to_string()
}

fn with_field(pointer: &str, value: Value) -> String {
    edited(|world| *world.pointer_mut(pointer).unwrap() = value)
}

fn as_map(world: &str) -> Result<Cart, LoadError> {
    let code = b"-- map: w.ldtk\nx = require";
    project::load(
        folder(&[("cart.lua", code), ("w.ldtk", world.as_bytes())]).path().join("cart.lua"),
    )
}

fn run(world: &str, code: &str) -> String {
    let code = format!(
        "local level, w = require 'cartwheel.level', require 'w' function TIC() {code} end"
    );
    Game::new(&code, &[("w.ldtk", world)]).play(1)
}

/// The hall and the cellar, each at a pixel.
fn levels_at([x, y]: [i32; 2], [left, top]: [i32; 2]) -> u32 {
    drawn(
        "",
        &format!("spr(3,{x},{y},-1,1,1) spr(5,{x}+8,{y}+8,-1,1,2) spr(9,{left},{top},-1,1,3)"),
        &[],
    )
}

#[test]
fn a_tag_lays_the_levels_out_as_the_editor_does() {
    let in_worlds = edited(|world| {
        world["worlds"] = json!([{ "worldLayout": "Free", "levels": world["levels"].take() }]);
    });
    for (world, expected) in [
        (WORLD.into(), levels_at([0, 8], [16, 0])),
        (in_worlds, levels_at([0, 8], [16, 0])),
        (with_field("/worldLayout", json!("LinearHorizontal")), levels_at([0, 0], [16, 0])),
        (with_field("/worldLayout", json!("LinearVertical")), levels_at([0, 0], [0, 16])),
    ] {
        assert_eq!(drawn("-- map: w.ldtk", "map()", &[("w.ldtk", &world)]), expected);
    }
}

#[test]
fn what_the_map_cannot_show_is_named() {
    assert_eq!(as_map(WORLD).unwrap().warnings, [""; 0]);
    let ground = |field| format!("/levels/0/layerInstances/3/{field}");
    for (pointer, value, words) in [
        ("/levels/1/worldX".into(), json!(4000), "no room for the level `Cellar`"),
        ("/levels/1/worldY".into(), json!(8000), "no room for the level `Cellar`"),
        (ground("gridTiles/0/a"), json!(0.5), "the opacity of the layer `Ground`"),
        (ground("__pxTotalOffsetX"), json!(3), "is not whole cells"),
        ("/defs/layers/0/parallaxFactorX".into(), json!(0.5), "the parallax"),
    ] {
        assert_warned(&as_map(&with_field(&pointer, value)).unwrap(), words);
    }
    let warnings = with_art("map", "w.ldtk", WORLD.as_bytes()).unwrap().warnings.join("\n");
    assert!(
        warnings.contains("`Things` has objects")
            && warnings.contains("`Walls` has IntGrid values")
    );
}

#[test]
fn what_would_show_wrong_tiles_is_an_error() {
    let ground = |field| format!("/levels/0/layerInstances/3/{field}");
    for (pointer, value, words) in [
        (
            ground("gridTiles/0/src"),
            json!([3, 0]),
            "`Hall`: the layer `Ground`: no tile of its tileset starts at 3,0",
        ),
        (ground("gridTiles/0/src"), json!([0, 128]), "outside the first 128x128 pixels"),
        (ground("gridTiles/0/px"), json!(["8,5", 0]), "`px` must be a whole number"),
        (ground("gridTiles/0/f"), json!(4), "`f` must be from 0 to 3"),
        (ground("gridTiles"), Value::Null, "`gridTiles` is missing"),
        (ground("__gridSize"), json!(16), "a grid of 16 pixels and tiles of 8"),
        (ground("__tilesetDefUid"), json!(9), "its tileset is not in the project"),
        ("/levels/0/layerInstances/1/intGridCsv".into(), json!([1]), "is 2x2, but has 1 IntGrid"),
        ("/levels/0/pxWid".into(), json!(2000), "`Hall` is over the limit for a map"),
        ("/levels".into(), json!([]), "it has no level"),
        ("/levels".into(), json!(vec![0; 1025]), "over the limit for a project, 1024 levels"),
        ("/levels".into(), json!(vec![json!({}); 300_000]), "300000 tiles and objects"),
        ("/defs".into(), Value::Null, "no LDtk project"),
    ] {
        assert_refused(as_map(&with_field(&pointer, value)), words);
    }
}

#[test]
fn a_module_has_levels_entities_fields_and_values() {
    let code = "local lever = level.find(w, 'Things').objects[1]
        trace(table.concat({ lever.type, lever.x, lever.y, lever.tags[1], lever.properties.opens[1].id, lever.properties.at.cx }, ' '))
        trace(table.concat({ w.name, w.properties.music, w.neighbours[1].direction, w.worldx, w.mapy, w.layers[1].name }, ' '))
        trace(level.value(w, 'Walls', 1, 0) .. level.value(w, 'Walls', 1, 1) .. w.tilesets[1].tiles[1].properties.data)
        level.load(w, 'Walls') trace(mget(1, 0) .. mget(0, 1))
        level.load(w) trace(mget(0, 0) .. mget(1, 0) .. mget(1, 1))
        level.load(level.find(w, 'Cellar')) trace(mget(0, 0) .. mget(1, 1))";
    assert_eq!(
        run(WORLD, code),
        "Lever 4 12 metal 2 1\nHall 2 e -16 1 Ground\n20moss\n21\n305\n90"
    );
}

#[test]
fn a_cell_holds_64_tiles() {
    let pile = |count| json!(vec![json!({ "px": [0, 0], "src": [8, 0] }); count]);
    let [most, more] = [64, 65].map(|count| {
        run(&with_field("/levels/0/layerInstances/2/autoLayerTiles", pile(count)), "level.draw(w)")
    });
    assert!(most.is_empty() && more.contains("over the limit of 64 tiles in one cell"), "{more}");
}

#[test]
fn in_a_project_with_no_tiles_the_values_are_the_map() {
    let world = edited(|world| {
        let mut walls = world["levels"][0]["layerInstances"][1].take();
        walls["__gridSize"] = 16.into();
        world["levels"] = json!([{ "pxWid": 32, "pxHei": 32, "layerInstances": [walls] }]);
    });
    let cart = as_map(&world).unwrap();
    let rows = region(&cart, Region::Map).chunks(240).take(4).map(|row| &row[..4]);
    assert_eq!(Vec::from_iter(rows), [[0, 0, 2, 2], [0, 0, 2, 2], [1, 1, 0, 0], [1, 1, 0, 0]]);
}

#[test]
fn the_tags_of_tiles_are_their_flags() {
    let cart = with_art("flags", "w.ldtk", WORLD.as_bytes()).unwrap();
    assert_eq!([2, 3, 17].map(|id| region(&cart, Region::Flags)[id]), [0, 0b11, 0b10]);
}

#[test]
fn a_level_in_its_own_file_is_watched_and_stays_within_the_project() {
    let cellar = serde_json::from_str::<Value>(WORLD).unwrap()["levels"][1].to_string();
    let naming = |path: &str| {
        with_field("/levels/1", json!({ "layerInstances": null, "externalRelPath": path }))
    };
    let code = "-- map: w.ldtk\nlocal level, w = require 'cartwheel.level', require 'w'
        function TIC() trace(mget(2, 0) .. ' ' .. level.tile(w.levels[2], nil, 0, 0)) end";
    let mut game = Game::new(code, &[("w.ldtk", &naming("c.ldtkl")), ("c.ldtkl", &cellar)]);
    assert_eq!(game.play(3), "9 9");
    assert!(game.cart().unwrap().files().iter().any(|file| file.ends_with("c.ldtkl")));
    game.save("c.ldtkl", &cellar.replace("[72,0]", "[80,0]"));
    assert_eq!(game.play(1), "10 10");

    assert_refused(as_map(&naming("gone.ldtkl")), "gone.ldtkl");
    assert_refused(as_map(&naming("../../../c.ldtkl")), "outside the cart's project");
    assert!(run(&naming("../../../c.ldtkl"), "").contains("outside the cart's project"));
}

/// The pointer of each value within `value`.
fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(at, it)| (at.to_string(), it));
    let fields = value.as_object().into_iter().flatten().map(|(name, it)| (name.clone(), it));
    items.chain(fields).for_each(|(name, it)| pointers(it, format!("{own}/{name}"), all));
    all.push(own);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn any_value_anywhere_gives_a_level_or_an_error_that_names_the_file(
        place in any::<prop::sample::Index>(),
        value in prop::sample::select(vec![
            Value::Null, json!(0), json!(-8), json!(0.5), json!(16_777_215), json!(1e300), json!("\"]]\n"), json!([]), json!({}),
        ]),
    ) {
        let mut all = Vec::new();
        pointers(&serde_json::from_str(WORLD).unwrap(), String::new(), &mut all);
        let world = with_field(&all[place.index(all.len())], value);
        for tag in ["map", "flags"] {
            if let Err(error) = with_art(tag, "w.ldtk", world.as_bytes()) {
                prop_assert!(error.to_string().contains("w.ldtk"), "{error}");
            }
        }
        let error = run(&world, "for _, it in ipairs(w.levels) do level.draw(it) level.load(it, nil, 0, 0) end");
        prop_assert!(error.is_empty() || error.contains("w.ldtk"), "{error}");
    }

    #[test]
    fn a_layer_is_drawn_tile_by_tile_in_the_order_of_the_file(
        tiles in prop::collection::vec((0..16_i32, 0..16_i32, 1..16_i32, 0..4_i32), 0..24),
    ) {
        let listed = tiles.iter().map(|(x, y, id, f)| json!({ "px": [x, y], "src": [id * 8, 0], "f": f }));
        let world = with_field("/levels/0/layerInstances/2/autoLayerTiles", listed.collect());
        let expected = String::from_iter(tiles.iter().map(|(x, y, id, f)| format!("spr({id},{x},{y},-1,1,{f}) ")));
        let code = "require('cartwheel.level').draw(require 'w', 'Moss')";
        prop_assert_eq!(drawn("", code, &[("w.ldtk", &world)]), drawn("", &expected, &[]));
    }
}
