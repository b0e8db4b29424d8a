//! The keyboard and the mouse.

use super::desktop::{Desktop, eventually};

/// Traces the buttons and the keys whenever they change.
const KEYS: &str = "
function TIC()
  local now='buttons '..btn()..' keys '..peek(0xFF88)..','..peek(0xFF89)..'.'
  if now~=last then trace(now) last=now end
end";

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn keys_reach_the_cart_and_the_shortest_tap_counts() {
    for renderer in ["gpu", "software"] {
        let desktop = Desktop::with(KEYS);
        let mut player = desktop.play(&format!("--renderer {renderer}"));
        player.traces("buttons 0");
        desktop.xdotool("keydown Right keydown q");
        player.traces("buttons 8 keys 17,61.");
        desktop.xdotool("keyup Right keyup q");
        player.traces("buttons 0 keys 0,0.");
        for _ in 0..5 {
            player.press("--delay 0 z");
            assert_eq!(player.traces("buttons"), "buttons 16 keys 26,0.");
            assert_eq!(player.traces("buttons"), "buttons 0 keys 0,0.");
        }
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn keys_are_read_by_position_in_any_layout() {
    let desktop = Desktop::with(KEYS);
    assert!(desktop.command("setxkbmap", "de").status().unwrap().success());
    let mut player = desktop.play("");
    player.traces("buttons 0");
    // X11's code for the key beside the left Shift, which types Y on a German keyboard.
    player.press("52");
    assert_eq!(player.traces("buttons"), "buttons 16 keys 26,0.");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn losing_focus_releases_the_keys() {
    let desktop = Desktop::with(KEYS);
    let mut player = desktop.play("");
    desktop.xdotool("keydown Left");
    player.traces("buttons 4");
    let root = desktop.xdotool("search --maxdepth 0 --name .*");
    desktop.xdotool(&format!("windowfocus {root}"));
    player.traces("buttons 0 keys 0,0.");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_config_file_remaps_keys_and_sets_the_scale() {
    let desktop = Desktop::with(KEYS);
    desktop.write(".config/cartwheel/config.toml", "scale = 1\n[keys]\na = 'space'\np2.up = 'i'\n");
    let mut player = desktop.open(desktop.cartwheel("game.lua"));
    player.shows("a small window", |shot| shot.dimensions() == (256, 144));
    for (key, seen) in
        [("space", "buttons 16 keys 48"), ("z", "buttons 0 keys 26"), ("i", "buttons 256")]
    {
        player.press(key);
        player.traces(seen);
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_mouse_is_in_screen_pixels_and_wears_the_carts_cursor() {
    let desktop = Desktop::with(&format!(
        "function TIC()
  cls(0) poke(0x3FFB,1)
  local now=string.format('%d,%d %s %s %s %d %d',mouse())
  if now~=last then trace(now) last=now end
end
-- <SPRITES>
-- 001:2{}
-- </SPRITES>
",
        "0".repeat(63)
    ));
    let mut player = desktop.play("");
    player.traces("247,251");
    player.point_at(2 * (100 + 8), 2 * (50 + 4));
    player.traces("100,50 false false false 0 0");
    player.shows("the cursor", |shot| {
        let marked = shot.enumerate_pixels().filter(|(.., pixel)| *pixel != shot.get_pixel(0, 0));
        marked.map(|(x, y, _)| (x, y)).eq([(216, 108), (217, 108), (216, 109), (217, 109)])
    });
    desktop.xdotool("click 3");
    player.traces("100,50 false false true 0 0");
    desktop.xdotool("click 4");
    player.traces("100,50 false false false 0 1");
    player.point_at(0, 0);
    player.traces("-8,-4");
    player.point_at(700, 500);
    player.traces("247,251");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn relative_mode_captures_the_pointer_and_the_menu_frees_it() {
    let desktop = Desktop::with(
        "x,y=0,0
function BOOT() poke(0xFF87,128) end
function TIC()
  local dx,dy=mouse()
  if started and (dx~=0 or dy~=0) then x,y=x+dx,y+dy trace('moved '..x..','..y) end
  started=true
end",
    );
    let mut player = desktop.play("");
    let pointer_x =
        || desktop.xdotool("getmouselocation")[2..].split(' ').next()?.parse::<u32>().ok();
    eventually("the capture", || pointer_x().filter(|&x| x < 512));
    desktop.xdotool("mousemove_relative -- -30 -20");
    player.traces("moved -30,-20");
    player.press("Escape");
    eventually("the release", || {
        desktop.xdotool("mousemove 1000 700");
        pointer_x().filter(|&x| x == 1000)
    });
}

/// Opening a window on X11 sets the process's locale, in which C's `toupper` would differ.
#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn letters_are_those_of_ascii_under_a_turkish_locale() {
    let code =
        r"function TIC() trace(('i'):upper() .. ('I'):lower() .. tostring(('\231'):find '%a')) end";
    let desktop = Desktop::with(code);
    let made = desktop.command("localedef", "-i tr_TR -f ISO-8859-9 ./tr_TR.ISO-8859-9").status();
    assert!(made.unwrap().success());
    let mut command = desktop.cartwheel("game.lua --frames 1");
    command.env("LOCPATH", desktop.path("")).env("LC_ALL", "tr_TR.ISO-8859-9");
    assert_eq!(desktop.start(command).exit_code(), Some(0));
    assert_eq!(desktop.read("stdout"), "Iinil\n");
}
