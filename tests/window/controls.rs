//! A game's `button` tags, the second player's keys, keyboard layouts and the Controls page.

use super::desktop::{Desktop, Player, eventually};

/// Traces the buttons whenever some go down.
const BUTTONS: &str = "
function BOOT() trace('started') end
function TIC() cls(12) if btnp() ~= 0 then trace('buttons '..btn()) end end";
const A: u32 = 1 << 4;
const B: u32 = 1 << 5;
const Y: u32 = 1 << 7;
const CONTROLS: &str = ".config/cartwheel/controls";
/// The keys that lead from the game to the key of player 1's Button A.
const TO_BUTTON_A: &str = "Escape Down Down Down Down Return Down Down Down Down";

/// Presses a key, and gives the buttons that the cart next sees.
#[track_caller]
fn buttons(player: &mut Player, key: &str) -> u32 {
    player.press(key);
    player.traces("buttons")["buttons ".len()..].parse().unwrap()
}

/// Closes both pages of the menu. A tap counts only once the game is running again.
fn resume(player: &Player) {
    player.press("Escape");
    player.shows("the menu", |shot| shot.get_pixel(2, 140).0 != [0xF4; 3]);
    player.press("Escape");
    player.shows("the game", |shot| shot.get_pixel(100, 100).0 == [0xF4; 3]);
}

fn controls_file(desktop: &Desktop) -> String {
    let file = std::fs::read_dir(desktop.path(CONTROLS)).unwrap().next().unwrap().unwrap();
    format!("{CONTROLS}/{}", file.file_name().display())
}

