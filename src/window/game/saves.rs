//! Saved games: the cart's 256 `pmem` slots, as 1,024 bytes in the user's data folder.
//!
//! Several windows may share a save, so each stores only the slots that its own game has changed.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use cartwheel_runtime::Cart;

use super::save_index::SavePlace;
use super::writer::Writer;
use crate::host::files::write_whole;
use crate::window::link::Link;

type Slots = [u32; 256];

/// Spares the disk when a cart changes a slot in every frame.
const REST: Duration = Duration::from_millis(50);

const LOCK: &str = "cartwheel/saves.lock";

pub struct SaveFile {
    stored: Slots,
    /// The slots came from another file, and have yet to be copied to this one.
    is_imported: bool,
    writer: Writer<Slots>,
}

impl SaveFile {
    /// Finds and reads the cart's save under `data`. One that cannot be read is never overwritten.
    pub fn open(
        data: Option<PathBuf>,
        cart: &Cart,
        at: &Path,
        link: &Link,
    ) -> (Option<Self>, Slots) {
        let Some(data) = data else {
            link.warn("there is no home folder, so the game will not be saved".into());
            return (None, [0; 256]);
        };
        let mut place = SavePlace::find(&data, cart, at);
        let places = [std::slice::from_ref(&place.file), &place.fallbacks].concat();
        let found = places.iter().enumerate().find_map(|(rank, path)| match read(path) {
            Err(e) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&e.kind()) => None,
            outcome => Some((rank, outcome)),
        });
        // A game that only reads its save in this play may still be moved or renamed before the next.
        if let Some((0, Ok(_))) = found
            && let Err(cause) = place.remember()
        {
            link.warn(format!("cannot note where the game is saved: {cause}"));
        }
        let (is_imported, stored) = match found {
            None => (false, [0; 256]),
            Some((rank, Ok(slots))) => (rank > 0, slots),
            Some((rank, Err(cause))) => {
                let path = places[rank].display();
                link.warn(format!("cannot read {path}: {cause}; the game will not be saved"));
                return (None, [0; 256]);
            }
        };
        let (path, link, mut is_failing) = (places[0].clone(), link.clone(), false);
        let (lock, mut known) = (data.join(LOCK), stored);
        let mut is_shared = false;
        let writer = Writer::of_newest(move |slots: Slots| {
            // Until the file is there, the records must go on leading to the one that it is copied from.
            let written = store(&path, &lock, &known, &slots)
                .and_then(|merged| place.remember().map(|()| merged));
            match &written {
                Ok(merged) => {
                    if *merged != slots && !std::mem::replace(&mut is_shared, true) {
                        link.warn(
                            "another window is saving this game too; each keeps its own slots"
                                .into(),
                        );
                    }
                    known = slots;
                }
                Err(cause) if !is_failing => {
                    link.warn(format!("cannot save the game to {}: {cause}", path.display()));
                }
                Err(_) => {}
            }
            is_failing = written.is_err();
            thread::sleep(REST);
        });
        (Some(Self { stored, is_imported, writer }), stored)
    }

    /// Stores the slots if they have changed.
    pub fn update(&mut self, slots: Slots) {
        if std::mem::take(&mut self.is_imported) || slots != self.stored {
            self.stored = slots;
            self.writer.write(slots);
        }
    }
}

/// Makes the save's name this game's for good, so that other files can be named after it. A name is free for any game
/// until its file is there, so a game that has saved nothing gets the save that it would start with.
pub fn reserve_save(data: &Path, place: &mut SavePlace) -> io::Result<()> {
    if !place.file.exists() {
        let original = place.fallbacks.iter().find(|path| path.exists());
        let slots = original.map_or(Ok([0; 256]), |path| read(path))?;
        store(&place.file, &data.join(LOCK), &slots, &slots)?;
    }
    place.remember()
}

/// Writes those of `slots` that differ from `before`, and gives what the file then holds.
fn store(path: &Path, lock: &Path, before: &Slots, slots: &Slots) -> io::Result<Slots> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // The save itself is replaced on every write, so it cannot carry the lock.
    let lock = fs::File::create(lock)?;
    // Where the file system has no locks, saving still matters more than the rare clash.
    let _ = lock.lock();
    let on_disk = read(path).unwrap_or(*before);
    let merged = std::array::from_fn(|n| if slots[n] == before[n] { on_disk[n] } else { slots[n] });
    write_whole(path, merged.map(u32::to_le_bytes).as_flattened()).map(|()| merged)
}

