//! Copying a VM, between frames or in the middle of one, and going back to the copy.

use std::slice;
use std::sync::Arc;

use cartwheel_machine::machine::Machine;
use cartwheel_machine::ram::Ram;
use mlua::ffi::{self, lua_State};

use super::{Roots, Vm};
use crate::lua::heap::{DeltaCopy, Heap, HeapCopy};
use crate::lua::host::Host;
use crate::lua::layout::Counts;
use crate::lua::lineage::Numbering;
use crate::lua::program::Program;

/// All but the machine.
struct Contents {
    heap: HeapCopy,
    program: Program,
    /// Null before the cart starts.
    lua: *mut lua_State,
    compiler_clock: u64,
    lineages: Numbering,
    own_counts: Counts,
}

impl Contents {
    fn of(lua: *mut lua_State, heap: HeapCopy, host: &Host) -> Self {
        // SAFETY: the compiler is not at work.
        let compiler_clock = unsafe { &*host.compiler.get() }.clock();
        Self {
            heap,
            program: host.program.clone(),
            lua,
            compiler_clock,
            lineages: host.lineages.numbering(),
            own_counts: host.own_counts,
        }
    }

    /// # Safety
    /// They are of this heap.
    unsafe fn put_back(&self, heap: &mut Heap, host: &mut Host) {
        // SAFETY: the caller says so.
        unsafe {
            heap.restore(&self.heap);
            host.compiler.get_mut().go_back_to(self.compiler_clock, self.lua);
        }
        host.program = self.program.clone();
        host.own_counts = self.own_counts;
        host.lineages.go_back_to(&self.lineages);
        host.era += 1;
        host.probes.forget_heap();
    }
}

/// `R` is how it holds the RAM.
pub struct VmSnapshot<R = Ram> {
    owner: Arc<()>,
    roots: Roots,
    machine: Machine<R>,
    contents: Contents,
}

// SAFETY: its pointers are only followed by the VM that it came from.
unsafe impl Send for VmSnapshot {}
// SAFETY: as above.
unsafe impl Sync for VmSnapshot {}

impl VmSnapshot {
    pub fn size(&self) -> usize {
        self.contents.heap.size() + self.machine.size()
    }
}

struct RamCopy {
    bytes: DeltaCopy,
    overlay_selected: bool,
}

/// A game between two frames, without its picture or samples. It shares with its kin the memory that has not changed,
/// so a search can keep thousands. See [`Console::checkpoint`](crate::Console::checkpoint).
pub struct Checkpoint(VmSnapshot<RamCopy>);

impl Checkpoint {
    /// About how many bytes it takes, with its part of those that it shares.
    pub fn size(&self) -> usize {
        /// For an entry in the list of modules, and its names.
        const MODULE_SIZE: usize = 256;
        let VmSnapshot { machine, contents, .. } = &self.0;
        let copies = contents.heap.size() + machine.ram.bytes.size() + machine.gfx.heap_size();
        size_of::<Self>() + copies + MODULE_SIZE * (1 + contents.program.modules.len())
    }
}

/// A copy from the middle of a frame. It can be looked into, but it cannot go on, as the C stack is no part of it.
pub struct MidFrameCopy {
    owner: Arc<()>,
    heap: *mut Heap,
    machine: Machine,
    contents: Contents,
}

// SAFETY: as for a snapshot.
unsafe impl Send for MidFrameCopy {}

impl MidFrameCopy {
    /// # Safety
    /// `lua` belongs to a [`Vm`], and stands still.
    pub unsafe fn of(lua: *mut lua_State) -> Self {
        let mut heap = std::ptr::null_mut();
        // SAFETY: the allocator's data is the VM's heap.
        unsafe {
            ffi::lua_getallocf(lua, &mut heap);
            let (heap, host) = (heap.cast::<Heap>(), Host::of(lua));
            let contents = Contents::of(lua, (*heap).copy(None), host);
            Self { owner: host.identity.clone(), heap, machine: host.machine.clone(), contents }
        }
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Undoes all that has happened since the copy.
    ///
    /// # Safety
    /// The frame has not moved on since.
    pub unsafe fn put_back(&self, host: &mut Host) {
        host.machine = self.machine.clone();
        // SAFETY: the caller says so. What the C stack points to is then as it was.
        unsafe { self.contents.put_back(&mut *self.heap, host) }
    }
}

impl Vm {
    pub fn snapshot(&self) -> VmSnapshot {
        self.snapshot_with(self.host().machine.ram.clone(), None)
    }

    fn snapshot_with<R>(&self, ram: R, like: Option<&HeapCopy>) -> VmSnapshot<R> {
        // SAFETY: the state is idle.
        let heap = unsafe { self.heap.as_ref() }.copy(like);
        VmSnapshot {
            owner: self.host().identity.clone(),
            roots: self.roots,
            machine: self.host().machine.with_ram(ram),
            contents: Contents::of(self.roots.lua, heap, self.host()),
        }
    }

    /// # Panics
    /// If the snapshot is of another VM.
    pub fn restore(&mut self, snapshot: &VmSnapshot) {
        self.put_back(&snapshot.owner, &snapshot.contents, snapshot.machine.clone());
        self.roots = snapshot.roots;
    }

    pub fn checkpoint(&self, like: Option<&Checkpoint>) -> Checkpoint {
        let (ram, like) = (&self.host().machine.ram, like.map(|like| &like.0));
        // SAFETY: bytes that are set are also bytes that may be.
        let bytes = unsafe { slice::from_raw_parts(ram.as_ptr().cast(), ram.len()) };
        let ram = RamCopy {
            bytes: DeltaCopy::of(bytes, like.map(|like| &like.machine.ram.bytes)),
            overlay_selected: ram.overlay_selected,
        };
        Checkpoint(self.snapshot_with(ram, like.map(|like| &like.contents.heap)))
    }

    /// # Panics
    /// If the checkpoint is of another VM.
    pub fn return_to(&mut self, Checkpoint(snapshot): &Checkpoint) {
        let mut ram = Ram::default();
        ram.overlay_selected = snapshot.machine.ram.overlay_selected;
        // SAFETY: the copy is of RAM, so all the bytes that it writes are set.
        let bytes = unsafe { slice::from_raw_parts_mut(ram.as_mut_ptr().cast(), ram.len()) };
        snapshot.machine.ram.bytes.write_to(bytes);
        self.put_back(&snapshot.owner, &snapshot.contents, snapshot.machine.with_ram(ram));
        self.roots = snapshot.roots;
    }

    /// Gives `work` the state as it was in `copy`, under the limits of one frame, and then undoes it all.
    ///
    /// # Panics
    /// If the copy is of another VM.
    pub fn visit<T>(&mut self, copy: &MidFrameCopy, work: impl FnOnce(*mut lua_State) -> T) -> T {
        let before = self.snapshot();
        self.put_back(&copy.owner, &copy.contents, copy.machine.clone());
        let result = self.limited(|_| work(copy.contents.lua));
        self.restore(&before);
        result
    }

    fn put_back(&mut self, owner: &Arc<()>, contents: &Contents, machine: Machine) {
        assert!(Arc::ptr_eq(owner, &self.host().identity), "the snapshot is of another console");
        self.host_mut().machine = machine;
        // SAFETY: the state is idle, and the copy is of this heap.
        unsafe { contents.put_back(self.heap.as_mut(), self.host.as_mut()) };
    }
}
