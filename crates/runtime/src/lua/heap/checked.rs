//! The `checked-heap` feature, which shows what a memory checker cannot: to that, the whole heap is
//! a few large blocks.
//!
//! Each of Lua's blocks lies between two guards, and a freed one is filled with poison and held back
//! for a while. Writing to either ends the process, at the latest when the frame ends. Reading them
//! gives values that are neither a valid tag nor a valid pointer.

use std::slice;

use super::{Heap, NONE, pointer};

const GUARD: [u8; 32] = [0xFA; 32];
const POISON: u8 = 0xDD;
/// How many bytes of freed blocks are held back before they are checked and used again.
const QUARANTINE: usize = 4 << 20;

/// What precedes each block. It lies in the heap, so a snapshot holds it too.
#[repr(C, align(16))]
struct Header {
    /// The header of the block that was made before this one.
    older: usize,
    size: usize,
    is_freed: bool,
    /// Padded so that the guard touches the block.
    unused: [u8; 31 - 2 * size_of::<usize>()],
    guard: [u8; 32],
}

/// The list of all blocks, live or held back.
#[derive(Clone)]
pub struct Guarded {
    newest: usize,
    held_back: usize,
}

impl Guarded {
    pub const EMPTY: Self = Self { newest: NONE, held_back: 0 };
}

/// The header at this address, the block behind it, and the guard behind that.
fn parts<'a>(at: usize) -> (&'a mut Header, &'a mut [u8], &'a mut [u8]) {
    // SAFETY: only addresses from the list come here, and each starts all three parts.
    unsafe {
        let header = &mut *pointer::<Header>(at);
        let rest =
            slice::from_raw_parts_mut(pointer(at + size_of::<Header>()), header.size + GUARD.len());
        let (block, guard) = rest.split_at_mut(header.size);
        (header, block, guard)
    }
}

fn with_guards(size: usize) -> usize {
    size_of::<Header>() + size + GUARD.len()
}

fn check(at: usize) {
    // SAFETY: as in `parts`, which must not trust the size until this has passed.
    assert!(unsafe { (*pointer::<Header>(at)).guard } == GUARD, "Lua wrote before a block");
    let (header, block, guard) = parts(at);
    assert!(*guard == GUARD, "Lua wrote past a block of {} bytes", header.size);
    let is_untouched = || block.iter().fold(0, |seen, byte| seen | byte ^ POISON) == 0;
    assert!(!header.is_freed || is_untouched(), "Lua wrote to a freed block");
}

impl Heap {
    /// As [`resize`](Self::resize). A block always moves, which exposes pointers that are kept.
    pub(super) fn resize_guarded(&mut self, block: usize, old: usize, new: usize) -> usize {
        let moved = if new == 0 { NONE } else { self.take_guarded(new) };
        if block == NONE || (new > 0 && moved == NONE) {
            return moved;
        }
        check(block - size_of::<Header>());
        let (header, bytes, _) = parts(block - size_of::<Header>());
        assert!(!header.is_freed && header.size == old, "Lua freed a block twice, or in part");
        if moved != NONE {
            // SAFETY: both blocks hold at least that many bytes.
            unsafe { pointer::<u8>(moved).copy_from(bytes.as_ptr(), old.min(new)) };
        }
        bytes.fill(POISON);
        header.is_freed = true;
        self.ledger.guarded.held_back += with_guards(old);
        moved
    }

    fn take_guarded(&mut self, size: usize) -> usize {
        if self.ledger.guarded.held_back > QUARANTINE.max(self.ledger.extent / 2) {
            self.check_all();
        }
        let mut at = self.resize(NONE, 0, with_guards(size));
        if at == NONE {
            self.check_all();
            at = self.resize(NONE, 0, with_guards(size));
        }
        if at == NONE {
            return NONE;
        }
        let older = std::mem::replace(&mut self.ledger.guarded.newest, at);
        // SAFETY: the block is new, aligned, and large enough for the header and what follows.
        unsafe {
            pointer::<u8>(at).write_bytes(POISON, with_guards(size));
            pointer::<Header>(at).write(Header {
                older,
                size,
                is_freed: false,
                unused: [0; _],
                guard: GUARD,
            });
        }
        parts(at).2.copy_from_slice(&GUARD);
        at + size_of::<Header>()
    }

    /// Checks every block, and lets those that were held back be used again.
    ///
    /// # Panics
    /// If a guard or a freed block has been written to.
    pub fn check_all(&mut self) {
        let (mut newer, mut at) = (NONE, self.ledger.guarded.newest);
        while at != NONE {
            check(at);
            let Header { older, size, is_freed, .. } = *parts(at).0;
            if is_freed {
                match newer {
                    NONE => self.ledger.guarded.newest = older,
                    _ => parts(newer).0.older = older,
                }
                self.resize(at, with_guards(size), 0);
            } else {
                newer = at;
            }
            at = older;
        }
        self.ledger.guarded.held_back = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes a byte at `offset` from the second of three blocks of 24 bytes.
    fn write_at(offset: isize, is_freed: bool) {
        let mut heap = Heap::new(1 << 20);
        let [_, block, _] = [24; 3].map(|size| heap.resize_guarded(NONE, 0, size));
        if is_freed {
            heap.resize_guarded(block, 24, 0);
        }
        // SAFETY: the byte lies in the heap's first segment.
        unsafe { pointer::<u8>(block).offset(offset).write(1) };
        heap.check_all();
    }

    #[test]
    fn writing_within_a_block_passes() {
        (0..24).for_each(|offset| write_at(offset, false));
    }

    #[test]
    #[should_panic = "past a block of 24 bytes"]
    fn writing_one_byte_too_far_shows() {
        write_at(24, false);
    }

    #[test]
    #[should_panic = "before a block"]
    fn writing_one_byte_too_early_shows() {
        write_at(-1, false);
    }

    #[test]
    #[should_panic = "freed block"]
    fn writing_to_a_freed_block_shows() {
        write_at(8, true);
    }
}
