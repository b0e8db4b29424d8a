//! Pages for code, by `mmap` and `mprotect`.

use std::ops::Range;
use std::ptr::null_mut;

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};

use super::Access;

unsafe extern "C" {
    safe fn getpagesize() -> i32;
    fn cw_flush_instructions(start: *mut u8, length: usize);
}

pub struct Pages {
    pub start: *mut u8,
    size: usize,
}

impl Pages {
    pub fn reserve(size: usize) -> Option<Self> {
        // SAFETY: a new mapping disturbs nothing.
        let start =
            unsafe { mmap_anonymous(null_mut(), size, ProtFlags::empty(), MapFlags::PRIVATE) };
        Some(Self { start: start.ok()?.cast(), size })
    }

    pub fn allow(&self, bytes: Range<usize>, access: Access) -> bool {
        let from = bytes.start - bytes.start % getpagesize() as usize;
        let flag = if access == Access::Write { MprotectFlags::WRITE } else { MprotectFlags::EXEC };
        // SAFETY: the pages are this mapping's.
        unsafe {
            mprotect(self.start.add(from).cast(), bytes.end - from, MprotectFlags::READ | flag)
        }
        .is_ok()
    }

    pub fn flush_instructions(&self, bytes: Range<usize>) {
        // SAFETY: they can be read.
        unsafe { cw_flush_instructions(self.start.add(bytes.start), bytes.len()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and none of its code is running.
        let _ = unsafe { munmap(self.start.cast(), self.size) };
    }
}
