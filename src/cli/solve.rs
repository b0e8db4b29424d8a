//! `cartwheel solve`: searches for input that meets goals, and writes it as a test.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cartwheel_machine::tape::Goal;
use cartwheel_machine::text::printable;
use cartwheel_runtime::inspect::check_expression;
use cartwheel_runtime::{CartError, Limits};
use clap::{Args, ValueHint};

use super::evidence::USUAL_FOLDER;
use super::searching::{Onlooker, show_best_try};
use crate::launch::{FileArgs, LimitArgs, load_tape, seconds};
use crate::outputs::overwrite::{OutputKind, Outputs, as_solution, finish_with};
use crate::project::TapeOnDisk;
use crate::terminal::output::{self, GREEN, RED, counted, window_command};
use crate::terminal::{Failure, interrupt, interrupted};
use crate::testing::{Hints, SearchSettings, Solved, solve};

const EXAMPLES: &str = "\
Examples:
  cartwheel solve main.lua --reach 'level == 2' --reach won -o tests/whole-game.tape
  cartwheel solve main.lua --reach won --progress 'level * 10 + keys' --place hero.x,hero.y -o tests/won.tape
  cartwheel solve main.lua --reach 'boss.hp <= 0' --input tests/reach-boss.tape -o tests/boss.tape";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct SolveArgs {
    /// The cart: a .lua, .tic or .png file, or a Defold .script
    #[arg(value_hint = ValueHint::FilePath)]
    cart: PathBuf,
    /// A Lua expression that must come true; several are met in their order
    #[arg(long, value_name = "EXPR", required = true, value_parser = expression, allow_hyphen_values = true)]
    reach: Vec<String>,
    /// The test to write
    #[arg(long, short, value_name = "TAPE")]
    out: PathBuf,
    /// A hint: a number that grows as the player gets on
    #[arg(long, value_name = "EXPR", value_parser = expression, allow_hyphen_values = true)]
    progress: Option<String>,
    /// A hint: where the hero is, in pixels
    #[arg(long, value_name = "X,Y", value_parser = expression, allow_hyphen_values = true)]
    place: Option<String>,
    /// Go on from where this tape leads
    #[arg(long, value_name = "TAPE")]
    input: Option<PathBuf>,
    /// How long to search [default: 300]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    time: Option<Duration>,
    /// The seed of the random input
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many consoles play at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

/// An expression as a tape's line would give it.
pub fn expression(text: &str) -> Result<String, String> {
    check_expression(text)?;
    let goal = Goal::parse(&format!("goal {text}")).ok().filter(|_| !text.contains(['\r', '\n']));
    Ok(goal.ok_or("give one line of Lua, such as `lives >= 0`")?.expression)
}

pub fn run(args: &SolveArgs) -> Result<(), Failure> {
    let input = args.input.as_deref().map(load_tape).transpose()?.unwrap_or_default();
    let mut opening = args.files.name_in(input.with_file("cart", &args.cart));
    let goal = |(index, expression): (usize, &String)| Goal {
        name: if args.reach.len() == 1 { "goal".into() } else { format!("goal-{}", index + 1) },
        expression: expression.clone(),
        is_snapped: false,
    };
    opening.goals = args.reach.iter().enumerate().map(goal).collect();
    // The test must pass under `cartwheel test`, which has limits of its own.
    let (usual, limits) =
        (Limits::default(), args.limits.over(Limits::default().with_tape(&opening)));
    opening.timeout = (limits.timeout != usual.timeout).then(|| limits.timeout.unwrap_or_default());
    opening.memory = (limits.memory != usual.memory).then_some(limits.memory >> 20);

    let mut files = args.files.clone();
    files.complete_from(&opening);
    let read = files.load(&args.cart)?.files().into_iter().chain(args.input.clone());
    let file = Outputs::sparing(read).create_with_folder(&args.out, OutputKind::Solution)?;
    let usual = SearchSettings::default();
    let settings = SearchSettings {
        time: args.time.unwrap_or(usual.time),
        seed: args.seed,
        jobs: args.jobs.unwrap_or(usual.jobs),
        ..usual
    };
    let hints = Hints { progress: args.progress.clone(), place: args.place.clone() };
    interrupt::catch();
    let mut onlooker = Onlooker::new(args.reach.len());
    let solved = solve(&opening, &hints, limits, settings, &mut |phase| onlooker.hear(phase));
    let effort = onlooker.finish();
    match solved.map_err(failure)? {
        Solved::Yes(tape) => {
            let (frames, lines) = (tape.last_frame(), counted(tape.input_lines(), "change"));
            let text = as_solution(&tape.moved_to(&args.out).to_string());
            finish_with(file, &args.out, text.as_bytes())?;
            let length = counted(frames as usize, "frame");
            output::print(format!(
                "{GREEN}solved{GREEN:#} {effort}: a play of {length}, with {lines} of input"
            ));
            if frames < opening.last_frame() {
                output::warn(
                    "the goals are met before --input ends, so the rest of it is left out",
                );
            }
            output::print(format!("  test:     {}", printable(&args.out.to_string_lossy())));
            output::print(format!("  watch it: {}", window_command(&args.cart, &args.out, frames)));
            Ok(())
        }
        Solved::NotYet(best) => {
            output::print(format!("{RED}no way found{RED:#} {effort}, though there may be one"));
            show_best_try(best, &args.out.to_string_lossy(), Path::new(USUAL_FOLDER));
            if interrupted() {
                return Err(Failure::interrupted("interrupted"));
            }
            output::print(
                "Try more --time, a --reach for each step on the way, or --progress and --place.",
            );
            Err(Failure::cart(""))
        }
    }
}

fn failure(error: Box<dyn std::error::Error>) -> Failure {
    match error.downcast::<CartError>() {
        Ok(error) => Failure::cart(format!("{error:#}")),
        Err(error) => Failure::command(error),
    }
}
