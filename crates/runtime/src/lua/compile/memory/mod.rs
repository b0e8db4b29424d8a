//! The memory that holds machine code. No thread can ever both write and execute a page of it.

#[cfg_attr(all(target_vendor = "apple", target_arch = "aarch64"), path = "apple.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(
    not(any(windows, all(target_vendor = "apple", target_arch = "aarch64"))),
    path = "posix.rs"
)]
mod system;

use std::ops::Range;

use super::backend::{Assembler, Native, Site};

/// The most code that one console has.
const LIMIT: usize = 16 << 20;
/// No code lies below this, so that its address is never taken for a number of Lua values.
pub const LOWEST_ADDRESS: usize = 1 << 21;
/// Changing the protection of this much takes about as long as a second call to do so.
const NEAR: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Write,
    Execute,
}

pub struct CodeMemory {
    pages: system::Pages,
    length: usize,
}

impl CodeMemory {
    /// `None` if the system allows no such memory.
    pub fn new() -> Option<Self> {
        let memory = Self { pages: system::Pages::reserve(LIMIT)?, length: 0 };
        let works =
            [Access::Write, Access::Execute].into_iter().all(|it| memory.pages.allow(0..1, it));
        (works && memory.end() >= LOWEST_ADDRESS).then_some(memory)
    }

    /// Where the next code will be.
    pub fn end(&self) -> usize {
        self.pages.start.expose_provenance() + self.length
    }

    /// Adds `code`, and points those of the jumps at `sites` that reach so far at `target`. False if there is no room.
    pub fn write(&mut self, code: &[u8], sites: &[Site], target: usize) -> bool {
        let (start, end) = (self.pages.start, self.length + code.len());
        let first_site = sites.iter().map(|site| site - start.addr()).fold(self.length, usize::min);
        let last_site =
            sites.iter().map(|site| site + 4 - start.addr()).fold(first_site, usize::max);
        let (new, old) = (self.length..end, first_site..last_site);
        let parts: &[Range<usize>] = match self.length - last_site {
            ..NEAR => &[Range { start: first_site, end }],
            _ => &[new.clone(), old.clone()],
        };
        if end > LIMIT {
            return false;
        }
        let writable = parts
            .iter()
            .take_while(|part| self.pages.allow((*part).clone(), Access::Write))
            .count();
        if writable == parts.len() {
            // SAFETY: all of this lies in the parts that are writable just now, and none of the code is executing.
            unsafe {
                start.add(self.length).copy_from(code.as_ptr(), code.len());
                for site in sites {
                    let jump = start.with_addr(*site).cast::<[u8; 4]>();
                    *jump = Native::aim(*jump, *site, target).unwrap_or(*jump);
                }
            }
            self.length = end;
        }
        assert!(
            parts[..writable].iter().all(|part| self.pages.allow(part.clone(), Access::Execute)),
            "the system has stopped allowing executable memory"
        );
        if writable == parts.len() {
            [new, old].into_iter().for_each(|part| self.pages.flush_instructions(part));
        }
        writable == parts.len()
    }
}
