//! Each error and warning names its place, and says what would be right.

use super::*;

fn report(text: &str) -> String {
    let mut warnings = Vec::new();
    let error = read(text.as_bytes(), &mut warnings).err().map(|it| it.describe("error"));
    error.or(warnings.first().map(|it| it.describe("warning"))).unwrap_or_default()
}

/// `^` marks the place in each text.
#[track_caller]
fn check(kind: &str, cases: &[(&str, &str)]) {
    for (text, words) in cases {
        let lines: Vec<_> = text.split('^').next().unwrap().split('\n').collect();
        let column = lines.last().unwrap().chars().count() + 1;
        let (place, report) =
            (format!("{kind}:{}:{column}: ", lines.len()), report(&text.replace('^', "")));
        assert!(report.starts_with(&place) && report.contains(words), "{text:.200}\n{report}");
    }
}

#[test]
fn slips_in_statements_and_effects() {
    check(
        "error",
        &[
            ("^efect a: coin", "did you mean `effect`?"),
            ("effect a: coin\n^effect b coin", "has no colon"),
            ("^# tune: one", "a comment begins with `--`"),
            ("effect a: ^coim", "did you mean `coin`?"),
            ("effect a:\u{a0}c4 ^volum 3", "did you mean `volume`?"),
            ("effect a: wave ^sqare", "did you mean `square`?"),
            ("effect a: wave ^3", "no `wave 3:`"),
            ("effect a: volume 15 ^16", "from 0 to 15, found `16`"),
            ("effect a: volume 15 ^15..0*2", "33 steps"),
            ("effect a: volume ^[1 2", "no `]`"),
            ("effect a: volume [1] ^[2]", "one loop"),
            ("effect a: arp 4 ^-3", "above the note or below it"),
            ("effect a: pitch 1 ^sweep 2", "already has its pitch or sweep"),
            ("effect x: ^y\neffect y: coin", "stands above"),
            ("effect a: coin\neffect ^a: hit", "another effect is named `a`"),
            ("effect 3: coin\neffect ^3: hit", "has the number 3"),
            ("effect ^big-jump: jump", "such as `big_jump`"),
            ("effect a: coin\ntrack ^a:", "an effect is named `a` too"),
            ("^wave w: 1 2 3", "levels, not 3"),
            ("poke ^0x100: 1", "0xffe4 to 0x13ffb"),
        ],
    );
}

#[test]
fn slips_among_notes() {
    check(
        "error",
        &[
            ("^voice: c d", "needs a track above it"),
            ("track: ^c d e", "`voice: c d e`"),
            (
                "track:\nvoice: c d e f | c d e/4. ^|",
                "bar 2 lasts 7/8 up to this line, and a bar is 4/4",
            ),
            ("track: time 6/8\nvoice: c/4 d ^|", "lasts 4/8 up to this line, and a bar is 6/8"),
            ("track:\nvoice: ^c8", "`c/8`"),
            ("track:\nvoice: ^c16", "such as `c4/8`"),
            ("track:\nvoice: ^r4", "a rest `r/8`"),
            ("track:\nvoice: ^C-4", "such as `c4`"),
            ("track:\nvoice: ^c/5", "a length: 1, 2, 4"),
            ("track:\nvoice: ^c/0", "a length: 1, 2, 4"),
            ("track:\nvoice: ^@bas c", "did you mean `bass`?"),
            ("track:\nvoice: ^[c d", "no `]`"),
            ("track:\nvoice: [c d^] e", "`]*2`"),
            ("track:\nvoice: ^~ c", "no note before it"),
            ("track:\nvoice: vibrato 3 ^c", "a depth in Hz from 0 to 15"),
            ("track:\nvoice: [c ^g7]+12", "comes to g8, and notes go from c0 to b7"),
            ("phrase ^a: c", "try `part_a`"),
            ("phrase riff: c ^riff", "unknown note, phrase or effect"),
            ("pattern: c/1*4 ^d", "past the end"),
            ("pattern: ^c/12", "sixteenths"),
            ("pattern: volume 3 ^slide 2 c", "one command"),
            ("track:\norder: ^1", "no `pattern 1:`"),
        ],
    );
}

#[test]
fn what_the_machine_cannot_hold() {
    let voice = |from: usize| {
        let blocks = (from..from + 16).map(|key| format!(" [c2/16 r r/2.. r/1*3]+{key}"));
        format!("\nvoice:{}", blocks.collect::<String>())
    };
    check(
        "error",
        &[
            (&("effect: coin\n".repeat(64) + "^effect: coin"), "holds 64 effects"),
            (&("effect: coin\n".repeat(64) + "pattern: ^@bass c"), "holds 64 effects"),
            (&("wave: 1 2\n".repeat(16) + "effect: ^coin"), "holds 16 waves"),
            (&("track:\n".repeat(8) + "^track:"), "holds 8 tracks"),
            (&format!("track:{}\n^voice: c", "\nvoice: c".repeat(4)), "four channels"),
            (
                &format!("^track:{}", [0, 16, 32, 48].map(voice).concat()),
                "needs 64 patterns, and 60",
            ),
            ("pattern: c\ntrack:\norder: 1*16 ^1", "16 blocks"),
            ("^track:\nvoice: [c/16*16]*65", "has 65 bars, and 16 blocks hold 64 bars"),
            ("^track:\nvoice: c/16*67", "5 bars would fit"),
            ("^track: rows 24\nvoice: c/1*4", "leave `rows` out"),
            ("^track: tempo 281\nvoice: c", "the nearest is 280"),
            ("track: grid 8\nvoice: c/8 ^d/16", "`grid 8`"),
        ],
    );
}

#[test]
fn what_is_played_otherwise_than_it_may_be_meant_gets_a_warning() {
    let no_effect_free = "effect: bell\n".repeat(64) + "track: rows 8\nvoice: @0 ^c/1";
    check(
        "warning",
        &[
            (
                "track:\nvoice: c/1*2\nvoice: c/1 ^d/4",
                "after 1 bar and 1/4, and the track goes on to 2 bars",
            ),
            (&no_effect_free, "struck again"),
        ],
    );
}

#[test]
fn repeats_and_nesting_stop_at_a_limit() {
    let doubling = (0..40).map(|n| format!("phrase p{}: p{n} p{n}\n", n + 1)).collect::<String>();
    let deep = format!("phrase p: {}c{}", "[".repeat(100_000), "]*2".repeat(100_000));
    for text in [format!("phrase p0: c\n{doubling}"), deep] {
        assert!(report(&text).contains("limit of 500000 notes"));
    }
    assert!(report(&" ".repeat(SIZE_LIMIT + 1)).contains("size limit for a .sound file, 1 MB"));
}
