//! What looking into a game costs.

use std::fs;
use std::time::Instant;

use cartwheel_machine::{Button, Input};
use cartwheel_runtime::debug::{Breakpoints, Step, Trigger};
use cartwheel_runtime::session::{Session, SessionSettings};
use cartwheel_runtime::{Cart, Options};

use crate::{Fallible, host, in_checkout};

const CARTS: [&str; 8] =
    ["logic", "pixels", "platformer", "raster", "shapes", "sprites", "text", "textured"];
const FRAMES: u32 = 600;
/// The ways take turns of this many frames, as a machine's speed drifts by more than they differ.
const TURN: u32 = 20;
/// Its second line gets the breakpoint, which is never reached.
const UNREACHED: &str = "function unreached()\nreturn 1 end\n";

fn open(cart: &Cart, profiles: bool, breakpoints: Option<Breakpoints>) -> Fallible<Session> {
    let settings =
        SessionSettings { history: Some(256 << 20), profiles, ..SessionSettings::default() };
    let mut session = host::session(cart, Options::default(), settings)?;
    breakpoints.into_iter().for_each(|it| session.debugger().set_breakpoints(it));
    Ok(session)
}

fn seconds<T>(work: impl FnOnce() -> Fallible<T>) -> Fallible<f64> {
    let started = Instant::now();
    work().map(|_| started.elapsed().as_secs_f64())
}

pub fn report(rounds: u32) -> Fallible {
    println!(
        "\n| cart | profiling adds | a breakpoint elsewhere adds | the slowest of 40 steps back, ms |\n|---|--:|--:|--:|"
    );
    for name in CARTS {
        let text = [
            UNREACHED.as_bytes(),
            &fs::read(in_checkout(&format!("tools/benchmarks/carts/{name}.lua")))?,
        ]
        .concat();
        let cart = Cart::from_bytes("cart.lua", &text)?;
        let mut breakpoints = Breakpoints::new(str::to_owned);
        breakpoints.set_lines("cart.lua", &text, vec![(2, Trigger::default())]);
        let (mut times, mut last) = ([0.0; 3], None);
        for _ in 0..rounds {
            let mut sessions = [
                open(&cart, false, None)?,
                open(&cart, true, None)?,
                open(&cart, false, Some(breakpoints.clone()))?,
            ];
            for way in (0..FRAMES / TURN).flat_map(|_| 0..3) {
                let play = |_| sessions[way].step(Input::default());
                times[way] += seconds(|| Ok((0..TURN).try_for_each(play)?))?;
            }
            last = sessions.into_iter().last();
        }
        let adds = |way: usize| format!("{:+.1}%", (times[way] / times[0] - 1.0) * 100.0);
        let step = slowest_step_back(&mut last.ok_or("there must be a round")?)?;
        println!("| {name} | {} | {} | {:.0} |", adds(1), adds(2), step * 1e3);
    }
    println!(
        "\n`:when score` over five minutes of the collision cart: {:.2} s",
        search_five_minutes()?
    );
    Ok(())
}

/// From the start of a frame, so that the steps cross into the one before.
fn slowest_step_back(session: &mut Session) -> Fallible<f64> {
    session.debugger().pause();
    session.step(Input::default())?;
    (0..40).try_fold(0.0, |slowest: f64, _| {
        Ok(slowest.max(seconds(|| Ok(session.debugger().go(Step::Back)?))?))
    })
}

fn search_five_minutes() -> Fallible<f64> {
    let mut session = open(&host::load(in_checkout("carts/collision.lua"))?, false, None)?;
    let buttons = [Button::RIGHT, Button::DOWN, Button::A, Button::LEFT, Button::UP];
    (0..5 * 60 * 60).try_for_each(|frame: usize| {
        session.step(Input::default().with(buttons[frame / 70 % 5]))
    })?;
    seconds(|| match session.debugger().when("score")?.changes.len() {
        0..3 => Err("the score has hardly changed".into()),
        _ => Ok(()),
    })
}
