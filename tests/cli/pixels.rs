//! Who drew this: `:pixel`, `:when` for the screen and RAM, and `:profile`.

use super::prompt::ask_of;
use crate::project::Ran;

fn ask(game: &str, lines: &str) -> Ran {
    ask_of(game, "--frames 100", lines).exits(0)
}

#[track_caller]
fn last_call(game: &str) -> String {
    ask(game, ":pixel 10 10").stdout.lines().last().unwrap().trim().into()
}

#[test]
fn every_way_of_writing_the_screen_is_named_even_if_it_leaves_the_colour() {
    let setup = "memset(0x4000, 0x33, 64) memset(0x6000 + 65 * 32, 0x33, 32) function TIC() cls(3)";
    for call in [
        "pix(10, 10, 3)",
        "line(0, 0, 20, 20, 3)",
        "rect(8, 8, 4, 4, 3)",
        "rectb(10, 8, 4, 4, 3)",
        "circ(10, 10, 2, 3)",
        "circb(8, 10, 2, 3)",
        "elli(10, 10, 3, 2, 3)",
        "ellib(7, 10, 3, 2, 3)",
        "tri(0, 0, 40, 0, 0, 40, 3)",
        "trib(0, 0, 20, 20, 0, 20, 3)",
        "ttri(0, 0, 40, 0, 0, 40, 0, 0, 4, 0, 0, 4)",
        "spr(0, 8, 8)",
        "map()",
        "print(\"H\", 10, 10, 3)",
        "font(\"A\", 8, 8)",
        "poke(1205, 51)",
        "poke4(2410, 3)",
        "poke2(4820, 3)",
        "poke1(9640, 1)",
        "memset(1200, 51, 10)",
        "memcpy(1200, 16384, 10)",
    ] {
        assert_eq!(last_call(&format!("{setup}\n{call}\nend")), format!("{call} at game.lua:2"));
    }
}

#[test]
fn a_call_that_is_clipped_or_see_through_there_is_not_named() {
    for miss in ["clip(0, 0, 5, 5) rect(0, 0, 20, 20, 4) clip()", "spr(0, 8, 8, 0)", "pix(10, 10)"]
    {
        let game = format!("function TIC() cls(3)\n{miss}\nend");
        assert_eq!(last_call(&game), "cls(3) at game.lua:1", "{miss}");
    }
}

#[test]
fn the_last_call_is_of_the_bank_that_shows() {
    let game = "function TIC() cls(3)\nvbank(1) cls(0)\npix(10, 10, 5) vbank(0) end";
    assert_eq!(last_call(game), "pix(10, 10, 5) at game.lua:3");
    assert_eq!(last_call(&game.replace("pix(10,", "pix(11,")), "cls(3) at game.lua:1");
    let game = "function TIC() cls(3) end\nfunction OVR() pix(10, 10, 5) end";
    assert_eq!(last_call(game), "pix(10, 10, 5) at game.lua:2");
}

#[test]
fn row_callbacks_draw_and_scroll() {
    let game =
        "function TIC() cls(3) end\nfunction SCN(row) if row == 9 then pix(10, 10, 5) end end";
    assert_eq!(last_call(game), "pix(10, 10, 5) at game.lua:2");
    ask(&game.replace("row == 9", "row == 11"), ":pixel 10 10")
        .prints("is colour 3")
        .prints("after its row was shown");
    let game = "function TIC() cls(3)\npix(14, 10, 5) end
        function SCN(row) poke(0x3FF9, row == 10 and 4 or 0) end";
    assert_eq!(last_call(game), "pix(14, 10, 5) at game.lua:2");
}

#[test]
fn a_pixel_that_was_drawn_long_ago_is_found_in_its_frame() {
    let game = "t = 0 function TIC() t = t + 1\nif t == 7 then rect(8, 8, 4, 4, 6) end end";
    ask(game, ":pixel 10 10\n:pixel 0 0")
        .prints("since frame 7:\n  rect(8, 8, 4, 4, 6) at game.lua:2")
        .prints("no call has ever written it");
}

#[test]
fn when_names_the_call_that_changed_a_pixel_or_a_byte() {
    let game = "t = 0 function TIC() t = t + 1 cls(0)
        if t >= 40 then circ(10, 10, 3, 6) end
        if t == 70 then mset(2, 1, 9) end
        end";
    ask(game, ":when pix(10, 10)\n:when peek(0x8000 + 242)")
        .prints("frame 40: 6  by circ(10, 10, 3, 6)  at game.lua:2")
        .prints("frame 70: 9  by mset(2, 1, 9)  at game.lua:3");
}

#[test]
fn profile_finds_the_work_of_one_frame() {
    let game = "t = 0
        function crunch() local s = 0 for n = 1, 300000 do s = s + n % 7 end return s end
        function TIC() t = t + 1 if t == 60 then crunch() end end";
    ask(game, ":frame 60\n:profile").prints("frame 60 takes").prints("crunch");
    ask(game, ":frame 61\n:profile").prints("frame 61 takes").omits("crunch");
}

#[test]
fn looking_changes_no_frame() {
    let game = "n = 0 function TIC() n = n * 31 % 1000003 + math.random(99) + pix(10, 10)
        pix(10, 10, n % 16) end";
    let plain = ask(game, ":frame 50\n:frame 150\nn, pix(10, 10)").stdout;
    let looks = ":frame 50\n:pixel 10 10\n:profile\n:when pix(10, 10)\n:frame 150\nn, pix(10, 10)";
    assert_eq!(ask(game, looks).stdout.lines().last(), plain.lines().last());
}
