//! On Windows a built game is marked as a graphical program, which starts without a console.

use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    ATTACH_PARENT_PROCESS, AttachConsole, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{MB_ICONERROR, MessageBoxW};
use windows_sys::w;

/// Sends output to the terminal that started the game, if one did.
pub fn borrow_terminal() {
    let given = [
        (STD_OUTPUT_HANDLE, io::stdout().as_raw_handle()),
        (STD_ERROR_HANDLE, io::stderr().as_raw_handle()),
    ];
    // SAFETY: the handles are the process's own, and stay open.
    unsafe {
        if AttachConsole(ATTACH_PARENT_PROCESS) != 0 {
            // Attaching can replace a handle that was redirected to a file.
            for (stream, handle) in given.into_iter().filter(|(_, handle)| !handle.is_null()) {
                SetStdHandle(stream, handle);
            }
        }
    }
}

/// Shows why the game cannot go on, if standard error leads nowhere.
pub fn alert(message: &str) {
    if io::stderr().as_raw_handle().is_null() {
        let text: Vec<u16> = message.encode_utf16().chain([0]).collect();
        // SAFETY: both texts end in a zero.
        unsafe { MessageBoxW(std::ptr::null_mut(), text.as_ptr(), w!("cartwheel"), MB_ICONERROR) };
    }
}
