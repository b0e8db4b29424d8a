//! The waves and effects that every file can use. Stored games depend on each of them as it is.

pub(super) const WAVES: [(&str, &str); 12] = [
    ("square", "15 0"),
    ("pulse", "15 0*3"),
    ("thin", "15 0*7"),
    ("triangle", "0..15 15..0"),
    ("saw", "0..15"),
    ("sine", "8 10 11 12 13 14 15*4 14 13 12 11 10 8 7 5 4 3 2 1 0*4 1 2 3 4 5 7"),
    ("hollow", "9 13 15 15 13 11 10 10 11 12 12 11 9 8 7 7 8 8 7 6 4 3 3 4 5 5 4 2 0 0 2 6"),
    ("soft_square", "9 13 15*12 13 9 6 2 0*12 2 6"),
    ("noise", "0"),
    ("buzz", "15"),
    // TIC-80's own square and saw have two cycles, so they sound an octave above the note.
    ("high_square", "0 15 0 15"),
    ("high_saw", "0..15 0..15"),
];

pub(super) const EFFECTS: [(&str, &str); 24] = [
    ("lead", "wave pulse, volume 12 12..9*3"),
    ("bass", "c2, wave triangle, volume 15*6 14*6 13"),
    ("pad", "wave soft_square, volume 1..6*2, speed -1"),
    ("pluck", "wave square, volume 11..6 5..0*3"),
    ("bell", "c5, wave hollow*2 sine, volume 14..9 8..0*2, speed -2"),
    ("flute", "c5, wave sine, volume 5 9 12 13*6 12, pitch 0*12 [0 1 2 2 1 0 -1 -2 -2 -1]"),
    ("organ", "wave hollow, volume 8 11"),
    ("brass", "wave saw, volume 5 8 11 12*4 11*4 10"),
    ("kick", "c3, wave square triangle, volume 15*4 13 10 6 3 0, arp 0 -5 -9 -12 -14 -15"),
    ("snare", "a5, wave triangle noise, volume 13 12..0/10, arp -15 0"),
    ("hat", "b7, wave noise, volume 6 4 2 1 0"),
    ("open_hat", "b7, wave noise, volume 7 6..0*2"),
    ("tom", "g3, wave triangle, volume 15..0, arp 0..-9"),
    ("crash", "e7, wave noise, volume 11..0*2, speed -1"),
    ("coin", "b5, wave square, volume 10*5 10..0*2, arp 0*5 5"),
    ("jump", "e4, wave pulse, volume 11..0/14, arp 0..13"),
    ("explosion", "c4, wave noise, volume 15..0/28, arp 0..-15/28, speed -1"),
    ("hit", "g4, wave noise*2 square, volume 14..0/9, arp 0..-15/7"),
    ("laser", "c6, wave saw, volume 12..0/15, arp 0..-15/10"),
    ("powerup", "c5, wave square, volume 9*20 8..0, arp 0 4 7 2 6 9 4 8 11 5 9 12, speed -1"),
    ("blip", "a5, wave square, volume 9*3 4 0"),
    ("step", "c5, wave noise, volume 5 3 1 0"),
    ("win", "c5, wave pulse, volume 11*14 10..0, arp 0*2 4*2 7*2 12*4 7*2 12, speed -3"),
    ("lose", "g4, wave square, volume 10*14 9..0, arp 0..-3*4, speed -3"),
];

pub(super) fn find(list: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    list.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}
