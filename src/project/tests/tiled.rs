//! That a map shows what Tiled shows, or says what it cannot; and flags from a tileset.

use super::*;
use crate::project;

/// A map of 2x1 cells of `side` pixels, whose tileset has these attributes and contents.
fn map(side: u32, [attributes, tiles]: [&str; 2], layers: &str) -> String {
    format!(
        r#"<map orientation="orthogonal" width="2" height="1" tilewidth="{side}" tileheight="{side}">
           <tileset firstgid="1" name="set" {attributes}>{tiles}</tileset>{layers}</map>"#
    )
}

fn layer(attributes: &str, cells: &str) -> String {
    format!(
        r#"<layer name="top" width="2" height="1" {attributes}><data encoding="csv">{cells}</data></layer>"#
    )
}

fn load(map: &str) -> Cart {
    with_art("map", "m.tmx", map.as_bytes()).unwrap()
}

/// The column, row and id of each cell that is not 0.
fn cells(cart: &Cart) -> Vec<[usize; 3]> {
    let all = region(cart, Region::Map).iter().enumerate();
    all.filter(|(_, id)| **id != 0).map(|(at, &id)| [at % 240, at / 240, id.into()]).collect()
}

#[test]
fn a_large_tile_becomes_a_block_of_cells() {
    let cart = load(&map(16, [r#"columns="3""#, ""], &layer("", "0,5")));
    assert_eq!(cells(&cart), [[2, 0, 34], [3, 0, 35], [2, 1, 50], [3, 1, 51]]);
    assert_eq!(cart.warnings.as_slice(), [""; 0]);
}

#[test]
fn offsets_add_up_and_a_tall_tile_stands_on_its_cell() {
    let tall = [r#"tilewidth="8" tileheight="16""#, r#"<tileoffset x="8" y="0"/>"#];
    let group = format!(r#"<group offsety="16">{}</group>"#, layer(r#"offsetx="24""#, "2,0"));
    let cart = load(&map(8, tall, &group));
    assert_eq!((cells(&cart), cart.warnings.as_slice()), (vec![[4, 1, 1], [4, 2, 17]], &[][..]));
}

#[test]
fn margin_and_spacing_are_taken_out_of_the_sheet() {
    let colours = [[0x1a, 0x1c, 0x2c], [0xb1, 0x3e, 0x53]];
    let picture = image::RgbImage::from_fn(23, 12, |x, y| match (x, y) {
        (2..10, 2..10) => image::Rgb(colours[0]),
        (13..21, 2..10) => image::Rgb(colours[1]),
        _ => image::Rgb([255, 0, 255]),
    });
    let set = [r#"margin="2" spacing="3""#, r#"<image source="s.png" width="23" height="12"/>"#];
    let map = map(8, set, &layer("", "2,1"));
    let code = b"-- tiles: s.png\n-- map: m.tmx\nx=1";
    let folder = folder(&[("cart.lua", code), ("m.tmx", map.as_bytes())]);
    picture.save(folder.path().join("s.png")).unwrap();
    let cart = project::load(folder.path().join("cart.lua")).unwrap();
    assert_eq!(region(&cart, Region::Tiles)[..96], [[0; 32], [0x22; 32], [0; 32]].concat());
    assert_eq!((cells(&cart), cart.warnings.as_slice()), (vec![[0, 0, 1]], &[][..]));
    assert_warned(&load(&map), "has a margin or spacing");
}

#[test]
fn what_the_console_cannot_show_is_named() {
    let (plain, none) = (layer("", "2,3"), ["", ""]);
    let animated = ["", r#"<tile id="1"><animation><frame tileid="2"/></animation></tile>"#];
    let beside = |other: &str| map(8, none, &format!("{plain}{other}"));
    for (map, words) in [
        (map(8, none, &plain).replace("orthogonal", "isometric"), "`isometric`"),
        (map(12, none, &plain), "its tiles are 12x12"),
        (map(8, none, &layer(r#"offsetx="3""#, "2,3")), "is not whole cells"),
        (map(8, none, &layer(r#"offsetx="-8""#, "2,3")), "is outside the limit"),
        (map(8, none, &layer(r#"opacity="0.5""#, "2,3")), "the opacity of the layer `top`"),
        (map(8, none, &layer(r#"parallaxx="2""#, "2,3")), "the parallax"),
        (map(8, none, &layer(r##"tintcolor="#ff0000""##, "2,3")), "the tint"),
        (map(8, [r#"columns="20""#, ""], &layer("", "2,18")), "outside the first 128x128"),
        (map(8, animated, &plain), "tile 1 of the tileset `set` has an animation"),
        (beside(r#"<imagelayer name="sky"><image source="a.png"/></imagelayer>"#), "`sky` is a"),
        (beside(r#"<objectgroup name="foes"><object/></objectgroup>"#), "`foes` has objects"),
    ] {
        assert_warned(&load(&map), words);
    }
}

fn flags(side: u32, tiles: &str) -> Result<Cart, LoadError> {
    let names = r#"<properties><property name="solid" type="int" value="3"/></properties>"#;
    let set =
        format!(r#"<tileset tilewidth="{side}" tileheight="{side}">{names}{tiles}</tileset>"#);
    with_art("flags", "set.tsx", set.as_bytes())
}

fn tile(id: u32, name: &str, kind: &str, value: &str) -> String {
    let property = format!(r#"<property name="{name}" type="{kind}" value="{value}"/>"#);
    format!(r#"<tile id="{id}"><properties>{property}</properties></tile>"#)
}

#[test]
fn a_tiles_properties_or_type_give_its_flags() {
    let tiles = [
        tile(0, "flag1", "bool", "true"),
        tile(1, "flag1", "bool", "false"),
        tile(2, "flags", "int", "129"),
        tile(3, "flag", "int", "2"),
        tile(4, "solid", "bool", "true"),
        r#"<tile id="5" type="solid"/><tile id="6" class="solid"/>"#.into(),
    ];
    let cart = flags(8, &tiles.concat()).unwrap();
    assert_eq!(region(&cart, Region::Flags)[..8], [2, 0, 129, 4, 8, 8, 8, 0]);
    assert_eq!(cart.warnings.as_slice(), [""; 0]);

    let large = flags(16, &tile(9, "flag0", "bool", "true")).unwrap();
    let set = region(&large, Region::Flags).iter().enumerate().filter(|(_, it)| **it == 1);
    assert_eq!(set.map(|(id, _)| id).collect::<Vec<_>>(), [34, 35, 50, 51]);
}

#[test]
fn a_property_that_gives_no_flag_is_named() {
    assert_warned(&flags(8, &tile(1, "wet", "bool", "true")).unwrap(), "`wet` sets no flag");
    assert_warned(&flags(8, &tile(600, "flag0", "bool", "true")).unwrap(), "its flags are lost");
    assert_refused(flags(8, &tile(1, "flag8", "bool", "true")), "tile 1 of a tileset: `flag8` is");
    assert_refused(flags(8, &tile(1, "flags", "int", "256")), "from 0 to 255");
}
