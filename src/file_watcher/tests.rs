//! The ways in which editors save, each with and without the system's events.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};

use super::*;
use crate::{host, project};

/// A watched file, whose content at every reported save comes out of `saves`.
struct Project {
    /// It is dropped first, as Windows cannot remove a folder that is being watched.
    watcher: Watcher,
    folder: tempfile::TempDir,
    file: PathBuf,
    saves: mpsc::Receiver<Option<String>>,
}

impl Project {
    fn each(name: &str, set_up: impl Fn(&Path)) -> impl Iterator<Item = Self> {
        [true, false].into_iter().map(move |use_events| {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join(name);
            set_up(&file);
            let (sender, saves) = mpsc::channel();
            let read = file.clone();
            let on_save = move || drop(sender.send(fs::read_to_string(&read).ok()));
            let mut watcher = Watcher::with_events(use_events, on_save);
            watcher.add([file.clone()]);
            Self { folder, file, saves, watcher }
        })
    }

    fn plain() -> impl Iterator<Item = Self> {
        Self::each("game.lua", |file| fs::write(file, "old").unwrap())
    }

    #[track_caller]
    fn next_save_is(&self, text: Option<&str>) {
        assert_eq!(self.saves.recv_timeout(Duration::from_secs(60)).unwrap().as_deref(), text);
    }

    #[track_caller]
    fn reports_nothing_for(&self, time: Duration) {
        assert_eq!(self.saves.recv_timeout(time), Err(RecvTimeoutError::Timeout));
    }
}

#[test]
fn saving_by_rename_is_seen_every_time() {
    for project in Project::plain() {
        for text in ["one", "two"] {
            let swap = project.folder.path().join(".swap");
            fs::write(&swap, text).unwrap();
            // Windows refuses to replace a file in the instant that it is being read, so editors try again.
            let mut tries =
                (0..if cfg!(windows) { 1000 } else { 1 }).map(|_| fs::rename(&swap, &project.file));
            assert!(tries.any(|renamed| renamed.is_ok()));
            project.next_save_is(Some(text));
        }
    }
}

#[test]
fn deleting_then_creating_then_filling_is_one_save() {
    for project in Project::plain() {
        fs::remove_file(&project.file).unwrap();
        project.reports_nothing_for(SETTLE * 5);
        fs::write(&project.file, "").unwrap();
        project.reports_nothing_for(SETTLE * 5);
        fs::write(&project.file, "new").unwrap();
        project.next_save_is(Some("new"));
    }
}

#[test]
fn a_file_that_stays_deleted_is_reported() {
    for project in Project::plain() {
        fs::remove_file(&project.file).unwrap();
        project.next_save_is(None);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_half_written_file_waits_for_its_writer() {
    let project = Project::plain().next().unwrap();
    // Once one save has been seen, the folder's events are on.
    fs::write(&project.file, "first").unwrap();
    project.next_save_is(Some("first"));
    let mut file = fs::File::create(&project.file).unwrap();
    file.write_all(b"half").unwrap();
    project.reports_nothing_for(SETTLE * 10);
    file.write_all(b" and half").unwrap();
    drop(file);
    project.next_save_is(Some("half and half"));
}

#[test]
fn two_saves_with_the_same_time_and_size_are_both_seen() {
    for project in Project::plain() {
        for text in ["one", "two"] {
            let modified = fs::metadata(&project.file).unwrap().modified().unwrap();
            let mut file = fs::File::create(&project.file).unwrap();
            file.write_all(text.as_bytes()).unwrap();
            file.set_modified(modified).unwrap();
            drop(file);
            project.next_save_is(Some(text));
        }
    }
}

#[test]
fn saving_the_same_bytes_or_another_file_is_no_save() {
    for project in Project::plain() {
        fs::write(&project.file, "old").unwrap();
        fs::write(project.folder.path().join("notes.txt"), "new").unwrap();
        project.reports_nothing_for(POLL * 2);
        fs::write(&project.file, "new").unwrap();
        project.next_save_is(Some("new"));
    }
}

#[test]
#[cfg(unix)]
fn a_linked_cart_follows_its_target_and_a_new_target() {
    let set_up = |link: &Path| {
        fs::create_dir(link.with_file_name("real")).unwrap();
        fs::write(link.with_file_name("real/a.lua"), "old").unwrap();
        std::os::unix::fs::symlink("real/a.lua", link).unwrap();
    };
    for project in Project::each("link.lua", set_up) {
        fs::write(project.file.with_file_name("real/a.lua"), "new").unwrap();
        project.next_save_is(Some("new"));
        fs::write(project.file.with_file_name("real/b.lua"), "other").unwrap();
        fs::remove_file(&project.file).unwrap();
        std::os::unix::fs::symlink("real/b.lua", &project.file).unwrap();
        project.next_save_is(Some("other"));
    }
}

#[test]
fn a_module_may_appear_later_in_a_folder_that_is_new_too() {
    for project in Project::each("lib/deep/module.lua", |_| {}) {
        fs::create_dir_all(project.file.parent().unwrap()).unwrap();
        for text in ["here", "edited"] {
            fs::write(&project.file, text).unwrap();
            project.next_save_is(Some(text));
        }
    }
}

#[test]
#[cfg(unix)]
fn a_link_to_the_folder_is_followed_to_a_copy_with_the_same_bytes_and_times() {
    let set_up = |file: &Path| {
        let root = file.parent().unwrap().parent().unwrap();
        for copy in ["a", "b"] {
            fs::create_dir(root.join(copy)).unwrap();
            let mut file = fs::File::create(root.join(copy).join("game.lua")).unwrap();
            file.write_all(b"same").unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        std::os::unix::fs::symlink("a", root.join("current")).unwrap();
    };
    for project in Project::each("current/game.lua", set_up) {
        let link = |name| project.folder.path().join(name);
        std::os::unix::fs::symlink("b", link("next")).unwrap();
        fs::rename(link("next"), link("current")).unwrap();
        project.next_save_is(Some("same"));
    }
}

#[test]
fn a_module_is_not_read_in_the_middle_of_its_save() {
    // Only Linux tells of a file that is still open.
    for written_so_far in
        ["", "return 'ha"].into_iter().take(1 + usize::from(cfg!(target_os = "linux")))
    {
        let project =
            Project::each("world.lua", |file| fs::write(file, "").unwrap()).next().unwrap();
        // Once one save has been seen, the folder's events are on.
        fs::write(&project.file, "return 'old'").unwrap();
        project.next_save_is(Some("return 'old'"));
        let main = project.folder.path().join("main.lua");
        fs::write(&main, "trace(require 'world') function TIC() end").unwrap();
        let options =
            crate::project::LoadOptions { reader: project.watcher.reader(), ..Default::default() };
        let cart = project::load_with(main, &options).unwrap();
        let mut console = host::console(&cart, Default::default()).unwrap();

        let mut file = fs::File::create(&project.file).unwrap();
        file.write_all(written_so_far.as_bytes()).unwrap();
        thread::scope(|scope| {
            scope.spawn(move || {
                thread::sleep(SETTLE * 10);
                file.write_all(&b"return 'half and half'"[written_so_far.len()..]).unwrap();
            });
            console.tick(&Default::default()).unwrap();
        });
        assert_eq!(
            console.take_events(),
            [cartwheel_runtime::Event::Trace(b"half and half".into())]
        );
    }
}
