//! Maps from CSV and from Tiled.

use base64::prelude::*;

use super::*;
use crate::project;

/// The top left 3x2 cells, if all others are 0.
#[track_caller]
fn corner(cart: &Cart) -> [u8; 6] {
    let map = region(cart, Region::Map);
    let corner = [0, 1, 2, 240, 241, 242].map(|at| map[at]);
    let used = |cells: &[u8]| cells.iter().filter(|&&cell| cell != 0).count();
    assert_eq!(used(map), used(&corner));
    corner
}

fn csv(text: impl AsRef<[u8]>) -> Result<Cart, LoadError> {
    with_art("map", "m.csv", text.as_ref())
}

#[test]
fn csv_reads_the_same_however_it_was_saved() {
    let spellings = [
        "1,0,255\n4,5,0",
        "1;;255\n4;5;-1\n\n\n",
        "1\t\t255\n4\t5\n",
        "1,-1,255,\n4,5,,\n,,,\n",
        "\"1\",\"\",\"255\"\n\"4\", \"5\"\n",
        " 1,  0, 255\n 4,  5\n",
        "# level; by me, today\n1.000e+00 -1.0 2.55E2\n4 5\n",
        "1  0 255\n4 5\n",
        "'1' '0' '255'\n'4' '5'\n",
        "sep=;\n1.0;0;255\n004;5\n",
    ];
    for file in spellings.map(Vec::from).into_iter().chain(as_editors_save("1,0,255\n4,5\n")) {
        let cart = csv(&file).unwrap();
        assert_eq!(corner(&cart), [1, 0, 255, 4, 5, 0], "{}", file.escape_ascii());
        assert!(cart.warnings.is_empty());
    }
}

#[test]
fn a_blank_line_gets_a_warning_and_an_empty_file_is_refused() {
    let gap = csv(" \n4").unwrap();
    assert_eq!(corner(&gap), [0, 0, 0, 4, 0, 0]);
    assert_warned(&gap, "m.csv:1: this blank line counts as a row");
    assert_refused(csv("\n"), "the file is empty");
}

#[test]
fn a_bad_cell_is_named_with_its_line_and_column() {
    assert_refused(csv("1,2\n3,wall"), "m.csv:2: column 2: `wall` is not a tile id");
    assert_refused(csv("256"), "`256` is not a tile id from 0 to 255");
    assert_refused(csv("1.5"), "`1.5` is not a tile id");
    assert_refused(csv("\"1\"2,3"), "m.csv:1: column 1: `\"1\"2` is not a tile id");
    assert_refused(csv("1,\"2\n\",3"), "m.csv:1: column 2: `\"2` is not a tile id");
    assert_refused(csv("1,2\0,3"), "it is damaged or not text");
    assert_refused(csv("-2"), "`-2` is not a tile id");
    assert_refused(
        csv("1,".repeat(241)),
        "m.csv:1: column 241: this is over the limit for a map, 240x136",
    );
    assert_refused(csv("1\n".repeat(137)), "m.csv:137: ");
    let full = csv(("1,".repeat(240) + "\n").repeat(136) + "\n").unwrap();
    assert_eq!(region(&full, Region::Map), [1; 32_640]);
}

fn tmx(inside: &str) -> Result<Cart, LoadError> {
    let tileset = r#"<tileset firstgid="1" columns="16"><image source="x.png"/></tileset>"#;
    let map = format!(r#"<?xml version="1.0"?><map width="3" height="2">{tileset}{inside}</map>"#);
    with_art("map", "m.tmx", map.as_bytes())
}

fn layer(attributes: &str, data: &str) -> String {
    format!(r#"<layer width="3" height="2"><data {attributes}>{data}</data></layer>"#)
}

const IDS: [u32; 6] = [2, 0, 256, 5, 6, 1];

fn zlib(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1))
}

fn gzip(bytes: &[u8]) -> String {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(bytes, flate2::Compression::fast());
    std::io::copy(&mut encoder, &mut packed).unwrap();
    BASE64_STANDARD.encode(packed)
}

