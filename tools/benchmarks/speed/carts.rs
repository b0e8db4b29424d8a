//! Time per frame, start-up time and peak memory of carts, beside a peer's.

use std::fs;
use std::path::{Path, PathBuf};

use crate::process::{CARTWHEEL, Cost, headless, measure};
use crate::{Args, Fallible, in_checkout};

/// About how long the slower program spends on each of our own carts, in seconds.
const RUN_TIME: f64 = 1.0;

/// One program's figures for one cart.
struct Figures {
    first_frame: Cost,
    whole_run: Cost,
    frames: u64,
}

impl Figures {
    /// CPU time in microseconds, start-up and the first frame left out.
    fn per_frame(&self) -> f64 {
        (self.whole_run.cpu - self.first_frame.cpu) * 1e6 / (self.frames - 1) as f64
    }
}

pub fn report(args: &Args) -> Fallible {
    let programs: Vec<&Path> =
        [Path::new(CARTWHEEL)].into_iter().chain(args.peer.as_deref()).collect();
    println!(
        "| cart | µs a frame | start-up, ms | peak MB | peer: µs a frame | start-up, ms | peak MB | times faster |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for cart in carts_in(&in_checkout("tools/benchmarks/carts"))? {
        let checked = digests_agree(&programs, &cart, digest_length(&cart).unwrap_or(120), None)?;
        let slowest = measure(&mut headless(programs[programs.len() - 1], &cart, checked, None))?;
        let frames = checked.max((RUN_TIME / slowest.cpu * checked as f64) as u64);
        print_row(&cart, &interleaved(&programs, &cart, frames, None, args.rounds)?);
    }
    let Some(folder) = &args.folder else { return Ok(()) };
    let mut ratios = Vec::new();
    for cart in carts_in(folder)? {
        let tape = args.input.as_deref();
        let frames =
            digests_agree(&programs, &cart, digest_length(&cart).unwrap_or(args.frames), tape)?;
        if frames < 30 {
            println!("| {} | left out: it ends after {frames} frames |", name(&cart));
            continue;
        }
        let figures = interleaved(&programs, &cart, frames, tape, args.rounds)?;
        print_row(&cart, &figures);
        // Start-up counts here, as it does for someone who runs a cart once.
        if let [ours, peer] = &figures[..] {
            ratios.push((peer.whole_run.cpu / ours.whole_run.cpu, cart));
        }
    }
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    if let Some((least, cart)) = ratios.first() {
        let mean =
            (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let median = ratios[ratios.len() / 2].0;
        println!(
            "\n{} carts, start-up included: geometric mean {mean:.2} times faster, median {median:.2}, least {least:.2} ({})",
            ratios.len(),
            name(cart)
        );
    }
    Ok(())
}

fn name(cart: &Path) -> String {
    cart.file_stem().unwrap_or_default().display().to_string()
}

fn carts_in(folder: &Path) -> Fallible<Vec<PathBuf>> {
    let mut carts: Vec<PathBuf> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Fallible<_>>()?;
    carts.retain(|path| {
        path.extension().is_some_and(|end| ["lua", "tic", "png"].iter().any(|known| end == *known))
    });
    carts.sort();
    Ok(carts)
}

fn digest_length(cart: &Path) -> Option<u64> {
    Some(fs::read_to_string(cart.with_extension("digest")).ok()?.lines().count() as u64)
}

/// Fails unless all programs show and play the same. Returns how many frames the cart ran.
fn digests_agree(
    programs: &[&Path],
    cart: &Path,
    frames: u64,
    tape: Option<&Path>,
) -> Fallible<u64> {
    let scratch = tempfile::tempdir()?;
    let mut digests = Vec::new();
    for program in programs {
        let file = scratch.path().join("digest");
        measure(headless(program, cart, frames, tape).arg("--digest").arg(&file))?;
        digests.push(fs::read_to_string(file)?);
    }
    if digests.iter().any(|digest| *digest != digests[0]) {
        return Err(format!("{}: the peer's digest differs", cart.display()).into());
    }
    Ok(digests[0].lines().count() as u64)
}

/// The programs take turns, so that a slow spell of the machine falls on both.
fn interleaved(
    programs: &[&Path],
    cart: &Path,
    frames: u64,
    tape: Option<&Path>,
    rounds: u32,
) -> Fallible<Vec<Figures>> {
    let mut all: Vec<_> = programs
        .iter()
        .map(|_| Figures { first_frame: Cost::WORST, whole_run: Cost::WORST, frames })
        .collect();
    for _ in 0..rounds {
        for (program, figures) in programs.iter().zip(&mut all) {
            figures.first_frame =
                figures.first_frame.least(measure(&mut headless(program, cart, 1, tape))?);
            figures.whole_run =
                figures.whole_run.least(measure(&mut headless(program, cart, frames, tape))?);
        }
    }
    Ok(all)
}

fn print_row(cart: &Path, all: &[Figures]) {
    print!("| {} |", name(cart));
    for figures in all {
        print!(
            " {:.1} | {:.1} | {:.1} |",
            figures.per_frame(),
            figures.first_frame.wall * 1e3,
            figures.whole_run.memory
        );
    }
    let ratio = all.get(1).map(|peer| peer.per_frame() / all[0].per_frame());
    println!("{}", ratio.map_or(String::new(), |ratio| format!(" {ratio:.2} |")));
}
