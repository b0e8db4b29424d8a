//! A console that runs one cart, a frame at a time.

mod assets;
pub(crate) mod frame;
mod observe;
mod pointer;
mod searching;
mod sounds;

use std::sync::Arc;
use std::time::Duration;

use cartwheel_machine::machine::Machine;
use cartwheel_machine::sound::Synth;
use cartwheel_machine::{Asked, Input, Picture, ram};

use crate::lua::{Host, Program, Vm, VmSnapshot};
use crate::reload::{self, Origin, Past, Reloaded};
use crate::watchdog::{Interrupter, Services};
use crate::{Cart, CartError, ErrorKind, Event, Options};

pub use assets::Assets;
pub use pointer::Pointer;
pub use searching::Shortcuts;

/// A console with one cart in it. Its frames depend only on the cart, the [`Setup`](cartwheel_machine::Setup)
/// and the input so far.
pub struct Console {
    vm: Vm,
    finished: Finished,
    /// Where a picture is made while row callbacks can still fail the frame.
    draft: Option<Picture>,
    failure: Option<CartError>,
    origin: Option<Arc<Origin>>,
    looked_for_art: bool,
    frame_time: Duration,
    attachments: observe::Attachments,
}

/// What the last finished frame left.
#[derive(Clone)]
struct Finished {
    picture: Picture,
    synth: Option<Box<Synth>>,
    saved: [u8; 1024],
}

/// A whole console between two frames, Lua heap included. See [`Console::snapshot`].
pub struct Snapshot {
    vm: VmSnapshot,
    finished: Finished,
    failure: Option<CartError>,
    origin: Option<Arc<Origin>>,
}

impl Snapshot {
    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        let synth = self.finished.synth.as_deref().map_or(0, size_of_val);
        size_of::<Self>() + self.vm.size() + size_of_val(self.finished.picture.pixels()) + synth
    }

    /// About how many bytes it shares with the other snapshots of the same edit.
    pub(crate) fn shared_size(&self) -> usize {
        self.origin.as_deref().map_or(0, Origin::size)
    }

    /// The game in it, and what that began with.
    pub(crate) fn parts(&self) -> (&VmSnapshot, Option<Arc<Origin>>) {
        (&self.vm, self.origin.clone())
    }

    /// Its part of those bytes.
    pub(crate) fn own_share_of_edit(&self) -> usize {
        self.origin.as_ref().map_or(0, |origin| origin.size() / Arc::strong_count(origin))
    }
}

/// What the last frame cost. The times are zero unless the console is profiling.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    /// The time spent in all but drawing.
    pub lua: Duration,
    /// The time spent in drawing calls and in composing the picture.
    pub drawing: Duration,
    /// The bytes that Lua holds, garbage included.
    pub heap: usize,
}

/// A web page has no files to reload from, and is a quarter smaller without the code for it.
const CAN_RELOAD: bool = !cfg!(target_family = "wasm");

impl Console {
    /// Powers a console on. None of the cart's code runs until the first [`tick`](Self::tick).
    pub fn new(cart: &Cart, options: Options, services: Services) -> Self {
        let synth = options.sound.then(Box::default);
        let mut host = Host::new(cart, options, services);
        host.on_load = (CAN_RELOAD && host.options.reloadable).then_some(reload::on_load);
        let vm = Vm::new(host);
        let saved = *vm.host().machine.ram.array(ram::PERSISTENT);
        let finished = Finished { picture: Picture::default(), synth, saved };
        Self {
            vm,
            finished,
            draft: None,
            failure: None,
            origin: None,
            looked_for_art: false,
            frame_time: Duration::ZERO,
            attachments: observe::Attachments::default(),
        }
    }

    pub fn services(&self) -> &Services {
        &self.vm.host().services
    }

