//! What an author waits for: a test suite, a reload, and the cost of keeping history.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::{Cart, Console, Options, Timeline};

use crate::process::{CARTWHEEL, Cost, best_of, measure, measure_exit};
use crate::scaling::large_cart;
use crate::{Fallible, host, in_checkout};

const HISTORY: usize = 256 << 20;
const SAVES: u32 = 21;

pub fn report(rounds: u32) -> Fallible {
    println!("\n| what | result |\n|---|--:|");
    test_suite(rounds)?;
    for count in [100, 1000] {
        let cost = measure(
            Command::new(std::env::current_exe()?).args(["--reloads", &count.to_string()]),
        )?;
        println!("| peak memory over {count} reloads of the roguelike | {:.1} MB |", cost.memory);
    }
    let mut carts = vec![("a 200 KB cart".to_owned(), large_cart(200))];
    for name in ["movement", "collision", "gravity", "roguelike", "simulation"] {
        carts.push((name.into(), host::built_text(&in_checkout(&format!("carts/{name}.lua")))?));
    }
    let has_window = cfg!(feature = "window") && std::env::var_os("DISPLAY").is_some();
    let (way, latency): (_, fn(&Path, &str) -> _) = if has_window {
        ("in a window", window_latency)
    } else {
        ("without a window or watcher", library_latency)
    };
    for (name, text) in carts {
        let scratch = tempfile::tempdir()?;
        report_saves(&format!("{way}: {name}"), latency(&scratch.path().join("cart.lua"), &text)?);
    }
    if has_window {
        long_play_latency()?;
    }
    history_cost(rounds)
}

fn report_saves(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let [median, worst] =
        [times.len() / 2, times.len() - 1].map(|at| times[at].as_secs_f64() * 1e3);
    println!("| save to new frame, {what} | median {median:.1} ms, worst {worst:.1} ms |");
}

/// Plays Ember Crypt through again and again. From ten minutes on, each save retunes the slimes' constructor.
fn long_play_latency() -> Fallible {
    const TEN_MINUTES: u64 = 10 * 60 * 60;
    let game = in_checkout("tests/games/ember");
    let (once, scratch) = (host::load_tape(game.join("tests/full.tape"))?, tempfile::tempdir()?);
    // A press leaves the ending, and the tape begins at the title.
    let round = (1..=once.last_frame()).chain([1, 11, 1]).map(|frame| once.input(frame));
    let inputs = Vec::from_iter(round.cycle().take(2 * TEN_MINUTES as usize));
    let tape = scratch.path().join("long.tape");
    fs::write(&tape, Tape::of_play(&once.setup(), &inputs, &[]).to_string())?;

    let text = host::built_text(&game.join("main.lua"))?;
    let version = |edition: u32| {
        let retuned = format!("Slime.super.new(self, x, y, 2) self.level = x + {edition}");
        edited(&text.replace("Slime.super.new(self, x, y, 2)", &retuned), edition)
    };
    let mut player = Command::new(CARTWHEEL);
    player.arg("--input").arg(tape).args(["--prompt", "--stop-at", &TEN_MINUTES.to_string()]);
    let times = time_saves(&scratch.path().join("cart.lua"), player, TEN_MINUTES, version)?;
    report_saves("in a window: ten minutes into Ember Crypt", times);
    Ok(())
}

fn test_suite(rounds: u32) -> Fallible {
    let scratch = tempfile::tempdir()?;
    let cart = scratch.path().join("cart.lua");
    let text = host::built_text(&in_checkout("carts/collision.lua"))?;
    fs::write(&cart, &text)?;
    for test in 0..100 {
        let moves: String = (0..30)
            .map(|step| {
                format!(
                    "{} {}\n",
                    1 + step * 20,
                    ["up", "left", "down", "right"][(step * step + test) % 4]
                )
            })
            .collect();
        let tape = format!("cart {}\nseed {test}\n{moves}snap 600 end\n", cart.display());
        fs::write(scratch.path().join(format!("{test}.tape")), tape)?;
    }
    let test = || {
        let mut command = Command::new(CARTWHEEL);
        command.args(["test", "."]).current_dir(&scratch);
        command.env("XDG_CACHE_HOME", scratch.path().join(".cache"));
        command
    };
    measure(test().arg("--bless"))?;
    let passing = best_of(rounds, &mut test())?;
    println!("| 100 tests of 600 frames of the collision cart | {:.2} s |", passing.wall);

    // Only the clock's bar changes, so the variables are compared to the last frame, which costs most.
    fs::write(&cart, text.replace("ROUND = 30 * 60", "ROUND = 20 * 60"))?;
    let mut failing = Cost::WORST;
    for _ in 0..rounds {
        failing = failing.least(measure_exit(&mut test(), 1)?);
    }
    println!(
        "| the same, all failing and explained | {:.1} times the CPU |",
        failing.cpu / passing.cpu
    );
    Ok(())
}

