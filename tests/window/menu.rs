//! The pause menu, and saved games.

use super::desktop::{Desktop, eventually};

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn the_menu_stops_time_and_calls_menu() {
    for clock in ["frames", "wall"] {
        let desktop = Desktop::with(
            "-- menu: EASY HARD
function TIC() cls(12) before=time() trace('playing') end
function MENU(entry) trace('picked '..entry..' after '..math.floor(time()-before)) end",
        );
        let mut player = desktop.play(&format!("--clock {clock}"));
        player.shows("the game", |shot| shot.get_pixel(20, 20).0 == [0xF4; 3]);
        player.press("Escape F12");
        player.says("saved game-1.png");
        let (traced, opened) = (desktop.read("stdout"), std::time::Instant::now());
        eventually("time to pass", || (opened.elapsed().as_secs() >= 2).then_some(()));
        assert_eq!(desktop.read("stdout"), traced);
        player.press("Down Down Return");
        let picked = player.traces("picked");
        let gap: u32 = picked.strip_prefix("picked 1 after ").unwrap().parse().unwrap();
        assert!(gap < if clock == "wall" { 1000 } else { 17 }, "{picked}");
        player.traces("playing");
    }
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_cart_that_reads_escape_gets_it_and_f1_opens_the_menu() {
    let desktop = Desktop::with(
        "function BOOT() trace('boot') end
function TIC() cls(12) if keyp(66) then trace('escape') end end",
    );
    let mut player = desktop.play("");
    player.shows("the game", |shot| shot.get_pixel(20, 20).0 == [0xF4; 3]);
    player.press("Escape");
    player.traces("escape");
    player.press("F1 Down Return");
    player.traces("boot");
    player.quit();
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_volume_set_in_the_menu_is_kept() {
    let desktop = Desktop::with("function TIC() end");
    let mut player = desktop.play("");
    player.press("Escape Down Down Left Left Left Right Escape");
    player.quit();
    assert_eq!(desktop.read(".config/cartwheel/config.toml"), "volume = 80\n");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_score_survives_quitting_a_kill_and_a_tape() {
    let desktop = Desktop::with(
        "trace('loaded '..pmem(0))
function TIC() if btnp(4) then pmem(0,pmem(0)+1) trace('scored '..pmem(0)) end end",
    );
    let stored = || {
        let file = std::fs::read_dir(desktop.path(".local/share/cartwheel/saves")).ok()?;
        let save = file.flatten().find(|file| file.path().extension() == Some("pmem".as_ref()))?;
        Some(std::fs::read(save.path()).unwrap()[0])
    };
    let mut player = desktop.play("");
    player.traces("loaded 0");
    player.press("z");
    player.traces("scored 1");
    player.quit();

    let mut player = desktop.play("");
    player.traces("loaded 1");
    player.press("z");
    eventually("the save", || stored().filter(|&score| score == 2));
    player.process.signal("KILL");
    assert_eq!(player.exit_code(), None);

    desktop.write("five.tape", "1 a\n2\n3 a\n4\n5 a\n6\n7 a\n8\n9 a\n10\n");
    let mut player = desktop.play("--input five.tape");
    player.traces("loaded 0");
    player.traces("scored 5");
    player.quit();
    assert_eq!(desktop.play("").traces("loaded"), "loaded 2");
}

#[test]
#[ignore = "needs Xvfb; run .ci/window"]
fn a_minimised_game_stands_still() {
    let desktop = Desktop::with("n=0 function TIC() n=n+1 trace(n) end");
    let _manager = desktop.manage_windows();
    let mut player = desktop.play("");
    player.traces("1");
    desktop.xdotool(&format!("windowminimize --sync {}", player.window));
    let mut last = (0, std::time::Instant::now());
    let frames = eventually("a second without a frame", || {
        let frames = desktop.read("stdout").lines().count();
        if frames != last.0 {
            last = (frames, std::time::Instant::now());
        }
        (last.1.elapsed().as_secs() >= 1).then_some(frames)
    });
    desktop.xdotool(&format!("windowactivate {}", player.window));
    player.traces(&(frames + 1).to_string());
}
