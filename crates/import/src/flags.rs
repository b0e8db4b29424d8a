//! Sprite flags as text. The line `0: 1-15 32` gives flag 0 to sprites 1 to 15 and to 32.

use cartwheel_machine::cart::{Fault, Region, quoted};
use cartwheel_machine::encoding::read_text;

/// The bytes of a flags region.
pub fn read(file: &[u8]) -> Result<Vec<u8>, Fault> {
    let mut flags = vec![0; Region::Flags.size()];
    for (line, text) in (1..).zip(String::from_utf8_lossy(&read_text(file)?).lines()) {
        let remark = [text.find('#'), text.find("--")].into_iter().flatten().min();
        let text = text[..remark.unwrap_or(text.len())].trim();
        if !text.is_empty() {
            read_line(text, &mut flags).map_err(|cause| Fault::at(line, cause))?;
        }
    }
    Ok(flags)
}

fn read_line(text: &str, flags: &mut [u8]) -> Result<(), String> {
    let wrong = |found: &str, wanted: &str| format!("{} is not {wanted}", quoted(found.as_ref()));
    let (flag, ids) =
        text.split_once(':').ok_or_else(|| wrong(text, "a line such as `0: 1-15 32`"))?;
    let bit = flag.trim().parse::<u8>().ok().filter(|&bit| bit < 8);
    let bit = bit.ok_or_else(|| wrong(flag, "a flag from 0 to 7"))?;
    // A range may have spaces round its dash, which a word processor may have made a longer one.
    let ids = ids.replace(['–', '—', '−'], "-").replace("..", "-");
    let ids = Vec::from_iter(ids.split('-').map(str::trim)).join("-");
    for word in ids.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty()) {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        let range = first.parse::<usize>().ok().zip(last.parse().ok());
        let sprites = range.and_then(|(first, last)| flags.get_mut(first..=last));
        let sprites = sprites.filter(|sprites| !sprites.is_empty());
        let wanted = "a sprite from 0 to 511, or a rising range such as `1-15`";
        sprites.ok_or_else(|| wrong(word, wanted))?.iter_mut().for_each(|it| *it |= 1 << bit);
    }
    Ok(())
}

pub fn write(flags: &[u8]) -> Vec<u8> {
    let mut text =
        String::from("# Each line gives one flag, from 0 to 7, to the sprites after it.\n");
    for bit in 0..8 {
        let ids = Vec::from_iter((0..flags.len()).filter(|&id| flags[id] >> bit & 1 == 1));
        let runs = ids.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!(" {first}-{last}"),
            _ => format!(" {}", run[0]),
        });
        if !ids.is_empty() {
            text += &format!("{bit}:{}\n", runs.collect::<String>());
        }
    }
    text.into_bytes()
}
