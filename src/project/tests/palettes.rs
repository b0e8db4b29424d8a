//! Palettes and flags, and how a sheet's colours are matched to the palette.

use cartwheel_import::sheet;

use super::*;

const RED_THEN_BLUE: [u8; 6] = [255, 0, 0, 0, 16, 255];

fn palette(name: &str, file: impl AsRef<[u8]>) -> Result<Cart, LoadError> {
    with_art("palette", name, file.as_ref())
}

fn greys(count: u8) -> Vec<[u8; 3]> {
    (0..count).map(|level| [level; 3]).collect()
}

fn hex(colours: &[[u8; 3]]) -> String {
    colours.iter().map(|[r, g, b]| format!("{r:02x}{g:02x}{b:02x}\n")).collect()
}

/// One row of pixels. `clear` is the transparent index.
fn gif(table: &[u8], row: &[u8], clear: Option<u8>, frames: usize) -> Vec<u8> {
    let mut encoder = gif::Encoder::new(Vec::new(), row.len() as u16, 1, table).unwrap();
    let frame = gif::Frame::from_indexed_pixels(row.len() as u16, 1, row, clear);
    (0..frames).for_each(|_| encoder.write_frame(&frame).unwrap());
    encoder.into_inner().unwrap()
}

#[test]
fn every_text_format_reads_the_same_however_it_was_saved() {
    let texts = [
        ("p.hex", "ff0000\n0010FF\n"),
        ("p.hex", "; by me\n#FF0000, 0x0010ff // sky"),
        ("p.hex", "ff00000010ff"),
        ("p.hex", "#ff0000ff\n#0010FFFF\n"),
        ("p.hex", "ff0000\n0010ffff\n"),
        ("p.hex", "FFFF0000\nFF0010FF\n"),
        ("p.hex", ";paint.net Palette File\n00FF0000\nFF0010FF\n"),
        ("p.gpl", "GIMP Palette\nName: Two\nColumns: 4\n#\n255   0   0\t100 red\n0 16 255\n"),
        ("p.gpl", "GIMP Palette\nChannels: RGBA\n255 0 0 255 Red\n0 16 255 255\n"),
        ("p.pal", "JASC-PAL\n0100\n2\n255 0 0\n0 16 255\n"),
    ];
    let plain = Cart::from_bytes("a.lua", CODE.as_bytes()).unwrap();
    for (name, text) in texts {
        for file in as_editors_save(text).into_iter().chain([text.into()]) {
            let cart = palette(name, &file).unwrap();
            let (given, rest) = region(&cart, Region::Palettes).split_at(6);
            assert_eq!((given, cart.warnings.as_slice()), (&RED_THEN_BLUE[..], &[][..]), "{text}");
            assert_eq!(rest, &region(&plain, Region::Palettes)[6..], "the other colours stay");
        }
    }
}

#[test]
fn binary_palettes_and_pictures_give_their_colours_in_order() {
    let riff = b"RIFF\0\0\0\0PAL data\0\0\0\0\0\x03\x02\0\xff\0\0\0\0\x10\xff\0";
    let swatches = image::RgbImage::from_fn(4, 2, |x, _| {
        image::Rgb(RED_THEN_BLUE.as_chunks().0[x as usize / 2])
    });
    let mut png = std::io::Cursor::new(Vec::new());
    swatches.write_to(&mut png, image::ImageFormat::Png).unwrap();
    for cart in [
        palette("p.pal", riff),
        palette("p.pal", [&riff[..12], b"LIST\x05\0\0\0data!\0", &riff[12..]].concat()),
        palette("p.png", png.into_inner()),
        palette("p.gif", gif(&RED_THEN_BLUE, &[1, 0], None, 1)),
    ] {
        assert_eq!(region(&cart.unwrap(), Region::Palettes)[..6], RED_THEN_BLUE);
    }
    assert_refused(palette("p.pal", &riff[..30]), "holds no whole palette");
}

#[test]
fn an_alpha_that_could_be_at_either_end_gets_a_warning() {
    let cart = palette("p.hex", "ff0000ff").unwrap();
    assert_eq!(region(&cart, Region::Palettes)[..3], [255, 0, 0]);
    assert_warned(&cart, "taken as RRGGBBAA");
}

#[test]
fn an_indexed_picture_gives_the_colours_that_it_is_drawn_in() {
    let cart = palette("p.gif", gif(greys(32).as_flattened(), &[2, 21], None, 1)).unwrap();
    let expected = [&greys(15)[..], &[[21; 3]]].concat();
    assert_eq!((cart.banks()[0].colours(), cart.warnings.len()), (&expected[..], 0));
}

