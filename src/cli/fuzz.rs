//! `cartwheel fuzz`: looks for crashes, and writes each as a failing test.

use std::fs;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cartwheel_machine::text::printable;
use clap::{Args, ValueHint};

use super::coverage::CoverageFile;
use super::progress::ProgressLine;
use super::solve::expression;
use crate::host::files::write_whole;
use crate::launch::{FileArgs, LimitArgs, load_tape, seconds};
use crate::outputs::overwrite::Outputs;
use crate::project::TapeOnDisk;
use crate::terminal::output::{self, GREEN, RED, counted, window_command};
use crate::terminal::{Failure, interrupt, interrupted};
use crate::testing::{Finding, FuzzSettings, fuzz};

const EXAMPLES: &str = "\
Examples:
  cartwheel fuzz game.lua
  cartwheel fuzz game.lua --time 600 --seed 2
  cartwheel fuzz game.lua --always 'hero.x >= 0'
  cartwheel fuzz game.lua --input tests/reach-level-3.tape";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("timeout", |arg| arg.help("A frame that takes longer is a runaway [default: 2]")))]
pub struct FuzzArgs {
    /// The cart: a .lua, .tic or .png file, or a Defold .script
    #[arg(value_hint = ValueHint::FilePath)]
    cart: PathBuf,
    /// How long to search, shrinking included [default: 30, or less once nothing new turns up]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    time: Option<Duration>,
    /// The seed of the random input
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Also search on from where this tape leads
    #[arg(long, value_name = "TAPE")]
    input: Option<PathBuf>,
    /// Also search for input that makes this Lua expression false; may be repeated
    #[arg(long, value_name = "EXPR", value_parser = expression)]
    always: Vec<String>,
    /// The folder for the failing tests
    #[arg(long, short, value_name = "DIR", default_value = "tests")]
    out: PathBuf,
    /// Write the lines that the search reached and missed, in LCOV's format
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// How many consoles play at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: &FuzzArgs) -> Result<(), Failure> {
    let start = Instant::now();
    let input = args.input.as_deref().map(load_tape).transpose()?.unwrap_or_default();
    let mut opening = args.files.name_in(input.with_file("cart", &args.cart));
    opening.rules.extend(args.always.iter().cloned());
    let mut settings = FuzzSettings::default();
    if let Some(time) = args.time {
        settings.time = time;
        settings.patience = None;
    }
    settings.seed = args.seed;
    settings.limits = args.limits.over(settings.limits.with_tape(&opening));
    settings.jobs = args.jobs.unwrap_or(settings.jobs);
    let create =
        |path: &PathBuf| CoverageFile::create(path, &mut Outputs::sparing([args.cart.clone()]));
    let coverage = args.coverage.as_ref().map(create).transpose()?;
    settings.coverage = coverage.as_ref().map(|file| file.coverage.clone());

    interrupt::catch();
    let mut progress = ProgressLine::new();
    let report = fuzz(&opening, &settings, |report| {
        let (seconds, errors) =
            (start.elapsed().as_secs(), counted(report.findings.len(), "error"));
        progress.show(|| format!("{seconds} s, {} frames, {errors} so far", report.frames));
        if interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    progress.clear();
    let report = report.map_err(|error| Failure::of_loading(&args.cart, error))?;

    report.warnings.iter().for_each(|warning| output::warn(warning));
    for finding in &report.findings {
        output::print(format!("{RED}found:{RED:#} {:#}", finding.error));
        let path = save(finding, args)?;
        output::print(format!("  test:   {}", printable(&path.to_string_lossy())));
        let command = window_command(&args.cart, &path, finding.error.frame.max(1));
        output::print(format!("  see it: {command}\n"));
    }
    let (style, verdict) = match report.findings.len() {
        0 => (GREEN, "no errors".into()),
        count => (RED, counted(count, "error")),
    };
    output::print(format!(
        "{style}{verdict}{style:#} in {} frames and {:.1} s, reaching {} of the cart's Lua instructions",
        report.frames,
        start.elapsed().as_secs_f64(),
        report.instructions
    ));
    coverage.map_or(Ok(()), CoverageFile::finish)?;
    match (report.findings.is_empty(), interrupted()) {
        (false, _) => Err(Failure::cart("")),
        (true, true) => Err(Failure::interrupted("interrupted")),
        (true, false) if !report.idle_rules.is_empty() => {
            Err(Failure::command(report.idle_rules.join("\n")))
        }
        (true, false) => Ok(()),
    }
}

/// Writes the tape under a name made from the error's place. No other file is overwritten.
fn save(finding: &Finding, args: &FuzzArgs) -> Result<PathBuf, Failure> {
    let place = finding.error.location.as_ref();
    let file = place.map_or(&*args.cart, |place| Path::new(&place.file));
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    // A cart chooses the names of its chunks, so only harmless characters are taken.
    let stem: String =
        stem.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).take(40).collect();
    let stem =
        format!("fuzz-{stem}{}", place.map(|at| format!("-{}", at.line)).unwrap_or_default());

    fs::create_dir_all(&args.out).map_err(|cause| Failure::cannot_write(&args.out, cause))?;
    let mut path = args.out.join(format!("{stem}.tape"));
    let headline = finding.error.headline();
    let comment: String = headline.chars().take_while(|c| *c != '\n').take(200).collect();
    let text = format!("# {comment}\n{}", (*finding.tape).clone().moved_to(&path));
    // A file that already holds this very test is no obstacle.
    let mut number = 1;
    while path.symlink_metadata().is_ok() && !fs::read(&path).is_ok_and(|it| it == text.as_bytes())
    {
        number += 1;
        path = args.out.join(format!("{stem}-{number}.tape"));
    }
    write_whole(&path, text.as_bytes()).map_err(|cause| Failure::cannot_write(&path, cause))?;
    Ok(path)
}
