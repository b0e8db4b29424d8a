//! The one block of memory that holds a whole Lua state, so that a copy of it is a snapshot.
//!
//! Lua says how big a block is when it frees it, so blocks need no header. Free ones wait in lists
//! by size. Neighbours are merged only when the heap would otherwise grow, and enough has been
//! freed since the last time to pay for it.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{NonNull, null_mut};

const GRAIN: usize = 16;
/// Up to this size, each size has a list of its own. Above it, each power of two has.
const LARGEST_SMALL: usize = 512;
const SMALL_LISTS: usize = LARGEST_SMALL / GRAIN + 1;
const LISTS: usize = SMALL_LISTS + usize::BITS as usize;
/// How much is set aside at a time to be cut into small blocks.
const FRESH_SIZE: usize = 8 << 10;
/// Free lists lose their order, and with it the processor's prefetching. So they are merged again
/// once this many times the heap's size has been freed.
const SHUFFLES_BETWEEN_MERGES: usize = 8;
/// Blocks are named by their offsets, and none starts at 0.
const NONE: usize = 0;

/// What a free block holds. Only a large one's size is kept.
#[repr(C)]
struct Free {
    next: usize,
    size: usize,
}

/// The allocator's own state.
#[derive(Clone)]
struct Ledger {
    lists: [usize; LISTS],
    fresh: Range<usize>,
    /// Nothing from here on is in use.
    top: usize,
    freed_since_merge: usize,
}

const EMPTY: Ledger =
    Ledger { lists: [NONE; LISTS], fresh: 0..0, top: GRAIN, freed_since_merge: 0 };

pub struct Heap {
    base: NonNull<u8>,
    layout: Layout,
    ledger: Ledger,
}

pub struct HeapCopy {
    bytes: Vec<std::mem::MaybeUninit<u8>>,
    ledger: Ledger,
}

impl HeapCopy {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

fn list_for(size: usize) -> usize {
    if size <= LARGEST_SMALL { size / GRAIN } else { SMALL_LISTS + size.ilog2() as usize }
}

/// A block that has been free for a while has left the cache.
#[inline]
fn prefetch(block: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and every x86-64 has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(block.cast());
    }
    let _ = block;
}

impl Heap {
    /// Reserves `limit` bytes of address space. The system provides pages as they are touched.
    pub fn reserve(limit: usize) -> Option<Self> {
        let layout = Layout::from_size_align(limit.max(GRAIN), GRAIN).ok()?;
        // SAFETY: the size is not zero.
        let base = NonNull::new(unsafe { alloc::alloc(layout) })?;
        Some(Self { base, layout, ledger: EMPTY })
    }

    pub fn clear(&mut self) {
        self.ledger = EMPTY;
    }

    pub fn copy(&self) -> HeapCopy {
        // SAFETY: `top` is within the allocation, and the bytes may be uninitialised.
        let bytes =
            unsafe { std::slice::from_raw_parts(self.base.as_ptr().cast(), self.ledger.top) };
        HeapCopy { bytes: bytes.to_vec(), ledger: self.ledger.clone() }
    }

    /// # Safety
    /// `copy` must come from this very heap, since it is full of pointers into it.
    pub unsafe fn restore(&mut self, copy: &HeapCopy) {
        // SAFETY: the copy is no longer than the heap that it came from.
        unsafe {
            self.base
                .as_ptr()
                .copy_from_nonoverlapping(copy.bytes.as_ptr().cast(), copy.bytes.len())
        };
        self.ledger = copy.ledger.clone();
    }

    /// Lua's allocation function.
    ///
    /// # Safety
    /// `heap` points to a `Heap`, and `block` is null or one of its blocks, of `old` bytes.
    pub unsafe extern "C" fn reallocate(
        heap: *mut c_void,
        block: *mut c_void,
        old: usize,
        new: usize,
    ) -> *mut c_void {
        // SAFETY: the caller says so.
        let heap = unsafe { &mut *heap.cast::<Self>() };
        if new > heap.layout.size() {
            return null_mut();
        }
        let new = new.next_multiple_of(GRAIN);
        let at = if block.is_null() {
            if new == 0 { NONE } else { heap.take(new) }
        } else {
            let (at, old) = (block.addr() - heap.base.as_ptr().addr(), old.next_multiple_of(GRAIN));
            if new > old {
                heap.grow(at, old, new)
            } else {
                heap.ledger.freed_since_merge += old - new;
                heap.give_back(at + new..at + old);
                if new == 0 { NONE } else { at }
            }
        };
        if at == NONE { null_mut() } else { heap.base.as_ptr().wrapping_add(at).cast() }
    }

    #[inline]
    fn free_block(&mut self, at: usize) -> &mut Free {
        // SAFETY: only offsets of free blocks come here. Those are aligned, and hold a `Free`.
        unsafe { self.base.add(at).cast().as_mut() }
    }

    #[inline]
    fn give_back(&mut self, block: Range<usize>) {
        if !block.is_empty() {
            let next =
                std::mem::replace(&mut self.ledger.lists[list_for(block.len())], block.start);
            *self.free_block(block.start) = Free { next, size: block.len() };
        }
    }

    #[inline]
    fn take(&mut self, size: usize) -> usize {
        if size <= LARGEST_SMALL {
            let at = self.ledger.lists[size / GRAIN];
            if at != NONE
                && self.ledger.freed_since_merge < self.ledger.top * SHUFFLES_BETWEEN_MERGES
            {
                let next = self.free_block(at).next;
                self.ledger.lists[size / GRAIN] = next;
                prefetch(self.base.as_ptr().wrapping_add(next));
                return at;
            }
            if self.ledger.fresh.len() >= size {
                self.ledger.fresh.start += size;
                return self.ledger.fresh.start - size;
            }
        }
        self.take_slowly(size)
    }