#[test]
fn a_range_of_flags_may_be_typed_in_several_ways() {
    let flags = |text: &str| with_art("flags", "f.txt", text.as_bytes());
    for text in ["0: 1 - 3 5", "0: 1 -3, 5", "0: 1- 3 5", "0: 1–3 5", "0: 1..3 5", "0 : 5 1 .. 3"]
    {
        assert_eq!(region(&flags(text).unwrap(), Region::Flags)[..7], [0, 1, 1, 1, 0, 1, 0]);
    }
    for text in ["0: 1 -", "0: - 3", "0: 1 - 3 - 5", "0: 1, - 3", "0: 1...3"] {
        assert_refused(flags(text), "is not a sprite from 0 to 511");
    }
}

#[test]
fn only_32_colours_reach_the_overlay() {
    let both = palette("p.hex", hex(&greys(32))).unwrap();
    assert_eq!(region(&both, Region::Palettes), greys(32).as_flattened());
    let too_many = palette("p.hex", hex(&greys(20))).unwrap();
    assert_eq!(region(&too_many, Region::Palettes)[45..], [&[15; 3][..], &[0; 48]].concat());
    assert_warned(&too_many, "it has 20 colours");
}

#[test]
fn a_bad_colour_is_named_with_its_line() {
    assert_refused(palette("p.hex", "ff0000\nff00"), "p.hex:2: `ff00` is not a colour");
    assert_refused(palette("p.hex", "ff0000f"), "`ff0000f` is not a colour");
    assert_refused(palette("p.gpl", "GIMP Palette\n1 2 256"), "p.gpl:2: `1 2 256` is not a colour");
    assert_refused(palette("p.pal", "JASC-PAL\n0100\n3\n1 2 3"), "p.pal:3: the number of colours");
    assert_refused(palette("p.hex", "; none\n"), "it has no colours");
    assert_refused(palette("p.hex", "000000\n".repeat(4097)), "p.hex:4097: this is over the limit");
}

/// The colours of a sheet's first four pixels under a palette of greys, whose 5 repeats its 2.
fn matched(file: &[u8]) -> ([u8; 4], Vec<String>) {
    let (mut colours, mut warnings) = (greys(16), Vec::new());
    colours[5] = colours[2];
    let bytes = sheet::read(file, &colours, Default::default(), &mut warnings).unwrap().bytes;
    let pixels = [0, 1, 2, 3].map(|at| cartwheel_machine::ram::nibble(&bytes, at));
    (pixels, warnings.iter().map(|it| it.describe("s.gif")).collect())
}

#[test]
fn a_sheet_in_the_carts_colours_shows_them_whatever_its_indices() {
    let shuffled = [9, 7, 3, 8, 0, 2, 6, 200].map(|level| [level; 3]);
    let sheet = |row: &[u8], clear| matched(&gif(shuffled.as_flattened(), row, clear, 1));
    assert_eq!(sheet(&[0, 1, 2, 5], None), ([9, 7, 3, 5], vec![]));
    // A transparent pixel is 0, unless its index already has the right colour.
    assert_eq!(sheet(&[7, 1, 1, 1], Some(7)), ([0, 7, 7, 7], vec![]));
    assert_eq!(sheet(&[6, 1, 1, 1], Some(6)), ([6, 7, 7, 7], vec![]));

    let (pixels, warnings) = sheet(&[0, 1, 2, 7], None);
    assert_eq!(pixels, [0, 1, 2, 7]);
    assert!(
        matches!(&warnings[..], [it] if it.contains("#c8c8c8 at 3,0") && it.contains("-- palette:"))
    );
}

#[test]
fn an_animated_gif_gives_its_first_frame_with_a_warning() {
    let (pixels, warnings) = matched(&gif(greys(4).as_flattened(), &[3, 2, 1, 0], None, 2));
    assert_eq!(pixels, [3, 2, 1, 0]);
    assert_eq!(warnings, ["s.gif: it is an animation, and only its first frame is used"]);
    assert_refused(with_art("tiles", "s.gif", &gif(&[0; 6], &[0; 129], None, 1)), "128x128");
}

#[test]
fn flags_read_the_same_however_they_were_saved() {
    let text = "# walls\n0: 1-2, 511 -- and the last\n\n7:2\n0: 4\n";
    for file in as_editors_save(text).into_iter().chain([text.into()]) {
        let cart = with_art("flags", "f.txt", &file).unwrap();
        let flags = region(&cart, Region::Flags);
        assert_eq!((&flags[..6], flags[511]), (&[0, 1, 129, 0, 1, 0][..], 1));
    }
}

#[test]
fn a_bad_flag_is_named_with_its_line() {
    let flags = |text: &str| with_art("flags", "f.txt", text.as_bytes());
    assert_refused(flags("0: 1\n8: 1"), "f.txt:2: `8` is not a flag from 0 to 7");
    assert_refused(flags("1 2 3"), "is not a line such as `0: 1-15 32`");
    for word in ["512", "9-3", "1-512", "-1", "a", "1-2-3", "0-18446744073709551615"] {
        assert_refused(flags(&format!("0: {word}")), &format!("`{word}` is not a sprite"));
    }
}
