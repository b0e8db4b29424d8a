//! Plays the console's samples on the sound device, which may be missing, go away and come back.
//!
//! A thread of its own looks after the device, so that the game never waits for it.
#![cfg_attr(silent, allow(dead_code, reason = "nothing takes the samples"))]

#[cfg_attr(silent, path = "no_device.rs")]
mod device;
mod jukebox;
#[cfg(not(silent))]
mod miniaudio;
mod stream;

use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{self, Thread};
use std::time::Instant;

use device::keep_device;
pub use jukebox::Jukebox;
use stream::Stream;

/// A handle on the sound output.
#[derive(Clone)]
pub struct Speaker {
    shared: Arc<Playback>,
    keeper: Thread,
}

struct Playback {
    stream: Mutex<Stream>,
    origin: Instant,
    /// The device has asked for samples since this was last cleared.
    alive: AtomicBool,
    /// The thread that keeps the device is parked until there are samples again.
    resting: AtomicBool,
}

impl Speaker {
    /// Starts to open the device. The receiver hangs up once the first attempt is over.
    pub fn open(percent: u8) -> (Self, mpsc::Receiver<()>) {
        let shared = Playback::new(percent);
        let (opening, opened) = mpsc::channel();
        let for_keeper = shared.clone();
        let keeper = thread::spawn(move || keep_device(&for_keeper, opening)).thread().clone();
        (Self { shared, keeper }, opened)
    }

    /// One that plays to no device.
    #[cfg(test)]
    pub fn unplugged() -> Self {
        Self { shared: Playback::new(0), keeper: thread::current() }
    }

    /// Plays one frame's samples. `due` is when the frame should have run, which has less jitter
    /// than when it did.
    pub fn play(&self, samples: &[i16], due: Instant) {
        self.shared.stream.lock().push(samples, due.saturating_duration_since(self.shared.origin));
        if self.shared.resting.load(Relaxed) {
            self.keeper.unpark();
        }
    }

    pub fn set_volume(&self, percent: u8) {
        self.shared.stream.lock().volume = gain(percent);
    }
}

/// Squared, so that equal steps sound about equal.
fn gain(percent: u8) -> f32 {
    (f32::from(percent) / 100.0).powi(2)
}

impl Playback {
    fn new(percent: u8) -> Arc<Self> {
        Arc::new(Self {
            stream: Mutex::new(Stream::new(gain(percent))),
            origin: Instant::now(),
            alive: AtomicBool::new(false),
            resting: AtomicBool::new(false),
        })
    }
}
