//! Aseprite files, put together here as its "ase-file-specs.md" lays them out.

use cartwheel_import::aseprite::Sprite;
use cartwheel_import::picture;
use cartwheel_machine::cart::bank::SWEETIE_16;
use cartwheel_machine::cart::pixels::Pixels;
use miniz_oxide::deflate::compress_to_vec_zlib;

use super::*;
use crate::project;

const INDEXED: u16 = 8;
const RGBA: u16 = 32;
const VISIBLE: u16 = 1;
const BACKGROUND: u16 = 8;
const REFERENCE: u16 = 64;
const MULTIPLY: u16 = 1;

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn text(text: &str) -> Vec<u8> {
    [words(&[text.len() as u16]), text.into()].concat()
}

/// A chunk or a frame: its size, its kind, and the rest.
fn sized(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32 + 6).to_le_bytes()[..], &kind.to_le_bytes(), &body].concat()
}

/// Frame `n`, from 0, lasts `100 + n` milliseconds.
fn sprite(size: [u16; 2], depth: u16, frames: &[Vec<Vec<u8>>]) -> Vec<u8> {
    let mut header = words(&[frames.len() as u16, size[0], size[1], depth, 1]);
    header.resize(122, 0);
    let frames = (100..).zip(frames).map(|(milliseconds, chunks)| {
        let count = chunks.len() as u16;
        sized(0xF1FA, &[&words(&[count, milliseconds, 0, count, 0]), &chunks.concat()])
    });
    sized(0xA5E0, &[&header, &frames.collect::<Vec<_>>().concat()])
}

fn layer_with(flags: u16, kind: u16, level: u16, blend: u16, opacity: u16) -> Vec<u8> {
    let tileset: &[u8] = if kind == 2 { &[0; 4] } else { &[] };
    sized(0x2004, &[&words(&[flags, kind, level, 0, 0, blend, opacity, 0]), &text("ink"), tileset])
}

fn layer(flags: u16) -> Vec<u8> {
    layer_with(flags, 0, 0, 0, 255)
}

fn cel_with(layer: u16, x: i16, kind: u16, z: i16, content: &[&[u8]]) -> Vec<u8> {
    let (place, kind) = (words(&[layer, x as u16, 0]), words(&[kind, z as u16]));
    sized(0x2005, &[&place, &[255], &kind, &[0; 5], &content.concat()])
}

/// One row of `width` pixels.
fn cel(layer: u16, x: i16, width: u16, pixels: &[u8]) -> Vec<u8> {
    cel_with(layer, x, 2, 0, &[&words(&[width, 1]), &compress_to_vec_zlib(pixels, 1)])
}

/// Index `n` is the grey of that level.
fn greys() -> Vec<u8> {
    let entries: Vec<u8> = (0..16).flat_map(|level| [0, 0, level, level, level, 255]).collect();
    sized(0x2019, &[&words(&[16, 0, 0, 0, 15, 0, 0, 0, 0, 0]), &entries])
}

fn flattened(file: &[u8]) -> Pixels {
    picture::read(file, 128, "a sheet", &mut Vec::new()).unwrap()
}

/// The indices that one frame of 4x1 shows.
fn indices(chunks: &[Vec<u8>]) -> Vec<u8> {
    let file = sprite([4, 1], INDEXED, &[[&[greys()], chunks].concat()]);
    flattened(&file).pixels.iter().map(|pixel| pixel.index.unwrap()).collect()
}

/// A frame for each of the default palette's `colours`, filled with it.
pub(super) fn filled(size: [u16; 2], colours: &[usize]) -> Vec<u8> {
    let frames = colours.iter().enumerate().map(|(frame, &colour)| {
        let [r, g, b] = SWEETIE_16.as_chunks().0[colour];
        let pixels = [r, g, b, 255].repeat(usize::from(size[0] * size[1]));
        let cel = cel_with(0, 0, 0, 0, &[&words(&size), &pixels]);
        if frame == 0 { vec![layer(VISIBLE), cel] } else { vec![cel] }
    });
    sprite(size, RGBA, &Vec::from_iter(frames))
}

