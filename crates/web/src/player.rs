//! A session as a page plays it: how it starts, and what it passes on.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::{Input, Picture, Setup, Tape};
use cartwheel_runtime::session::{Command, Devices, Session, SessionSettings, View};
use cartwheel_runtime::{Cart, Event, Options, Pointer, Recording};

use crate::host::{self, Topic, tell};

/// The tab stands still for as long as a frame runs, so a player gets less patience than a test.
const PLAYING_TIMEOUT: Duration = Duration::from_secs(5);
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
}

impl Player {
    pub fn open(opening: Opening) -> Result<Self, Box<dyn Error>> {
        let cart = Cart::from_bytes(&opening.file, &opening.cart)?.named(opening.name);
        let tape = opening.tape.map(|text| Tape::parse("the tape", &text)).transpose()?;
        let mut options = Options { sound: true, ..Options::default() };
        if let Some(setup) = opening.live {
            options.setup = setup;
            options.limits.timeout = Some(PLAYING_TIMEOUT);
        }
        if let Some(tape) = &tape {
            options.setup = tape.setup();
            options.limits = options.limits.with_tape(tape);
        }
        let tape_length = tape.as_ref().map_or(0, Tape::last_frame);
        let settings = SessionSettings {
            tape: tape.map(Arc::new),
            stop_at: opening.stop_at,
            history: opening.keeps_past.then_some(HISTORY),
            ..SessionSettings::default()
        };
        let devices = Devices::new(Setup::default().key_buttons());
        let services = host::services(options.limits.timeout);
        let session = Session::new(&cart, options, settings, services);
        let view = session.view();
        view.labels.menu.iter().for_each(|entry| tell(Topic::MenuEntry, entry));
        Ok(Self { session, devices, view, tape_length })
    }

    /// As [`Session::advance`].
    pub fn advance(&mut self) -> bool {
        let is_heard = self.session.advance(&mut |captured| self.devices.sample(captured));
        self.pass_on_events();
        is_heard
    }

    pub fn command(&mut self, command: Command) {
        self.session.command(command, &mut |captured| self.devices.sample(captured));
        self.pass_on_events();
    }

    /// Runs one frame as a headless run does, and tells its digest. False once there can be no more.
    pub fn check_frame(&mut self) -> bool {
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

    /// A test that ends on this frame, for the folder that the cart is in.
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
