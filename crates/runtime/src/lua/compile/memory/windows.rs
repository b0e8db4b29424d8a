//! Pages for code on Windows. There `longjmp` unwinds frame by frame, so the system is told how to get through ours.

use std::ops::Range;
use std::ptr::null_mut;

use super::super::backend::Native;
use super::Access;

const PAGE: usize = 4096;
const MEM_COMMIT: u32 = 0x1000;
const MEM_RESERVE: u32 = 0x2000;
const MEM_RELEASE: u32 = 0x8000;
const PAGE_READWRITE: u32 = 0x04;
const PAGE_EXECUTE_READ: u32 = 0x20;

/// A `RUNTIME_FUNCTION`. Each field counts from the start of the pages.
#[repr(C)]
struct Function {
    begin: u32,
    end: u32,
    unwind_info: u32,
}

#[link(name = "kernel32")]
unsafe extern "system" {
    fn VirtualAlloc(start: *mut u8, size: usize, kind: u32, protection: u32) -> *mut u8;
    fn VirtualProtect(start: *mut u8, size: usize, protection: u32, old: *mut u32) -> i32;
    fn VirtualFree(start: *mut u8, size: usize, kind: u32) -> i32;
    fn GetCurrentProcess() -> isize;
    fn FlushInstructionCache(process: isize, start: *const u8, size: usize) -> i32;
    fn RtlAddFunctionTable(table: *mut Function, count: u32, base: usize) -> u8;
    fn RtlDeleteFunctionTable(table: *mut Function) -> u8;
}

pub struct Pages {
    pub start: *mut u8,
    /// In a page after those for code.
    function: *mut Function,
    /// How much has memory behind it.
    committed: std::cell::Cell<usize>,
}

impl Pages {
    pub fn reserve(size: usize) -> Option<Self> {
        // SAFETY: a new reservation disturbs nothing, and only its last page is written, once that is committed.
        unsafe {
            let start = VirtualAlloc(null_mut(), size + PAGE, MEM_RESERVE, PAGE_READWRITE);
            if start.is_null() {
                return None;
            }
            let pages = Self { start, function: start.add(size).cast(), committed: 0.into() };
            if VirtualAlloc(start.add(size), PAGE, MEM_COMMIT, PAGE_READWRITE).is_null() {
                return None;
            }
            let (info, offset) = (Native::unwind_info(), size + size_of::<Function>());
            *pages.function = Function { begin: 0, end: size as u32, unwind_info: offset as u32 };
            start.add(offset).copy_from(info.as_ptr(), info.len());
            (RtlAddFunctionTable(pages.function, 1, start.addr()) != 0).then_some(pages)
        }
    }

    pub fn allow(&self, bytes: Range<usize>, access: Access) -> bool {
        let protection = if access == Access::Write { PAGE_READWRITE } else { PAGE_EXECUTE_READ };
        let committed = self.committed.get();
        // SAFETY: the pages are this reservation's.
        unsafe {
            if bytes.end > committed {
                if VirtualAlloc(
                    self.start.add(committed),
                    bytes.end - committed,
                    MEM_COMMIT,
                    PAGE_READWRITE,
                )
                .is_null()
                {
                    return false;
                }
                self.committed.set(bytes.end.next_multiple_of(PAGE));
            }
            VirtualProtect(self.start.add(bytes.start), bytes.len(), protection, &mut 0) != 0
        }
    }

    pub fn flush_instructions(&self, bytes: Range<usize>) {
        // SAFETY: they are this reservation's.
        unsafe {
            FlushInstructionCache(GetCurrentProcess(), self.start.add(bytes.start), bytes.len())
        };
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: both are ours, and none of the code is running.
        unsafe {
            RtlDeleteFunctionTable(self.function);
            VirtualFree(self.start, 0, MEM_RELEASE);
        }
    }
}
