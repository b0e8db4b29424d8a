//! Maps as modules, and the library `cartwheel.level`.

use serde_json::json;

use super::playing::{Game, drawn, lopsided_sheet, tile_layer, tmj};
use super::*;
use crate::project::{BuildOptions, Bundle};

const START: &str = "-- tiles: set.png\nlocal level, m = require 'cartwheel.level', require 'm'
    local function row(y) return table.concat({ mget(0, y), mget(1, y), mget(2, y), mget(3, y) }, ' ') end\n";

fn layered() -> String {
    let mut hidden = tile_layer("hidden", &[0, 0, 10]);
    hidden["visible"] = false.into();
    let group = json!({ "type": "group", "name": "top", "offsetx": 8, "layers": [tile_layer("leaves", &[6, 0, 0])] });
    tmj(
        8,
        3,
        json!([tile_layer("ground", &[2, 3, 0]), group, hidden, { "type": "objectgroup", "name": "foes" }]),
    )
}

/// The traces or the error of one frame.
fn run(map: &str, code: &str) -> String {
    Game::new(&format!("{START}function TIC() {code} end"), &[("m.tmj", map)]).play(1)
}

#[test]
fn load_takes_a_level_or_a_layer_and_may_take_a_position() {
    for (code, expected) in [
        ("mset(3, 0, 7) level.load(m)", "1 5 0 0"),
        ("level.load(m, 'ground')", "1 2 0 0"),
        ("level.load(m, 'leaves')", "0 5 0 0"),
        ("level.load(m, 3)", "0 0 9 0"),
        ("level.load(m, level.find(m, 'top'))", "0 5 0 0"),
        ("memset(0x8000, 7, 9) level.load(m, 'ground', 1, 0)", "7 1 2 0"),
        ("memset(0x8000, 7, 9) level.load(m, 'ground', -1, 0)", "2 0 7 7"),
    ] {
        assert_eq!(run(&layered(), &format!("{code} trace(row(0))")), expected, "{code}");
    }
    let tiles = "trace(level.tile(m, nil, 1, 0)) trace(level.tile(m, 1, 1.5, 0)) trace(level.tile(m, 1, 2, 0))";
    assert_eq!(run(&layered(), tiles), "5\n2\nnil");
}

#[test]
fn draw_shows_tiles_that_overlap_or_lie_between_cells() {
    let mut top = tile_layer("top", &[4, 5 | 1 << 31]);
    (top["offsetx"], top["offsety"]) = (json!(-3), json!(5));
    let map = tmj(8, 2, json!([tile_layer("ground", &[2, 3]), top]));
    let draw = |arguments| {
        drawn(
            "",
            &format!("require('cartwheel.level').draw(require 'm'{arguments})"),
            &[("m.tmj", &map)],
        )
    };
    assert_eq!(draw(""), drawn("", "spr(1,0,0) spr(2,8,0) spr(3,-3,5) spr(4,5,5,-1,1,1)", &[]));
    assert_eq!(draw(",'top',230,-12,4,2"), drawn("", "spr(3,224,-2,4,2) spr(4,240,-2,4,2,1)", &[]));
}

#[test]
fn a_wrong_call_is_an_error_on_the_callers_line() {
    let second_tileset =
        layered().replace("}],\"tilewidth", "},{\"firstgid\":6,\"name\":\"b\"}],\"tilewidth");
    for (map, code, words) in [
        (&layered(), "level.load('m')", "the first argument must be a level"),
        (&layered(), "level.draw(m, 'sky')", "the level has no layer `sky`"),
        (&layered(), "level.load(m, 'foes')", "the layer `foes` has no tiles"),
        (&layered(), "level.value(m, 1, 0, 0)", "the layer `ground` has no IntGrid"),
        (&second_tileset, "level.load(m)", "m.tmj: the tileset `b` is not the cart's tiles"),
    ] {
        let error = run(map, code);
        assert!(error.contains(&format!("main.lua:4: {words}")), "{error}");
    }
    // A map whose tiles are wrong still gives its objects and its other layers.
    assert_eq!(
        run(&second_tileset, "level.load(m, 1) pcall(level.load, m) trace(row(0))"),
        "1 2 0 0"
    );
}