/// The cart with a comment that moves every line, and an `OVR` that traces `edition`.
fn edited(text: &str, edition: u32) -> String {
    let comment = "--\n".repeat(edition as usize % 2);
    format!("{comment}function OVR() trace({edition}) end\n{text}")
}

fn reloadable(cart: &Cart) -> Fallible<Console> {
    let options = Options { reloadable: true, sound: true, ..Options::default() };
    Ok(host::console(cart, options)?)
}

fn library_latency(file: &Path, text: &str) -> Fallible<Vec<Duration>> {
    fs::write(file, edited(text, 0))?;
    let mut timeline = Timeline::new(reloadable(&host::load(file)?)?, HISTORY);
    let save = |edition| {
        (0..20).try_for_each(|_| timeline.tick(&Input::default()))?;
        let started = Instant::now();
        fs::write(file, edited(text, edition))?;
        timeline.reload(&host::load(file)?)?;
        timeline.tick(&Input::default())?;
        Ok(started.elapsed())
    };
    (1..=SAVES).map(save).collect()
}

fn window_latency(file: &Path, text: &str) -> Fallible<Vec<Duration>> {
    time_saves(file, Command::new(CARTWHEEL), 1, |edition| edited(text, edition))
}

/// From the start of writing the file until the trace of the first frame with the edit arrives. The saves begin after
/// frame `first`, at which the `player` may have paused.
fn time_saves(
    file: &Path,
    mut player: Command,
    first: u64,
    version: impl Fn(u32) -> String,
) -> Fallible<Vec<Duration>> {
    fs::write(file, version(0))?;
    let mut player = player
        .arg(file)
        .args(["--frames", &(first + 1200).to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut lines = BufReader::new(player.stdout.take().ok_or("no stdout")?).lines();
    let mut wait_for = |edition: u32| {
        lines
            .find(|line| line.as_ref().is_ok_and(|line| *line == edition.to_string()))
            .ok_or("the window closed")
    };
    for _ in 0..first {
        wait_for(0)??;
    }
    writeln!(player.stdin.as_ref().ok_or("no stdin")?, ":play")?;
    let save = |edition| {
        // So that saves fall at every phase of a frame.
        std::thread::sleep(Duration::from_micros(200_000 + 800 * u64::from(edition)));
        let started = Instant::now();
        fs::write(file, version(edition))?;
        wait_for(edition)??;
        Ok(started.elapsed())
    };
    let times = (1..=SAVES).map(save).collect();
    player.kill()?;
    player.wait()?;
    times
}

pub fn reload_many_times(count: u32) -> Fallible {
    let text = host::built_text(&in_checkout("carts/roguelike.lua"))?;
    let cart = |edition| Cart::from_bytes("roguelike.lua", edited(&text, edition).as_bytes());
    // History is bounded on its own, and would hide a leak until it was full.
    let mut timeline = Timeline::new(reloadable(&cart(0)?)?, 8 << 20);
    for edition in 1..=count {
        timeline.tick(&Input::default())?;
        timeline.console_mut().take_events();
        timeline.reload(&cart(edition)?)?;
    }
    Ok(())
}

fn history_cost(rounds: u32) -> Fallible {
    const FRAMES: u32 = 2 * 60 * 60;
    let code = "local all = {} for i = 1, 7500 do all[i] = { x = i, y = 0 } end
        function TIC() cls() for i = 1, #all, 20 do all[i].x = all[i].x + 1 end end";
    let cart = Cart::from_bytes("heap.lua", code.as_bytes())?;
    let (mut without, mut with, mut held, mut heap) = (Duration::MAX, Duration::MAX, (0, 0), 0);
    for _ in 0..rounds {
        let (mut console, started) = (reloadable(&cart)?, Instant::now());
        (0..FRAMES).try_for_each(|_| console.tick(&Input::default()))?;
        (without, heap) = (without.min(started.elapsed()), console.stats().heap);
        let (mut timeline, started) = (Timeline::new(reloadable(&cart)?, HISTORY), Instant::now());
        (0..FRAMES).try_for_each(|_| timeline.tick(&Input::default()))?;
        with = with.min(started.elapsed());
        held = (timeline.history_size() >> 20, (timeline.latest() - timeline.earliest()) / 60);
    }
    let per_frame = with.saturating_sub(without).as_secs_f64() / f64::from(FRAMES);
    println!(
        "| rewind history at a {:.1} MB heap | {:.0} µs a frame, {:.2}% of 1/60 s; {} MB hold {} s |",
        heap as f64 / f64::from(1 << 20),
        per_frame * 1e6,
        per_frame * 60.0 * 100.0,
        held.0,
        held.1
    );
    Ok(())
}
