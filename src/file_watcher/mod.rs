//! Notices when the content of a cart's files has changed, however an editor went about saving it.
//!
//! The system's events only say when to look: what counts is the bytes. So a file system without
//! events is served by looking a few times a second, and a save that changes nothing is ignored.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use crate::host::files::read_limited;
use crate::project::FileReader;

const POLL: Duration = Duration::from_millis(250);
/// A change counts once it has stood for this long, which also joins files that are saved together.
const SETTLE: Duration = Duration::from_millis(10);
/// The same for a file that is missing, empty or still open, and so most likely in mid-save.
const UNFINISHED: Duration = Duration::from_secs(1);
/// Some file systems keep times so coarse that two saves this close look like one.
const COARSE_TIME: Duration = Duration::from_secs(3);
/// A cart may ask for any number of modules that do not exist.
const MAX_FILES: usize = 4096;

type Files = Mutex<Vec<WatchedFile>>;

/// Calls back after every save, from a thread of its own, until it is dropped.
pub struct Watcher {
    files: Arc<Files>,
    known: HashSet<PathBuf>,
    /// Files that are added next were read after this.
    last_added: SystemTime,
    /// Unparking it makes it look at the files at once.
    lookout: thread::Thread,
}

impl Watcher {
    pub fn start(on_save: impl Fn() + Send + 'static) -> Self {
        Self::with_events(true, on_save)
    }

    fn with_events(use_events: bool, on_save: impl Fn() + Send + 'static) -> Self {
        let files = Arc::default();
        let watched = Arc::downgrade(&files);
        let lookout =
            thread::spawn(move || look_out(&watched, use_events, on_save)).thread().clone();
        Self { files, known: HashSet::new(), last_added: SystemTime::now(), lookout }
    }

    /// For loading: a module is read when it is first required, which may be in the middle of the next save.
    pub fn reader(&self) -> FileReader {
        let (files, lookout) = (Arc::downgrade(&self.files), self.lookout.clone());
        FileReader::waiting(move |path| {
            if let Some(files) = files.upgrade() {
                wait_until_finished(&files, path);
                lookout.unpark();
            }
        })
    }

    /// Watches these files too. They need not exist.
    pub fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let since = std::mem::replace(&mut self.last_added, SystemTime::now());
        for path in paths {
            if self.known.len() < MAX_FILES && self.known.insert(path.clone()) {
                let file = WatchedFile::new(&path, since);
                self.files.lock().push(file);
                self.lookout.unpark();
            }
        }
    }
}

fn wait_until_finished(files: &Files, path: &Path) {
    let (path, start) = (std::path::absolute(path).unwrap_or_else(|_| path.into()), Instant::now());
    let age = || fs::metadata(&path).and_then(|file| file.modified()).ok()?.elapsed().ok();
    while start.elapsed() < 2 * UNFINISHED && age().is_none_or(|age| age < UNFINISHED) {
        let left = match files.lock().iter_mut().find(|file| file.path == path) {
            Some(file) => file.time_to_finish(),
            None => {
                let is_empty = fs::metadata(&path).is_ok_and(|file| file.len() == 0);
                let wait = if is_empty { UNFINISHED } else { SETTLE };
                wait.saturating_sub(age().unwrap_or(wait))
            }
        };
        if left.is_zero() {
            return;
        }
        thread::sleep(left.min(SETTLE));
    }
}

/// Looks at the files again and again, for as long as their [`Watcher`] lives.
fn look_out(files: &Weak<Files>, use_events: bool, on_save: impl Fn()) {
    let mut system = use_events.then(|| listen(files.clone())).flatten();
    // The folders that the system watches, each with the time it was made.
    let mut folders = HashMap::new();
    while let Some(shared) = files.upgrade() {
        let mut files = shared.lock();
        files.iter_mut().for_each(WatchedFile::refresh);
        let unsettled = files.iter().filter_map(WatchedFile::settles_in).max();
        let is_saved = unsettled == Some(Duration::ZERO);
        if is_saved {
            files.iter_mut().for_each(|file| file.reported = Some(file.content));
        }
        // Folders are watched, not files, because many editors replace a file to save it.
        let names = files.iter().flat_map(|file| &file.names);
        let parents: HashSet<_> = names.filter_map(|it| Some(it.parent()?.to_owned())).collect();
        // `watch` waits for the system's thread, which may itself be waiting for this lock.
        drop(files);
        for (folder, made) in parents.iter().filter_map(|parent| nearest_existing(parent)) {
            if let Some(system) = &mut system
                && folders.insert(folder.to_owned(), made) != Some(made)
            {
                // Polling covers a folder that the system will not watch.
                let _ = system.watch(folder, RecursiveMode::NonRecursive);
            }
        }
        if is_saved {
            on_save();
        }
        thread::park_timeout(unsettled.filter(|_| !is_saved).unwrap_or(POLL).min(POLL));
    }
}

