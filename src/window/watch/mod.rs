//! Notices when the content of a cart's files has changed, however an editor went about saving it.
//!
//! The system's events only say when to look: what counts is the bytes. So a file system without
//! events is served by looking a few times a second, and a save that changes nothing is ignored.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use cartwheel::files::read_limited;
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

const POLL: Duration = Duration::from_millis(250);
/// A change counts once it has stood for this long, which also joins files that are saved together.
const SETTLE: Duration = Duration::from_millis(10);
/// The same for a file that is missing, empty or still open, and so most likely in mid-save.
const UNFINISHED: Duration = Duration::from_secs(1);
/// Some file systems keep times so coarse that two saves this close look like one.
const COARSE_TIME: Duration = Duration::from_secs(3);
/// A cart may ask for any number of modules that do not exist.
const MAX_FILES: usize = 4096;

/// Calls back after every save, from a thread of its own, until it is dropped.
pub struct Watcher {
    messages: mpsc::Sender<Message>,
    known: HashSet<PathBuf>,
    /// Files that are added next were read after this.
    last_added: SystemTime,
}

enum Message {
    Add(File),
    Event(Event),
    Stop,
}

impl Watcher {
    pub fn start(on_save: impl Fn() + Send + 'static) -> Self {
        Self::with_events(true, on_save)
    }

    fn with_events(use_events: bool, on_save: impl Fn() + Send + 'static) -> Self {
        let (messages, inbox) = mpsc::channel();
        let events = messages.clone();
        let forward = move |event: notify::Result<Event>| {
            // Polling makes up for what an error has lost.
            if let Ok(event) = event {
                let _ = events.send(Message::Event(event));
            }
        };
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = notify::Config::default().with_event_kinds(kinds);
        let system = use_events.then(|| RecommendedWatcher::new(forward, config).ok()).flatten();
        let lookout = Lookout { files: Vec::new(), system, folders: HashMap::new() };
        thread::spawn(move || lookout.run(&inbox, on_save));
        Self { messages, known: HashSet::new(), last_added: SystemTime::now() }
    }

    /// Watches these files too. They need not exist.
    pub fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let since = std::mem::replace(&mut self.last_added, SystemTime::now());
        for path in paths {
            if self.known.len() < MAX_FILES && self.known.insert(path.clone()) {
                let _ = self.messages.send(Message::Add(File::new(&path, since)));
            }
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Stop);
    }
}

struct Lookout {
    files: Vec<File>,
    system: Option<RecommendedWatcher>,
    /// The folders that the system watches, each with the time it was made.
    folders: HashMap<PathBuf, Option<SystemTime>>,
}

