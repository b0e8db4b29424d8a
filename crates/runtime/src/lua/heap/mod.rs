//! The memory that holds a whole Lua state, so that a copy of it is a snapshot.
//!
//! It is a row of segments, each twice the size of the one before. A segment is taken from the
//! system when it is first needed and never moves, so the pointers in a copy stay valid.
//!
//! Lua says how big a block is when it frees it, so blocks need no header. Free ones wait in lists
//! by size. Neighbours are merged only when the heap would otherwise grow, and enough has been
//! freed since the last time to pay for it.
//!
//! `c/allocate.h` takes small blocks from the lists and gives them back itself, without a call.

#[cfg(feature = "checked-heap")]
mod checked;
mod delta;

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::{self, null_mut};

use crate::abi::{HEAP_GRAIN as GRAIN, LARGEST_SMALL_BLOCK as LARGEST_SMALL};
pub use delta::DeltaCopy;

const FIRST_SEGMENT_SIZE: usize = 2 << 20;
/// The last is as large as the highest memory limit, 64 GB, or as pointers allow.
const SEGMENTS: usize = if usize::BITS > 32 { 16 } else { 10 };
const HUGE_PAGE: usize = 2 << 20;
const SMALL_LISTS: usize = LARGEST_SMALL / GRAIN + 1;
const LISTS: usize = SMALL_LISTS + usize::BITS as usize;
/// How much is set aside at a time to be cut into small blocks.
const FRESH_SIZE: usize = 8 << 10;
/// Free lists lose their order, and with it the processor's prefetching. So they are merged again
/// once this many times the heap's size has been freed.
const SHUFFLES_BETWEEN_MERGES: usize = 8;
/// Blocks are named by their addresses, and this is none.
const NONE: usize = 0;

/// What a free block holds. Only a large one's size is kept.
#[repr(C)]
struct Free {
    next: usize,
    size: usize,
}

/// The allocator's own state. `c/allocate.h` mirrors it as far as `lists`.
#[repr(C)]
#[derive(Clone)]
struct Ledger {
    freed_since_merge: usize,
    fresh_start: usize,
    fresh_end: usize,
    lists: [usize; LISTS],
    /// How much of each segment has been handed out, from its start.
    tops: [usize; SEGMENTS],
    /// The sum of `tops`, which is what the memory limit applies to.
    extent: usize,
    #[cfg(feature = "checked-heap")]
    guarded: checked::Guarded,
}

const EMPTY: Ledger = Ledger {
    lists: [NONE; LISTS],
    fresh_start: NONE,
    fresh_end: NONE,
    tops: [0; SEGMENTS],
    extent: 0,
    freed_since_merge: 0,
    #[cfg(feature = "checked-heap")]
    guarded: checked::Guarded::EMPTY,
};

pub struct Heap {
    /// The address of each segment, or `NONE` until it is needed.
    segments: [usize; SEGMENTS],
    limit: usize,
    ledger: Ledger,
    /// Whether the system has refused a segment, so that running out was not the limit's doing.
    pub was_refused: bool,
}

pub struct HeapCopy {
    /// The used part of each segment that is in use.
    segments: Vec<DeltaCopy>,
    ledger: Ledger,
}

impl HeapCopy {
    /// Its bytes, and its part of those that it shares.
    pub fn size(&self) -> usize {
        self.segments.iter().map(DeltaCopy::size).sum()
    }
}

fn segment_layout(index: usize) -> Layout {
    let alignment = if index > 0 && cfg!(target_os = "linux") { HUGE_PAGE } else { GRAIN };
    Layout::from_size_align(FIRST_SEGMENT_SIZE << index, alignment)
        .expect("SEGMENTS fits a pointer")
}

fn pointer<T>(address: usize) -> *mut T {
    ptr::with_exposed_provenance_mut(address)
}

