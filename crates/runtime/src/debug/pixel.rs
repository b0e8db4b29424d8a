//! Who drew a pixel, found by playing its frame again.
//!
//! A pixel of the screen shows one of two video banks, each of which may be scrolled, even row by row. So a first
//! replay finds which two pixels of RAM lie there, and a second one the calls that write those.

use std::ops::Range;

use cartwheel_machine::gfx::{self, PixelOrigin};
use cartwheel_machine::machine::{Effect, Machine};
use cartwheel_machine::ram::Ram;
use cartwheel_machine::{Input, Picture};

use super::calls::ConsoleCall;
use super::stepper::{Halted, Stepper};
use crate::lua::layout::TValue;
use crate::lua::probe::{Observer, Traps};
use crate::{CartError, Console, Inspector, Timeline};

/// Of more calls than this on one pixel, the first are left out.
const MOST_WRITES: usize = 200;

pub struct PixelHistory {
    /// The frame that was asked about.
    pub frame: u64,
    pub origin: PixelOrigin,
    /// For video bank 0, and for bank 1.
    pub banks: [BankWrites; 2],
    /// The first frame that could be searched.
    pub first_frame: u64,
}

/// The calls of one frame that wrote one pixel of a bank: this frame, or else the last that had any.
#[derive(Default)]
pub struct BankWrites {
    pub frame: u64,
    /// How many there were before those in `calls`.
    pub unlisted: usize,
    pub calls: Vec<ConsoleCall>,
    /// Those that a row callback made after the pixel's row had been shown.
    pub late_calls: Vec<ConsoleCall>,
}

/// Follows one frame for one pixel of the screen.
pub struct PixelLog {
    x: usize,
    y: usize,
    /// What the pixel shows, once its row has been composed.
    origin: Option<PixelOrigin>,
    /// The pixel of each bank whose writers are wanted.
    wanted: [Option<usize>; 2],
    banks: [BankWrites; 2],
}

impl PixelLog {
    fn new(x: usize, y: usize, wanted: [Option<usize>; 2]) -> Self {
        Self { x, y, origin: None, wanted, banks: Default::default() }
    }
}

impl Observer for PixelLog {
    fn at_effect(
        &mut self,
        game: Inspector,
        effect: Effect,
        arguments: &[TValue],
        work: &mut dyn FnMut(&mut Machine),
    ) {
        let machine = &mut game.host().machine;
        let bank = usize::from(machine.ram.overlay_selected);
        let Some(wanted) = self.wanted[bank] else { return work(machine) };
        if machine.pixels_written_by(effect, work).binary_search(&wanted).is_ok() {
            let writes = &mut self.banks[bank];
            let calls =
                if self.origin.is_some() { &mut writes.late_calls } else { &mut writes.calls };
            calls.push(ConsoleCall::of(game, arguments));
            if calls.len() > MOST_WRITES {
                calls.remove(0);
                writes.unlisted += 1;
            }
        }
    }

    fn at_rows(&mut self, ram: &Ram, rows: Range<usize>) {
        if rows.contains(&(self.y + Picture::BORDER_Y)) {
            self.origin = Some(gfx::origin(ram, self.x, self.y));
        }
    }
}

/// The history of a pixel of the screen: in the last finished frame, or at a halt in the frame as drawn so far.
pub fn history_of_pixel(
    timeline: &mut Timeline,
    halt: Option<(&Stepper, &Halted)>,
    x: usize,
    y: usize,
) -> Result<PixelHistory, CartError> {
    let frame = timeline.console().frame() + u64::from(halt.is_some());
    let first_frame = timeline.first_to_revisit();
    let as_left = gfx::origin(timeline.console().ram(), x, y);
    let mut replay = |wanted| {
        let mut log = PixelLog::new(x, y, wanted);
        match halt {
            Some((stepper, halted)) => log = stepper.replay_to(timeline, halted.position, log)?,
            // There may be no past left to play again.
            None if frame < first_frame => {}
            None => timeline.revisit(frame..=frame, None, |console, input| {
                log = follow(console, input, PixelLog::new(x, y, wanted))?;
                Ok(())
            })?,
        }
        Ok::<_, CartError>(log)
    };
    let origin = match halt.and_then(|(_, halted)| halted.stop.as_ref()) {
        Some(stop) => gfx::origin(&stop.copy.machine().ram, x, y),
        None => replay([None; 2])?.origin.unwrap_or(as_left),
    };
    let mut banks = replay(origin.pixels.map(Some))?.banks;
    for writes in &mut banks {
        writes.frame = frame;
    }

    // Only the bank that shows is worth a search of the past.
    let shown = usize::from(origin.is_overlay);
    let mut wanted = [None; 2];
    wanted[shown] = Some(origin.pixels[shown]);
    let mut last = frame - 1;
    while banks[shown].calls.is_empty() && last >= first_frame {
        // A stretch is played forwards from a snapshot, so the stretches are taken from the newest to the oldest.
        let first = if last > timeline.earliest() {
            timeline.snapshot_before(last) + 1
        } else {
            first_frame
        };
        timeline.revisit(first..=last, None, |console, input| {
            let BankWrites { mut calls, late_calls, unlisted, .. } = std::mem::take(
                &mut follow(console, input, PixelLog::new(x, y, wanted))?.banks[shown],
            );
            // What came too late for its own frame shows in the next.
            calls.extend(late_calls);
            if !calls.is_empty() {
                let late_calls = std::mem::take(&mut banks[shown].late_calls);
                banks[shown] = BankWrites { frame: console.frame(), unlisted, calls, late_calls };
            }
            Ok(())
        })?;
        last = first - 1;
    }
    Ok(PixelHistory { frame, origin, banks, first_frame })
}

fn follow(console: &mut Console, input: &Input, log: PixelLog) -> Result<PixelLog, CartError> {
    console.observe(log, Some(Traps::on_every_line()));
    let ticked = console.tick(input);
    let log = console.take_observer();
    ticked.map(|()| log)
}
