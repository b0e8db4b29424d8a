//! Copying a VM, between frames or in the middle of one, and going back to the copy.

use std::sync::Arc;

use cartwheel_machine::machine::Machine;
use mlua::ffi::{self, lua_State};

use super::{Roots, Vm};
use crate::lua::heap::{Heap, HeapCopy};
use crate::lua::host::Host;
use crate::lua::layout::Counts;
use crate::lua::lineage::Numbering;
use crate::lua::program::Program;

struct Contents {
    heap: HeapCopy,
    machine: Machine,
    program: Program,
    /// Null before the cart starts.
    lua: *mut lua_State,
    compiler_clock: u64,
    lineages: Numbering,
    own_counts: Counts,
}

impl Contents {
    fn of(lua: *mut lua_State, heap: &Heap, host: &Host) -> Self {
        // SAFETY: the compiler is not at work.
        let compiler_clock = unsafe { &*host.compiler.get() }.clock();
        Self {
            heap: heap.copy(),
            machine: host.machine.clone(),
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
        host.machine = self.machine.clone();
        host.program = self.program.clone();
        host.own_counts = self.own_counts;
        host.lineages.go_back_to(&self.lineages);
        host.era += 1;
        host.probes.forget_heap();
    }
}

pub struct VmSnapshot {
    owner: Arc<()>,
    roots: Roots,
    contents: Contents,
}

// SAFETY: its pointers are only followed by the VM that it came from.
unsafe impl Send for VmSnapshot {}
// SAFETY: as above.
unsafe impl Sync for VmSnapshot {}

impl VmSnapshot {
    pub fn size(&self) -> usize {
        self.contents.heap.size() + self.contents.machine.size()
    }
}

/// A copy from the middle of a frame. It can be looked into, but it cannot go on, as the C stack is no part of it.
pub struct MidFrameCopy {
    owner: Arc<()>,
    heap: *mut Heap,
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
            Self { owner: host.identity.clone(), heap, contents: Contents::of(lua, &*heap, host) }
        }
    }

    pub fn machine(&self) -> &Machine {
        &self.contents.machine
    }

    /// Undoes all that has happened since the copy.
    ///
    /// # Safety
    /// The frame has not moved on since.
    pub unsafe fn put_back(&self, host: &mut Host) {
        // SAFETY: the caller says so. What the C stack points to is then as it was.
        unsafe { self.contents.put_back(&mut *self.heap, host) }
    }
}

impl Vm {
    pub fn snapshot(&self) -> VmSnapshot {
        // SAFETY: the state is idle.
        let contents = Contents::of(self.roots.lua, unsafe { self.heap.as_ref() }, self.host());
        VmSnapshot { owner: self.host().identity.clone(), roots: self.roots, contents }
    }

    /// # Panics
    /// If the snapshot is of another VM.
    pub fn restore(&mut self, snapshot: &VmSnapshot) {
        self.put_back(&snapshot.owner, &snapshot.contents);
        self.roots = snapshot.roots;
    }

    /// Gives `work` the state as it was in `copy`, under the limits of one frame, and then undoes it all.
    ///
    /// # Panics
    /// If the copy is of another VM.
    pub fn visit<T>(&mut self, copy: &MidFrameCopy, work: impl FnOnce(*mut lua_State) -> T) -> T {
        let before = self.snapshot();
        self.put_back(&copy.owner, &copy.contents);
        let result = self.limited(|_| work(copy.contents.lua));
        self.restore(&before);
        result
    }

    fn put_back(&mut self, owner: &Arc<()>, contents: &Contents) {
        assert!(Arc::ptr_eq(owner, &self.host().identity), "the snapshot is of another console");
        // SAFETY: the state is idle, and the copy is of this heap.
        unsafe { contents.put_back(self.heap.as_mut(), self.host.as_mut()) };
    }
}
