//! Reloading on other people's carts, which are not part of this repository.

use std::fs;

use cartwheel::{Bundle, Cart, Tape};

use super::boot;

const FRAMES: u64 = 300;
const EDIT: &str = "-- A comment moves every line.\nfunction never_called(x) return x + 1 end\n";

fn first_difference(path: &std::path::Path, tape: &Tape) -> Result<(), Box<dyn std::error::Error>> {
    let text = Bundle::new(&Cart::load(path)?)?.to_lua();
    let cart = Cart::from_bytes("cart.lua", &text)?;
    let (mut plain, mut reloaded) = (boot(&cart), boot(&cart));
    for frame in 1..=FRAMES {
        if frame == FRAMES / 2 {
            reloaded.reload(&Cart::from_bytes("cart.lua", &[EDIT.as_bytes(), &text].concat())?)?;
        }
        plain.tick(&tape.input(frame))?;
        reloaded.tick(&tape.input(frame))?;
        if plain.picture() != reloaded.picture() || plain.sound_digest() != reloaded.sound_digest()
        {
            return Err(format!("frame {frame} differs").into());
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a folder of carts in CARTS, and a tape in TAPE"]
fn an_edit_that_does_nothing_changes_no_frame_of_any_cart() {
    let [folder, tape] = ["CARTS", "TAPE"].map(|name| std::env::var(name).expect(name));
    let tape = Tape::load(tape).unwrap();
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let carts: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end != "digest")).collect();
    let misses: Vec<_> = carts
        .iter()
        .filter_map(|cart| {
            Some(format!("{}: {}", cart.display(), first_difference(cart, &tape).err()?))
        })
        .collect();
    println!("{} of {} carts hold", carts.len() - misses.len(), carts.len());
    assert!(!carts.is_empty() && misses.is_empty(), "{}", misses.join("\n"));
}
