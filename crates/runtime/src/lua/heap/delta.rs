//! A copy of some memory as a base, which many copies share, and the blocks that differ from it.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const BLOCK: usize = 128;
/// A copy becomes a base of its own once the differences from the old base have taken this many times its size. So
/// bases follow the game as it changes, and add little to what the differences take.
const DIFFERENCES_PER_BASE: usize = 8;

type Byte = MaybeUninit<u8>;

unsafe extern "C" {
    // A heap has bytes that nobody has set, which Rust's own comparison may not read.
    fn memcmp(a: *const c_void, b: *const c_void, length: usize) -> c_int;
}

struct Base {
    bytes: Vec<Byte>,
    /// The bytes of the differences from it, since a copy last left it.
    differences: AtomicUsize,
}

pub struct DeltaCopy {
    base: Arc<Base>,
    /// The numbers of the blocks that differ, and their bytes.
    blocks: Vec<u32>,
    bytes: Vec<Byte>,
}

impl DeltaCopy {
    /// It shares the base of `like`, if that is given and still worth it.
    pub fn of(memory: &[Byte], like: Option<&Self>) -> Self {
        like.and_then(|like| Self::against(memory, &like.base)).unwrap_or_else(|| Self {
            base: Arc::new(Base { bytes: memory.to_vec(), differences: AtomicUsize::new(0) }),
            blocks: Vec::new(),
            bytes: Vec::new(),
        })
    }

    fn against(memory: &[Byte], base: &Arc<Base>) -> Option<Self> {
        if base.differences.load(Ordering::Relaxed) > DIFFERENCES_PER_BASE * memory.len() {
            base.differences.store(0, Ordering::Relaxed);
            return None;
        }
        let (new, old) = (memory.as_chunks::<BLOCK>().0, base.bytes.as_chunks::<BLOCK>().0);
        let mut blocks = Vec::new();
        for (number, (new, old)) in (0..).zip(new.iter().zip(old)) {
            // SAFETY: both are whole blocks.
            if unsafe { memcmp(new.as_ptr().cast(), old.as_ptr().cast(), BLOCK) } != 0 {
                blocks.push(number);
            }
        }
        blocks.extend(new.len().min(old.len()) as u32..memory.len().div_ceil(BLOCK) as u32);
        let mut bytes = Vec::with_capacity(blocks.len() * BLOCK);
        for &number in &blocks {
            let start = number as usize * BLOCK;
            bytes.extend_from_slice(&memory[start..memory.len().min(start + BLOCK)]);
        }
        base.differences.fetch_add(bytes.len(), Ordering::Relaxed);
        Some(Self { base: Arc::clone(base), blocks, bytes })
    }

    /// `memory` is as long as what was copied.
    pub fn write_to(&self, memory: &mut [Byte]) {
        let shared = memory.len().min(self.base.bytes.len());
        memory[..shared].copy_from_slice(&self.base.bytes[..shared]);
        for (&number, block) in self.blocks.iter().zip(self.bytes.chunks(BLOCK)) {
            memory[number as usize * BLOCK..][..block.len()].copy_from_slice(block);
        }
    }

    /// Its own bytes, and its part of the base's.
    pub fn size(&self) -> usize {
        let own = self.blocks.capacity() * size_of::<u32>() + self.bytes.capacity();
        own + self.base.bytes.len() / Arc::strong_count(&self.base)
    }
}

#[test]
fn a_copy_gives_back_its_bytes_whatever_its_base_and_keeps_only_what_differs() {
    let memory = |length: usize, changed: usize| -> Vec<u8> {
        (0..length).map(|at| (at % 251) as u8 ^ u8::from(at == changed)).collect()
    };
    let copy = |bytes: &[u8], like| {
        DeltaCopy::of(&Vec::from_iter(bytes.iter().copied().map(Byte::new)), like)
    };
    let first = copy(&memory(10_000, 0), None);
    for length in [0, 100, 9_984, 10_000, 10_001, 12_345] {
        let bytes = memory(length, 5_000);
        let (later, mut restored) = (copy(&bytes, Some(&first)), vec![Byte::new(7); length]);
        later.write_to(&mut restored);
        // SAFETY: every byte was set above.
        assert_eq!(Vec::from_iter(restored.iter().map(|it| unsafe { it.assume_init() })), bytes);
        assert!(length != 10_000 || later.blocks == [0, 39, 78]);
    }
}