/// A short file is padded with zeros.
fn read(path: &Path) -> io::Result<Slots> {
    let mut bytes = [[0; 4]; 256];
    let padded = fs::File::open(path)?.chain(io::repeat(0));
    padded.take(1024).read_exact(bytes.as_flattened_mut())?;
    Ok(bytes.map(u32::from_le_bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::controls::bindings::Bindings;

    /// Starts the cart, stores `score` in slot 0, and gives the slot's old value and any warnings.
    fn play(data: &Path, name: &str, code: &str, score: u32) -> (u32, Vec<String>) {
        let (link, _) = Link::new(&Bindings::default());
        let chunk = if name.ends_with(".tic") { &[5, code.len() as u8, 0, 0][..] } else { &[] };
        let cart = Cart::from_bytes(name, &[chunk, code.as_bytes()].concat()).unwrap();
        let (file, mut slots) = SaveFile::open(Some(data.into()), &cart, Path::new(name), &link);
        let old = std::mem::replace(&mut slots[0], score);
        file.into_iter().for_each(|mut file| file.update(slots));
        (old, link.take_news().1.into_iter().map(|note| note.text).collect())
    }

    /// Plays each cart in turn, storing its number from 1, and gives the number that each found.
    fn found_by(plays: &[(&str, &str)]) -> Vec<u32> {
        let data = tempfile::tempdir().unwrap();
        (1..)
            .zip(plays)
            .map(|(number, (path, code))| play(data.path(), path, code, number).0)
            .collect()
    }

    const MOTH: &str = "-- title: Moth\n-- author: Ann\nx=1\n";
    const RACER: &str = "-- title: Racer\n-- author: Bob\ny=2\n";

    #[test]
    fn a_project_keeps_its_save_through_any_edit_and_a_move_after_it() {
        let renamed = "-- title: Lamp\n-- author: Ann\nz=3\n";
        let handed_over = "-- title: Wick\n-- author: Bob\nz=3\n";
        let edits = ["x=0\n", MOTH, renamed, handed_over].map(|code| ("a.lua", code));
        assert_eq!(
            found_by(&[&edits[..], &[("moved.lua", handed_over), ("copy.lua", MOTH)]].concat()),
            [0, 1, 2, 3, 4, 2]
        );
    }

    #[test]
    fn a_built_game_keeps_its_save_when_moved_or_replaced_by_a_new_version() {
        let newer = format!("{MOTH}w=4\n").replace("x=1", "x=2");
        assert_eq!(
            found_by(&[("a.tic", MOTH), ("b.tic", MOTH), ("b.tic", &newer), ("c.tic", &newer)]),
            [0, 1, 2, 3]
        );
        let (untitled, newer) = ("a=1\nb=2\nc=3\n", "a=1\nb=2\nc=4\n");
        assert_eq!(
            found_by(&[("a.tic", untitled), ("b.tic", untitled), ("b.tic", newer)]),
            [0, 1, 2]
        );
    }

    #[test]
    fn another_game_at_the_same_path_has_its_own() {
        let sequel = MOTH.replace("Moth", "Moth II");
        let template = |code| format!("-- title: game title\n-- author: game developer\n{code}\n");
        for (path, first, second) in [
            ("cart.tic", MOTH, RACER),
            ("cart.lua", MOTH, RACER),
            ("cart.tic", MOTH, &sequel),
            ("cart.tic", &template("x=1"), &template("y=2")),
        ] {
            assert_eq!(
                found_by(&[(path, first), (path, second), (path, first), (path, second)]),
                [0, 0, 1, 2]
            );
        }
    }

    #[test]
    fn a_text_that_may_be_an_edit_or_another_game_never_overwrites_the_first_ones_save() {
        let sibling = "-- title: Racer\n-- author: Ann\ny=2\n";
        for first in [MOTH.to_owned(), format!("{MOTH}-- saveid: moth\n")] {
            let plays = [&*first, sibling, &first, sibling].map(|code| ("cart.lua", code));
            assert_eq!(found_by(&plays), [0, 1, 1, 2]);
        }
    }

    #[test]
    fn untitled_projects_with_one_main_file_share_a_save_only_after_a_move() {
        let data = tempfile::tempdir().unwrap();
        let [a, b, c] = ["a.lua", "b.lua", "c.lua"].map(|name| data.path().join(name));
        let play = |path: &Path, score| {
            play(data.path(), path.to_str().unwrap(), "require 'game'", score).0
        };
        fs::write(&a, "").unwrap();
        assert_eq!([play(&a, 1), play(&b, 2)], [0, 0]);
        fs::rename(&a, &c).unwrap();
        assert_eq!([play(&c, 3), play(&b, 4)], [1, 2]);
    }

    #[test]
    fn a_new_saveid_takes_the_save_over_and_a_changed_one_starts_afresh() {
        let [named, renamed] = ["one", "two"].map(|id| format!("{MOTH}-- saveid: {id}\n"));
        assert_eq!(
            found_by(&[("a.lua", MOTH), ("a.lua", &named), ("b.lua", &named), ("b.lua", &renamed)]),
            [0, 1, 2, 0]
        );
    }

    #[test]
    fn a_save_that_a_release_named_by_its_path_goes_to_the_first_game_there_and_follows_it() {
        let data = tempfile::tempdir().unwrap();
        let old =
            data.path().join(format!("cartwheel/saves/cart-{:x}.pmem", md5::compute("a.tic")));
        fs::create_dir_all(old.parent().unwrap()).unwrap();
        fs::write(old, [9]).unwrap();
        let plays = [("a.tic", MOTH), ("a.tic", RACER), ("b.tic", MOTH)];
        assert_eq!(plays.map(|(path, code)| play(data.path(), path, code, 9).0), [9, 0, 9]);
    }

    #[test]
    fn a_save_of_tic80_is_picked_up_and_left_alone() {
        let data = tempfile::tempdir().unwrap();
        // The MD5 of "abc".
        let theirs = "com.nesbox.tic/TIC-80/.local/900150983cd24fb0d6963f7d28e17f72";
        let theirs = data.path().join(theirs);
        fs::create_dir_all(theirs.parent().unwrap()).unwrap();
        fs::write(&theirs, [2, 1]).unwrap();
        assert_eq!(play(data.path(), "a.lua", "-- saveid: abc\n", 9).0, 258);
        assert_eq!(play(data.path(), "a.lua", "-- saveid: abc\n", 9).0, 9);
        assert_eq!(fs::read(theirs).unwrap(), [2, 1]);
    }

    #[test]
    fn two_windows_on_one_save_keep_each_others_slots() {
        let (data, (link, _)) = (tempfile::tempdir().unwrap(), Link::new(&Bindings::default()));
        let cart = Cart::from_bytes("a.lua", b"-- saveid: both\n").unwrap();
        let open = || SaveFile::open(Some(data.path().into()), &cart, Path::new("a.lua"), &link);
        for (slot, (file, mut slots)) in [open(), open()].into_iter().enumerate() {
            slots[slot] = 111 * (slot as u32 + 1);
            file.unwrap().update(slots);
        }
        assert_eq!(open().1[..3], [111, 222, 0]);
        assert!(link.take_news().1[0].text.contains("another window"));
    }

    #[test]
    fn the_first_releases_save_opens_whole() {
        let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
        let (at, (link, _)) = (released.join("game/main.lua"), Link::new(&Bindings::default()));
        let cart = crate::project::load(&at).unwrap();
        let mut expected = [0; 256];
        expected[0] = 2;
        expected[1] = 30;
        expected[255] = 0xDEAD_BEEF;
        // Opening a save notes where its game is, so this works on a copy.
        let (data, save) = (
            tempfile::tempdir().unwrap(),
            "cartwheel/saves/id-49d8cc0cb94d731a65c43e2ab65fb1b0.pmem",
        );
        fs::create_dir_all(data.path().join("cartwheel/saves")).unwrap();
        fs::copy(released.join("data").join(save), data.path().join(save)).unwrap();
        assert_eq!(SaveFile::open(Some(data.path().into()), &cart, &at, &link).1, expected);
    }

    #[test]
    fn a_saveid_is_never_a_path() {
        let data = tempfile::tempdir().unwrap();
        play(data.path(), "a.lua", "-- saveid: ../../out\n", 1);
        assert_eq!(fs::read_dir(data.path()).unwrap().count(), 1);
        assert_eq!(fs::read_dir(data.path().join("cartwheel/saves")).unwrap().count(), 1);
    }

    #[test]
    fn a_save_that_cannot_be_written_is_reported() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let (_, warnings) = play(not_a_folder.path(), "a.lua", "x=1\n", 1);
        assert!(matches!(&warnings[..], [one] if one.starts_with("cannot save the game to")));
    }
}
