//! All of the console's state outside Lua, as one value that can be cloned.

mod banks;
mod clock;
mod effects;

use std::time::Duration;

use crate::cart::bank::Banks;
use crate::controls::Controls;
use crate::gfx::{self, Canvas};
use crate::input::Input;
use crate::ram::{self, Ram};
use crate::rng::Rng;
use crate::sound::{Latch, Sequencer};
use crate::{Font, Setup};
use clock::Clock;

pub use banks::EditCount;
pub use clock::Wait;
pub use effects::Effect;

const ARROW_CURSOR: u8 = 0x80;

/// `R` is other than [`Ram`] only in a copy that stores its RAM in some other form.
#[derive(Clone, PartialEq)]
pub struct Machine<R = Ram> {
    pub ram: R,
    pub gfx: gfx::State,
    pub controls: Controls,
    pub sequencer: Sequencer,
    pub latch: Latch,
    pub rng: Rng,
    /// The cart's data, with what `sync` has written to it.
    banks: Banks,
    /// The sections that have moved in this frame.
    synced: u8,
    /// For each section, the bank that RAM last got it from.
    loaded_from: [u8; 8],
    /// The flag byte that all sprites above 511 share.
    spare_flags: u8,
    pub frames_finished: u64,
    pub clock: Clock,
    /// What the wall clock, if there is one, read when the cart started.
    pub wall_start: Duration,
    /// False until `BOOT` has run, and again from `reset()` on.
    pub running: bool,
    pub exited: bool,
}

impl<R> Machine<R> {
    /// A copy of all but the RAM.
    pub fn with_ram<S>(&self, ram: S) -> Machine<S> {
        Machine {
            ram,
            gfx: self.gfx.clone(),
            controls: self.controls.clone(),
            sequencer: self.sequencer.clone(),
            latch: self.latch.clone(),
            rng: self.rng.clone(),
            banks: self.banks.clone(),
            synced: self.synced,
            loaded_from: self.loaded_from,
            spare_flags: self.spare_flags,
            frames_finished: self.frames_finished,
            clock: self.clock.clone(),
            wall_start: self.wall_start,
            running: self.running,
            exited: self.exited,
        }
    }
}

impl Machine {
    pub fn power_on(banks: &Banks, setup: &Setup) -> Self {
        let mut machine = Self {
            ram: Ram::default(),
            gfx: gfx::State::default(),
            controls: Controls::default(),
            sequencer: Sequencer::default(),
            latch: Latch::default(),
            rng: Rng::seeded(setup.seed),
            banks: banks.clone(),
            synced: 0,
            loaded_from: [0; 8],
            spare_flags: 0,
            frames_finished: 0,
            clock: Clock::default(),
            wall_start: Duration::ZERO,
            running: false,
            exited: false,
        };
        machine.reset();
        for (slot, value) in setup.saved.iter().enumerate() {
            machine.ram.set_word(ram::PERSISTENT + 4 * slot, *value);
        }
        machine
    }

    /// Whether the two differ in more than what the cart has asked about.
    pub fn differs_from(&self, other: &Self) -> bool {
        let mut this = self.clone();
        this.controls.asked = other.controls.asked;
        this.clock.copy_usage(&other.clock);
        this != *other
    }

    /// The pause menu's reset: silence, the power-on video settings, and a new start.
    fn reset(&mut self) {
        for overlay in [false, true] {
            let video = self.ram.bank_mut(overlay);
            video[ram::PALETTE..].fill(0);
            video[ram::PALETTE..ram::PALETTE_MAP]
                .copy_from_slice(self.banks[0].colours().as_flattened());
            video[ram::PALETTE_MAP..ram::BORDER].copy_from_slice(&ram::IDENTITY_MAP.to_le_bytes());
            video[ram::SEGMENT] = 2;
        }
        self.ram.overlay_selected = false;
        self.ram[ram::CURSOR] = ARROW_CURSOR;
        self.gfx.clip = gfx::Clip::default();
        self.sequencer.silence(&mut self.ram);
        self.ram.set_word(ram::MOUSE, 0);
        self.running = false;
    }

    /// What comes before any of the cart's code in a frame.
    pub fn begin_frame(&mut self, input: &Input, setup: &Setup) {
        if input.reset {
            self.reset();
        }
        if setup.interactive {
            self.ram.video_mut()[ram::CURSOR] = ARROW_CURSOR;
        }
        self.controls.begin_frame(&mut self.ram, input, setup);
        self.sequencer.advance(&mut self.ram);
        self.synced = 0;
        self.clock.begin_frame();
    }

    /// What comes before the cart's top level.
    pub fn start_cart(&mut self, font: &Font, wall_start: Duration) {
        self.wall_start = wall_start;
        *self.ram.array_mut(ram::FONT) = font.0;
        self.load_first_bank();
        self.clock.restart();
    }

    /// What comes between `OVR` and the picture.
    pub fn end_update(&mut self) {
        self.latch = Latch::take(&self.ram);
        self.controls.end_frame();
    }

    pub fn end_frame(&mut self) {
        self.frames_finished += 1;
        self.clock.end_frame();
    }

    #[inline]
    pub fn canvas(&mut self) -> Canvas<'_> {
        Canvas { ram: &mut self.ram, state: &mut self.gfx }
    }

    /// Selects a video bank round `OVR`, which carries the cursor over from the other.
    pub fn select_for_overlay(&mut self, overlay: bool) {
        self.ram.overlay_selected = overlay;
        self.ram.video_mut()[ram::CURSOR] = self.ram.bank(!overlay)[ram::CURSOR];
    }

    #[inline]
    pub fn sprite_flags(&mut self, id: i32) -> &mut u8 {
        match id {
            0..512 => &mut self.ram[ram::FLAGS + id as usize],
            _ => &mut self.spare_flags,
        }
    }

    /// About how many bytes a clone takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.ram.len() + self.gfx.heap_size()
    }
}
