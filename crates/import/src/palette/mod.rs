//! Palettes, as Lospec, GIMP, Aseprite and Paint Shop Pro save them, or from a picture.

mod art;

use cartwheel_machine::cart::pixels::{Pixel, Pixels};
use cartwheel_machine::cart::{Fault, quoted};
use cartwheel_machine::encoding::read_text;

use crate::aseprite::{self, Sprite};
use crate::picture::{self, is_picture};
use art::Usage;

/// The longest side of a picture that gives a palette: 32 swatches of 32 pixels.
const SIDE_LIMIT: usize = 1024;
/// The most pixels, in all frames, of an Aseprite file whose art is looked at.
const AREA_LIMIT: usize = 4 << 20;
const COLOUR_LIMIT: usize = 4096;

type Rgba = [u8; 4];

/// Up to 16 colours for the main palette, or 32 for the overlay's too, as R, G, B.
pub fn read(file: &[u8], warnings: &mut Vec<Fault>) -> Result<Vec<u8>, Fault> {
    let mut usage = Usage::default();
    let mut colours = if aseprite::is_sprite(file) {
        let sprite = Sprite::read(file)?;
        if sprite.area() <= AREA_LIMIT {
            sprite.each_frame(|_, pixels| usage.add(pixels))?;
        } else {
            let limit = format!("the limit for a palette, {AREA_LIMIT} pixels");
            warnings.push(format!("its art is over {limit}, so only its swatches count").into());
        }
        sprite.table(0)
    } else if is_picture(file) {
        let picture = picture::read(file, SIDE_LIMIT, "a palette", warnings)?;
        usage.add(&picture.pixels);
        // A picture of more colours is most likely a larger palette, whose order counts.
        if usage.colours() > 16 {
            usage = Usage::default();
        }
        from_picture(picture)
    } else if file.starts_with(b"RIFF") {
        from_riff(file).ok_or("it is a RIFF file, but holds no whole palette")?
    } else {
        from_text(file, warnings)?
    };
    // Artists add a transparent entry so as not to lose a colour to it.
    if let (17 | 33, Some(clear)) = (colours.len(), colours.iter().position(|rgba| rgba[3] == 0)) {
        colours.remove(clear);
    }
    let mut colours = usage.palette(colours, warnings);
    match colours.len() {
        0 => return Err("it has no colours".into()),
        ..=16 | 32 => {}
        count => {
            let cause = "a palette has 16, or 32 with the overlay's, so only the first 16 are used";
            warnings.push(format!("it has {count} colours; {cause}").into());
            colours.truncate(16);
        }
    }
    Ok(colours.iter().flat_map(|rgba| &rgba[..3]).copied().collect())
}

fn from_picture(picture: Pixels) -> Vec<Rgba> {
    let Pixels { width, height, pixels, mut table } = picture;
    let mut used = Vec::new();
    for run in pixels.chunk_by(|a, b| a == b).filter(|run| run[0].alpha() > 0) {
        if used.len() <= 256 && !used.contains(&run[0].rgba) {
            used.push(run[0].rgba);
        }
    }
    // In a row of square swatches, a colour may stand twice.
    let count = width.checked_div(height).unwrap_or(0);
    let is_in_swatch =
        |(at, pixel): (usize, &Pixel)| *pixel == pixels[at % width / height * height];
    let is_row = matches!(count, 16 | 32) && pixels.iter().enumerate().all(is_in_swatch);
    if is_row && (table.is_empty() || used.len() == count) {
        return pixels.iter().step_by(height).take(count).map(|pixel| pixel.rgba).collect();
    }
    // Many tools pad the table to 256 entries.
    if table.len() > 33 {
        table.truncate(if pixels.iter().all(|pixel| pixel.index < Some(16)) { 16 } else { 0 });
    }
    if table.is_empty() { used } else { table }
}

/// Microsoft's `.pal`. Its `data` chunk has a version and a count, then R, G, B and a spare byte for each colour.
fn from_riff(file: &[u8]) -> Option<Vec<Rgba>> {
    let mut chunks = file.get(8..)?.strip_prefix(b"PAL ")?;
    while !chunks.starts_with(b"data") {
        let size = u32::from_le_bytes(*chunks.get(4..)?.first_chunk()?) as usize;
        // A chunk of an odd size is padded.
        chunks = chunks.get(8..)?.get(size..)?.get(size % 2..)?;
    }
    let (count, entries) = chunks.get(10..)?.split_first_chunk()?;
    let entries = entries.as_chunks().0.get(..u16::from_le_bytes(*count).into())?;
    Some(entries.iter().map(|&[r, g, b, _]| [r, g, b, 255]).collect())
}

