//! `.tic` and PNG carts that are damaged or made to be costly.

use cartwheel_machine::cart::bank::SWEETIE_16;
use cartwheel_machine::cart::{CODE_LIMIT, png_cart};
use miniz_oxide::deflate::compress_to_vec_zlib;

use super::*;

fn chunk(kind: u8, data: &[u8]) -> Vec<u8> {
    let [low, high] = u16::try_from(data.len()).unwrap().to_le_bytes();
    [&[kind, low, high, 0], data].concat()
}

fn picture(side: u32, payload: Option<&[u8]>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, side, 1).write_header().unwrap();
    writer.write_image_data(&vec![0; side as usize]).unwrap();
    if let Some(payload) = payload {
        writer.write_chunk(png::chunk::ChunkType(*b"caRt"), payload).unwrap();
    }
    drop(writer);
    file
}

#[test]
fn a_tic_reads_as_if_zeros_followed_it() {
    let cart = Cart::from_bytes("a.tic", &[&chunk(5, b"x=1")[..], &[0x11]].concat()).unwrap();
    assert_eq!(region(&cart, Region::Palettes)[..48], SWEETIE_16);
    assert!(cart.warnings.is_empty());
    let cut = Cart::from_bytes("a.tic", &chunk(5, b"x=1234")[..7]).unwrap();
    assert_eq!(cut.code(), b"x=1");
    assert_warned(&cut, "ends 3 bytes early");
}

#[test]
fn compressed_code_stops_at_the_code_limit() {
    let bomb = compress_to_vec_zlib(&vec![b' '; 4 * CODE_LIMIT], 6);
    assert_eq!(Cart::from_bytes("a.tic", &chunk(16, &bomb)).unwrap().code().len(), CODE_LIMIT);
}

#[test]
fn costly_files_name_the_limit_that_they_pass() {
    assert_refused(Cart::from_bytes("a.tic", &chunk(4, &[]).repeat(100_000)), "512 chunks");
    let bomb = compress_to_vec_zlib(&vec![0; 2 << 20], 1);
    assert_refused(Cart::from_bytes("a.png", &picture(1, Some(&bomb))), "1445320 bytes");
    assert_refused(
        Cart::from_bytes("a.png", &picture(5000, None)),
        "5000x1 pixels, over the limit",
    );
}

#[test]
fn a_png_without_a_whole_cart_is_refused() {
    assert_refused(Cart::from_bytes("a.png", &picture(16, None)), "holds no cart");
    let payload = compress_to_vec_zlib(&chunk(5, b"x=1"), 6);
    assert!(Cart::from_bytes("a.png", &picture(1, Some(&payload))).is_ok());
    let without_checksum = picture(1, Some(&payload[..payload.len() - 4]));
    assert_refused(Cart::from_bytes("a.png", &without_checksum), "damaged");
}

#[test]
fn a_written_png_outlives_the_loss_of_its_chunk() {
    let cart = Cart::from_bytes("a.lua", CODE.as_bytes()).unwrap();
    let file = png_cart::write(&cart.contents, image::RgbaImage::new(256, 256));
    let mut stripped = std::io::Cursor::new(Vec::new());
    image::load_from_memory(&file)
        .unwrap()
        .write_to(&mut stripped, image::ImageFormat::Png)
        .unwrap();
    assert!(Cart::from_bytes("a.png", stripped.get_ref()).unwrap().contents == cart.contents);
}
