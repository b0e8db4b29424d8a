//! The probe carts, against what TIC-80 makes of them.

use std::fs;
use std::path::{Path, PathBuf};

use cartwheel_machine::Input;
use cartwheel_runtime::{Event, Options};

use crate::host;

/// How far a sample may lie from TIC-80's, out of 32,767.
const SAMPLE_TOLERANCE: i32 = 9;

pub(super) fn cases_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == "digest").collect()
}

fn check_folder(folder: &str, expected_cases: usize) {
    let cases = cases_in(folder);
    assert_eq!(cases.len(), expected_cases);
    let failed = |case: &PathBuf| Some(format!("{}: {}", case.display(), check_case(case).err()?));
    let failures: Vec<String> = cases.iter().filter_map(failed).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn check_case(digest: &Path) -> Result<(), String> {
    let beside = |extension| Some(digest.with_extension(extension)).filter(|path| path.exists());
    let cart = host::load(["lua", "tic", "png"].into_iter().find_map(beside).unwrap()).unwrap();
    let tape = beside("tape").map(|path| host::load_tape(path).unwrap());
    let input = |frame| tape.as_ref().map_or(Input::default(), |tape| tape.input(frame));
    let options = Options { sound: true, ..Options::default() };
    let mut console = host::console(&cart, options).unwrap();

    let mut samples = Vec::new();
    for (want, frame) in fs::read_to_string(digest).unwrap().lines().zip(1..) {
        console.tick(&input(frame)).map_err(|error| error.to_string())?;
        samples.extend_from_slice(console.samples());
        let got = format!(
            "{} {:08x} {:08x}",
            console.frame(),
            console.picture().digest(),
            console.sound_digest()
        );
        agree("digest", want, got.as_str())?;
    }
    if beside("exits").is_some() {
        agree("exit", true, console.has_exited())?;
    }
    if let Some(want) = beside("error").map(|path| fs::read_to_string(path).unwrap()) {
        let error = console.tick(&input(console.frame() + 1)).err().ok_or("no error")?.to_string();
        agree(&error, true, error.contains(want.trim()))?;
    }

    let mut traced = Vec::new();
    for event in console.take_events() {
        if let Event::Trace(message) = event {
            traced.extend(message.into_iter().chain([b'\n']));
        }
    }
    let want = beside("trace").map_or(Vec::new(), |path| fs::read(path).unwrap());
    let lines = |text: &[u8]| {
        text.split(|&byte| byte == b'\n')
            .map(|line| line.escape_ascii().to_string())
            .collect::<Vec<_>>()
    };
    lines(&want)
        .into_iter()
        .zip(lines(&traced))
        .try_for_each(|(want, got)| agree("trace", want, got))?;
    agree("trace length", want.len(), traced.len())?;

    if let Some(wav) = beside("wav") {
        let want: Vec<i32> =
            hound::WavReader::open(wav).unwrap().samples().map(Result::unwrap).collect();
        agree("sample count", want.len(), samples.len())?;
        let worst = want
            .iter()
            .zip(samples)
            .map(|(want, got)| (want - i32::from(got)).abs())
            .max()
            .unwrap();
        println!("{}: samples differ by {worst} at most", digest.display());
        agree(&format!("a sample is off by {worst}"), true, worst <= SAMPLE_TOLERANCE)?;
    }
    Ok(())
}

fn agree<T: PartialEq + std::fmt::Debug>(what: &str, want: T, got: T) -> Result<(), String> {
    if want == got { Ok(()) } else { Err(format!("{what}: want {want:?}, got {got:?}")) }
}

#[test]
fn graphics_match_tic80() {
    check_folder("tests/conformance/graphics", 52);
}

#[test]
fn the_machine_matches_tic80() {
    check_folder("tests/conformance/machine", 24);
}

#[test]
fn input_matches_tic80() {
    check_folder("tests/conformance/input", 13);
}

#[test]
fn formats_match_tic80() {
    check_folder("tests/conformance/formats", 21);
}

#[test]
fn sound_matches_tic80() {
    check_folder("tests/conformance/sound", 24);
}

#[test]
fn the_benchmark_carts_match_tic80() {
    check_folder("tools/benchmarks/carts", 9);
}
