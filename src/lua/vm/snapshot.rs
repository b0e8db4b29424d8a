//! Copying a VM between frames, and going back to the copy.

use std::sync::Arc;

use super::{Roots, Vm};
use crate::lua::heap::HeapCopy;
use crate::lua::host::{Host, Program};
use crate::machine::Machine;

pub struct VmSnapshot {
    owner: Arc<()>,
    heap: HeapCopy,
    roots: Roots,
    machine: Machine,
    program: Program,
}

// SAFETY: its pointers are only followed by the VM that it came from.
unsafe impl Send for VmSnapshot {}
// SAFETY: as above.
unsafe impl Sync for VmSnapshot {}

impl VmSnapshot {
    pub fn size(&self) -> usize {
        self.heap.size() + self.machine.size()
    }
}

impl Vm {
    pub fn snapshot(&self) -> VmSnapshot {
        let Host { machine, program, .. } = self.host();
        // SAFETY: the state is idle.
        let heap = unsafe { self.heap.as_ref() }.copy();
        VmSnapshot {
            owner: self.identity.clone(),
            heap,
            roots: self.roots,
            machine: machine.clone(),
            program: program.clone(),
        }
    }

    /// # Panics
    /// If the snapshot is of another VM.
    pub fn restore(&mut self, snapshot: &VmSnapshot) {
        assert!(Arc::ptr_eq(&snapshot.owner, &self.identity), "the snapshot is of another console");
        // SAFETY: the state is idle, and the copy is of this heap.
        unsafe { self.heap.as_mut().restore(&snapshot.heap) };
        self.roots = snapshot.roots;
        let host = self.host_mut();
        host.machine = snapshot.machine.clone();
        host.program = snapshot.program.clone();
        host.inspection.forget();
    }
}