#[test]
fn every_layer_format_of_tiled_reads_the_same() {
    let bytes = IDS.map(u32::to_le_bytes).concat();
    let tmj = |layer: &str| {
        let map = format!(
            r#"{{"tilesets":[{{"firstgid":1}}],"layers":[{{"width":3,"height":2,{layer}}}]}}"#
        );
        with_art("map", "m.tmj", map.as_bytes())
    };
    for cart in [
        tmx(&layer(r#"encoding="csv""#, "\n2,0,256,\n5,6,1\n")),
        tmx(&layer("encoding = 'csv'", "2,0,25&#54;,&#13;<!-- row --><![CDATA[005, 6, 1,]]>")),
        tmx(&layer(r#"encoding="base64""#, &BASE64_STANDARD.encode(&bytes))),
        tmx(&layer(r#"encoding="base64" compression="zlib""#, &zlib(&bytes))),
        tmx(&layer(r#"encoding="base64" compression="gzip""#, &gzip(&bytes))),
        tmx(&layer("", &IDS.map(|id| format!(r#"<tile gid="{id}"/>"#)).concat())),
        tmx(&layer(
            r#"encoding="csv""#,
            r#"<chunk x="-1" y="0" width="4" height="1">0,2,0,256</chunk>
               <chunk x="0" y="1" width="2" height="1">5,6</chunk>"#,
        )),
        tmj(r#""data":[2,0,256,5,6,1]"#),
        tmj(&format!(r#""compression":"zlib","data":"{}""#, zlib(&bytes))),
        tmj(r#""chunks":[{"x":0,"y":0,"width":3,"height":2,"data":[2,0,256,5,6,1]}]"#),
    ] {
        assert_eq!(corner(&cart.unwrap()), [1, 0, 255, 4, 5, 0]);
    }
}

#[test]
fn visible_layers_are_flattened_and_the_rest_is_left_alone() {
    let csv = |data| layer(r#"encoding="csv""#, data);
    let cart = tmx(&format!(
        r#"{}<group>{}</group><group visible="0">{}</group>
           <objectgroup color="aé€"><object template="absent.tx">a & b</object></objectgroup>"#,
        csv("2,2,2,2,2,2"),
        csv("0,3,0,0,0,2147483652"),
        csv("9,9,9,9,9,9"),
    ));
    let cart = cart.unwrap();
    assert_eq!(corner(&cart), [1, 2, 1, 1, 1, 3]);
    assert_warned(&cart, "has objects");
}

#[test]
fn a_tile_belongs_to_the_last_tileset_that_starts_at_or_below_it() {
    let layer = layer(r#"encoding="csv""#, "2,20,21,22,25,2147483648");
    let second = r#"<tileset firstgid="21" columns="4"/>"#;
    assert_refused(tmx(&format!("{second}{layer}")), "several tilesets");
    let cart = tmx(&format!("{second}{}", layer.replace("21,22,25", "3,4,5"))).unwrap();
    assert_eq!(corner(&cart), [1, 19, 2, 3, 4, 0]);
    assert_eq!(cart.warnings.as_slice(), [""; 0], "an empty cell is not a flipped tile");
    let none =
        with_art("map", "m.tmx", format!("<map>{}</map>", layer.replace("25", "1")).as_bytes());
    assert_eq!(corner(&none.unwrap()), [1, 19, 20, 21, 0, 0]);
}

#[test]
fn a_narrow_tileset_in_its_own_file_maps_to_the_tiles_that_tiled_shows() {
    let layer = layer(r#"encoding="csv""#, "11,14,15,16,0,0");
    let map = format!(r#"<map><tileset firstgid="11" source="set.tsx"/>{layer}</map>"#);
    let folder = folder(&[
        ("cart.lua", b"-- map: art/m.tmx\nx=1"),
        ("art/m.tmx", map.as_bytes()),
        ("art/set.tsx", br#"<tileset columns="4"/>"#),
    ]);
    let (cart, tileset) = (folder.path().join("cart.lua"), folder.path().join("art/set.tsx"));
    assert_eq!(corner(&project::load(&cart).unwrap()), [0, 3, 16, 17, 0, 0]);
    assert!(project::load(&cart).unwrap().files().contains(&tileset));
    fs::remove_file(tileset).unwrap();
    assert_refused(project::load(&cart), "set.tsx: cannot read a tileset");
}

#[test]
fn damaged_and_costly_tiled_maps_are_refused_with_the_cause() {
    let csv = |data| tmx(&layer(r#"encoding="csv""#, data));
    assert_refused(csv("1,2"), "a layer of 3x2 has too few tiles");
    for data in ["1,2,3,4,5,,", "1,2,3,4,5,+6", "1,2,3,4,5,4294967296"] {
        assert_refused(csv(data), "something other than tile numbers");
    }
    assert_refused(csv("1,2,3,4,5,258"), "the tile at 2,1 has id 257");
    assert_refused(csv(r#"<chunk x="240" y="0" width="1" height="1">1</chunk>"#), "240x136");
    assert_refused(csv(r#"<chunk width="9999" height="9999">1</chunk>"#), "2097152 cells");
    let packed =
        |kind, data: &str| tmx(&layer(&format!(r#"encoding="base64" compression="{kind}""#), data));
    assert_refused(packed("zlib", &zlib(&vec![0; 1 << 20])), "too many tiles");
    assert_refused(packed("zstd", "AAAA"), "Tile Layer Format");
    assert_refused(packed("gzip", "AAAA"), "a layer's data is damaged");
    assert_refused(tmx(&("<tileset/>".repeat(256) + "<layer/>")), "256 tilesets");
    assert_refused(tmx("\n<layer name='a>\n\n</layer>"), "m.tmx:2: the XML is damaged");
    assert_refused(tmx("\n<layer>\n</group>"), "m.tmx:3: the XML is damaged");
    assert_refused(
        tmx(&("<group>".repeat(100_000) + &"</group>".repeat(100_000))),
        "nest deeper than the limit, 128",
    );
    assert_refused(
        with_art("map", "m.tmj", r#"{"layers":["#.repeat(1000).as_bytes()),
        "JSON is damaged",
    );
}

#[test]
fn a_number_that_is_spelled_wrongly_is_never_read_as_another() {
    let cells = layer(r#"encoding="csv""#, "1,1,1,1,1,1");
    for (part, words) in [
        (r#"<objectgroup><object x="8,5"/></objectgroup>"#, "`x` is `8,5`"),
        (r#"<objectgroup><object rotation="NaN"/></objectgroup>"#, "`rotation`"),
        (r#"<objectgroup><object x=8/></objectgroup>"#, "the XML is damaged"),
        (
            r#"<objectgroup><object><polygon points="0,0 8,5,1"/></object></objectgroup>"#,
            "`points`",
        ),
        (r#"<group visible="no"/>"#, "true or false"),
        (
            r#"<properties><property name="speed" type="float" value="1,5"/></properties>"#,
            "`speed`",
        ),
        (r#"<properties><property name="open" type="bool" value="yes"/></properties>"#, "`open`"),
        (&layer(r#"encoding="csv""#, "1 2,1,1,1,1,1"), "other than tile numbers"),
    ] {
        assert_refused(tmx(&format!("{cells}{part}")), words);
    }
    let shifted = |by: &str| {
        let map = format!(r#"{{"layers":[{{"width":1,"height":1,"offsetx":"{by}","data":[2]}}]}}"#);
        with_art("map", "m.tmj", map.as_bytes())
    };
    assert_refused(shifted("8,5"), "`offsetx` is `8,5`");
    assert_eq!(corner(&shifted("8").unwrap()), [0, 1, 0, 0, 0, 0]);
}