#[test]
fn a_level_that_is_larger_than_the_map_is_drawn_or_loaded_in_part() {
    let map =
        tmj(8, 300, json!([tile_layer("long", &Vec::from_iter((0..300).map(|x| x % 200 + 2)))]));
    assert!(run(&map, "level.load(m)").contains("the layer `long` is larger than the map"));
    assert_eq!(run(&map, "level.load(m, nil, -297, 0) trace(row(0))"), "98 99 100 0");
    let code = "require('cartwheel.level').draw(require 'm', nil, -298 * 8, 0)";
    assert_eq!(drawn("", code, &[("m.tmj", &map)]), drawn("", "spr(99,0,0) spr(100,8,0)", &[]));
}

#[test]
fn what_is_lost_is_told_once_and_only_to_a_game_that_uses_the_tiles() {
    let mut faded = tile_layer("mist", &[2]);
    (faded["opacity"], faded["offsetx"]) = (json!(0.5), json!(3));
    let map = tmj(8, 1, json!([faded]));
    let opacity = "m.tmj: map() does not show the opacity of the layer `mist`";
    for (code, expected) in [
        ("", &[][..]),
        ("level.draw(m)", &[opacity]),
        ("level.load(m)", &[opacity, "between cells"]),
    ] {
        let mut game = Game::new(&format!("{START}function TIC() {code} end"), &[("m.tmj", &map)]);
        game.play(3);
        assert_eq!(game.warnings.len(), expected.len(), "{:?}", game.warnings);
        assert!(game.warnings.iter().zip(expected).all(|(warning, words)| warning.contains(words)));
    }
}

#[test]
fn a_picture_a_faded_group_and_empty_cells_that_show_a_tile_are_told_of() {
    let group = json!({ "type": "group", "name": "g", "opacity": 0.5 });
    let sky = json!({ "type": "imagelayer", "name": "sky", "image": "a.png" });
    for (layers, words) in [
        (json!([tile_layer("a", &[1, 0])]), "empty cells show tile 0"),
        (json!([tile_layer("a", &[1, 2]), group]), "the opacity of the layer `g`"),
        (json!([tile_layer("a", &[1, 2]), sky]), "`sky` is a picture"),
    ] {
        let code = format!("{START}function TIC() poke(0x4001, 1) level.load(m) end");
        let mut game = Game::new(&code, &[("m.tmj", &tmj(8, 2, layers))]);
        game.play(2);
        assert!(
            matches!(&game.warnings[..], [only] if only.contains(words)),
            "{:?}",
            game.warnings
        );
    }
}

#[test]
fn a_save_reaches_a_level_whenever_it_was_loaded() {
    let map = |cells: &[u32]| tmj(8, 3, json!([tile_layer("ground", cells)]));
    let flip = 1 << 31;
    for (set_up, frame) in [
        ("level.load(m)", "map()"),
        ("", "if f == 3 then level.load(m) end map()"),
        ("", "if f == 3 or f == 6 then level.load(require 'late') end map()"),
        ("", "if f == 3 then level.load(m) elseif f == 5 then level.load(m, nil, 0, 2) end map()"),
        ("", "if f > 3 then level.draw(m) end"),
    ] {
        let code =
            format!("{START}{set_up} local f = 0 function TIC() f = f + 1 cls() {frame} end");
        let start = |map: &str| {
            let mut game = Game::new(&code, &[("m.tmj", map), ("late.tmj", map)]);
            game.play(40);
            game
        };
        let mut game = start(&map(&[2, 3, 0]));
        let first = game.picture();
        for cells in [[2, 4, 5], [2 | flip, 4, 5], [2, 0, 5 | flip], [2, 3, 0], [9, 9, 9]] {
            fs::write(game.folder.path().join("late.tmj"), map(&cells)).unwrap();
            game.save("m.tmj", &map(&cells));
            assert_eq!(game.picture(), start(&map(&cells)).picture(), "{frame} {cells:?}");
        }
        game.timeline.seek(20).unwrap();
        assert_eq!(game.timeline.console().frame_digest(), first, "the past stays as it was");
    }
}