/// `folder`, or else the nearest one around it that exists, with the time it was made.
fn nearest_existing(folder: &Path) -> Option<(&Path, Option<SystemTime>)> {
    folder.ancestors().find_map(|at| Some((at, fs::metadata(at).ok()?.created().ok())))
}

/// Has the system's events noted in the files that they concern, and wake the calling thread.
fn listen(files: Weak<Files>) -> Option<RecommendedWatcher> {
    let lookout = thread::current();
    let on_event = move |event: notify::Result<Event>| {
        // Polling makes up for what an error has lost.
        let (Ok(event), Some(files)) = (event, files.upgrade()) else { return };
        let is_named = |name: &PathBuf| event.paths.iter().any(|path| name.starts_with(path));
        for file in files.lock().iter_mut().filter(|file| file.names.iter().any(is_named)) {
            file.suspect = true;
            match event.kind {
                // Only Linux goes on to say when the writer has finished.
                EventKind::Modify(ModifyKind::Data(_)) => file.open = cfg!(target_os = "linux"),
                EventKind::Access(AccessKind::Close(AccessMode::Write)) => file.open = false,
                EventKind::Modify(ModifyKind::Name(_)) => file.open = false,
                _ => {}
            }
            lookout.unpark();
        }
    };
    let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
    RecommendedWatcher::new(on_event, notify::Config::default().with_event_kinds(kinds)).ok()
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Content {
    #[default]
    Missing,
    Empty,
    Hashed(u64),
}

#[derive(Default)]
struct WatchedFile {
    path: PathBuf,
    /// What events may call it: its path, and that of its target if it is a link.
    names: Vec<PathBuf>,
    /// When it was last modified, and its size. While these stay the same it is not read again.
    stamp: Option<(SystemTime, u64)>,
    content: Content,
    /// The content that the game has, if that is known.
    reported: Option<Content>,
    /// `None` if it has not changed since it was first watched.
    changed_at: Option<Instant>,
    /// An event has named it, so it must be read whatever its stamp says.
    suspect: bool,
    /// A writer has changed it, and has not closed it yet.
    open: bool,
}

impl WatchedFile {
    fn new(path: &Path, read_after: SystemTime) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let mut file = Self { path, suspect: true, ..Self::default() };
        file.refresh();
        // It may have been saved between the game's reading and ours.
        let in_between = read_after..SystemTime::now();
        let is_stale = file.stamp.is_some_and(|(modified, _)| in_between.contains(&modified));
        file.reported = (!is_stale).then_some(file.content);
        file.changed_at = file.changed_at.filter(|_| is_stale);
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
            self.content = content;
            self.changed_at = Some(Instant::now());
        }
    }

    fn is_finished(&self) -> bool {
        matches!(self.content, Content::Hashed(_)) && !self.open
    }

    /// How much longer its content must stand to be taken for all that its writer has to say.
    fn time_to_stand(&self) -> Duration {
        let wait = if self.is_finished() { SETTLE } else { UNFINISHED };
        self.changed_at.map_or(Duration::ZERO, |at| wait.saturating_sub(at.elapsed()))
    }

    /// The same, if it has changed.
    fn settles_in(&self) -> Option<Duration> {
        (self.reported != Some(self.content)).then(|| self.time_to_stand())
    }

    /// The same, for one who is about to read it.
    fn time_to_finish(&mut self) -> Duration {
        self.refresh();
        let left = self.time_to_stand();
        // The reader gets a part. Even if the writer ends on the old bytes, that is then a change.
        if left.is_zero() && !self.is_finished() && self.reported != Some(self.content) {
            self.reported = None;
        }
        left
    }
}

#[cfg(test)]
mod tests;
