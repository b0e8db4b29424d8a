//! Steering a search by a [`Trail`]. A new play is matched with the old one as it goes: it is *along* to the old frame in
//! which the hero was nearest, but never past an event that it has not repeated. When the search is stuck, the guide asks
//! for less.

use std::rc::Rc;
use std::sync::Arc;

use cartwheel_runtime::inspect::Reading;

use super::game::Game;
use super::gauge::{Gauge, Position, distance};
use super::trail::{Event, Happening, Trail, Weight};
use super::tree::{FRAMES_PER_CHANGE, Standing};

/// How many squares the hero may stray, and how many frames a play may get ahead of its time at once.
pub const NEAR: f32 = 1.5;
const REACH: u64 = 32;
/// How near the hero must be to a later point of the trail, for all between to be left out.
const SAME_PLACE: f32 = 0.5;
/// How far a play may be along past an event that is yet to come.
const EVENT_SLACK: u64 = 4;
/// The effort without getting further, after which the guide asks for less.
const PATIENCE: u64 = 6_000;
/// The same, after which it gives up on the route.
const PATIENCE_WITH_ROUTE: u64 = 30 * PATIENCE;
/// Progress is counted in steps of so many frames, of which an essential event earns enough for a long detour, and a
/// death costs more.
const STEP: f64 = 8.0;
const ESSENTIAL_STEPS: usize = 64;
const DEATH_STEPS: usize = 200;

/// How a play stands to the trail.
#[derive(Clone, Default)]
pub struct Bearing {
    pub along: u64,
    /// How many of its first frames have the old input.
    pub kept: u64,
    frames_at_end: u64,
    /// For each event, whether the play has repeated it. Empty if it has none.
    repeated: Rc<Vec<bool>>,
}

impl Bearing {
    fn has_repeated(&self, event: usize) -> bool {
        self.repeated.get(event) == Some(&true)
    }
}

pub struct Guide {
    pub trail: Arc<Trail>,
    /// The old play's [length](Standing::length) after each frame, from frame 0.
    lengths: Vec<u64>,
    gauge: Gauge,
    landmarks: Vec<Reading>,
    /// For each event, whether any play has repeated it.
    ever_repeated: Vec<bool>,
    /// The events before this frame need not be repeated.
    waived_until: u64,
    /// Whether it has given up on the route, and asks only for the essential events, in their order.
    is_adrift: bool,
    /// How many times the usual patience it has with an event.
    strictness: u64,
    /// An essential event cannot be waived, but may come late by so many frames.
    essential_slack: u64,
    /// How often it has asked for less since the search last got further.
    leniency: u32,
    furthest: u64,
    /// The search's effort when it last got further.
    advanced_at: u64,
    /// The same, or when the guide last asked for less.
    since: u64,
}

impl Guide {
    pub fn new(trail: Arc<Trail>) -> Self {
        let gauge = Gauge::new(&trail.legend);
        let ever_repeated = vec![false; trail.events.len()];
        let (mut lengths, mut last) = (vec![0], Default::default());
        for &input in &trail.inputs {
            let is_change = std::mem::replace(&mut last, input) != input;
            lengths.push(lengths[lengths.len() - 1] + 1 + FRAMES_PER_CHANGE * u64::from(is_change));
        }
        let waived_until = trail.works_until;
        Self {
            trail,
            lengths,
            gauge,
            ever_repeated,
            landmarks: Vec::new(),
            waived_until,
            is_adrift: false,
            strictness: 1,
            essential_slack: EVENT_SLACK,
            leniency: 0,
            furthest: 0,
            advanced_at: 0,
            since: 0,
        }
    }

