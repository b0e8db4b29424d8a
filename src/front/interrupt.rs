//! Ctrl-C and SIGTERM. The first asks the command to wind up and finish its files; a second ends the
//! process.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{process, thread};

use cartwheel::Interrupter;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static ONLY_STOPS_CODE: AtomicBool = AtomicBool::new(false);
static RUNNING: OnceLock<Interrupter> = OnceLock::new();

/// From here on Ctrl-C only sets [`interrupted`].
pub fn catch() {
    // Where the handler cannot be set, Ctrl-C ends the process, and files are still whole or absent.
    let _ = listen(|is_ctrl_c| {
        if is_ctrl_c && ONLY_STOPS_CODE.load(Ordering::SeqCst) {
            // The work may be many frames, and between two there is nothing to stop.
            while ONLY_STOPS_CODE.load(Ordering::SeqCst) {
                RUNNING.get().inspect(|code| code.interrupt());
                thread::sleep(Duration::from_millis(1));
            }
            return;
        }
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
fn listen(handler: fn(bool)) -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    thread::Builder::new()
        .spawn(move || signals.forever().for_each(|it| handler(it == SIGINT)))
        .map(drop)
}

#[cfg(windows)]
fn listen(handler: fn(bool)) -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(move || handler(true))
}

/// During `work`, Ctrl-C stops the code that is running and nothing else.
pub fn only_stopping_code(work: impl FnOnce()) {
    ONLY_STOPS_CODE.store(true, Ordering::SeqCst);
    work();
    ONLY_STOPS_CODE.store(false, Ordering::SeqCst);
}

/// Has Ctrl-C also stop the frame that this console is running.
pub fn stop_frames_of(console: Interrupter) {
    RUNNING.get_or_init(|| console);
}

/// Whether Ctrl-C was pressed.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}
