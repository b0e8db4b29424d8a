//! The text format (`.lua`): code, then sections of hex rows in comments.

use std::collections::BTreeSet;

use super::bank::{Bank, Region, SWEETIE_16, edit};
use super::header::{LUA, needs_language_byte};
use super::tokens::code_tokens;
use super::{CODE_LIMIT, Contents, Fault, quoted};
use crate::encoding::{NOT_TEXT, Text, lines, without_shebang};

/// Each section's name, region and bytes per row, in the order that TIC-80 writes them.
const SECTIONS: [(&str, Region, usize); 10] = [
    ("TILES", Region::Tiles, 32),
    ("SPRITES", Region::Sprites, 32),
    ("MAP", Region::Map, 240),
    ("WAVES", Region::Waves, 16),
    ("SFX", Region::Effects, 66),
    ("PATTERNS", Region::Patterns, 192),
    ("TRACKS", Region::Tracks, 51),
    ("FLAGS", Region::Flags, 256),
    ("SCREEN", Region::Screen, 120),
    ("PALETTE", Region::Palettes, 48),
];

/// Sections that hold no region, but end the code all the same.
const OTHER_SECTIONS: [&str; 2] = ["LANG", "COVER"];

pub fn read(bytes: &[u8], warnings: &mut Vec<Fault>) -> Result<Contents, Fault> {
    let Text { bytes: text, was_cut } = Text::of(bytes);
    // TIC-80 reads a cart up to a zero byte, but one character is no cart: the file is in some wide encoding.
    if was_cut && text.len() <= 1 {
        return Err(NOT_TEXT.into());
    }
    let mut text = without_shebang(text);
    if was_cut {
        let cause = "a zero byte ends the cart here, so the rest of the file is ignored";
        warnings.push(Fault::at(lines(&text).count(), cause));
    }
    let mut contents = Contents::default();
    let tags = without_mere_comments(&text, warnings);
    let code_end = tags.iter().find(|tag| tag.opens).map_or(text.len(), |tag| tag.start.max(1) - 1);

    let opened: BTreeSet<&str> = tags.iter().filter(|tag| tag.opens).map(|tag| tag.name).collect();
    let mut seen = BTreeSet::new();
    for (index, tag) in tags.iter().enumerate() {
        let Tag { name, line, opens, .. } = *tag;
        // Only one tag of each name counts: the first that opens, or else the first that closes.
        if opens != opened.contains(name) || !seen.insert(name) {
            continue;
        }
        if !opens {
            let cause = format!("`-- <{name}>` is missing above, so its rows are ignored");
            warnings.push(Fault::at(line, cause));
            continue;
        }
        match tags[index..].iter().find(|other| !other.opens && other.name == name) {
            Some(end) => read_section([tag, end], &text, &mut contents, warnings)?,
            None => {
                let cause = format!("this section has no `-- </{name}>`, so it is ignored");
                warnings.push(Fault::at(line, cause));
            }
        }
    }

    if !opened.contains("PALETTE") {
        edit(&mut contents.banks, 0).set_main_palette(&SWEETIE_16);
        if !opened.contains("WAVES") {
            edit(&mut contents.banks, 0).set_default_waves();
        }
    }

    if code_end > CODE_LIMIT {
        let cause = format!("the code is cut here, at the size limit of {CODE_LIMIT} bytes");
        warnings.push(Fault::at(lines(&text[..CODE_LIMIT]).count(), cause));
    }
    text.truncate(code_end.min(CODE_LIMIT));
    contents.code = text;
    Ok(contents)
}

/// As [`read`], for a file that is wanted for its sections: what would be left out of them is an error.
pub fn read_whole(bytes: &[u8]) -> Result<Contents, Fault> {
    let mut faults = Vec::new();
    let contents = read(bytes, &mut faults)?;
    faults.into_iter().next().map_or(Ok(contents), Err)
}

/// Whether a file of Lua has a section of data.
pub fn has_sections(file: &[u8]) -> bool {
    without_mere_comments(&Text::of(file).bytes, &mut Vec::new()).iter().any(|tag| tag.opens)
}

/// Whether a line after the first opens the palette section of bank 0.
pub fn has_palette_tag(file: &[u8]) -> bool {
    memchr::memmem::rfind(file, b"\n-- <PALETTE>").is_some()
}

/// The warning for a cart that plays sound, and has no waves only because it has a palette.
pub fn lost_waves(bytes: &[u8], contents: &Contents) -> Option<Fault> {
    if !plays_without_waves(contents) {
        return None;
    }
    let text = Text::of(bytes).bytes;
    let tags = without_mere_comments(&text, &mut Vec::new());
    let line = |name| tags.iter().find(|tag| tag.opens && tag.name == name).map(|tag| tag.line);
    let cause = "with a PALETTE section the cart gets no default waves, so its effects play as \
        noise: give it a `-- sound:` file, or a WAVES section (an empty one if noise is meant)";
    line("PALETTE").filter(|_| line("WAVES").is_none()).map(|line| Fault::at(line, cause))
}

