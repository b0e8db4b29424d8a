//! Pages for code on Apple's processors. They are mapped with `MAP_JIT`, and each thread may either write or execute
//! all such pages. Under the hardened runtime that takes the entitlement `com.apple.security.cs.allow-jit`.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use super::Access;

const MAP_JIT: u32 = 0x800;

unsafe extern "C" {
    safe fn pthread_jit_write_protect_supported_np() -> c_int;
    safe fn pthread_jit_write_protect_np(is_enabled: c_int);
    fn sys_icache_invalidate(start: *mut c_void, length: usize);
}

pub struct Pages {
    pub start: *mut u8,
    size: usize,
}

impl Pages {
    pub fn reserve(size: usize) -> Option<Self> {
        if pthread_jit_write_protect_supported_np() == 0 {
            return None;
        }
        let protection = ProtFlags::READ | ProtFlags::WRITE | ProtFlags::EXEC;
        let flags = MapFlags::PRIVATE | MapFlags::from_bits_retain(MAP_JIT);
        // SAFETY: a new mapping disturbs nothing.
        let start = unsafe { mmap_anonymous(null_mut(), size, protection, flags) };
        Some(Self { start: start.ok()?.cast(), size })
    }

    pub fn allow(&self, _: Range<usize>, access: Access) -> bool {
        pthread_jit_write_protect_np((access == Access::Execute).into());
        true
    }

    pub fn flush_instructions(&self, bytes: Range<usize>) {
        // SAFETY: they are this mapping's.
        unsafe { sys_icache_invalidate(self.start.add(bytes.start).cast(), bytes.len()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and none of its code is running.
        let _ = unsafe { munmap(self.start.cast(), self.size) };
    }
}
