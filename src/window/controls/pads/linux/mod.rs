//! Pads on Linux, read from `/dev/input` directly, so that neither building nor running needs udev.

mod database;
mod device;
mod layout;
mod mapping;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use self::database::Database;
use self::device::Device;
use self::layout::Layout;
use self::reader::Reader;
use super::PadEvent;
use crate::terminal::output::warn;

/// Reports every pad, present or plugged in later, from threads of its own.
pub fn listen(report: impl Fn(PadEvent) + Clone + Send + 'static) {
    thread::spawn(move || {
        let database = Database::from_environment(warn);
        let (mut tried, mut open, mut id) = (HashSet::new(), Vec::new(), 0);
        loop {
            open.retain(|(_, reader): &(_, thread::JoinHandle<()>)| !reader.is_finished());
            let mut present = HashSet::new();
            for entry in fs::read_dir("/dev/input").into_iter().flatten().flatten() {
                let (path, Ok(node)) = (entry.path(), entry.metadata()) else { continue };
                // A new node becomes readable a moment after it appears, which changes its ctime.
                let version = (node.ino(), node.ctime(), node.ctime_nsec());
                present.insert(version);
                if entry.file_name().as_encoded_bytes().starts_with(b"event")
                    && !tried.contains(&version)
                    && open.iter().all(|(reading, _)| *reading != path)
                    && let Some(pad) = OpenPad::open(&path, &database)
                {
                    id += 1;
                    if pad.layout.is_known {
                        report(PadEvent::Plugged { id, name: pad.device.name.clone() });
                    }
                    let report = report.clone();
                    let reader = thread::spawn(move || {
                        // Reading ends only with an error, which is how unplugging shows.
                        let _ = pad.read(id, &report);
                        report(PadEvent::Unplugged { id });
                    });
                    open.push((path, reader));
                }
            }
            tried = present;
            thread::sleep(Duration::from_secs(1));
        }
    });
}

struct OpenPad {
    node: evdev::Device,
    device: Device,
    layout: Layout,
}

impl OpenPad {
    fn open(path: &Path, database: &Database) -> Option<Self> {
        let node = evdev::Device::open(path).ok()?;
        let device = Device::describe(&node)?;
        let layout = Layout::choose(&device, database)?;
        Some(Self { node, device, layout })
    }

    fn read(mut self, id: usize, report: impl Fn(PadEvent)) -> io::Result<()> {
        let mut reader = Reader::new(&self.device, &self.layout);
        // Some keyboards and lighting controllers pose as joysticks. So that they take no player's
        // seat, an unknown device is announced only once it is used.
        let mut is_announced = self.layout.is_known;
        loop {
            for event in self.node.fetch_events()? {
                let Some(state) = reader.apply(event, Instant::now()) else { continue };
                if !is_announced {
                    is_announced = true;
                    let (name, guid) = (&self.device.name, self.device.guid());
                    warn(&format!(
                        "the layout of the pad `{name}` is unknown. If its buttons are wrong, rebind \
                         them, or give SDL_GAMECONTROLLERCONFIG a mapping for {guid}"
                    ));
                    report(PadEvent::Plugged { id, name: format!("{name} (layout unknown)") });
                }
                report(PadEvent::Changed { id, state });
            }
        }
    }
}
