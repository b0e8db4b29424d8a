//! `build` to a web page. The tests in crates/web/tests play such pages in a browser.

use std::fs;
use std::io::read_to_string;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::DeflateDecoder;
use rawzip::ZipArchive;

use super::Desk;

const EMPTY: &str = "function TIC() end\n";

fn embedded(page: &str, id: &str) -> Vec<u8> {
    let (_, rest) = page.split_once(&format!("<script id=\"{id}\"")).unwrap();
    let (_, rest) = rest.split_once('>').unwrap();
    BASE64_STANDARD.decode(rest.split_once('<').unwrap().0).unwrap()
}

#[test]
fn an_empty_game_is_a_page_under_a_megabyte_that_carries_the_built_cart() {
    let desk = Desk::with(&[("main.lua", EMPTY)]);
    desk.ok("build main.lua -o game.html");
    desk.ok("build main.lua -o game.tic");
    let page = desk.read("game.html");
    assert!(page.len() < 1_000_000, "{}", page.len());
    assert_eq!(embedded(&page, "cart"), fs::read(desk.path("game.tic")).unwrap());
    assert!(embedded(&page, "tape").is_empty());
    assert!(page.contains("Lua.org, PUC-Rio"), "the licences travel with the module");
}

#[test]
fn a_zip_holds_the_page_as_its_index_and_is_the_same_each_time() {
    let desk = Desk::with(&[("main.lua", EMPTY)]);
    for out in ["game.html", "one.zip", "two.ZIP"] {
        desk.ok(&format!("build main.lua -o {out}"));
    }
    // `.ci/package` opens one with another library.
    let zip = ZipArchive::from_slice(fs::read(desk.path("one.zip")).unwrap()).unwrap();
    let mut entries = zip.entries();
    let index = entries.next_entry().unwrap().unwrap();
    assert_eq!(index.file_path().as_ref(), b"index.html");
    let entry = zip.get_entry(index.wayfinder()).unwrap();
    let page = read_to_string(entry.verifying_reader(DeflateDecoder::new(entry.data()))).unwrap();
    assert!(page == desk.read("game.html"));
    assert!(entries.next_entry().unwrap().is_none());
    assert!(fs::read(desk.path("one.zip")).unwrap() == fs::read(desk.path("two.ZIP")).unwrap());
}

#[test]
fn a_page_replaces_an_earlier_one_but_nothing_of_the_authors() {
    let desk = Desk::with(&[("main.lua", EMPTY), ("index.html", "<p>mine"), ("art.zip", "PK")]);
    for out in ["game.html", "game.html", "game.zip", "game.zip"] {
        desk.ok(&format!("build main.lua -o {out}"));
    }
    for (theirs, text) in [("index.html", "<p>mine"), ("art.zip", "PK")] {
        desk.fails(&format!("build main.lua -o {theirs}"), 2, theirs);
        assert_eq!(desk.read(theirs), text);
    }
}

#[test]
fn a_tape_goes_in_without_its_paths() {
    let tape = "cart secret/../main.lua\nseed 9\n1 right\n";
    let desk = Desk::with(&[("main.lua", EMPTY), ("bug.tape", tape)]);
    desk.ok("build main.lua -o bug.html --input bug.tape --stop-at 5 --dev");
    let tape = String::from_utf8(embedded(&desk.read("bug.html"), "tape")).unwrap();
    assert!(
        tape.contains("seed 9") && tape.contains("1 right") && !tape.contains("secret"),
        "{tape}"
    );
}

/// No machine interprets that loop in a sixtieth of a second, and each plays the other frames in it.
#[test]
fn a_page_is_warned_of_a_frame_that_is_too_slow_in_one_of_the_projects_tapes() {
    let game = "function TIC() if btnp(4) then for i = 1, 3e7 do x = i end end end";
    let (calm, hectic) = ("cart ../main.lua\nframes 9\n", "cart ../main.lua\n7 a\nframes 9\n");
    let desk = Desk::with(&[("main.lua", game), ("other.lua", game), ("tests/calm.tape", calm)]);
    desk.write("tests/other.tape", hectic.replace("main", "other"));
    desk.ok("build main.lua -o game.html");
    desk.write("tests/hectic.tape", hectic);
    desk.ok("build main.lua -o game.tic");
    desk.fails("build main.lua -o game.zip", 0, "hectic.tape. Frame 7 would take about");
}

#[test]
fn flags_that_a_format_cannot_honour_are_refused() {
    let desk = Desk::with(&[("main.lua", EMPTY), ("a.tape", "1 a\n"), ("bad.tape", "1 jump\n")]);
    desk.fails("build main.lua -o game.tic --input a.tape", 2, "only a page can carry a tape");
    desk.fails("build main.lua -o game.png --dev", 2, "--dev is for a page or an executable");
    desk.fails("build main.lua -o game.html --stop-at 3", 2, "--input");
    desk.fails("build main.lua -o game.html --input bad.tape", 2, "bad.tape:1");
    desk.fails("build main.lua -o game.html --input none.tape", 2, "none.tape");
    assert!(!desk.path("game.html").exists());
}