/// Three frames of 9x1, the last linked to the first, with a tag and a slice.
pub(super) fn animation() -> Vec<u8> {
    let tag = [&words(&[1, 0, 0, 0, 0, 1, 2])[..], &[2, 3], &[0; 11], &text("end")].concat();
    let key = words(&[0, 0, 1, 0, 2, 0, 3, 0, 4, 0]);
    let slice = sized(0x2022, &[&words(&[1, 0, 0, 0, 0, 0]), &text("hit"), &key]);
    let first = vec![greys(), layer(VISIBLE), sized(0x2018, &[&tag]), slice, cel(0, 0, 1, &[3])];
    let linked = cel_with(0, 0, 1, 0, &[&words(&[0])]);
    sprite([9, 1], INDEXED, &[first, vec![cel(0, 8, 1, &[4])], vec![linked]])
}

#[test]
fn only_visible_layers_are_flattened_and_cels_are_cut_to_the_canvas() {
    let layers = [layer(VISIBLE), layer(VISIBLE), layer(0), layer(VISIBLE | REFERENCE)];
    let in_hidden_group = [layer_with(0, 1, 0, 0, 255), layer_with(VISIBLE, 0, 1, 0, 255)];
    let shown = [cel(0, -1, 4, &[9, 1, 1, 1]), cel(1, 1, 4, &[0, 2, 0, 9])];
    let hidden = [2, 3, 5].map(|layer| cel(layer, 0, 4, &[7; 4]));
    assert_eq!(indices(&[&layers[..], &in_hidden_group, &shown, &hidden].concat()), [1, 1, 2, 0]);
}

#[test]
fn a_cel_can_be_moved_above_the_next_layer() {
    let raised = cel_with(0, 0, 0, 1, &[&words(&[1, 1]), &[5]]);
    assert_eq!(
        indices(&[layer(VISIBLE), layer(VISIBLE), raised, cel(1, 0, 2, &[6, 6])]),
        [5, 6, 0, 0]
    );
}

#[test]
fn the_transparent_index_shows_only_in_a_background() {
    let alpha = |flags| {
        let file = sprite([1, 1], INDEXED, &[vec![greys(), layer(flags), cel(0, 0, 1, &[0])]]);
        flattened(&file).pixels[0].alpha()
    };
    assert_eq!([alpha(VISIBLE), alpha(VISIBLE | BACKGROUND)], [0, 255]);
}

#[test]
fn opacity_and_blend_modes_mix_the_colours() {
    let mixed = |blend, opacity| {
        let layers = [layer(VISIBLE), layer_with(VISIBLE, 0, 0, blend, opacity)];
        let cels = [cel(0, 0, 1, &[200, 100, 0, 255]), cel(1, 0, 1, &[0, 255, 255, 255])];
        flattened(&sprite([1, 1], RGBA, &[[layers, cels].concat()])).pixels[0].rgba
    };
    assert_eq!(mixed(0, 51), [160, 131, 51, 255]);
    assert_eq!(mixed(MULTIPLY, 255), [0, 100, 0, 255]);
}