fn plays_without_waves(contents: &Contents) -> bool {
    let has = |bank: &Bank, region| bank.region(region).iter().any(|&byte| byte != 0);
    !contents.banks.iter().any(|bank| has(bank, Region::Waves))
        && (has(&contents.banks[0], Region::Effects) || calls_sfx(&contents.code))
}

/// A cart that defines its own `sfx` does not count.
fn calls_sfx(code: &[u8]) -> bool {
    let words: Vec<_> = code_tokens(code).map(|token| token.text).collect();
    let has = |pair: [&[u8]; 2]| words.windows(2).any(|words| words == pair);
    has([b"sfx", b"("]) && !has([b"function", b"sfx"])
}

/// The section tags in `text`. A remark such as `--<PALETTE>` is left out: TIC-80 takes that spelling
/// for a comment, so it counts as a tag here only if a valid row, or its closing tag, follows.
fn without_mere_comments<'a>(text: &'a [u8], warnings: &mut Vec<Fault>) -> Vec<Tag<'a>> {
    let all: Vec<Tag> = (1..).zip(lines(text)).filter_map(Tag::parse).collect();
    let (mut tags, mut rest, mut has_warned) = (Vec::new(), &all[..], false);
    while let [tag, after @ ..] = rest {
        rest = after;
        let end = after.first().filter(|end| !end.opens && end.name == tag.name);
        let body = &text[tag.start..after.first().map_or(text.len(), |next| next.start)];
        let mut rows = lines(body).skip(1).map(|(_, row)| row.trim_ascii());
        let is_data = |row: &[u8]| split_row(row).is_some_and(|(_, digits)| tag.fits(digits));
        let is_empty = end.is_some() && rows.all(<[u8]>::is_empty);
        let is_seen = tag.is_exact && end.is_none_or(|end| end.is_exact);
        if !tag.opens || is_seen || is_empty || lines(body).any(|(_, row)| is_data(row)) {
            tags.push(*tag);
            continue;
        }
        rest = &after[usize::from(end.is_some())..];
        if !std::mem::replace(&mut has_warned, true) {
            let cause =
                format!("this is a comment, as in TIC-80: no row of <{}> follows", tag.name);
            warnings.push(Fault::at(tag.line, cause));
        }
    }
    tags
}

/// A line that opens or closes a section.
#[derive(Clone, Copy)]
struct Tag<'a> {
    /// With its bank's digit, such as `TILES1`.
    name: &'a str,
    /// Its region, and the bytes in each row. `None` for one of the [`OTHER_SECTIONS`].
    layout: Option<(Region, usize)>,
    opens: bool,
    /// Whether it is spelled and placed as TIC-80 needs it.
    is_exact: bool,
    line: usize,
    start: usize,
}