fn list_for(size: usize) -> usize {
    if size <= LARGEST_SMALL { size / GRAIN } else { SMALL_LISTS + size.ilog2() as usize }
}

/// The collector has ended a cycle, so most of what will be free is free.
#[unsafe(no_mangle)]
unsafe extern "C" fn cw_tidy_heap(heap: *mut Heap) {
    // SAFETY: it is the data of Lua's allocation function.
    let heap = unsafe { &mut *heap };
    if heap.ledger.freed_since_merge / SHUFFLES_BETWEEN_MERGES >= heap.ledger.extent {
        heap.merge_neighbours();
    }
}

impl Heap {
    /// A heap that may grow to `limit` bytes. It takes no memory until it is used.
    pub fn new(limit: usize) -> Self {
        Self { segments: [NONE; SEGMENTS], limit, ledger: EMPTY, was_refused: false }
    }

    /// What `c/allocate.h` may work on. A checked heap must see every block, so it gives null.
    ///
    /// # Safety
    /// `heap` points to a `Heap`.
    pub unsafe fn ledger(heap: *mut Self) -> *mut c_void {
        if cfg!(feature = "checked-heap") {
            return null_mut();
        }
        // SAFETY: the caller says so.
        unsafe { (&raw mut (*heap).ledger).cast() }
    }

    pub fn clear(&mut self) {
        self.ledger = EMPTY;
    }

    /// The start and the used length of each segment that is in use.
    fn used(&self) -> impl Iterator<Item = (*mut MaybeUninit<u8>, usize)> + use<> {
        let starts = self.segments.into_iter().map(pointer);
        starts.zip(self.ledger.tops).filter(|(_, length)| *length > 0)
    }

    /// A copy that shares its bytes with `like`, if that is given, wherever they are the same.
    pub fn copy(&self, like: Option<&HeapCopy>) -> HeapCopy {
        let copy = |(index, (start, length)): (usize, (*mut MaybeUninit<u8>, usize))| {
            // SAFETY: that part lies within its segment, and the bytes may be uninitialised.
            let bytes = unsafe { std::slice::from_raw_parts(start, length) };
            DeltaCopy::of(bytes, like.and_then(|like| like.segments.get(index)))
        };
        HeapCopy {
            segments: self.used().enumerate().map(copy).collect(),
            ledger: self.ledger.clone(),
        }
    }

    /// # Safety
    /// `copy` must come from this very heap, since it is full of pointers into it.
    pub unsafe fn restore(&mut self, copy: &HeapCopy) {
        self.ledger = copy.ledger.clone();
        for ((start, length), segment) in self.used().zip(&copy.segments) {
            // SAFETY: the segments that the copy was taken from are still there.
            segment.write_to(unsafe { std::slice::from_raw_parts_mut(start, length) });
        }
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
        if new > heap.limit {
            return null_mut();
        }
        #[cfg(feature = "checked-heap")]
        return pointer(heap.resize_guarded(block.addr(), old, new));
        #[cfg(not(feature = "checked-heap"))]
        pointer(heap.resize(block.addr(), old, new))
    }

    /// Makes, resizes or frees a block. Gives `NONE` for a size of 0, and if there is no room.
    #[inline]
    fn resize(&mut self, at: usize, old: usize, new: usize) -> usize {
        let new = new.next_multiple_of(GRAIN);
        if at == NONE {
            return if new == 0 { NONE } else { self.take(new) };
        }
        let old = old.next_multiple_of(GRAIN);
        if new > old {
            return self.grow(at, old, new);
        }
        self.ledger.freed_since_merge += old - new;
        self.give_back(at + new..at + old);
        if new == 0 { NONE } else { at }
    }