#[test]
fn a_blended_group_is_flattened_first_and_then_laid_on_as_one() {
    let shown = |header_flags: u8, blend, opacity| {
        let inner = layer_with(VISIBLE, 0, 1, 0, 255);
        let layers =
            [layer(VISIBLE), layer_with(VISIBLE, 1, 0, blend, opacity), inner.clone(), inner];
        let colours = [(0, [200, 100, 0, 255]), (2, [9, 9, 9, 255]), (3, [0, 255, 255, 255])];
        let cels = colours.map(|(layer, rgba)| cel(layer, 0, 1, &rgba));
        let mut file = sprite([1, 1], RGBA, &[[&layers[..], &cels].concat()]);
        file[14] = header_flags;
        flattened(&file).pixels[0].rgba
    };
    assert_eq!(shown(3, MULTIPLY, 255), [0, 100, 0, 255]);
    // The covered layer does not show through.
    assert_eq!(shown(3, 0, 51), [160, 131, 51, 255]);
    assert_eq!(shown(1, MULTIPLY, 0), [0, 255, 255, 255]);

    let nested = (0..=65).map(|level| layer_with(VISIBLE, u16::from(level < 65), level, 0, 255));
    let mut file = sprite([1, 1], RGBA, &[nested.chain([cel(65, 0, 1, &[9; 4])]).collect()]);
    file[14] = 3;
    assert_refused(with_art("tiles", "a.ase", &file), "nest deeper than the limit, 64");
}

/// A chunk that makes a palette `size` long, and gives it named greys from `first` on.
fn swatches(size: u16, first: u16, levels: &[u8]) -> Vec<u8> {
    let head = words(&[size, 0, first, 0, first + levels.len() as u16 - 1, 0, 0, 0, 0, 0]);
    let entry = |&level: &u8| [vec![1, 0, level, level, level, 255], text("grey")].concat();
    sized(0x2019, &[&head, &Vec::from_iter(levels.iter().flat_map(entry))])
}

#[test]
fn a_palette_may_be_long_and_may_change_in_any_frame() {
    let old = sized(0x0004, &[&words(&[1]), &[0, 3], &[0, 0, 0, 1, 1, 1, 2, 2, 2]]);
    let both = || cel(0, 0, 2, &[1, 2]);
    let frames = [
        vec![old, layer(VISIBLE), both()],
        vec![swatches(3, 2, &[50]), both()],
        vec![both()],
        vec![swatches(300, 1, &[70; 299]), both()],
    ];
    let pixels = flattened(&sprite([8, 1], INDEXED, &frames)).pixels;
    let levels = Vec::from_iter(pixels.chunks(8).map(|it| [it[0].rgba[0], it[1].rgba[0]]));
    assert_eq!(levels, [[1, 2], [1, 50], [1, 50], [70, 70]]);
}

#[test]
fn a_file_that_is_its_own_palette_shows_the_colours_that_it_is_drawn_in() {
    let load = |levels: &[u8]| {
        let pixels = Vec::from_iter(levels.iter().flat_map(|&it| [it, it, it, 255]));
        let table = swatches(32, 0, &Vec::from_iter(0..32));
        let chunks = vec![table, layer(VISIBLE), cel(0, 0, levels.len() as u16, &pixels)];
        let file = sprite([40, 1], RGBA, &[chunks]);
        let code = b"-- palette: a.ase\n-- tiles: a.ase\nx=1";
        project::load(folder(&[("cart.lua", code), ("a.ase", &file)]).path().join("cart.lua"))
            .unwrap()
    };
    let cart = load(&[0, 3, 21, 200]);
    let tile = region(&cart, Region::Tiles);
    let indices = [0, 1, 2, 3, 4].map(|at| cartwheel_machine::ram::nibble(tile, at));
    assert_eq!((indices, cart.warnings.len()), ([15, 3, 14, 13, 0], 0));
    let levels = indices.map(|index| cart.banks()[0].colours()[usize::from(index)][0]);
    assert_eq!(levels[..4], [0, 3, 21, 200]);

    for levels in [&[1, 15][..], &Vec::from_iter(0..32)] {
        let as_it_stands = Vec::from_iter((0..96).map(|at| at / 3));
        assert_eq!(region(&load(levels), Region::Palettes), as_it_stands);
    }
    let warnings = load(&Vec::from_iter(10..30)).warnings.join("\n");
    assert!(warnings.contains("drawn in 20 colours") && !warnings.contains("tag"), "{warnings}");
}

