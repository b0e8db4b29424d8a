//! Ctrl-C and SIGTERM. The first asks the command to wind up and finish its files; a second ends the
//! process.

use std::process;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use cartwheel::Interrupter;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static RUNNING: OnceLock<Interrupter> = OnceLock::new();

/// From here on Ctrl-C only sets [`interrupted`].
pub fn catch() {
    // Where the handler cannot be set, Ctrl-C ends the process, and files are still whole or absent.
    let _ = listen(|| {
        if INTERRUPTED.swap(true, Ordering::SeqCst) {
            process::exit(130);
        }
        if let Some(frame) = RUNNING.get() {
            frame.interrupt();
        }
    });
}

/// `ctrlc` takes SIGTERM only together with SIGHUP, which would undo `nohup`.
#[cfg(unix)]
fn listen(handler: fn()) -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| handler())).map(drop)
}

#[cfg(windows)]
use ctrlc::set_handler as listen;

/// Has Ctrl-C also stop the frame that this console is running.
pub fn stop_frames_of(console: Interrupter) {
    RUNNING.get_or_init(|| console);
}

/// Whether Ctrl-C was pressed.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}