impl Lookout {
    fn run(mut self, inbox: &mpsc::Receiver<Message>, on_save: impl Fn()) {
        let mut next_look = Instant::now();
        loop {
            let wait = next_look.saturating_duration_since(Instant::now());
            let first = match inbox.recv_timeout(wait) {
                Err(RecvTimeoutError::Disconnected) => return,
                message => message.ok(),
            };
            for message in first.into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Stop => return,
                    Message::Add(file) => self.files.push(file),
                    Message::Event(event) if self.note(&event) => {}
                    Message::Event(_) => continue,
                }
                next_look = Instant::now();
            }
            if Instant::now() >= next_look {
                next_look = Instant::now() + self.look(&on_save);
            }
        }
    }

    /// Whether the event concerns one of the files.
    fn note(&mut self, event: &Event) -> bool {
        let mut concerned = false;
        for file in &mut self.files {
            let is_named = |name: &PathBuf| event.paths.iter().any(|path| name.starts_with(path));
            if file.names.iter().any(is_named) {
                (concerned, file.suspect) = (true, true);
                match event.kind {
                    // Only Linux goes on to say when the writer has finished.
                    EventKind::Modify(ModifyKind::Data(_)) => file.open = cfg!(target_os = "linux"),
                    EventKind::Access(AccessKind::Close(AccessMode::Write)) => file.open = false,
                    EventKind::Modify(ModifyKind::Name(_)) => file.open = false,
                    _ => {}
                }
            }
        }
        concerned
    }

    /// Reports a save if there has been one, and says when to look again.
    fn look(&mut self, on_save: impl Fn()) -> Duration {
        self.files.iter_mut().for_each(File::refresh);
        self.watch_folders();
        match self.files.iter().filter_map(File::settles_in).max() {
            None => POLL,
            Some(Duration::ZERO) => {
                self.files.iter_mut().for_each(|file| file.reported = Some(file.content));
                on_save();
                POLL
            }
            Some(wait) => wait.min(POLL),
        }
    }

    /// Folders are watched, not files, because many editors replace a file to save it.
    fn watch_folders(&mut self) {
        let Some(system) = &mut self.system else { return };
        let names = self.files.iter().flat_map(|file| &file.names);
        for parent in names.filter_map(|name| name.parent()).collect::<HashSet<_>>() {
            let existing = parent.ancestors().find_map(|at| Some((at, fs::metadata(at).ok()?)));
            let Some((folder, made)) = existing.map(|(at, about)| (at, about.created().ok()))
            else {
                continue;
            };
            if self.folders.insert(folder.into(), made) != Some(made) {
                // Polling covers a folder that the system will not watch.
                let _ = system.watch(folder, RecursiveMode::NonRecursive);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Missing,
    Empty,
    Hashed(u64),
}

struct File {
    path: PathBuf,
    /// What events may call it: its path, and that of its target if it is a link.
    names: Vec<PathBuf>,
    stamp: Option<(SystemTime, u64)>,
    content: Content,
    /// The content that the game has, if that is known.
    reported: Option<Content>,
    changed_at: Instant,
    suspect: bool,
    open: bool,
}

impl File {
    fn new(path: &Path, read_after: SystemTime) -> Self {
        let mut file = Self {
            path: std::path::absolute(path).unwrap_or_else(|_| path.into()),
            names: Vec::new(),
            stamp: None,
            content: Content::Missing,
            reported: None,
            changed_at: Instant::now(),
            suspect: true,
            open: false,
        };
        file.refresh();
        // It may have been saved between the game's reading and ours.
        let in_between = read_after..SystemTime::now();
        let is_stale = file.stamp.is_some_and(|(modified, _)| in_between.contains(&modified));
        file.reported = (!is_stale).then_some(file.content);
        file
    }

    fn refresh(&mut self) {
        let about = fs::metadata(&self.path).ok().filter(fs::Metadata::is_file);
        let stamp = about.map(|it| (it.modified().unwrap_or(SystemTime::UNIX_EPOCH), it.len()));
        let is_recent =
            stamp.is_some_and(|(at, _)| at.elapsed().is_ok_and(|age| age < COARSE_TIME));
        // A link on the way may now lead to another file of the same time and size.
        let target = stamp.and_then(|_| self.path.canonicalize().ok());
        let has_moved = target.is_some() && self.names.last() != target.as_ref();
        if !(std::mem::take(&mut self.suspect) || is_recent || has_moved || stamp != self.stamp) {
            return;
        }
        self.stamp = stamp;
        let folder = self.path.parent().and_then(|folder| folder.canonicalize().ok());
        let name = folder.zip(self.path.file_name()).map(|(folder, name)| folder.join(name));
        let name = name.unwrap_or_else(|| self.path.clone());
        self.names = [name].into_iter().chain(target.clone()).collect();
        let content = match stamp.map(|_| read_limited(&self.path, 64 << 20, "a watched file")) {
            None => Content::Missing,
            Some(Ok(bytes)) if bytes.is_empty() => Content::Empty,
            // One that cannot be read has changed too: loading it will say why.
            Some(bytes) => {
                let mut hasher = DefaultHasher::new();
                // The same bytes in another folder come with other modules and art.
                (bytes.ok(), target.as_deref().and_then(Path::parent)).hash(&mut hasher);
                Content::Hashed(hasher.finish())
            }
        };
        if content != self.content {
            (self.content, self.changed_at) = (content, Instant::now());
        }
    }

    /// How much longer its change must stand to count, if it has changed.
    fn settles_in(&self) -> Option<Duration> {
        let is_finished = matches!(self.content, Content::Hashed(_)) && !self.open;
        let wait = if is_finished { SETTLE } else { UNFINISHED };
        (self.reported != Some(self.content))
            .then(|| wait.saturating_sub(self.changed_at.elapsed()))
    }
}

#[cfg(test)]
mod tests;