#[test]
fn a_tilemap_shows_its_tiles_with_their_flips() {
    const FLIP_ACROSS: u16 = 0x8000;
    let tiles = compress_to_vec_zlib(&[0, 0, 1, 2], 1);
    let head = words(&[0, 0, 2, 0, 2, 0, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, tiles.len() as u16, 0]);
    let masks =
        words(&[2, 1, 32, 0xFFFF, 0x1FFF, 0, FLIP_ACROSS, 0, 0x4000, 0, 0x2000, 0, 0, 0, 0, 0]);
    let cells = compress_to_vec_zlib(&words(&[1, 0, 1, FLIP_ACROSS]), 1);
    let (tileset, map) = (sized(0x2023, &[&head, &tiles]), cel_with(0, 0, 3, 0, &[&masks, &cells]));
    assert_eq!(indices(&[tileset, layer_with(VISIBLE, 2, 0, 0, 255), map]), [1, 2, 2, 1]);
}

#[test]
fn frames_lie_on_whole_tiles_in_reading_order() {
    let code = b"-- palette: a.ase\n-- sprites: a.ase\nx=1";
    let folder = folder(&[("cart.lua", code), ("a.ase", &animation())]);
    let cart = project::load(folder.path().join("cart.lua")).unwrap();
    let first_pixels: Vec<u8> =
        region(&cart, Region::Sprites).iter().step_by(32).copied().collect();
    assert_eq!(
        (&first_pixels[..7], cart.warnings.as_slice()),
        (&[3, 0, 0, 4, 3, 0, 0][..], &[][..])
    );
    assert_eq!(region(&cart, Region::Palettes)[45..48], [15; 3]);
}

#[test]
fn the_module_gives_ids_durations_tags_and_slices() {
    let module = Sprite::read(&animation()).unwrap().module(256).unwrap();
    assert_eq!(
        String::from_utf8(module).unwrap().replace('\n', ""),
        "return {columns=2,frames={{duration=100,id=256},{duration=101,id=258},{duration=102,id=260}},\
         height=1,rows=1,slices={hit={frame=1,height=4,keys={{frame=1,height=4,width=3,x=1,y=2}},\
         width=3,x=1,y=2}},tags={[\"end\"]={direction=\"pingpong\",from=2,repeats=3,to=3}},width=9}"
    );
}

#[test]
fn damaged_and_costly_files_are_refused_with_the_cause() {
    let tiles = |file: &[u8]| with_art("tiles", "a.ase", file);
    let whole = animation();
    assert_refused(
        tiles(&whole[..whole.len() - 1]),
        "a.ase: frame 3: the Aseprite file is damaged",
    );
    let mut no_magic_number = whole.clone();
    no_magic_number[128 + 4] = 0;
    assert_refused(tiles(&no_magic_number), "frame 1: the Aseprite file is damaged: its header");
    let in_unknown_mode = vec![layer_with(VISIBLE, 0, 0, 19, 255), cel(0, 0, 1, &[0; 4])];
    assert_refused(tiles(&sprite([8, 8], RGBA, &[in_unknown_mode])), "`ink`: it has a blend mode");
    assert_refused(tiles(&sprite([129, 8], RGBA, &[vec![]])), "129x8 pixels");
    assert_refused(tiles(&sprite([64, 64], RGBA, &vec![vec![]; 5])), "5 frames of 64x64");
    let with_cel = |cel| tiles(&sprite([8, 8], RGBA, &[vec![layer(VISIBLE), cel]]));
    assert_refused(with_cel(cel(0, 0, 2, &[0; 4])), "frame 1: layer `ink`: its pixels are damaged");
    assert_refused(with_cel(cel_with(0, 0, 2, 0, &[&words(&[60_000; 2])])), "32 MB");
    assert_refused(
        tiles(&sprite([8, 8], RGBA, &[vec![sized(0x2020, &[]); 65_537]])),
        "65536 chunks",
    );
}
