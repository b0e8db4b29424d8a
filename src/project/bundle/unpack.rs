//! A cart as a project: its code, with bank 0's sheets and map in files that other programs edit.

use super::link::{BUILT_IN, reopen};
use crate::cart::bank::edit;
use crate::cart::header::opening_tags;
use crate::cart::{Contents, Region, csv_map, sheet, text};

const TAGS: &[u8] = b"-- tiles:   tiles.png\n-- sprites: sprites.png\n-- map:     map.csv\n";

pub(super) fn project(mut contents: Contents) -> Vec<(&'static str, Vec<u8>)> {
    let bank = edit(&mut contents.banks, 0);
    let art = [
        ("tiles.png", sheet::write(bank.region(Region::Tiles), bank.colours())),
        ("sprites.png", sheet::write(bank.region(Region::Sprites), bank.colours())),
        ("map.csv", csv_map::write(bank.region(Region::Map))),
    ];
    for region in [Region::Tiles, Region::Sprites, Region::Map] {
        bank.region_mut(region).fill(0);
    }
    reopen(&mut contents.code);
    contents.code = with_art_tags(contents.code);
    [("main.lua", text::write(&contents))].into_iter().chain(art).collect()
}

/// Puts the tags after those that open the code, in place of any that building has retired.
fn with_art_tags(mut code: Vec<u8>) -> Vec<u8> {
    let tags = opening_tags(&code);
    let retired = tags.iter().filter(|tag| tag.value.ends_with(BUILT_IN));
    let retired: Vec<_> =
        retired.map(|tag| tag.span.start..code.len().min(tag.span.end + 1)).collect();
    for span in retired.into_iter().rev() {
        code.drain(span);
    }
    let tags = opening_tags(&code);
    let header = (1..).zip(&tags).take_while(|(line, tag)| tag.line == *line);
    let ends = header.map(|(_, tag)| tag.span.end + 1).filter(|&end| end <= code.len());
    let at = ends.last().unwrap_or(0);
    code.splice(at..at, TAGS.iter().copied());
    code
}
