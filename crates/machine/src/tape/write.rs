//! Writes a tape's text: the settings that differ from the defaults, then input and snaps in order.

use std::fmt::{self, Display, Formatter, Write};
use std::path::Path;

use super::words::{ends_word, is_separator};
use super::{Goal, Tape, held};
use crate::{Button, Key, Setup};

impl Display for Tape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, (0, 0))
    }
}

impl Tape {
    /// `pointer` is where the text before this has left the mouse.
    pub(super) fn write(&self, f: &mut impl Write, mut pointer: (i16, i16)) -> fmt::Result {
        for (kind, path) in &self.files {
            writeln!(f, "{kind} {}", spelled(path))?;
        }
        write_setup(f, &self.setup)?;
        if let Some(length) = self.length {
            writeln!(f, "frames {length}")?;
        }
        if let Some(timeout) = self.timeout {
            writeln!(f, "timeout {}", timeout.as_secs_f64())?;
        }
        if let Some(megabytes) = self.memory {
            writeln!(f, "memory {megabytes}")?;
        }
        for (pinned, what) in [(self.pins_trace, "trace"), (self.pins_sound, "sound")] {
            if pinned {
                writeln!(f, "pin {what}")?;
            }
        }
        for rule in &self.rules {
            writeln!(f, "always {rule}")?;
        }
        for Goal { name, expression, is_snapped } in &self.goals {
            writeln!(f, "reach {name} {expression}")?;
            if *is_snapped {
                writeln!(f, "snap {name}")?;
            }
        }

        let mut snaps = self.snaps.iter().peekable();
        for (frame, input) in &self.lines {
            while let Some((at, name)) = snaps.next_if(|(at, _)| at < frame) {
                writeln!(f, "snap {at} {name}")?;
            }
            write!(f, "{frame}")?;
            held::write(f, input, pointer)?;
            writeln!(f)?;
            pointer = input.pointer;
        }
        snaps.try_for_each(|(at, name)| writeln!(f, "snap {at} {name}"))
    }
}

fn write_setup(f: &mut impl Write, setup: &Setup) -> fmt::Result {
    let usual = Setup::default();
    if setup.seed != usual.seed {
        writeln!(f, "seed {}", setup.seed)?;
    }
    if setup.epoch != usual.epoch {
        writeln!(f, "epoch {}", setup.epoch)?;
    }
    if setup.interactive {
        writeln!(f, "window")?;
    }
    let saved = setup.saved.iter().enumerate().filter(|(_, value)| **value != 0);
    let saved: Vec<_> = saved.map(|(slot, value)| format!("{slot}={value}")).collect();
    let mut remapped = Vec::new();
    for (button, code) in Button::all().zip(setup.key_map) {
        if code != usual.key_map[usize::from(button.id())] {
            let key = Key::from_code(code).map_or("none".into(), held::key_word);
            remapped.push(format!("{button}={key}"));
        }
    }
    saved.chunks(8).try_for_each(|pairs| writeln!(f, "pmem {}", pairs.join(" ")))?;
    remapped.chunks(8).try_for_each(|pairs| writeln!(f, "keymap {}", pairs.join(" ")))
}

/// The path with `/` between its parts, in quotes if the reader would otherwise cut it.
fn spelled(path: &Path) -> String {
    let text = path.to_string_lossy().replace('\\', "/");
    let text = if text.starts_with(ends_word) { format!("./{text}") } else { text };
    if text.contains('#') || text.ends_with(is_separator) { format!("\"{text}\"") } else { text }
}