fn from_text(file: &[u8], warnings: &mut Vec<Fault>) -> Result<Vec<Rgba>, Fault> {
    let text = read_text(file).map_err(|cause| format!("{cause}, in .hex, .gpl or JASC's .pal"))?;
    let text = String::from_utf8_lossy(&text);
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let (mut colours, mut has_alpha, mut promised) = (Vec::new(), false, None);
    // Where the colours of eight digits are.
    let mut long = Vec::new();
    let is_decimal =
        ["GIMP Palette", "JASC-PAL"].iter().any(|it| text.trim_start().starts_with(it));
    if is_decimal && lines.next().is_some_and(|(_, title)| title == "JASC-PAL") {
        promised = lines.nth(1);
    }
    for (line, text) in lines {
        if !is_decimal {
            let words = text.split(|c: char| c.is_whitespace() || matches!(c, ',' | '"'));
            let is_remark = |word: &&str| *word == "#" || word.starts_with([';', '/', '-']);
            for word in words.filter(|word| !word.is_empty()).take_while(|word| !is_remark(word)) {
                let cause =
                    || format!("{} is not a colour such as `1a1c2c`", quoted(word.as_ref()));
                if let Some(bytes) = eight_digits(word) {
                    long.push(colours.len());
                    colours.push(bytes);
                } else {
                    colours.extend(hex_colours(word).ok_or_else(|| Fault::at(line, cause()))?);
                }
            }
        } else if let Some(channels) = text.strip_prefix("Channels:") {
            has_alpha = channels.trim() == "RGBA";
        } else if !["#", "Name:", "Columns:"].iter().any(|start| text.starts_with(start)) {
            let mut numbers = text.split_whitespace().map(|word| word.parse().ok());
            let [Some(r), Some(g), Some(b), alpha] = [(); 4].map(|()| numbers.next().flatten())
            else {
                let cause = "is not a colour: write three numbers from 0 to 255";
                return Err(Fault::at(line, format!("{} {cause}", quoted(text.as_ref()))));
            };
            // After three numbers, GIMP has the colour's name.
            colours.push([
                r,
                g,
                b,
                alpha.filter(|_| has_alpha || promised.is_some()).unwrap_or(255),
            ]);
        }
        if colours.len() > COLOUR_LIMIT {
            let cause = format!("this is over the limit for a palette, {COLOUR_LIMIT} colours");
            return Err(Fault::at(line, cause));
        }
    }
    if is_alpha_first(&text, &Vec::from_iter(long.iter().map(|&at| colours[at])), warnings) {
        long.iter().for_each(|&at| colours[at].rotate_left(1));
    }
    match promised {
        Some((line, count)) if count.parse() != Ok(colours.len()) => {
            let (count, found) = (quoted(count.as_ref()), colours.len());
            Err(Fault::at(line, format!("the number of colours is {count}, but {found} follow")))
        }
        _ => Ok(colours),
    }
}

/// Whether colours of eight digits are Paint.NET's `AARRGGBB`, and not the web's `RRGGBBAA`. Nearly all of a
/// palette is opaque, so the alpha is at the end that more often has `ff`.
fn is_alpha_first(text: &str, colours: &[Rgba], warnings: &mut Vec<Fault>) -> bool {
    if text.trim_start().lines().next().is_some_and(|it| it.to_lowercase().contains("paint.net")) {
        return true;
    }
    let [first, last] = [0, 3].map(|at| colours.iter().filter(|it| it[at] == 255).count());
    if first == last && colours.iter().any(|it| it[..3] != it[1..]) {
        let cause = "its colours of eight digits could have their alpha at either end";
        warnings.push(format!("{cause}, and are taken as RRGGBBAA; write six to be sure").into());
    }
    first > last
}

fn digits_of(word: &str) -> &str {
    ["#", "0x", "0X"].iter().find_map(|mark| word.strip_prefix(mark)).unwrap_or(word)
}

fn eight_digits(word: &str) -> Option<[u8; 4]> {
    let digits = Some(digits_of(word)).filter(|it| it.len() == 8 && !it.starts_with('+'))?;
    Some(u32::from_str_radix(digits, 16).ok()?.to_be_bytes())
}

/// One colour, or several run together as TIC-80 copies a palette.
pub(crate) fn hex_colours(word: &str) -> Option<Vec<Rgba>> {
    let digits = digits_of(word).as_bytes();
    let (colours @ [_, ..], []) = digits.as_chunks::<6>() else { return None };
    let colour = |digits: &[u8; 6]| {
        let add = |sum: u32, &digit: &u8| Some(sum << 4 | char::from(digit).to_digit(16)?);
        Some((digits.iter().try_fold(0, add)? << 8 | 255).to_be_bytes())
    };
    colours.iter().map(colour).collect()
}

/// A palettes region as a `.hex` file, with the overlay's colours if it has any.
pub fn write(region: &[u8]) -> Vec<u8> {
    let used = if cartwheel_machine::ram::is_zero(&region[48..]) { &region[..48] } else { region };
    let line = |[r, g, b]: &[u8; 3]| format!("{r:02x}{g:02x}{b:02x}\n").into_bytes();
    used.as_chunks().0.iter().flat_map(line).collect()
}
