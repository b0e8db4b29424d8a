//! A copy of a cart's files in which edits can be saved, and the runs of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cartwheel_machine::Tape;
use cartwheel_runtime::inspect::Scope;
use cartwheel_runtime::lua::show::Style;
use cartwheel_runtime::{Cart, Compilation, Console, Options, Timeline};
use tempfile::TempDir;

use super::heap::Heap;
use crate::host;

pub struct Project<'a> {
    folder: TempDir,
    main: PathBuf,
    /// The unedited contents of each file, by its path in the folder.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    pub tape: &'a Tape,
}

/// A game between two frames.
pub struct Moment {
    pub heap: Heap,
    /// What `math.random` would give next, which tells whether two runs have drawn equally often.
    pub next_draw: Option<String>,
}

impl Moment {
    pub fn of(console: &mut Console) -> Self {
        let heap = Heap::of(console);
        let drawn =
            console.inspect(|game| game.evaluate("math.random()", Scope::Global, Style::GLANCE));
        Self {
            heap,
            next_draw: drawn.unwrap().ok().and_then(|mut values| Some(values.pop()?.text)),
        }
    }
}

/// What a save has come to.
pub struct Saved {
    pub game: Moment,
    pub notes: Vec<String>,
}

/// Moments by their frames. At 0 is the set-up alone.
pub type Run = BTreeMap<u64, Moment>;

impl<'a> Project<'a> {
    /// One of this repository's carts, with all else in its folder and the art that they share.
    pub fn copy_of(main: &Path, tape: &'a Tape) -> Self {
        let folders = [main.parent().unwrap(), Path::new("sprites")];
        Self::new(main.into(), folders.into_iter().flat_map(files_under).collect(), tape)
    }

    pub fn of_text(text: String, tape: &'a Tape) -> Self {
        Self::new("cart.lua".into(), [("cart.lua".into(), text.into_bytes())].into(), tape)
    }

    fn new(main: PathBuf, files: BTreeMap<PathBuf, Vec<u8>>, tape: &'a Tape) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), main, files, tape };
        project.files.iter().for_each(|(file, contents)| project.write(file, contents));
        project
    }

    fn write(&self, file: &Path, contents: &[u8]) {
        let path = self.folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Does `work` while `file` has these contents. A cart reads a module when it first requires it, so it must be
    /// played meanwhile too.
    pub fn with_saved<T>(&self, file: &Path, contents: &[u8], work: impl FnOnce() -> T) -> T {
        let before = fs::read(self.folder.path().join(file)).unwrap();
        self.write(file, contents);
        let result = work();
        self.write(file, &before);
        result
    }

    pub fn cart(&self) -> Option<Cart> {
        host::load(self.folder.path().join(&self.main)).ok()
    }

    pub fn boot(&self) -> Option<Console> {
        let mut options =
            Options { reloadable: true, setup: self.tape.setup(), ..Options::default() };
        options.limits.timeout = Some(Duration::from_secs(5));
        // Compiling every function in each of so many short runs would take most of the time.
        options.limits.compilation = Compilation::Hot;
        host::console(&self.cart()?, options).ok()
    }

    /// `None` if the cart fails or exits on the way.
    pub fn play(&self, console: &mut Console, last: u64) -> Option<()> {
        for frame in console.frame() + 1..=last {
            console.tick(&self.tape.input(frame)).ok()?;
        }
        (!console.has_exited()).then_some(())
    }

    /// Plays the unedited cart up to `now`, and then saves `contents` to `file`.
    pub fn save_in_play(&self, now: u64, file: &Path, contents: &[u8]) -> Result<Saved, String> {
        let mut timeline = Timeline::new(self.boot().expect("it has been played"), 1 << 30);
        for frame in 1..=now {
            timeline.tick(&self.tape.input(frame)).expect("it has been played");
        }
        let report = self.with_saved(file, contents, || {
            let cart = self.cart().ok_or("it does not load")?;
            timeline.reload(&cart).map_err(|error| error.to_string())
        })?;
        Ok(Saved { game: Moment::of(timeline.console_mut()), notes: report.notes })
    }

    /// A fresh run, at each of `frames`, which are in order.
    pub fn run(&self, frames: impl Iterator<Item = u64>) -> Option<Run> {
        let (mut console, mut run) = (self.boot()?, Run::from([(0, self.set_up()?)]));
        for frame in frames.filter(|frame| *frame > 0) {
            self.play(&mut console, frame)?;
            run.insert(frame, Moment::of(&mut console));
        }
        Some(run)
    }

    /// The first frame runs the set-up and then the callbacks, so this plays one in which those do nothing.
    pub fn set_up(&self) -> Option<Moment> {
        // They are kept, so that their upvalues stay in reach. No object is made, so no serial shifts.
        const IDLE: &[u8] =
            b"\nKEPT_1, KEPT_2, KEPT_3, KEPT_4, KEPT_5 = TIC, OVR, BDR, SCN, scanline \
            TIC, OVR, BDR, SCN, scanline = coroutine.isyieldable\n";
        let text = fs::read(self.folder.path().join(&self.main)).unwrap();
        let (code, data) =
            text.split_at(memchr::memmem::find(&text, b"\n-- <").unwrap_or(text.len()));
        self.with_saved(&self.main, &[code, IDLE, data].concat(), || {
            let mut console = self.boot()?;
            self.play(&mut console, 1)?;
            Some(Moment::of(&mut console))
        })
    }
}

/// The contents of every file under one of this repository's folders, by its path in the repository.
fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (mut files, mut folders) = (BTreeMap::new(), vec![root.join(folder)]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(root).unwrap().into(), fs::read(&path).unwrap());
            }
        }
    }
    files
}
