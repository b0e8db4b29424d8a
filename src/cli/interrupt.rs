//! Ctrl-C. The first asks the command to wind up and finish its files; a second ends the process.

use std::process;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use cartwheel::Interrupter;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static RUNNING: OnceLock<Interrupter> = OnceLock::new();

/// From here on Ctrl-C only sets [`interrupted`].
pub fn catch() {
    // Where the handler cannot be set, Ctrl-C ends the process, and files are still whole or absent.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::SeqCst) {
            process::exit(130);
        }
        if let Some(frame) = RUNNING.get() {
            frame.interrupt();
        }
    });
}

/// Has Ctrl-C also stop the frame that this console is running.
pub fn stop_frames_of(console: Interrupter) {
    RUNNING.get_or_init(|| console);
}

/// Whether Ctrl-C was pressed.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}