    #[inline(never)]
    fn take_slowly(&mut self, size: usize) -> usize {
        if self.ledger.freed_since_merge >= self.ledger.top * SHUFFLES_BETWEEN_MERGES {
            self.merge_neighbours();
        }
        let mut found = self.unlink_fit(size);
        let Ledger { top, freed_since_merge, .. } = self.ledger;
        let is_full = size > self.layout.size() - top;
        if found.is_none() && freed_since_merge > if is_full { 0 } else { top / 2 } {
            self.merge_neighbours();
            found = self.unlink_fit(size);
        }
        let Some(block) =
            found.or_else(|| self.extend(size.max(FRESH_SIZE))).or_else(|| self.extend(size))
        else {
            return NONE;
        };
        let mut rest = block.start + size..block.end;
        if size <= LARGEST_SMALL {
            let fresh_end = rest.end.min(rest.start + FRESH_SIZE);
            let stale = std::mem::replace(&mut self.ledger.fresh, rest.start..fresh_end);
            self.give_back(stale);
            rest.start = fresh_end;
        }
        self.give_back(rest);
        block.start
    }

    /// Takes a free block of at least `size` out of its list.
    fn unlink_fit(&mut self, size: usize) -> Option<Range<usize>> {
        for list in list_for(size)..LISTS {
            let (mut before, mut at) = (NONE, self.ledger.lists[list]);
            // Only the first list can hold blocks that are too small, and a few tries will do.
            for _ in 0..16 {
                if at == NONE {
                    break;
                }
                let Free { next, size: found } = *self.free_block(at);
                if found >= size {
                    *if before == NONE {
                        &mut self.ledger.lists[list]
                    } else {
                        &mut self.free_block(before).next
                    } = next;
                    return Some(at..at + found);
                }
                (before, at) = (at, next);
            }
        }
        None
    }

    fn extend(&mut self, size: usize) -> Option<Range<usize>> {
        let start = self.ledger.top;
        self.ledger.top = start.checked_add(size).filter(|&top| top <= self.layout.size())?;
        Some(start..self.ledger.top)
    }

    #[inline(never)]
    fn grow(&mut self, at: usize, old: usize, new: usize) -> usize {
        if at + old == self.ledger.top && self.extend(new - old).is_some() {
            return at;
        }
        let moved = self.take(new);
        if moved != NONE {
            // SAFETY: both are blocks of this heap, of at least `old` bytes.
            unsafe { self.base.add(moved).copy_from_nonoverlapping(self.base.add(at), old) };
            self.ledger.freed_since_merge += old;
            self.give_back(at..at + old);
        }
        moved
    }

    fn merge_neighbours(&mut self) {
        let Ledger { lists, fresh, top, .. } = std::mem::replace(&mut self.ledger, EMPTY);
        // A bit is flipped at both ends of each free block, so those between neighbours cancel.
        let mut edges = vec![0u64; top / GRAIN / 64 + 1];
        let mut mark = |block: Range<usize>| {
            for grain in [block.start / GRAIN, block.end / GRAIN] {
                edges[grain / 64] ^= 1 << (grain % 64);
            }
        };
        mark(fresh);
        for mut at in lists {
            while at != NONE {
                let Free { next, size } = *self.free_block(at);
                mark(at..at + size);
                at = next;
            }
        }
        self.ledger.top = top;
        // From the top down, so that the lowest blocks are used first.
        let mut end = None;
        for (word, mut bits) in edges.into_iter().enumerate().rev() {
            while bits != 0 {
                let edge = (word * 64 + bits.ilog2() as usize) * GRAIN;
                bits ^= 1 << bits.ilog2();
                match end.take() {
                    None => end = Some(edge),
                    Some(end) if end == top => self.ledger.top = edge,
                    Some(end) => self.give_back(edge..end),
                }
            }
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: allocated in `reserve` with this layout.
        unsafe { alloc::dealloc(self.base.as_ptr(), self.layout) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Resizes the block in each of 500 slots at random, with sizes that drift from small to large.
    #[test]
    fn blocks_never_overlap_and_freed_space_serves_any_size() {
        let mut heap = Heap::reserve(4 << 20).unwrap();
        let mut rng = crate::rng::Rng::seeded(3);
        let mut slots = [(null_mut::<c_void>(), 0); 500];
        for round in 0..100_000 {
            let slot = rng.draw() as usize % slots.len();
            let (block, old) = slots[slot];
            let new =
                rng.draw() as usize % (2 + round / 25) * usize::from(!rng.draw().is_multiple_of(3));
            // SAFETY: each slot holds null or a block of this heap, with its size.
            unsafe {
                let block = Heap::reallocate((&raw mut heap).cast(), block, old, new);
                assert_eq!(block.is_null(), new == 0, "round {round}");
                assert!((0..old.min(new)).all(|i| *block.cast::<u8>().add(i) == slot as u8));
                block.cast::<u8>().write_bytes(slot as u8, new);
                slots[slot] = (block, new);
            }
        }
        for (block, size) in slots {
            // SAFETY: as above.
            unsafe { Heap::reallocate((&raw mut heap).cast(), block, size, 0) };
        }
        assert_eq!(heap.take((4 << 20) - GRAIN), GRAIN);
    }
}
