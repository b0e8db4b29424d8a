//! The memory that holds machine code. No page of it is ever writable and executable at once.

use std::ffi::c_void;
use std::ptr::null_mut;

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};

/// The most code that one console has.
const LIMIT: usize = 16 << 20;
/// No code lies below this, so that its address is never taken for a number of Lua values.
pub const LOWEST_ADDRESS: usize = 1 << 21;
const PAGE: usize = 4096;
/// Changing the protection of this much takes about as long as a second call to do so.
const NEAR: usize = 32 * PAGE;

pub struct CodeMemory {
    start: *mut c_void,
    length: usize,
}

impl CodeMemory {
    /// `None` if the system allows no such memory.
    pub fn new() -> Option<Self> {
        // SAFETY: a new mapping disturbs nothing.
        let start =
            unsafe { mmap_anonymous(null_mut(), LIMIT, ProtFlags::empty(), MapFlags::PRIVATE) };
        let memory = Self { start: start.ok()?, length: 0 };
        let works = [MprotectFlags::WRITE, MprotectFlags::EXEC]
            .into_iter()
            .all(|it| memory.allow(0, PAGE, it));
        (works && memory.end() >= LOWEST_ADDRESS).then_some(memory)
    }

    /// Where the next code will be.
    pub fn end(&self) -> usize {
        self.start.expose_provenance() + self.length
    }

    /// Adds `code`, and points the 32-bit jumps that end at `sites` at `target`. False if there is no room.
    pub fn write(&mut self, code: &[u8], sites: &[usize], target: usize) -> bool {
        let (base, end) = (self.start.addr(), self.length + code.len());
        let first_site = sites.iter().map(|site| site - 4 - base).fold(self.length, usize::min);
        let last_site = sites.iter().map(|site| site - base).fold(first_site, usize::max);
        let parts = match self.length - last_site {
            ..NEAR => &[(first_site, end)][..],
            _ => &[(self.length, end), (first_site, last_site)],
        };
        if end > LIMIT {
            return false;
        }
        let is_writable =
            parts.iter().all(|(from, to)| self.allow(*from, *to, MprotectFlags::WRITE));
        if is_writable {
            // SAFETY: all of this lies in the parts that are writable just now, and none of the code is executing.
            unsafe {
                self.start.cast::<u8>().add(self.length).copy_from(code.as_ptr(), code.len());
                for site in sites {
                    let offset = self.start.byte_add(site - 4 - base).cast::<i32>();
                    offset.write_unaligned(target.wrapping_sub(*site) as i32);
                }
            }
            self.length = end;
        }
        assert!(
            parts.iter().all(|(from, to)| self.allow(*from, *to, MprotectFlags::EXEC)),
            "the system has stopped allowing executable memory"
        );
        is_writable
    }

    fn allow(&self, from: usize, to: usize, what: MprotectFlags) -> bool {
        let from = from / PAGE * PAGE;
        // SAFETY: the pages are this mapping's.
        unsafe { mprotect(self.start.byte_add(from), to - from, MprotectFlags::READ | what) }
            .is_ok()
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and none of its code is running.
        let _ = unsafe { munmap(self.start, LIMIT) };
    }
}
