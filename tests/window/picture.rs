//! What the window shows, on each way of drawing it.

use std::process::Command;

use image::RgbImage;

use super::desktop::{Desktop, Player, eventually};

/// A still picture with a border, fine detail, and every level of each colour channel.
const STILL: &str = "-- title: Still \x1b[31m life
function TIC()
  for y=0,135 do for x=0,239 do pix(x,y,(x*x+y*3)%16) end end
  poke(0x3FF8,9)
end
function SCN(row) for i=0,5 do poke(0x3FC0+i,(row+i*120)%256) end end
";

/// Waits for the headless frame, enlarged by `scale` in the middle of a window of this size.
#[track_caller]
fn shows_the_frame(player: &Player, frame: &RgbImage, (width, height): (u32, u32), scale: u32) {
    let (left, top) = ((width - 256 * scale) / 2, (height - 144 * scale) / 2);
    let expected = RgbImage::from_fn(width, height, |x, y| {
        let inside = x.checked_sub(left).zip(y.checked_sub(top));
        let pixel = inside.and_then(|(x, y)| frame.get_pixel_checked(x / scale, y / scale));
        *pixel.unwrap_or(frame.get_pixel(0, 0))
    });
    player.shows("the headless frame", |shot| *shot == expected);
}

fn shows_the_headless_frame_at_any_size(set_up: impl Fn(&mut Command) -> &mut Command) {
    let desktop = Desktop::with(STILL);
    assert!(desktop.headless("--frames 2 --screenshot frame.png --border").status.success());
    let frame = desktop.image("frame.png");
    let mut command = desktop.cartwheel("game.lua --scale 3");
    set_up(&mut command);
    let player = desktop.open(command);
    shows_the_frame(&player, &frame, (768, 432), 3);
    desktop.xdotool(&format!("windowsize {} 600 400", player.window));
    shows_the_frame(&player, &frame, (600, 400), 2);
    // The menu is drawn on a finer canvas, which must give way again.
    let bare = player.shows("anything", |_| true);
    player.press("Escape");
    player.shows("the menu", |shot| *shot != bare);
    player.press("Escape");
    shows_the_frame(&player, &frame, (600, 400), 2);
}

fn without_drivers(command: &mut Command) -> &mut Command {
    command.env("WGPU_BACKEND", "vulkan").env("VK_ICD_FILENAMES", "no-such-driver.json")
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_gpu_shows_the_headless_frame() {
    shows_the_headless_frame_at_any_size(|command| command.args(["--renderer", "gpu"]));
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn software_shows_the_headless_frame_when_there_is_no_gpu_driver() {
    shows_the_headless_frame_at_any_size(without_drivers);
    let desktop = Desktop::with(STILL);
    let mut command = desktop.cartwheel("game.lua --renderer gpu");
    without_drivers(&mut command);
    let mut player = desktop.start(command);
    player.says("--renderer software");
    assert_eq!(player.exit_code(), Some(2));
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn software_shows_the_headless_frame_in_place_of_an_emulated_gpu() {
    shows_the_headless_frame_at_any_size(|command| command);
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn resizing_while_the_gpu_draws_never_freezes_the_window() {
    let desktop = Desktop::with("n=0 function TIC() n=n+1 cls(key(17) and 12 or n%8) end");
    let mut player = desktop.play("--renderer gpu");
    for step in 0..120 {
        let pause = f64::from(step % 30) * 0.003;
        desktop.xdotool(&format!("windowsize {} {} 400 sleep {pause}", player.window, 600 + step));
    }
    desktop.xdotool("keydown q");
    player.shows("the next frame", |shot| shot.get_pixel(300, 200).0 == [0xF4; 3]);
    player.quit();
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_window_has_the_carts_title_goes_full_screen_and_closes() {
    let desktop = Desktop::with(STILL);
    desktop.headless("--frames 2 --screenshot frame.png --border");
    let _manager = desktop.manage_windows();
    let mut player = desktop.play("");
    let title = desktop.xdotool(&format!("getwindowname {}", player.window));
    assert_eq!(title, r"Still \x1b[31m life");
    player.press("F11");
    shows_the_frame(&player, &desktop.image("frame.png"), (1280, 800), 5);
    player.press("alt+Return");
    shows_the_frame(&player, &desktop.image("frame.png"), (512, 288), 2);
    player.press("alt+F4");
    assert_eq!(player.exit_code(), Some(0));
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_capture_keys_save_the_carts_picture_without_overlays() {
    let desktop = Desktop::with(&format!("{STILL} function OVR() trace('drawn') end"));
    desktop.headless("--frames 2 --screenshot frame.png");
    let mut player = desktop.play("");
    (0..2).for_each(|_| drop(player.traces("drawn")));
    player.press("F3 F12 F9");
    player.says("saved game-1.png");
    player.says("saved game-1.gif");
    assert!(desktop.image("game-1.png") == desktop.image("frame.png"));
    let gif = gif::Decoder::new(std::fs::File::open(desktop.path("game-1.gif")).unwrap()).unwrap();
    assert_eq!((gif.width(), gif.height()), (240, 136));
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn exit_ends_the_process_with_status_0() {
    let desktop = Desktop::with("function TIC() trace('bye') exit() end");
    assert_eq!(desktop.start(desktop.cartwheel("game.lua")).exit_code(), Some(0));
    eventually("the trace", || (desktop.read("stdout") == "bye\n").then_some(()));
}

#[test]
fn with_no_display_it_names_the_headless_command() {
    let desktop = Desktop::without_display();
    desktop.write("game.lua", STILL);
    let mut player = desktop.start(desktop.cartwheel("game.lua"));
    assert_eq!(player.exit_code(), Some(2));
    player.says("no display");
    let command = player.says("--headless");
    let mut advised = desktop.cartwheel(command.trim().strip_prefix("cartwheel").unwrap());
    assert!(advised.status().unwrap().success());
}