#[test]
fn a_save_leaves_the_cells_that_play_has_changed() {
    let map = |cells: &[u32]| tmj(8, 4, json!([tile_layer("ground", cells)]));
    let code = "local f = 0 function TIC() f = f + 1
        if f == 3 then level.load(m) elseif f == 9 then mset(0, 0, 0) end trace(row(0)) end";
    let mut game = Game::new(&format!("{START}{code}"), &[("m.tmj", &map(&[2, 3, 4, 5]))]);
    assert_eq!(game.play(20), "0 2 3 4");
    game.save("m.tmj", &map(&[2, 3, 9, 5]));
    assert_eq!(game.play(1), "0 2 8 4");
}

#[test]
fn a_tileset_may_be_any_picture_on_the_tiles_sheet() {
    let set = |first, image| json!({ "firstgid": first, "image": image, "columns": 2 });
    let map = json!({
        "width": 3, "height": 1, "tilesets": [set(1, "b.png"), set(5, "a.png")], "layers": [tile_layer("", &[2, 3, 8])],
    });
    let code = "-- tiles: a.png\n-- tiles: b.png\n-- map: m.tmj\nfunction TIC() for _ = 1, 2 do
        trace(mget(0, 0) .. ' ' .. mget(1, 0) .. ' ' .. mget(2, 0)) require('cartwheel.level').load(require 'm') end end";
    let folder = folder(&[("main.lua", code.as_bytes()), ("m.tmj", map.to_string().as_bytes())]);
    let picture = image::load_from_memory(&lopsided_sheet()).unwrap().crop_imm(0, 0, 16, 16);
    ["a.png", "b.png"].iter().for_each(|name| picture.save(folder.path().join(name)).unwrap());
    let cart = project::load(folder.path().join("main.lua")).unwrap();
    assert_eq!(Game::of(folder, &cart).play(1), "3 18 17\n3 18 17");
}