    /// Brings `bearing` up to date, `frames` after the last call. No frames mean a restore.
    pub fn follow(&mut self, bearing: &mut Bearing, game: &mut Game, frames: u64) {
        let functions = game.console.take_functions();
        if !functions.is_empty() {
            self.gauge.expect_news();
        }
        let position = self.gauge.read(game);
        let before = std::mem::replace(&mut self.landmarks, self.gauge.landmarks().into());
        // What happens after the end would be a second game.
        if frames == 0 || bearing.frames_at_end > 60 {
            return;
        }
        bearing.frames_at_end += if bearing.along == self.trail.last_frame() { frames } else { 0 };
        self.note_events(bearing, &before, &functions, game.goals_met);
        self.move_along(bearing, position, frames);
    }

    /// `before` has the landmarks at the last call, and `functions` those that have first run since.
    fn note_events(
        &mut self,
        bearing: &mut Bearing,
        before: &[Reading],
        functions: &[u64],
        goals_met: usize,
    ) {
        let mut repeated = Vec::new();
        let open =
            self.trail.events.iter().enumerate().filter(|(it, _)| !bearing.has_repeated(*it));
        let mut is_used = vec![false; self.landmarks.len()];
        for (index, event) in open {
            let is_repeated = match event.what {
                Happening::Goal(goal) => goals_met > goal,
                Happening::FirstCall(id) => functions.contains(&id),
                Happening::Change { landmark, from, to } => {
                    let (was, now) = (
                        before.get(landmark).copied().unwrap_or_default(),
                        self.landmarks[landmark],
                    );
                    let is_stale =
                        event.frame + EVENT_SLACK < bearing.along && self.is_waived(event);
                    let is_it = !is_stale && !is_used[landmark] && is_like((was, now), (from, to));
                    // One change stands for one event, and only for its variable's next.
                    is_used[landmark] |= !is_stale;
                    is_it
                }
            };
            repeated.extend(is_repeated.then_some(index));
        }
        if !repeated.is_empty() {
            let all = Rc::make_mut(&mut bearing.repeated);
            all.resize(self.trail.events.len(), false);
            for event in repeated {
                (all[event], self.ever_repeated[event]) = (true, true);
            }
        }
    }

    fn move_along(&self, bearing: &mut Bearing, position: Position, frames: u64) {
        let gate = self.next_event(bearing).map_or(u64::MAX, |event| self.deadline(event));
        let reach = if self.is_adrift { 2_000 } else { REACH << self.leniency };
        let last = gate.min(bearing.along + frames + reach).min(self.trail.last_frame());
        if self.is_adrift && gate == u64::MAX {
            let last_event = self.trail.events.iter().rfind(|it| it.weight == Weight::Essential);
            let caught_up = last_event.map_or(0, |event| event.frame).max(bearing.along + frames);
            bearing.along = caught_up.min(self.trail.last_frame());
            return;
        }
        let gap = |frame: u64| distance(position, self.trail.positions[frame as usize]);
        // Where the old hero stood still, the play goes on at the pace of time.
        let cost = |frame: u64| gap(frame) + frame.abs_diff(bearing.along + frames) as f32 / 500.0;
        let nearest = (bearing.along..=last).min_by(|a, b| cost(*a).total_cmp(&cost(*b)));
        if let Some(frame) = nearest.filter(|it| gap(*it) <= NEAR + self.leniency as f32 / 2.0) {
            bearing.along = frame;
        }
        if self.trail.frames_to_shorten.is_some() && self.leniency == 0 {
            // Standing still is left as it is: the game may have been taking its own time.
            let last = gate.min(bearing.along + 2_000).min(self.trail.last_frame());
            let left = (bearing.along..=last).find(|frame| gap(*frame) > NEAR);
            let back = left.and_then(|left| (left..=last).rfind(|frame| gap(*frame) < SAME_PLACE));
            bearing.along = back.unwrap_or(bearing.along);
        }
    }

    /// The first that holds a play back.
    pub fn next_event(&self, bearing: &Bearing) -> Option<&Event> {
        let is_awaited = |(index, event): &(usize, &Event)| {
            !self.is_waived(event) && !bearing.has_repeated(*index)
        };
        let awaited = self.trail.events.iter().enumerate().filter(is_awaited);
        awaited.map(|(_, event)| event).min_by_key(|event| self.deadline(event))
    }