impl<'a> Tag<'a> {
    fn parse((line, (start, text)): (usize, (usize, &'a [u8]))) -> Option<Self> {
        let inside = comment(text)?.strip_prefix(b"<")?;
        let (name, opens) = match inside.strip_prefix(b"/") {
            Some(rest) => (&rest[..memchr::memchr(b'>', rest)?], false),
            None => (inside.strip_suffix(b">")?, true),
        };
        let is_exact = if opens { text.trim_ascii_start() } else { text }.starts_with(b"-- <");
        let name = str::from_utf8(name).ok()?;
        let kind = name.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(name);
        let layout = SECTIONS.iter().find(|section| section.0 == kind);
        let layout = layout.map(|&(_, region, width)| (region, width));
        let tag = Self { name, layout, opens, is_exact, line, start };
        (layout.is_some() || OTHER_SECTIONS.contains(&kind)).then_some(tag)
    }

    /// Whether these are the digits of a whole row of this section.
    fn fits(&self, digits: &[u8]) -> bool {
        self.layout.is_none_or(|(_, width)| digits.len() == 2 * width)
            && digits.iter().all(u8::is_ascii_hexdigit)
    }

    /// The bank that the last character of the name gives. TIC-80 has no `TILES0` or `TILES8`.
    fn bank(&self) -> Option<usize> {
        match self.name.chars().last()?.to_digit(10) {
            None => Some(0),
            Some(digit) => (1..=7).contains(&digit).then_some(digit as usize),
        }
    }
}

/// What follows the `--` of a line that is only a comment.
fn comment(line: &[u8]) -> Option<&[u8]> {
    line.trim_ascii_start().strip_prefix(b"--").map(<[u8]>::trim_ascii)
}

/// Reads the rows between two tags. A bad one is an error, unless TIC-80 would not see the section
/// and so would run the cart.
fn read_section(
    [tag, end]: [&Tag; 2],
    text: &[u8],
    contents: &mut Contents,
    warnings: &mut Vec<Fault>,
) -> Result<(), Fault> {
    let (bytes, width, high_first) = match (tag.layout, tag.bank()) {
        (Some((region, width)), Some(bank)) => {
            (edit(&mut contents.banks, bank).region_mut(region), width, region == Region::Palettes)
        }
        _ if tag.name == "LANG" => (std::slice::from_mut(&mut contents.language), 1, true),
        _ => return Ok(()),
    };
    let (name, rows) = (tag.name, bytes.len() / width);
    let mut has_warned = false;
    for (line, (_, text)) in (tag.line..).zip(lines(&text[tag.start..end.start])).skip(1) {
        let read = match split_row(text) {
            None if text.trim_ascii().is_empty() => continue,
            None => {
                let found = quoted(text.trim_ascii());
                Err(format!("expected a row of <{name}> such as `-- 000:...`, found {found}"))
            }
            Some((number, _)) if number >= rows => {
                let last = rows - 1;
                let cause = format!("<{name}> ends at row {last:03}, so the rest of it is ignored");
                warnings.push(Fault::at(line, cause));
                break;
            }
            Some((number, digits)) => {
                read_row(digits, &mut bytes[number * width..][..width], high_first)
                    .map_err(|cause| format!("row {number:03} of <{name}> {cause}"))
            }
        };
        match read {
            Err(cause) if tag.is_exact && end.is_exact => return Err(Fault::at(line, cause)),
            Err(cause) if !std::mem::replace(&mut has_warned, true) => {
                warnings.push(Fault::at(line, cause + "; such rows are ignored"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The number and the digits of a row such as `-- 012:00ff`.
fn split_row(line: &[u8]) -> Option<(usize, &[u8])> {
    let (number, rest) = comment(line)?.split_first_chunk::<3>()?;
    let digits = rest.strip_prefix(b":").filter(|_| number.iter().all(u8::is_ascii_digit))?;
    Some((str::from_utf8(number).ok()?.parse().ok()?, digits.trim_ascii_start()))
}

/// Fills `row` from hex digits, or leaves it as it is if they are not right.
fn read_row(digits: &[u8], row: &mut [u8], high_first: bool) -> Result<(), String> {
    if let Some(at) = digits.iter().position(|digit| !digit.is_ascii_hexdigit()) {
        return Err(format!("has something other than hex digits at {}", quoted(&digits[at..])));
    }
    if digits.len() != row.len() * 2 {
        return Err(format!("has {} hex digits, and needs {}", digits.len(), row.len() * 2));
    }
    for (byte, pair) in row.iter_mut().zip(digits.as_chunks::<2>().0) {
        let [first, second] = pair.map(|digit| char::from(digit).to_digit(16).unwrap_or(0) as u8);
        *byte = if high_first { first << 4 | second } else { second << 4 | first };
    }
    Ok(())
}

/// The text of a cart. No line of the code may look like a section's tag.
pub fn write(contents: &Contents) -> Vec<u8> {
    // Without its main palette, even a black one, a cart would get the defaults.
    write_sections(contents, true)
}

/// The text of a cart whose tags give it a palette. It has no hex that it can do without.
pub fn write_beside_files(mut contents: Contents) -> Vec<u8> {
    if needs_language_byte(&contents.code) {
        contents.code.splice(..0, *b"-- script:  lua\n");
    }
    write_sections(&contents, false)
}

fn write_sections(contents: &Contents, needs_palette: bool) -> Vec<u8> {
    let mut text = [&contents.code[..], b"\n"].concat();
    for (kind, region, width) in SECTIONS {
        if region == Region::Waves && needs_palette && plays_without_waves(contents) {
            // An empty section tells the reader that noise is meant.
            text.extend(b"-- <WAVES>\n-- </WAVES>\n\n");
        }
        for (index, bank) in contents.banks.iter().enumerate() {
            let name = if index == 0 { kind.into() } else { format!("{kind}{index}") };
            let needed =
                |number| needs_palette && (region, index, number) == (Region::Palettes, 0, 0);
            let rows = bank.region(region).chunks(width).enumerate();
            let rows = rows.filter(|&(number, row)| needed(number) || row.iter().any(|&b| b != 0));
            write_section(&mut text, &name, rows.collect(), region == Region::Palettes);
        }
    }
    if needs_language_byte(&contents.code) {
        write_section(&mut text, "LANG", vec![(0, &[LUA])], true);
    }
    text
}

fn write_section(text: &mut Vec<u8>, name: &str, rows: Vec<(usize, &[u8])>, high_first: bool) {
    if rows.is_empty() {
        return;
    }
    text.extend(format!("-- <{name}>\n").bytes());
    for (number, row) in rows {
        text.extend(format!("-- {number:03}:").bytes());
        for byte in row {
            let nibbles = if high_first { [byte >> 4, byte & 15] } else { [byte & 15, byte >> 4] };
            text.extend(nibbles.map(|nibble| b"0123456789abcdef"[usize::from(nibble)]));
        }
        text.push(b'\n');
    }
    text.extend(format!("-- </{name}>\n\n").bytes());
}

/// Whether [`read`] takes this line for the start or end of a section.
pub fn is_section_tag(line: &[u8]) -> bool {
    Tag::parse((0, (0, line))).is_some()
}