const SHOW: &str = "local function show(it)
      if type(it) ~= 'table' then return tostring(it) end
      local parts = {}
      for key, value in pairs(it) do parts[#parts + 1] = key .. '=' .. show(value) end
      table.sort(parts)
      return '{' .. table.concat(parts, ' ') .. '}'
    end ";

#[test]
fn xml_and_json_give_the_same_module() {
    let xml = r##"<map version="1.10" width="1" height="1" tilewidth="8" tileheight="8" parallaxoriginx="4">
      <properties><property name="waves" type="list"><item type="object" value="2"/>
        <item type="list"><item type="int" value="3"/></item>
        <item type="class"><properties><property name="of" type="list"><item value="bat"/></property></properties></item>
      </property></properties>
      <tileset firstgid="3" name="s" tilewidth="8" tileheight="16" columns="2" objectalignment="top">
        <tileoffset x="0" y="8"/><grid orientation="isometric" width="4" height="2"/>
        <image source="a/s.png" width="16" height="32" trans="ff00ff"/>
        <tile id="1" type="crab" probability="0.5">
          <properties><property name="hp" type="int" value="3"/><property name="mean" type="bool" value="true"/></properties>
          <objectgroup draworder="index" id="2"><object id="1" y="4" width="8" height="4"/></objectgroup></tile>
        <wangsets><wangset name="w" type="corner" tile="-1"><wangcolor name="c" color="#ff0000" tile="1" probability="1"/>
          <wangtile tileid="1" wangid="0,1,0,1,0,1,0,1"/></wangset></wangsets>
      </tileset>
      <objectgroup id="1" name="foes"><object id="1" gid="2147483652" opacity="0.5">
        <properties><property name="hp" type="int" value="9"/></properties></object>
        <object id="2" gid="4" type="king"/></objectgroup></map>"##;
    let typed = |kind, value| json!({ "type": kind, "value": value });
    let named = |name, kind, value| json!({ "name": name, "type": kind, "value": value });
    let waves = json!([
        typed("object", json!(2)),
        typed("list", json!([typed("int", json!(3))])),
        typed("class", json!({ "of": [typed("string", json!("bat"))] })),
    ]);
    let tile = json!({
        "id": 1, "type": "crab", "probability": 0.5,
        "properties": [named("hp", "int", json!(3)), named("mean", "bool", json!(true))],
        "objectgroup": { "draworder": "index", "id": 2, "objects": [{ "id": 1, "y": 4, "width": 8, "height": 4 }] },
    });
    let wang_set = json!({
        "name": "w", "type": "corner", "tile": -1, "colors": [{ "name": "c", "color": "#ff0000", "tile": 1, "probability": 1 }],
        "wangtiles": [{ "tileid": 1, "wangid": [0, 1, 0, 1, 0, 1, 0, 1] }],
    });
    let objects = json!([
        { "id": 1, "gid": 2147483652_u32, "opacity": 0.5, "properties": [named("hp", "int", json!(9))] },
        { "id": 2, "gid": 4, "type": "king" },
    ]);
    let json = json!({
        "version": "1.10", "width": 1, "height": 1, "tilewidth": 8, "tileheight": 8, "parallaxoriginx": 4,
        "properties": [named("waves", "list", waves)],
        "tilesets": [{
            "firstgid": 3, "name": "s", "tilewidth": 8, "tileheight": 16, "columns": 2, "objectalignment": "top",
            "tileoffset": { "x": 0, "y": 8 }, "grid": { "orientation": "isometric", "width": 4, "height": 2 },
            "image": "a/s.png", "imagewidth": 16, "imageheight": 32, "transparentcolor": "#ff00ff",
            "tiles": [tile], "wangsets": [wang_set],
        }],
        "layers": [{ "type": "objectgroup", "id": 1, "name": "foes", "objects": objects }],
    });
    let code = "function TIC() local a = require 'a' trace(show(a)) trace(show(require 'b'))
        local crab, king = table.unpack(a.layers[1].objects)
        trace(show { crab.type, crab.properties, crab.height, crab.opacity, king.type, king.properties.hp })
        trace(show { a.properties.waves, a.tilesets[1].tiles[1].objectGroup.objects[1].y, a.parallaxorigin }) end";
    let shown =
        Game::new(&format!("{SHOW}{code}"), &[("a.tmx", xml), ("b.tmj", &json.to_string())])
            .play(1);
    let [a, b, objects, others] = Vec::from_iter(shown.lines())[..] else { panic!("{shown}") };
    assert_eq!(a, b);
    assert_eq!(objects, "{1=crab 2={hp=9 mean=true} 3=16 4=0.5 5=king 6=3}");
    assert_eq!(others, "{1={1={id=2} 2={1=3} 3={of={1=bat}}} 2=4 3={x=4 y=0}}");
}

fn build(game: &Game) -> Bundle {
    Bundle::new(&game.cart().unwrap(), &BuildOptions::default()).unwrap()
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_ten_thousand_objects_fit_in_a_cart_and_keep_the_order_of_pairs() {
    let object = |id: u32| {
        let hash = crc32fast::hash(&id.to_le_bytes());
        let (kind, hp) =
            (["bat", "coin", "é`"][hash as usize % 3], json!({ "name": "hp", "value": hash % 7 }));
        json!({ "id": id, "type": kind, "x": hash % 1920, "y": hash / 1920 % 1088, "properties": [hp] })
    };
    let map = tmj(
        8,
        1,
        json!([{ "type": "objectgroup", "objects": Vec::from_iter((1..=10_000).map(object)) }]),
    );
    let code = "local set, sum = {}, 0
        for _, it in ipairs(require('m').layers[1].objects) do set[it], set[function() end] = it.x + #it.type, it.y end
        for _, value in pairs(set) do sum = sum * 31 + value end
        function TIC() trace(sum) end";
    let mut game = Game::new(code, &[("m.tmj", &map)]);
    let built = Cart::from_bytes("a.lua", &build(&game).to_lua()).unwrap();
    assert_eq!(
        Game::of(folder(&[]), &built).play(1).parse::<i64>().unwrap(),
        game.play(1).parse::<i64>().unwrap()
    );
}

#[test]
fn a_built_game_sees_the_collector_as_its_source_does() {
    let object = |id: u32| json!({ "id": id, "x": id, "y": 8, "type": format!("kind {id}") });
    let objects = Vec::from_iter((1..=1000).map(object));
    let map =
        tmj(8, 1, json!([tile_layer("a", &[1; 8]), { "type": "objectgroup", "objects": objects }]));
    let code = "trace(collectgarbage 'count')
        local level, map = require 'cartwheel.level', require 'm'
        package.searchpath('m', package.path)
        function TIC()
          for n = 1, 500 do pcall(function() return { n } .. n end) end
          trace(collectgarbage 'count' .. type(level) .. type(map))
        end";
    let mut game = Game::new(code, &[("m.tmj", &map)]);
    let built = Cart::from_bytes("another name.lua", &build(&game).to_lua()).unwrap();
    assert_eq!(Game::of(folder(&[]), &built).play(20), game.play(20));
}

#[test]
fn only_a_game_with_the_library_carries_tiles_and_hears_of_their_faults() {
    let noise = Vec::from_iter((0..8000_u32).map(|at| crc32fast::hash(&at.to_le_bytes()) % 40 + 1));
    let map =
        |cells: &[u32]| tmj(8, 100, json!([tile_layer("a", cells), { "name": "b", "data": [1] }]));
    let growth = |code: &str| {
        let [small, large] =
            [&[1; 8000][..], &noise].map(|it| build(&Game::new(code, &[("m.tmj", &map(it))])));
        (large.code_size() - small.code_size(), large.warnings)
    };
    assert_eq!(growth("require 'm' function TIC() end"), (0, Vec::new()));
    let (bytes, warnings) = growth("require 'm' require 'cartwheel.level' function TIC() end");
    assert!((7000..8500).contains(&bytes), "{bytes}");
    assert_eq!(warnings, ["m.tmj: the layer `b` of 100x80 has too few tiles"]);
}

#[test]
fn twenty_levels_and_six_characters_play_the_same_once_built() {
    let code = "-- tiles: set.png\nlocal level, f = require 'cartwheel.level', 0
        local cast = {}
        for n = 1, 6 do cast[n] = require('cast.' .. n) end
        function TIC()
          local room = require('rooms.' .. f // 4 % 20 + 1)
          if f % 4 == 0 then level.load(room, 'ground') end
          f = f + 1
          mset(f % 30, 3, f) map(f % 4, 0)
          for _, it in ipairs(room.layers[3].objects) do
            local who = cast[it.properties.who]
            spr(who.frames[f % #who.frames + 1].id, it.x, it.y, 0, 1, 0, 0, who.columns, who.rows)
          end
          level.draw(room, 'leaves', -f % 4)
        end";
    let mut files =
        vec![("main.lua".to_owned(), code.into()), ("set.png".into(), lopsided_sheet())];
    for n in 1..=6 {
        files.push((
            format!("cast/{n}.aseprite"),
            aseprite::filled([8 + n as u16 % 3 * 8, 16], &[n, n + 6]),
        ));
    }
    for n in 1..=20_u32 {
        let random = |at: u32| crc32fast::hash(&(n * 10_000 + at).to_le_bytes());
        let cell = |at| (random(at) % 60 + 2) | random(at) & 7 << 29;
        let leaves =
            Vec::from_iter((2040..4080).map(|at| if random(at) % 7 == 0 { cell(at) } else { 0 }));
        let object =
            |at| json!({ "x": random(at) % 232, "y": at, "properties": { "who": at % 6 + 1 } });
        let layers = json!([
            tile_layer("ground", &Vec::from_iter((0..2040).map(cell))), tile_layer("leaves", &leaves),
            { "type": "objectgroup", "objects": Vec::from_iter((0..100).map(object)) },
        ]);
        files.push((format!("rooms/{n}.tmj"), tmj(8, 60, layers).into()));
    }
    let desk = folder(&Vec::from_iter(files.iter().map(|(name, file)| (&**name, &file[..]))));
    let cart = project::load(desk.path().join("main.lua")).unwrap();
    let mut loose = Game::of(desk, &cart);
    let bundle = build(&loose);
    assert_eq!((bundle.modules.len(), &bundle.warnings[..]), (20 + 6 + 3, &[][..]));
    let expected = Vec::from_iter((0..80).map(|_| loose.picture()));
    assert_eq!(std::collections::BTreeSet::from_iter(&expected).len(), 80);
    let mut built = Game::of(folder(&[]), &Cart::from_bytes("a.tic", &bundle.to_tic()).unwrap());
    assert_eq!(Vec::from_iter((0..80).map(|_| built.picture())), expected);
}
