//! The mark, by its key and at the prompt.

use std::io::Write;
use std::process::Stdio;

use super::desktop::Desktop;

const CART: &str = "STEP = 1
x = 0
function TIC()
  cls(12)
  if btnp(4) then x = x + STEP trace('x is '..x) end
end";

fn has_label(shot: &image::RgbImage) -> bool {
    shot.pixels().any(|pixel| pixel.0 == [0x41, 0xA6, 0xF6])
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn its_key_sets_and_clears_it_and_a_save_or_f5_goes_back_to_it() {
    for mode in ["keep", "replay"] {
        let desktop = Desktop::with(CART);
        let mut player = desktop.play(&format!("--reload {mode}"));
        player.press("z");
        player.traces("x is 1");
        player.press("shift+F6");
        player.says("the mark is at frame");
        player.shows("the mark", has_label);
        player.press("z");
        player.traces("x is 2");
        desktop.write("game.lua", &CART.replace("STEP = 1", "STEP = 5"));
        assert_eq!(player.traces("x is"), "x is 6");
        player.says("from the mark");
        player.press("F5");
        player.says("reloaded at the mark");
        player.press("z");
        assert_eq!(player.traces("x is"), "x is 6");
        player.press("shift+F6");
        player.shows("no mark", |shot| !has_label(shot));
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_prompt_sets_and_clears_it_even_where_saves_do_nothing() {
    let desktop = Desktop::with(CART);
    let mut command = desktop.cartwheel("game.lua --prompt --reload off --scale 2");
    command.stdin(Stdio::piped());
    let mut player = desktop.open(command);
    let mut keys = player.process.0.stdin.take().unwrap();
    writeln!(keys, ":mark\n:frame +5\nx = x + STEP\n'typed'").unwrap();
    player.traces("typed");
    desktop.write("game.lua", &CART.replace("STEP = 1", "STEP = 5"));
    player.press("shift+F5");
    player.says("frames from the mark");
    writeln!(keys, "'x is '..x\n:unmark\n:unmark").unwrap();
    player.traces("x is 5");
    player.says("the mark is cleared");
    player.traces("there is no mark");
}