    #[inline]
    fn free_block(&mut self, at: usize) -> &mut Free {
        // SAFETY: only addresses of free blocks come here. Those are aligned, and hold a `Free`.
        unsafe { &mut *pointer(at) }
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
            if at != NONE {
                self.ledger.lists[size / GRAIN] = self.free_block(at).next;
                return at;
            }
            if self.ledger.fresh_end - self.ledger.fresh_start >= size {
                self.ledger.fresh_start += size;
                return self.ledger.fresh_start - size;
            }
        }
        self.take_slowly(size)
    }

    /// Sets `fresh` aside to be cut into small blocks, and lists what is left of the last such.
    fn replace_fresh(&mut self, fresh: Range<usize>) {
        self.give_back(self.ledger.fresh_start..self.ledger.fresh_end);
        self.ledger.fresh_start = fresh.start;
        self.ledger.fresh_end = fresh.end;
    }

    #[inline(never)]
    fn take_slowly(&mut self, size: usize) -> usize {
        let mut found = self.unlink_fit(size);
        let Ledger { extent, freed_since_merge, .. } = self.ledger;
        let is_full = size > self.limit - extent || self.was_refused;
        if found.is_none() && freed_since_merge > if is_full { 0 } else { extent / 2 } {
            self.merge_neighbours();
            found = self.unlink_fit(size);
        }
        // What is left after a large block may be too small for the next, so that gets no more than it needs.
        let wanted = if size <= LARGEST_SMALL { FRESH_SIZE } else { size };
        let Some(block) = found.or_else(|| self.extend(wanted)).or_else(|| self.extend(size))
        else {
            return NONE;
        };
        let mut rest = block.start + size..block.end;
        if size <= LARGEST_SMALL {
            let fresh_end = rest.end.min(rest.start + FRESH_SIZE);
            self.replace_fresh(rest.start..fresh_end);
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
                    match before {
                        NONE => self.ledger.lists[list] = next,
                        _ => self.free_block(before).next = next,
                    }
                    return Some(at..at + found);
                }
                (before, at) = (at, next);
            }
        }
        None
    }

    /// Takes `size` unused bytes from the first segment that has them.
    fn extend(&mut self, size: usize) -> Option<Range<usize>> {
        (0..SEGMENTS).find_map(|index| self.extend_segment(index, size))
    }

    fn extend_segment(&mut self, index: usize, size: usize) -> Option<Range<usize>> {
        let (layout, top) = (segment_layout(index), self.ledger.tops[index]);
        if size > self.limit - self.ledger.extent || size > layout.size() - top {
            return None;
        }
        if self.segments[index] == NONE {
            // SAFETY: the size is not zero.
            self.segments[index] = unsafe { alloc::alloc(layout) }.expose_provenance();
            self.was_refused = self.segments[index] == NONE;
            if self.was_refused {
                return None;
            }
            // A heap that has outgrown one segment would spend a fifth of its time on faults of small pages.
            #[cfg(target_os = "linux")]
            if index > 0 {
                use rustix::mm::{Advice, madvise};
                // SAFETY: the segment is ours, and the advice changes no contents.
                _ = unsafe {
                    madvise(pointer(self.segments[index]), layout.size(), Advice::LinuxHugepage)
                };
            }
        }
        self.ledger.tops[index] += size;
        self.ledger.extent += size;
        let start = self.segments[index] + top;
        Some(start..start + size)
    }

    /// The segment in which a block starts, and its offset there.
    fn locate(&self, at: usize) -> (usize, usize) {
        let offsets = self.segments.iter().map(|start| at.wrapping_sub(*start)).enumerate();
        let mut within = offsets.filter(|&(index, offset)| offset < self.ledger.tops[index]);
        within.next().expect("every block lies in a segment")
    }

    #[inline(never)]
    fn grow(&mut self, at: usize, old: usize, new: usize) -> usize {
        let (index, offset) = self.locate(at);
        if offset + old == self.ledger.tops[index]
            && self.extend_segment(index, new - old).is_some()
        {
            return at;
        }
        let moved = self.take(new);
        if moved != NONE {
            // SAFETY: both are blocks of this heap, of at least `old` bytes.
            unsafe { pointer::<u8>(moved).copy_from_nonoverlapping(pointer(at), old) };
            self.ledger.freed_since_merge += old;
            self.give_back(at..at + old);
        }
        moved
    }

    fn merge_neighbours(&mut self) {
        self.replace_fresh(NONE..NONE);
        // A bit is flipped at both ends of each free block, so those between neighbours cancel.
        let mut edges = self.ledger.tops.map(|top| vec![0u64; (top / GRAIN + 1).div_ceil(64)]);
        for mut at in std::mem::replace(&mut self.ledger.lists, [NONE; LISTS]) {
            while at != NONE {
                let Free { next, size } = *self.free_block(at);
                let (index, offset) = self.locate(at);
                for grain in [offset / GRAIN, (offset + size) / GRAIN] {
                    edges[index][grain / 64] ^= 1 << (grain % 64);
                }
                at = next;
            }
        }
        self.ledger.freed_since_merge = 0;
        // From the top down, so that the lowest blocks are used first.
        for (index, edges) in edges.iter().enumerate().rev() {
            self.free_between_edges(index, edges);
        }
        self.ledger.extent = self.ledger.tops.iter().sum();
    }

    /// Lists each run of free grains in a segment as one block. A run at its top lowers the top.
    fn free_between_edges(&mut self, index: usize, edges: &[u64]) {
        let (start, top, mut end) = (self.segments[index], self.ledger.tops[index], None);
        for (word, mut bits) in edges.iter().copied().enumerate().rev() {
            while bits != 0 {
                let edge = (word * 64 + bits.ilog2() as usize) * GRAIN;
                bits ^= 1 << bits.ilog2();
                match end.take() {
                    None => end = Some(edge),
                    Some(end) if end == top => self.ledger.tops[index] = edge,
                    Some(end) => self.give_back(start + edge..start + end),
                }
            }
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        for (index, start) in self.segments.into_iter().enumerate() {
            if start != NONE {
                // SAFETY: `extend_segment` allocated it with this layout.
                unsafe { alloc::dealloc(pointer(start), segment_layout(index)) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Resizes the block in each of 500 slots at random, with sizes that drift from small to large.
    #[test]
    fn blocks_never_overlap_and_freed_space_serves_any_size() {
        let mut heap = Heap::new(16 << 20);
        let mut rng = cartwheel_machine::rng::Rng::seeded(3);
        let mut slots = [(NONE, 0); 500];
        for round in 0..50_000 {
            let slot = rng.draw() as usize % slots.len();
            let (block, old) = slots[slot];
            let new =
                rng.draw() as usize % (2 + round / 2) * usize::from(!rng.draw().is_multiple_of(3));
            let block = heap.resize(block, old, new);
            assert_eq!(block == NONE, new == 0, "round {round}");
            if block != NONE {
                // SAFETY: the block has `new` bytes, and those that it had before are set.
                let kept =
                    unsafe { std::slice::from_raw_parts(pointer::<u8>(block), old.min(new)) };
                assert!(kept == vec![slot as u8; kept.len()]);
                // SAFETY: as above.
                unsafe { pointer::<u8>(block).write_bytes(slot as u8, new) };
            }
            slots[slot] = (block, new);
        }
        assert!(heap.used().count() > 1, "the test should reach a second segment");
        slots.into_iter().for_each(|(block, size)| _ = heap.resize(block, size, 0));
        assert_ne!(heap.take(16 << 20), NONE);
        assert_eq!(heap.take(GRAIN), NONE);
    }

    #[test]
    fn memory_is_taken_only_as_it_is_needed() {
        let mut heap = Heap::new(512 << 20);
        assert_eq!(heap.segments, [NONE; SEGMENTS]);
        assert_ne!(heap.take(100_000), NONE);
        assert_eq!(heap.segments[1..], [NONE; SEGMENTS - 1]);
    }
}
