//! A session as a page plays it: how it starts, and what it passes on.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::{Button, Input, Key, Picture, Setup, Tape};
use cartwheel_runtime::session::{Command, Devices, Session, SessionSettings, View};
use cartwheel_runtime::{Cart, Event, Options, Pointer, Recording};

use crate::host::{self, Topic, tell};

/// A page interprets what the window compiles, and a phone is slow. But the tab stands still for as long as a frame runs.
const TIMEOUT: Duration = Duration::from_secs(20);
/// How many times as long the cart may take to start.
const STARTING_ALLOWANCE: u32 = 3;
const HISTORY: usize = 128 << 20;

/// What the page hands in.
pub struct Opening {
    /// Its extension gives the format of `cart`.
    pub file: String,
    /// What errors call the cart. The cart can read them, so this is the name that it was built from.
    pub name: String,
    pub cart: Vec<u8>,
    pub tape: Option<Vec<u8>>,
    /// For a play without a tape; `None` to check frames as a headless run does.
    pub live: Option<Setup>,
    pub stop_at: Option<u64>,
    pub keeps_past: bool,
}

pub struct Player {
    pub session: Session,
    pub devices: Devices,
    /// As of the last [`look`](Self::look).
    pub view: View,
    pub tape_length: u64,
    timeout: Option<Duration>,
    /// Whether the next frame starts the cart anew.
    is_resetting: bool,
}

impl Player {
    pub fn open(opening: Opening) -> Result<Self, Box<dyn Error>> {
        let cart = Cart::from_bytes(&opening.file, &opening.cart)?.named(opening.name);
        let tape = opening.tape.map(|text| Tape::parse("the tape", &text)).transpose()?;
        let mut options = Options { sound: true, ..Options::default() };
        options.limits.timeout = Some(TIMEOUT);
        options.setup = opening.live.unwrap_or_default();
        if let Some(tape) = &tape {
            options.setup = tape.setup();
            options.limits = options.limits.with_tape(tape);
        }
        let tape_length = tape.as_ref().map_or(0, Tape::last_frame);
        let settings = SessionSettings {
            guards_play: opening.keeps_past && tape.is_some(),
            tape: tape.map(Arc::new),
            stop_at: opening.stop_at,
            history: opening.keeps_past.then_some(HISTORY),
            ..SessionSettings::default()
        };
        let devices = Devices::new(Setup::default().key_buttons());
        let timeout = options.limits.timeout;
        let session = Session::new(&cart, options, settings, host::services());
        let view = session.view();
        view.labels.menu.iter().for_each(|entry| tell(Topic::MenuEntry, entry));
        Ok(Self { session, devices, view, tape_length, timeout, is_resetting: false })
    }

    /// As [`Session::advance`].
    pub fn advance(&mut self) -> bool {
        self.set_timeout();
        let is_heard = self.session.advance(&mut |captured| self.devices.sample(captured));
        self.is_resetting = false;
        self.pass_on_events();
        is_heard
    }

    pub fn command(&mut self, command: Command) {
        self.is_resetting |= command == Command::Reset;
        self.set_timeout();
        self.session.command(command, &mut |captured| self.devices.sample(captured));
        self.pass_on_events();
    }

    /// Runs one frame as a headless run does, and tells its digest. False once there can be no more.
    pub fn check_frame(&mut self) -> bool {
        self.set_timeout();
        let stepped = self.session.step(Input::default());
        self.pass_on_events();
        match &stepped {
            Ok(()) => tell(Topic::Digest, self.session.console().digest_line()),
            Err(error) => tell(Topic::Error, error.to_string()),
        }
        stepped.is_ok() && !self.session.has_ended()
    }

    /// Brings the view up to date, with the cart's own pointer drawn on its picture.
    pub fn look(&mut self) {
        self.view = self.session.view();
        if let (Pointer::Sprite(sprite), Some(at)) = (&self.view.pointer, self.devices.pointer) {
            draw_pointer(&mut self.view.picture, sprite, at);
        }
    }

    /// See [`Session::rebind_keys`].
    pub fn rebind(&mut self, key_buttons: Vec<(Key, Button)>, key_map: [u8; 32]) {
        self.session.rebind_keys(&key_buttons, key_map);
        self.devices.set_key_buttons(key_buttons);
    }

    fn set_timeout(&self) {
        let is_starting = self.is_resetting || self.session.console().frame() == 0;
        let allowance = if is_starting { STARTING_ALLOWANCE } else { 1 };
        host::set_timeout(self.timeout.map(|timeout| timeout.saturating_mul(allowance)));
    }

    fn pass_on_events(&mut self) {
        for event in self.session.take_events() {
            match event {
                Event::Trace(message) => tell(Topic::Trace, message),
                Event::Warning(text) => tell(Topic::Warning, text),
                Event::Error(report) => tell(Topic::Error, report),
                Event::News(text) | Event::Hint(text) => tell(Topic::Note, text),
                Event::Saved(slots) => {
                    tell(Topic::Saved, slots.map(u32::to_le_bytes).as_flattened());
                }
                Event::Kept(recording) => tell(Topic::Tape, self.tape_of(&recording).to_string()),
                _ => {}
            }
        }
    }

    /// A test that ends on this frame, for the folder that the cart is in or its `tests`.
    fn tape_of(&self, recording: &Recording) -> Tape {
        let snaps = [(recording.finished, "end".into())];
        let mut tape = Tape::of_play(&recording.setup, &recording.inputs, &snaps);
        tape.files.push(("cart", self.session.console().cart().name().into()));
        tape
    }
}

fn draw_pointer(picture: &mut Picture, sprite: &[[u8; 4]; 64], (left, top): (i16, i16)) {
    for (index, pixel) in sprite.iter().enumerate().filter(|(_, [.., alpha])| *alpha > 0) {
        let x = (Picture::BORDER_X + index % 8).wrapping_add_signed(left.into());
        let y = (Picture::BORDER_Y + index / 8).wrapping_add_signed(top.into());
        if x < Picture::WIDTH && y < Picture::HEIGHT {
            picture.pixels_mut()[y * Picture::WIDTH + x] = *pixel;
        }
    }
}
