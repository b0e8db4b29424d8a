//! Sheets in every kind of PNG.

use png::{BitDepth, ColorType};

use super::*;

/// An image of one row.
fn png(width: u32, colour: ColorType, depth: u8, row: &[u8], palette: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, 1);
    encoder.set_color(colour);
    encoder.set_depth(BitDepth::from_u8(depth).unwrap());
    if !palette.is_empty() {
        encoder.set_palette(palette);
    }
    encoder.write_header().unwrap().write_image_data(row).unwrap();
    file
}

fn load(file: &[u8]) -> Cart {
    with_art("tiles", "sheet.png", file).unwrap()
}

#[test]
fn indexed_sheets_in_other_colours_keep_their_indices_at_every_depth() {
    for (depth, row, expected) in
        [(1, &[0x40][..], 0x10), (2, &[0xB0], 0x32), (4, &[0x9F], 0xF9), (8, &[9, 15], 0xF9)]
    {
        let cart = load(&png(2, ColorType::Indexed, depth, row, &vec![0; 3 << depth]));
        assert_eq!(region(&cart, Region::Tiles)[..2], [expected, 0], "depth {depth}");
        assert_warned(&cart, "keep their indices");
    }
}

#[test]
fn exact_colours_and_transparency_give_no_warning() {
    let doubled = |row: &[u8]| row.iter().flat_map(|&byte| [byte; 2]).collect::<Vec<_>>();
    let rgb = [0xb1, 0x3e, 0x53, 0x1a, 0x1c, 0x2c];
    let rgba = [0xb1, 0x3e, 0x53, 255, 255, 0, 255, 0];
    for file in [
        png(2, ColorType::Rgb, 8, &rgb, &[]),
        png(2, ColorType::Rgb, 16, &doubled(&rgb), &[]),
        png(2, ColorType::Rgba, 8, &rgba, &[]),
        png(2, ColorType::Rgba, 16, &doubled(&rgba), &[]),
        png(2, ColorType::Indexed, 8, &[16, 17], &[&[0; 48][..], &rgb].concat()),
    ] {
        let cart = load(&file);
        assert_eq!((region(&cart, Region::Tiles)[0], cart.warnings.as_slice()), (0x02, &[][..]));
    }
}

#[test]
fn greys_of_every_depth_take_the_nearest_colour_with_one_warning() {
    for file in [
        png(2, ColorType::Grayscale, 1, &[0x80], &[]),
        png(2, ColorType::Grayscale, 2, &[0xC0], &[]),
        png(2, ColorType::Grayscale, 4, &[0xF0], &[]),
        png(2, ColorType::Grayscale, 8, &[255, 0], &[]),
        png(2, ColorType::Grayscale, 16, &[255, 255, 0, 0], &[]),
        png(2, ColorType::GrayscaleAlpha, 8, &[255, 255, 255, 0], &[]),
        png(2, ColorType::GrayscaleAlpha, 16, &[255, 255, 255, 255, 0, 0, 255, 255], &[]),
    ] {
        let cart = load(&file);
        assert_eq!(region(&cart, Region::Tiles)[0], 0x0C);
        assert_warned(&cart, "#ffffff at 0,0");
    }
}

#[test]
fn a_small_interlaced_sheet_keeps_16_tiles_to_a_row() {
    let colour = |x: usize, y: usize| (1 + x / 8 + y / 8 * 2) as u8;
    let passes = [
        (0, 0, 8, 8),
        (4, 0, 8, 8),
        (0, 4, 4, 8),
        (2, 0, 4, 4),
        (0, 2, 2, 4),
        (1, 0, 2, 2),
        (0, 1, 1, 2),
    ];
    let mut rows = Vec::new();
    for (left, top, across, down) in passes {
        for y in (top..16).step_by(down) {
            rows.push(0);
            let pixels: Vec<u8> = (left..16).step_by(across).map(|x| colour(x, y)).collect();
            rows.extend(pixels.chunks(2).map(|pair| pair[0] << 4 | pair[1]));
        }
    }
    let chunk = |name: &[u8], data: &[u8]| {
        let crc = crc32fast::hash(&[name, data].concat());
        [&(data.len() as u32).to_be_bytes(), name, data, &crc.to_be_bytes()].concat()
    };
    let file = [
        b"\x89PNG\r\n\x1a\n".to_vec(),
        chunk(b"IHDR", &[0, 0, 0, 16, 0, 0, 0, 16, 4, 3, 0, 0, 1]),
        chunk(b"PLTE", &[0; 48]),
        chunk(b"IDAT", &miniz_oxide::deflate::compress_to_vec_zlib(&rows, 1)),
        chunk(b"IEND", &[]),
    ];
    let cart = load(&file.concat());
    for (tile, byte) in [(0, 0x11), (1, 0x22), (2, 0), (16, 0x33), (17, 0x44)] {
        assert_eq!(region(&cart, Region::Tiles)[tile * 32..][..32], [byte; 32], "tile {tile}");
    }
}

#[test]
fn what_is_no_sheet_is_refused_with_the_cause() {
    let wide = png(129, ColorType::Grayscale, 8, &[0; 129], &[]);
    assert_refused(
        with_art("sprites", "a.png", &wide),
        "a.png: it is 129x1 pixels, over the limit",
    );
    let whole = png(1, ColorType::Grayscale, 8, &[0], &[]);
    assert_refused(with_art("sprites", "a.png", &whole[..45]), "ends early");
    assert_refused(with_art("sprites", "a.png", b"\xFF\xD8\xFF"), "a JPEG");
}
