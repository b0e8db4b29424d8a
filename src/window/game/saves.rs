//! Saved games: the cart's 256 `pmem` slots, as 1,024 bytes in the user's data folder.
//!
//! A file is named by a hash, so nothing in a cart chooses a path. What is hashed is the `saveid`
//! tag, or else the cart's location; an edit changes neither.
//!
//! Several windows may share a save, so each stores only the slots that its own game has changed.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use cartwheel::Cart;
use cartwheel::files::write_whole;

use super::writer::Writer;
use crate::window::link::Link;

type Slots = [u32; 256];

/// Spares the disk when a cart changes a slot in every frame.
const REST: Duration = Duration::from_millis(50);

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
        let places = places(&data, cart, at);
        let found = places.iter().enumerate().find_map(|(rank, path)| match read(path) {
            Err(e) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&e.kind()) => None,
            outcome => Some((rank, outcome)),
        });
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
        let (lock, mut known) = (data.join("cartwheel/saves.lock"), stored);
        let mut is_shared = false;
        let writer = Writer::of_newest(move |slots: Slots| {
            let written = store(&path, &lock, &known, &slots);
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

/// The cart's own file, and then those to start from if there is none yet.
fn places(data: &Path, cart: &Cart, at: &Path) -> Vec<PathBuf> {
    let hash = |key: &[u8]| format!("{:x}", md5::compute(key));
    let own = |kind, key: &[u8]| data.join(format!("cartwheel/saves/{kind}-{}.pmem", hash(key)));
    let location = at.canonicalize().unwrap_or_else(|_| at.into());
    let by_id = cart.tag("saveid").map(|id| own("id", id.as_bytes()));
    let by_location = own("cart", location.as_os_str().as_encoded_bytes());
    let key = cart.tic80_save_key();
    let of_tic80 = data.join("com.nesbox.tic/TIC-80/.local").join(hash(&key));
    by_id.into_iter().chain([by_location, of_tic80]).collect()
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
        let cart = Cart::from_bytes(name, code.as_bytes()).unwrap();
        let (file, mut slots) = SaveFile::open(Some(data.into()), &cart, Path::new(name), &link);
        let old = std::mem::replace(&mut slots[0], score);
        file.into_iter().for_each(|mut file| file.update(slots));
        (old, link.take_news().1.into_iter().map(|note| note.text).collect())
    }

    #[test]
    fn a_save_survives_edits_to_code_and_art_and_belongs_to_one_cart() {
        let data = tempfile::tempdir().unwrap();
        let art = format!("x=2\n-- <TILES>\n-- 001:{}\n-- </TILES>\n", "7".repeat(64));
        assert_eq!(play(data.path(), "a.lua", "x=1\n", 5).0, 0);
        assert_eq!(play(data.path(), "a.lua", &art, 6).0, 5);
        assert_eq!(play(data.path(), "b.lua", &art, 1).0, 0);
        assert_eq!(play(data.path(), "a.lua", "-- saveid: new\n", 7).0, 6);
        assert_eq!(play(data.path(), "moved.lua", "-- saveid: new\n", 8).0, 7);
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
        let cart = Cart::load(&at).unwrap();
        let mut expected = [0; 256];
        (expected[0], expected[1], expected[255]) = (2, 30, 0xDEAD_BEEF);
        assert_eq!(SaveFile::open(Some(released.join("data")), &cart, &at, &link).1, expected);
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
