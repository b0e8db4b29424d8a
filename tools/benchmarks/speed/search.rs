//! How many frames a second `solve` plays, against a plain run; and how much memory a long search takes.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use wait4::Wait4;

use crate::process::{CARTWHEEL, best_of, headless, measure_exit};
use crate::{Args, Fallible, in_checkout};

const SECONDS: &str = "5";

/// Little of its 35 MB changes in a frame, so it shows what restores cost.
const LARGE_HEAP: &str = "local data, x, y = {}, 0, 0
for i = 1, 300000 do data[i] = { i, i } end
function TIC()
  x = (x + (btn(3) and 1 or 0) - (btn(2) and 1 or 0)) % 2000
  y = (y + (btn(1) and 1 or 0) - (btn(0) and 1 or 0)) % 2000
  cls(#data % 16)
  for i = 1, 100 do circ((x * i) % 240, (y * i) % 136, 4, i) end
end";

pub fn report(args: &Args) -> Fallible {
    let scratch = tempfile::tempdir()?;
    let ours = ["movement", "collision", "gravity", "roguelike", "simulation"];
    let mut carts = ours.map(|name| in_checkout(&format!("carts/{name}.lua"))).to_vec();
    carts.extend(
        ["src/templates/game/main.lua", "tools/benchmarks/carts/logic.lua"].map(in_checkout),
    );
    let large = scratch.path().join("large-heap.lua");
    fs::write(&large, LARGE_HEAP)?;
    carts.push(large);
    for entry in
        args.folder.iter().map(fs::read_dir).collect::<Result<Vec<_>, _>>()?.into_iter().flatten()
    {
        carts.extend(
            Some(entry?.path()).filter(|path| path.extension().is_some_and(|it| it == "tic")),
        );
    }

    println!("\n| cart | search, frames/s | plain run, frames/s | ratio |\n|---|--:|--:|--:|");
    for cart in &carts {
        let (searched, plain) = rates(cart, scratch.path(), args.rounds)?;
        let name = cart.file_stem().unwrap_or_default().to_string_lossy();
        println!("| {name} | {searched:.0} | {plain:.0} | {:.2} |", searched / plain);
    }
    if args.seconds > 0 {
        let mut command = solve(&in_checkout("carts/roguelike.lua"), scratch.path());
        let cost = measure_exit(command.args(["--time", &args.seconds.to_string()]), 1)?;
        println!(
            "\nPeak memory over {} s of the roguelike, on all cores: {:.0} MB",
            args.seconds, cost.memory
        );
    }
    Ok(())
}

/// A search that never ends by itself.
fn solve(cart: &Path, folder: &Path) -> Command {
    let mut command = Command::new(CARTWHEEL);
    command
        .arg("solve")
        .arg(cart)
        .args(["--reach", "false", "-o", "never.tape"])
        .current_dir(folder);
    command
}

/// The frames for each second of CPU: of a search, and of a plain run of its best try, less that of one frame.
fn rates(cart: &Path, folder: &Path, rounds: u32) -> Fallible<(f64, f64)> {
    let mut command = solve(cart, folder);
    command.args(["--time", SECONDS, "-j", "1"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut child, mut text) = (command.spawn()?, String::new());
    child.stdout.take().ok_or("no output")?.read_to_string(&mut text)?;
    let used = child.wait4()?.rusage;
    let word_after =
        |start| text.split_once(start).and_then(|(_, rest)| rest.split_whitespace().next());
    let frames: f64 =
        word_after(" s and ").ok_or_else(|| format!("no count in: {text}"))?.parse()?;
    let tape = folder.join(word_after("--input ").ok_or_else(|| format!("no replay in: {text}"))?);
    // After the tape, its last input is held.
    let length = word_after("--stop-at ").ok_or("no length")?.parse::<u64>()?.max(2_000);
    let cpu = |frames| {
        best_of(rounds, &mut headless(CARTWHEEL, cart, frames, Some(&tape))).map(|it| it.cpu)
    };
    Ok((frames / (used.utime + used.stime).as_secs_f64(), length as f64 / (cpu(length)? - cpu(1)?)))
}
