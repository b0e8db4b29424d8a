//! Plays one effect or track at a time, in real time, from a thread of its own.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Instant;

use cartwheel_machine::Audition;
use cartwheel_runtime::session::FRAME;
use parking_lot::Mutex;

use super::Speaker;
use crate::window::pace::Pace;

pub struct Jukebox {
    playing: Arc<Mutex<Option<Audition>>>,
    player: Thread,
}

impl Jukebox {
    pub fn new(speaker: Speaker) -> Self {
        let playing = Arc::new(Mutex::new(None::<Audition>));
        let shared = Arc::downgrade(&playing);
        let player = thread::spawn(move || {
            let mut pace = Pace::starting_at(Instant::now());
            while let Some(playing) = shared.upgrade() {
                thread::sleep(pace.next.saturating_duration_since(Instant::now()));
                let Some(due) = pace.beat(Instant::now(), FRAME) else { continue };
                let samples = playing.lock().as_mut().and_then(Iterator::next);
                if let Some(samples) = samples {
                    speaker.play(&samples, due);
                } else {
                    thread::park();
                    pace.next = Instant::now();
                }
            }
        });
        Self { playing, player: player.thread().clone() }
    }

    /// Replaces what is playing; with `None`, by silence.
    pub fn play(&self, audition: Option<Audition>) {
        *self.playing.lock() = audition;
        self.player.unpark();
    }

    pub fn frames_left(&self) -> usize {
        self.playing.lock().as_ref().map_or(0, Audition::len)
    }
}
