//! The thread that reads requests. It gets the game's attention for those that cannot wait.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use cartwheel_runtime::Interrupter;
use serde_json::{Value, json};

use super::wire;
use crate::remote::Wake;

/// How long a frame or a search may keep an urgent request waiting.
const PATIENCE: Duration = Duration::from_millis(250);
/// How long the game may take to finish its files once the client has gone.
const LAST_WORDS: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Shared {
    game: OnceLock<(Wake, Interrupter)>,
    taken: AtomicU64,
}

pub struct Inbox {
    /// Each is a request, or why the input has ended too soon.
    requests: mpsc::Receiver<Result<Value, String>>,
    shared: Arc<Shared>,
}

impl Inbox {
    /// The end of the input comes as a `disconnect` without a number.
    pub fn open() -> Self {
        let ((sender, requests), shared) = (mpsc::channel(), Arc::new(Shared::default()));
        let inbox = Self { requests, shared: shared.clone() };
        thread::spawn(move || {
            for sent in 1.. {
                let read = wire::read(&mut io::stdin().lock());
                let is_last = !matches!(read, Ok(Some(_)));
                let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).unwrap_or_default();
                let request =
                    read.map(|bytes| bytes.map_or(json!({ "command": "disconnect" }), parse));
                let command =
                    request.as_ref().map_or(Some("disconnect"), |it| it["command"].as_str());
                let is_urgent = matches!(command, Some("pause" | "disconnect" | "terminate"));
                let _ = sender.send(request);
                shared.game.get().inspect(|(wake, _)| wake());
                let since = Instant::now();
                while is_urgent && shared.taken.load(SeqCst) < sent && since.elapsed() < LAST_WORDS
                {
                    shared
                        .game
                        .get()
                        .filter(|_| since.elapsed() > PATIENCE)
                        .inspect(|(_, game)| game.interrupt());
                    thread::sleep(Duration::from_millis(2));
                }
                if is_last {
                    thread::sleep(LAST_WORDS);
                    process::exit(1);
                }
            }
        });
        inbox
    }

    pub fn connect(&self, wake: Wake, game: Interrupter) {
        self.shared.game.get_or_init(|| (wake, game));
    }

    pub fn next(&self, waits: bool) -> Option<Result<Value, String>> {
        let request = if waits { self.requests.recv().ok() } else { self.requests.try_recv().ok() };
        request.inspect(|_| _ = self.shared.taken.fetch_add(1, SeqCst))
    }
}
