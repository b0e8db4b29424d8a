//! The frames in which a tape's goals are met, for a page's time bar.

use std::error::Error;
use std::sync::Arc;

use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::{Cart, Options};

use super::goals::Goals;
use crate::host;
use crate::project::GoalFrame;

/// Plays the tape for as long as it has goals left.
pub fn goal_frames(cart: &Cart, tape: &Arc<Tape>) -> Result<Vec<GoalFrame>, Box<dyn Error>> {
    let (met_in, last_frame) = play_for_goals(cart, tape)?;
    let met = met_in.into_iter().map(|frame| (frame, true));
    let places = met.chain([(last_frame, false)]);
    let goals = tape.goals.iter().zip(places);
    Ok(goals
        .map(|(goal, (frame, is_met))| GoalFrame { frame, name: goal.name.clone(), is_met })
        .collect())
}

/// Gives the frame of each goal that is met, and the last frame that was played.
fn play_for_goals(cart: &Cart, tape: &Arc<Tape>) -> Result<(Vec<u64>, u64), Box<dyn Error>> {
    // A broken rule may be the very bug that is to be shown, and the play goes on past it.
    let mut without_rules = Tape::clone(tape);
    without_rules.rules.clear();
    let mut goals = Goals::of(&without_rules)?;
    let mut session = host::replay(cart, tape, tape.last_frame().max(1), Options::default())?;
    while !goals.are_met() && !session.has_ended() && session.step(Input::default()).is_ok() {
        session.take_events();
        goals.after_frame(session.console_mut())?;
    }
    Ok((goals.met_in().to_vec(), session.console().frame()))
}