    fn is_waived(&self, event: &Event) -> bool {
        event.weight != Weight::Essential && event.frame < self.waived_until
    }

    /// How far along a play may be without it.
    fn deadline(&self, event: &Event) -> u64 {
        event.frame
            + if event.weight == Weight::Essential { self.essential_slack } else { EVENT_SLACK }
    }

    /// The essential events that a play has not repeated.
    pub fn missing(&self, bearing: &Bearing) -> impl Iterator<Item = &Event> {
        let events = self.trail.events.iter().enumerate();
        events
            .filter(|(index, it)| it.weight == Weight::Essential && !bearing.has_repeated(*index))
            .map(|it| it.1)
    }

    /// Those that a play has repeated, up to the first that it has not.
    fn essentials_in_order(&self, bearing: &Bearing) -> impl Iterator<Item = &Event> {
        let essential =
            self.trail.events.iter().enumerate().filter(|(_, it)| it.weight == Weight::Essential);
        essential.take_while(|(index, _)| bearing.has_repeated(*index)).map(|(_, event)| event)
    }

    /// Once it is adrift, how far along the best play is still worth keeping as it is.
    pub fn sound_until(&self, best: &Bearing) -> Option<u64> {
        self.essentials_in_order(best).last().filter(|_| self.is_adrift).map(|event| event.frame)
    }

    pub fn progress(&self, standing: &Standing) -> f64 {
        let (Standing { bearing, losses, .. }, length) = (standing, standing.length());
        if self.is_adrift {
            return self.essentials_in_order(bearing).count() as f64;
        }
        let along = bearing.along as f64;
        let time_saved = self.lengths[bearing.along as usize] as f64 - length as f64;
        let given_up = self.trail.works_until.saturating_sub(bearing.kept);
        // In a repair, dawdling costs progress so that a fault is mended where it is, and not by starting the game again.
        // So does giving up old input that still works.
        let frames = match self.trail.frames_to_shorten {
            Some(_) => along / 2.0 + time_saved,
            None => along + (time_saved.min(0.0) - given_up as f64) / 2.0,
        };
        let due = self
            .trail
            .events
            .iter()
            .take_while(|event| event.frame <= bearing.along.max(self.furthest) + REACH);
        let is_earned = |(index, event): &(usize, &Event)| {
            event.weight == Weight::Essential && bearing.has_repeated(*index)
        };
        let earned = ESSENTIAL_STEPS * due.enumerate().filter(is_earned).count();
        let deaths = DEATH_STEPS * usize::from(losses.saturating_sub(self.trail.losses));
        (frames / STEP).floor() + earned as f64 - deaths as f64
    }

    /// How far along a play may go, after so much `effort`. Short cuts need time to be found.
    pub fn ceiling(&self, effort: u64) -> u64 {
        let share = |all: u64| 100 + self.trail.last_frame() * effort / all;
        self.trail.frames_to_shorten.map_or(u64::MAX, share)
    }

    /// The event whose lack most likely holds a play back: the first behind it that no play has repeated, or else that it has
    /// not.
    pub fn likely_obstacle(&self, bearing: &Bearing) -> Option<&Event> {
        let is_lacking = |(index, event): &(usize, &Event)| {
            event.frame <= bearing.along + REACH
                && event.weight > Weight::Passing
                && !bearing.has_repeated(*index)
        };
        let lacking = self.trail.events.iter().enumerate().filter(is_lacking);
        lacking.min_by_key(|(index, _)| self.ever_repeated[*index]).map(|(_, event)| event)
    }

