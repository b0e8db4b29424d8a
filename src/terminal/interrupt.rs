//! Ctrl-C and SIGTERM. The first asks the command to wind up and finish its files; a second ends the
//! process.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Once, OnceLock};
use std::thread;
use std::time::Duration;

use cartwheel_runtime::Interrupter;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static ONLY_STOPS_CODE: AtomicBool = AtomicBool::new(false);
static CODE_MUST_STOP: AtomicBool = AtomicBool::new(false);
static RUNNING: OnceLock<Interrupter> = OnceLock::new();

/// From here on Ctrl-C only sets [`interrupted`].
pub fn catch() {
    static CAUGHT: Once = Once::new();
    // Where the handler cannot be set, Ctrl-C ends the process, and files are still whole or absent.
    CAUGHT.call_once(|| _ = listen());
}

/// On Unix this is a signal handler, as a thread to wait in would add a twentieth to a short run. So it may use nothing
/// but atomics.
fn on_signal(is_ctrl_c: bool, exit: fn(i32) -> !) {
    if is_ctrl_c && ONLY_STOPS_CODE.load(SeqCst) {
        CODE_MUST_STOP.store(true, SeqCst);
    } else if INTERRUPTED.swap(true, SeqCst) {
        exit(130);
    }
    stop_frame();
}

fn stop_frame() {
    RUNNING.get().inspect(|frame| frame.interrupt());
}

/// `ctrlc` takes SIGTERM only together with SIGHUP, which would undo `nohup`.
#[cfg(unix)]
fn listen() -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::low_level::{exit, register};
    for signal in [SIGINT, SIGTERM] {
        // SAFETY: the handler takes no lock and allocates nothing.
        unsafe { register(signal, move || on_signal(signal == SIGINT, exit)) }?;
    }
    Ok(())
}

#[cfg(windows)]
fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| on_signal(true, std::process::exit))
}

/// During `work`, Ctrl-C stops the code that is running and nothing else.
pub fn only_stopping_code(work: impl FnOnce()) {
    CODE_MUST_STOP.store(false, SeqCst);
    ONLY_STOPS_CODE.store(true, SeqCst);
    thread::scope(|scope| {
        // The work may be many frames, and between two there is nothing to stop. So the request is repeated.
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout) {
                CODE_MUST_STOP.load(SeqCst).then(stop_frame);
            }
        });
        work();
    });
    ONLY_STOPS_CODE.store(false, SeqCst);
}

/// Has Ctrl-C also stop the frame that this console is running.
pub fn stop_frames_of(console: Interrupter) {
    RUNNING.get_or_init(|| console);
}

/// Whether Ctrl-C was pressed.
pub fn interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}