fn started(mut player: Player) -> Player {
    player.traces("started");
    player
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn player_two_has_keys_until_the_cart_reads_them_itself() {
    let desktop = Desktop::with(&BUTTONS.replace("cls(12)", "if btn(5) then key(10) end"));
    let mut player = started(desktop.play(""));
    let all = ["i", "k", "j", "l", "v", "b", "f", "g"].map(|key| buttons(&mut player, key));
    assert_eq!(all, std::array::from_fn(|n| 1 << (8 + n)));
    assert_eq!(buttons(&mut player, "x"), B);
    eventually("J to be the cart's", || {
        let first = buttons(&mut player, "j z");
        if first & A == 0 {
            player.traces("buttons");
        }
        (first == A).then_some(())
    });
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_tag_binds_keys_and_an_edit_to_it_applies_at_once() {
    let desktop = Desktop::with(&format!("-- button.a: hop [space]{BUTTONS}"));
    let mut player = started(desktop.play(""));
    assert_eq!([buttons(&mut player, "space"), buttons(&mut player, "z s")], [A, Y]);
    desktop.write("game.lua", &format!("-- button.b: brake [space]{BUTTONS}"));
    player.says("reloaded");
    eventually("the new tag", || (buttons(&mut player, "space") == B).then_some(()));
    assert_eq!(buttons(&mut player, "z"), A);
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_key_marked_z_is_button_a_on_german_and_french_keyboards() {
    // X11's codes for the keys that a US keyboard calls Y and W.
    for (layout, marked_z) in [("de", "29"), ("fr", "25")] {
        let desktop = Desktop::with(BUTTONS);
        assert!(desktop.command("setxkbmap", layout).status().unwrap().success());
        let mut player = started(desktop.play(""));
        assert_eq!([buttons(&mut player, marked_z), buttons(&mut player, "x")], [A, B]);
        // The key beside L, which is marked ö or M.
        player.press(&format!("{TO_BUTTON_A} Return 47"));
        resume(&player);
        assert_eq!(buttons(&mut player, "47"), A);
        let kept = desktop.read(&controls_file(&desktop));
        let mark = if layout == "de" { "semicolon = \"ö\"" } else { "semicolon = \"m\"" };
        assert!(kept.contains("p1.a = [\"semicolon\"]") && kept.contains(mark), "{kept}");
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_swap_by_keys_survives_a_restart_and_a_build_and_is_for_that_game_only() {
    let desktop = Desktop::with(&format!("-- title: Moth{BUTTONS}"));
    desktop.write("other.lua", &format!("-- title: Racer{BUTTONS}"));
    let z_and_x = |player: &mut Player| [buttons(player, "z"), buttons(player, "x")];
    let mut player = started(desktop.play(""));
    player.press(&format!("{TO_BUTTON_A} Return x"));
    resume(&player);
    assert_eq!(z_and_x(&mut player), [B, A]);
    player.quit();
    assert_eq!(z_and_x(&mut started(desktop.play(""))), [B, A]);
    assert_eq!(z_and_x(&mut started(desktop.open(desktop.cartwheel("other.lua")))), [A, B]);

    assert!(desktop.cartwheel("build game.lua --exe -o game").output().unwrap().status.success());
    let built =
        || started(desktop.open(desktop.command(desktop.path("game").to_str().unwrap(), "")));
    let mut player = built();
    assert_eq!(z_and_x(&mut player), [B, A]);
    player.press(&format!("{TO_BUTTON_A} Return q Escape Escape"));
    player.quit();
    assert_eq!(buttons(&mut built(), "q"), A);
    assert!(!desktop.path(".config/cartwheel/config.toml").exists());
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_mouse_rebinds_a_key_of_player_two_and_resets_it() {
    let desktop = Desktop::with(BUTTONS);
    let mut player = started(desktop.play(""));
    let click = |player: &Player, x, y| {
        player.point_at(x, y);
        desktop.xdotool("click 1");
    };
    let open_page = |player: &Player| {
        let is_selected =
            |x, y| move |shot: &image::RgbImage| shot.get_pixel(x, y).0 == [0x33, 0x3C, 0x57];
        player.press("Escape");
        player.shows("the menu", is_selected(150, 57));
        click(player, 100, 105);
        player.shows("the Controls page", is_selected(250, 93));
    };
    open_page(&player);
    click(&player, 186, 57);
    click(&player, 250, 141);
    player.press("q");
    resume(&player);
    assert_eq!([buttons(&mut player, "q"), buttons(&mut player, "v z")], [A << 8, A]);

    open_page(&player);
    click(&player, 100, 201);
    resume(&player);
    assert_eq!(buttons(&mut player, "v"), A << 8);
    player.quit();
    assert_eq!(buttons(&mut started(desktop.play("")), "v"), A << 8);
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_damaged_file_of_controls_is_reported_and_left_alone() {
    let desktop = Desktop::with(BUTTONS);
    let mut player = started(desktop.play(""));
    player.press(&format!("{TO_BUTTON_A} Return q Escape Escape"));
    player.quit();
    desktop.write(&controls_file(&desktop), "[keys]\na = 'spcae'\n");
    let mut player = started(desktop.play(""));
    assert!(player.says("your controls are not in use").contains("did you mean `space`?"));
    player.press(&format!("{TO_BUTTON_A} Return w"));
    player.says("last only until you quit");
    resume(&player);
    assert_eq!(buttons(&mut player, "w"), A);
    assert_eq!(desktop.read(&controls_file(&desktop)), "[keys]\na = 'spcae'\n");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_play_in_which_the_bindings_change_is_replayed_to_the_same_picture() {
    // The picture depends on every frame's buttons, keys and key map.
    let cart = BUTTONS.replace(
        "cls(12)",
        "cls(12) sum = (sum or 0) * 31 + btn() + peek(0xFF88) * 7 + peek(0x14E04 + 4) print(sum)",
    );
    let desktop = Desktop::with(&format!("-- button.y: [space]{cart}"));
    let mut player = started(desktop.play("--record play.tape --reload replay"));
    assert_eq!([buttons(&mut player, "space"), buttons(&mut player, "v")], [Y, A << 8]);
    player.press(&format!("{TO_BUTTON_A} Return x"));
    resume(&player);
    assert_eq!([buttons(&mut player, "z"), buttons(&mut player, "x")], [B, A]);
    player.press("F6 F7 F7 F7 F6");
    desktop.write("game.lua", &format!("-- button.y: [c]{cart}"));
    player.says("replayed");
    eventually("the new tag", || (buttons(&mut player, "c z") & Y != 0).then_some(()));
    player.press("b");
    eventually("the last key", || desktop.read("play.tape").contains("p2.b").then_some(()));
    player.press("F6 F12");
    player.says("saved game-1.png");
    player.press("shift+F5");
    player.says("replayed");
    player.press("F12");
    player.says("saved game-2.png");
    player.quit();

    assert!(desktop.headless("--input play.tape --screenshot last.png").status.success());
    for shot in ["game-1.png", "game-2.png"] {
        assert!(desktop.image(shot) == desktop.image("last.png"), "{shot}");
    }
    let tape = desktop.read("play.tape");
    let mapped: Vec<_> = tape.lines().filter(|line| line.starts_with("keymap")).collect();
    assert_eq!(mapped, ["keymap y=key.space"], "{tape}");
}