    /// Runs one frame. The first also runs the cart's top level and `BOOT`. Once the cart has called
    /// `exit()`, this does nothing.
    ///
    /// # Errors
    /// If the cart fails. Every later tick then gives the same error, until a [`restore`](Self::restore).
    pub fn tick(&mut self, input: &Input) -> Result<(), CartError> {
        if self.failure.is_none() && !self.has_exited() {
            self.failure = self
                .run_frame_attached(input)
                .err()
                .map(|error| CartError { frame: self.frame() + 1, ..error });
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// How many frames have finished.
    pub fn frame(&self) -> u64 {
        self.vm.host().machine.frames_finished
    }

    /// Whether the cart called `exit()` in the last finished frame.
    pub fn has_exited(&self) -> bool {
        self.vm.host().machine.exited && self.failure.is_none()
    }

    /// The cart that is running.
    pub fn cart(&self) -> &Cart {
        &self.vm.host().program.cart
    }

    /// The last finished frame; black before the first.
    pub fn picture(&self) -> &Picture {
        &self.finished.picture
    }

    /// The last finished frame's 735 pairs of samples at 44,100 Hz, left first. Empty unless
    /// [`Options::sound`] is on.
    pub fn samples(&self) -> &[i16] {
        self.finished.synth.as_ref().map_or(&[], |synth| synth.samples())
    }

    /// The CRC-32 of the last frame's sound registers, as in a `--digest` file.
    pub fn sound_digest(&self) -> u32 {
        self.vm.host().machine.latch.digest()
    }

    /// The last frame's line in a `--digest` file: its number, and the digests of its picture and sound.
    pub fn digest_line(&self) -> String {
        format!("{} {:08x} {:08x}", self.frame(), self.picture().digest(), self.sound_digest())
    }

    /// A checksum of the last frame's picture, sound and saved data.
    pub fn frame_digest(&self) -> u32 {
        let mut crc = crc32fast::Hasher::new_with_initial(self.sound_digest());
        crc.update(self.picture().pixels().as_flattened());
        crc.update(&self.finished.saved);
        crc.finalize()
    }

    /// The traces and warnings since the last call, those of a failed frame included.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.replace_events(Vec::new())
    }

    pub(crate) fn replace_events(&mut self, events: Vec<Event>) -> Vec<Event> {
        std::mem::replace(&mut self.vm.host_mut().events, events)
    }

    /// The `pmem` slots after the last finished frame.
    pub fn saved(&self) -> [u32; 256] {
        std::array::from_fn(|slot| u32::from_le_bytes(self.finished.saved.as_chunks().0[slot]))
    }

    /// The buttons and keys that the cart has asked about.
    pub fn asked(&self) -> Asked {
        self.vm.host().machine.controls.asked
    }

    /// A byte of RAM, as the cart's `peek` gives it.
    pub fn peek(&self, address: usize) -> u8 {
        self.vm.host().machine.ram.peek(address.try_into().unwrap_or(-1), 8)
    }

    /// Whether the cart could notice a collection, and so is no longer compiled. Tests of the compiler must avoid that.
    pub fn watches_collector(&self) -> bool {
        self.vm.watches_collector()
    }

    /// The heap as plain data, for the tests of reloading to compare.
    #[cfg(feature = "checked-heap")]
    pub fn heap_graph(&self) -> Option<crate::lua::graph::Graph> {
        // SAFETY: no code runs between frames.
        self.vm.state().ok().map(|lua| unsafe { crate::lua::capture::capture(lua) }.graph)
    }

    /// Copies the whole console. After a [`restore`](Self::restore) it goes on as if it had never
    /// gone further.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            vm: self.vm.snapshot(),
            finished: self.finished.clone(),
            failure: self.failure.clone(),
            origin: self.origin.clone(),
        }
    }

    /// Goes back, or forward, to a snapshot.
    ///
    /// # Panics
    /// If the snapshot is of another console.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.vm.restore(&snapshot.vm);
        self.finished = snapshot.finished.clone();
        self.failure = snapshot.failure.clone();
        self.origin = snapshot.origin.clone();
    }

    /// Applies what the author changed between the running cart and `cart`, and nothing else. Before
    /// the first frame it just takes the new cart.
    ///
    /// # Errors
    /// If the new cart does not compile or start, if [`Options::reloadable`](crate::Options) is off,
    /// or after a failed frame that no [`restore`](Self::restore) has undone. Nothing has changed then.
    pub fn reload(&mut self, cart: &Cart) -> Result<Reloaded, CartError> {
        self.reload_with(cart, None)
    }

    /// With a `past`, the edit also reaches what play has built.
    pub(crate) fn reload_with(
        &mut self,
        cart: &Cart,
        past: Option<&Past>,
    ) -> Result<Reloaded, CartError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if self.frame() == 0 {
            let host = self.vm.host_mut();
            host.machine = Machine::power_on(cart.banks(), &host.options.setup);
            host.program = Program::new(cart);
            return Ok(Reloaded::default());
        }
        let Some(origin) = self.origin.clone().filter(|_| CAN_RELOAD) else {
            return Err(CartError::new(ErrorKind::Runtime, "this console was not made reloadable"));
        };
        let (origin, report) = reload::reload(&mut self.vm, &origin, cart, past)?;
        self.origin = Some(Arc::new(origin));
        Ok(report)
    }

    pub(crate) fn vm(&self) -> &Vm {
        &self.vm
    }

    /// `None` unless it is reloadable and has started.
    pub(crate) fn origin(&self) -> Option<&Arc<Origin>> {
        self.origin.as_ref().filter(|_| CAN_RELOAD)
    }

    /// A handle with which another thread can stop a running frame.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.services().watchdog.clone())
    }

    /// Turns the timing of frames on or off. It slows carts that make very many drawing calls.
    pub(crate) fn set_profiling(&mut self, on: bool) {
        let drawing = &mut self.vm.host_mut().drawing;
        *drawing = on.then(|| drawing.unwrap_or_default());
    }

    /// How long the last frame took, if it was timed or sampled.
    pub(crate) fn frame_time(&self) -> Duration {
        self.frame_time
    }

    /// What the last frame cost.
    pub fn stats(&self) -> Stats {
        let drawing = self.vm.host().drawing.unwrap_or_default();
        Stats { lua: self.frame_time.saturating_sub(drawing), drawing, heap: self.vm.heap_size() }
    }
}
