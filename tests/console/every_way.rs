//! Recorded plays give the same frames whether Lua is compiled at once, when hot or never, with restores mixed in.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cartwheel_machine::Tape;
use cartwheel_runtime::{Cart, Compilation, Console, Event, Options};

use super::conformance::cases_in;
use crate::host;

pub(super) const COMPILATIONS: [Compilation; 3] =
    [Compilation::Off, Compilation::Hot, Compilation::Always];
/// The most in one play. After each, code is compiled again, which is slow under an emulator.
const RESTORES: usize = 6;

/// Random numbers that are the same in every run.
pub(super) struct Dice(u64);

impl Dice {
    pub fn new(seed: &[u8]) -> Self {
        Self(crc32fast::hash(seed).into())
    }

    pub fn below(&mut self, count: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) % count
    }
}

pub(super) fn boot(cart: &Cart, compilation: Compilation) -> Console {
    boot_with(cart, &Tape::default(), compilation)
}

fn boot_with(cart: &Cart, tape: &Tape, compilation: Compilation) -> Console {
    let mut options = Options { setup: tape.setup(), ..Options::default() };
    options.limits.compilation = compilation;
    host::console(cart, options).unwrap()
}

/// For a few of the `frames`, the earlier one to go back to.
fn plan_restores(cart: &Cart, frames: u64) -> BTreeMap<u64, u64> {
    let mut dice = Dice::new(cart.code());
    let restore = |_| {
        let from = 1 + dice.below(frames);
        (from, from.saturating_sub(1 + dice.below(4 + frames / 50)))
    };
    (0..RESTORES).map(restore).collect()
}

/// All that can be seen of each frame. One that is played again must be as it first was. `look` sees every playing.
fn transcript(
    mut console: Console,
    tape: &Tape,
    frames: u64,
    mut restores: BTreeMap<u64, u64>,
    look: &mut impl FnMut(&Console),
) -> Vec<String> {
    let (mut seen, mut snapshots) = (Vec::new(), BTreeMap::new());
    while console.frame() < frames && !console.has_exited() {
        let before = console.frame();
        if restores.values().any(|&to| to == before) {
            snapshots.insert(before, console.snapshot());
        }
        let ticked = console.tick(&tape.input(before + 1));
        let traces: Vec<_> =
            console.take_events().into_iter().filter(|it| matches!(it, Event::Trace(_))).collect();
        let line = format!("{} {ticked:?} {traces:?}", console.digest_line());
        match seen.get(before as usize) {
            Some(first) => assert_eq!(&line, first, "{} after a restore", console.cart().name()),
            None => seen.push(line),
        }
        look(&console);
        match restores.remove(&(before + 1)) {
            Some(to) => console.restore(&snapshots[&to]),
            None if ticked.is_err() => break,
            None => {}
        }
    }
    seen
}

/// Gives the transcript. Runs that fail alike agree too, so the caller must check it.
#[track_caller]
#[must_use]
pub(super) fn same_every_way(cart: &Cart, tape: &Tape, frames: u64) -> Vec<String> {
    look_every_way(cart, tape, frames, |_| {})
}

#[track_caller]
fn look_every_way(
    cart: &Cart,
    tape: &Tape,
    frames: u64,
    mut look: impl FnMut(&Console),
) -> Vec<String> {
    let [interpreted, others @ ..] = COMPILATIONS.map(|compilation| {
        let console = boot_with(cart, tape, compilation);
        (compilation, transcript(console, tape, frames, plan_restores(cart, frames), &mut look))
    });
    let (_, interpreted) = interpreted;
    for (compilation, compiled) in others {
        let first = interpreted.iter().zip(&compiled).find(|(want, got)| want != got);
        assert!(interpreted == compiled, "{} with {compilation:?}: {first:?}", cart.name());
    }
    interpreted
}

fn check_cases(folder: &str, most_frames: u64) -> usize {
    let cases = cases_in(folder);
    for case in &cases {
        let beside = |extension| Some(case.with_extension(extension)).filter(|path| path.exists());
        let cart = host::load(["lua", "tic", "png"].into_iter().find_map(beside).unwrap()).unwrap();
        let tape = beside("tape").map(|path| host::load_tape(path).unwrap()).unwrap_or_default();
        let digests = fs::read_to_string(case).unwrap();
        let frames = digests.lines().count() as u64 + 1;
        let seen = same_every_way(&cart, &tape, frames.min(most_frames));
        for (frame, digest) in digests.lines().enumerate().take(most_frames as usize) {
            assert!(seen[frame].starts_with(&format!("{digest} Ok")), "{case:?}: {}", seen[frame]);
        }
    }
    cases.len()
}

#[test]
fn the_conformance_cases_match_tic80() {
    let folders = ["graphics", "machine", "input", "formats", "sound"]
        .map(|it| format!("tests/conformance/{it}"));
    assert_eq!(folders.iter().map(|it| check_cases(it, u64::MAX)).sum::<usize>(), 134);
}

#[test]
fn the_benchmark_carts_match_tic80() {
    assert_eq!(check_cases("tools/benchmarks/carts", 12), 9);
}

#[test]
#[ignore = "needs CARTWHEEL_CASES, a folder of other carts that is laid out like those of tests/conformance"]
fn other_carts_are_the_same_compiled() {
    assert!(check_cases(&std::env::var("CARTWHEEL_CASES").unwrap(), 120) > 0);
}

/// Plays each tape in `folder` to its end, and gives how many of their snaps it has held to their goldens.
fn check_tapes(folder: &str) -> usize {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let mut snaps = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "tape")) {
        let tape = host::load_tape(&path).unwrap();
        let (_, cart) = tape.files.iter().find(|(kind, _)| *kind == "cart").unwrap();
        let cart = host::load(folder.join(cart)).unwrap();
        let seen = look_every_way(&cart, &tape, tape.last_frame(), |console| {
            for (_, name) in tape.snaps.iter().filter(|(frame, _)| *frame == console.frame()) {
                let golden = path.with_extension("golden").join(format!("{name}.png"));
                let want = image::open(&golden).unwrap().into_rgb8();
                assert!(console.picture().screen() == want, "{} differs", golden.display());
            }
        });
        let last = seen.last().unwrap();
        assert!(seen.len() as u64 == tape.last_frame() && last.contains(" Ok"), "{path:?}: {last}");
        snaps += tape.snaps.len();
    }
    snaps
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_tapes_of_the_tutorials_match_their_goldens() {
    assert_eq!(check_tapes("tests/carts"), 17);
}

#[test]
fn tapes_of_the_template_match_their_goldens() {
    assert_eq!(check_tapes("src/templates/game/tests"), 1);
}

/// It has no goldens, so the interpreter's frames stand for them.
#[test]
fn tapes_of_a_whole_game_play_the_same() {
    assert_eq!(check_tapes("tests/games/ember/tests"), 0);
}
