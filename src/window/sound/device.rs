//! Opens the sound device, and again whenever it has gone.

use std::ffi::OsString;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use super::Playback;
use super::miniaudio::Device;
use crate::terminal::output;

/// A device that asks for nothing for this long is gone. With no samples for this long, it is
/// stopped, so that a paused game costs nothing.
const PATIENCE: Duration = Duration::from_secs(2);

impl Playback {
    fn is_idle(&self) -> bool {
        self.stream.lock().idle_for(self.origin.elapsed()) > PATIENCE
    }

    fn wait_for_samples(&self) {
        self.resting.store(true, Relaxed);
        while self.is_idle() {
            thread::park();
        }
        self.resting.store(false, Relaxed);
    }
}

pub(super) fn keep_device(shared: &Arc<Playback>, opening: mpsc::Sender<()>) {
    let mut opening = Some(opening);
    let mut failed_cards = Vec::new();
    loop {
        // ALSA prints many lines whenever it fails, so it gets one try at each set of cards.
        let cards = alsa_cards();
        let device = Device::open(shared, !cards.is_empty() && cards != failed_cards);
        let is_first = opening.take().is_some();
        match device {
            Some(device) => {
                failed_cards.clear();
                run_until_lost(&device, shared);
                output::warn("the sound device has gone; playing on without sound");
                // Closing a device whose server has died can block for good.
                thread::spawn(move || drop(device));
            }
            None => {
                failed_cards = cards;
                if is_first {
                    output::warn("no sound device; playing without sound");
                }
                thread::sleep(PATIENCE);
                shared.wait_for_samples();
            }
        }
    }
}

fn run_until_lost(device: &Device, shared: &Playback) {
    loop {
        thread::sleep(PATIENCE);
        if !shared.alive.swap(false, Relaxed) {
            return;
        }
        if shared.is_idle() {
            let stopped = device.stop();
            shared.wait_for_samples();
            if !(stopped && device.start()) {
                return;
            }
        }
    }
}

fn alsa_cards() -> Vec<OsString> {
    let nodes = std::fs::read_dir("/dev/snd").into_iter().flatten().flatten();
    let names = nodes.map(|node| node.file_name());
    names.filter(|name| name.as_encoded_bytes().starts_with(b"pcm")).collect()
}