    pub fn is_at_end(&self, bearing: &Bearing) -> bool {
        let Trail { legend, ending, .. } = &*self.trail;
        let mut landmarks = legend.landmarks.iter().zip(ending.iter().zip(&self.landmarks));
        // An edit may have given a chapter's variable another value for good.
        let is_in_last_chapter = self.leniency >= 3
            || landmarks
                .all(|(landmark, (old, new))| !landmark.is_chapter || old.value() == new.value());
        bearing.along == self.trail.last_frame()
            && is_in_last_chapter
            && self.missing(bearing).next().is_none()
    }

    /// Hears how the best play stands, after so much `effort`. Tells whether the search must start again,
    /// as it is stuck for want of an event that was waived, such as taking a key, or is now adrift.
    pub fn reconsider(&mut self, best: &Bearing, effort: u64) -> bool {
        if best.along > self.furthest
            || best.along + REACH >= self.ceiling(effort) && best.along < self.trail.last_frame()
        {
            (self.furthest, self.since, self.leniency) = (best.along.max(self.furthest), effort, 0);
            self.advanced_at = effort;
        }
        if self.is_adrift {
            // Only the last chapter's variables are left to be lenient with.
            self.leniency = ((effort - self.advanced_at) / PATIENCE_WITH_ROUTE).min(3) as u32;
            return false;
        }
        if effort - self.advanced_at > PATIENCE_WITH_ROUTE {
            (self.is_adrift, self.waived_until, self.essential_slack) =
                (true, u64::MAX, EVENT_SLACK);
            (self.advanced_at, self.leniency) = (effort, 0);
            return true;
        }
        let is_in_the_way = |event: &&Event| self.deadline(event) <= best.along + REACH;
        let awaited = self.next_event(best).filter(is_in_the_way).map(|it| (it.frame, it.weight));
        let patience = match awaited.map(|(_, weight)| weight) {
            Some(Weight::Passing) => PATIENCE / 4,
            Some(Weight::Lasting) | None => PATIENCE,
            Some(Weight::Rare | Weight::Essential) => PATIENCE * 4,
        };
        if effort - self.since > patience * self.strictness {
            let events = self.trail.events.iter().enumerate();
            let mut left_out =
                events.filter(|(index, it)| self.is_waived(it) && !best.has_repeated(*index));
            let is_hopeless = self.leniency >= 4 || self.essential_slack > 64 * EVENT_SLACK;
            if let Some((_, event)) =
                left_out.find(|(_, it)| it.weight == Weight::Rare && is_hopeless)
            {
                (self.waived_until, self.essential_slack) = (event.frame, EVENT_SLACK);
                (self.furthest, self.since, self.leniency) = (0, effort, 0);
                self.strictness *= 2;
                return true;
            }
            match awaited {
                Some((_, Weight::Essential)) => {
                    self.essential_slack = (self.essential_slack * 8).min(self.trail.last_frame());
                }
                Some((frame, _)) => self.waived_until = frame + 1,
                None => self.leniency = (self.leniency + 1).min(6),
            }
            self.since = effort;
        }
        false
    }

    /// The chance that the next round should keep to the trail. The longer it is stuck, the more the search looks round.
    pub fn confidence(&self, effort: u64) -> f32 {
        match (effort - self.advanced_at) / PATIENCE {
            _ if self.is_adrift => 0.15,
            0 => 1.0,
            1..4 => 0.5,
            _ => 0.15,
        }
    }

    /// Whether the hero is near enough to the trail for the old input to make sense.
    pub fn is_on_trail(&mut self, bearing: &Bearing, game: &mut Game) -> bool {
        distance(self.gauge.read(game), self.trail.positions[bearing.along as usize]) < 3.0 * NEAR
    }

    pub fn position(&mut self, game: &mut Game) -> Position {
        self.gauge.read(game)
    }
}

/// Whether one change repeats another. An edit may have changed by how much a number grows.
fn is_like((was, now): (Reading, Reading), (from, to): (Reading, Reading)) -> bool {
    let is_same_way = now.number.total_cmp(&was.number) == to.number.total_cmp(&from.number);
    was.value() != now.value()
        && (now.value() == to.value() || to.others == from.others && is_same_way)
}
