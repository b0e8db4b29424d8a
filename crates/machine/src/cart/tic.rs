//! The binary format (`.tic`): a sequence of chunks. A file that ends early reads as if zeros
//! followed it, which size-coded carts rely on.

use std::borrow::Cow;

use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags};

use super::bank::{DB16, Region, SWEETIE_16, edit};
use super::header::{LUA, needs_language_byte};
use super::{CODE_LIMIT, Contents, Fault, cover};

const REGIONS: [(u8, Region); 10] = [
    (PALETTES, Region::Palettes),
    (10, Region::Waves),
    (1, Region::Tiles),
    (2, Region::Sprites),
    (4, Region::Map),
    (9, Region::Effects),
    (15, Region::Patterns),
    (14, Region::Tracks),
    (6, Region::Flags),
    (18, Region::Screen),
];
const OLD_COVER: u8 = 3;
const CODE: u8 = 5;
const PALETTES: u8 = 12;
const OLD_PATTERNS: u8 = 13;
const ZIPPED_CODE: u8 = 16;
const DEFAULTS: u8 = 17;
pub(crate) const BINARY: u8 = 19;
const LANGUAGE: u8 = 20;

const CODE_PIECE: usize = 1 << 16;

/// A full cart has about 100 chunks. A few bytes of chunk can cost much work, so they are counted.
const CHUNK_LIMIT: usize = 512;

struct TicChunk<'a> {
    kind: u8,
    bank: usize,
    size: usize,
    /// The file from this chunk's data on.
    rest: &'a [u8],
}

impl TicChunk<'_> {
    /// The first `count` bytes of its data, with zeros for any that the file lacks.
    fn first(&self, count: usize) -> Cow<'_, [u8]> {
        match self.rest.get(..count) {
            Some(bytes) => bytes.into(),
            None => [self.rest, &vec![0; count - self.rest.len()]].concat().into(),
        }
    }

    fn data(&self) -> Cow<'_, [u8]> {
        self.first(self.size)
    }

    /// Copies the data to the start of `region`. A size of 0 means the whole region.
    fn fill(&self, region: &mut [u8]) {
        let count = if self.size == 0 { region.len() } else { self.size.min(region.len()) };
        region[..count].copy_from_slice(&self.first(count));
    }
}

/// The bytes that follow a chunk's header. A full piece does not fit in 16 bits, so it states 0.
fn data_size(kind: u8, stated: usize) -> usize {
    if stated == 0 && (kind == CODE || kind == BINARY) { CODE_PIECE } else { stated }
}

fn split<'a>(mut file: &'a [u8], warnings: &mut Vec<Fault>) -> Result<Vec<TicChunk<'a>>, Fault> {
    let mut chunks = Vec::new();
    while let Some(&first) = file.first() {
        let byte = |at| file.get(at).map_or(0, |&byte| usize::from(byte));
        let (kind, bank) = (first & 31, usize::from(first >> 5));
        let size = data_size(kind, byte(1) | byte(2) << 8);
        let rest = file.get(4..).unwrap_or_default();
        if size > rest.len() && !rest.is_empty() {
            let missing = size - rest.len();
            warnings.push(format!("the file ends {missing} bytes early, inside a chunk").into());
        }
        file = rest.get(size..).unwrap_or_default();
        if (1..=LANGUAGE).contains(&kind) {
            chunks.push(TicChunk { kind, bank, size, rest });
        }
        if chunks.len() > CHUNK_LIMIT {
            return Err(format!("it is over the limit for a .tic, {CHUNK_LIMIT} chunks").into());
        }
    }
    Ok(chunks)
}

/// Whether the file is chunks from end to end, as TIC-80 saves it. Almost any bytes can be read.
pub fn is_whole(mut file: &[u8]) -> bool {
    let mut has_content = false;
    while let [first, low, high, _, rest @ ..] = file {
        let kind = first & 31;
        let size = data_size(kind, u16::from_le_bytes([*low, *high]).into());
        let Some(after) = rest.get(size..).filter(|_| kind <= LANGUAGE) else { return false };
        has_content |= kind != 0;
        file = after;
    }
    has_content && file.is_empty()
}

pub fn read(file: &[u8], warnings: &mut Vec<Fault>) -> Result<Contents, Fault> {
    let chunks = split(file, warnings)?;
    let mut contents = Contents::default();
    let banks = &mut contents.banks;

    // Palettes come first, wherever they are in the file, because an old cover is matched to one.
    for chunk in &chunks {
        if chunk.kind == PALETTES {
            chunk.fill(edit(banks, chunk.bank).region_mut(Region::Palettes));
        } else if chunk.kind == DEFAULTS {
            edit(banks, chunk.bank).set_main_palette(&SWEETIE_16);
            edit(banks, chunk.bank).set_default_waves();
        }
    }
    if banks[0].colours() == [[0; 3]; 16] {
        edit(banks, 0).set_main_palette(&DB16);
    }

    let mut pieces = [None; 8];
    let mut cover_budget = cover::PIXEL_BUDGET;
    for chunk in &chunks {
        match chunk.kind {
            PALETTES => {}
            CODE => pieces[chunk.bank] = Some(chunk),
            ZIPPED_CODE => inflate_over(&mut contents.code, &chunk.data()),
            LANGUAGE => contents.language = chunk.first(1)[0],
            OLD_COVER => cover::read(&chunk.data(), edit(banks, 0), &mut cover_budget),
            OLD_PATTERNS => {
                let patterns = edit(banks, chunk.bank).region_mut(Region::Patterns);
                chunk.fill(patterns);
                modernise(patterns);
            }
            other => {
                if let Some(&(_, region)) = REGIONS.iter().find(|(kind, _)| *kind == other) {
                    chunk.fill(edit(banks, chunk.bank).region_mut(region));
                }
            }
        }
    }

    cut_at_zero(&mut contents.code);
    if contents.code.is_empty() {
        for piece in pieces.iter().rev().flatten() {
            contents.code.extend_from_slice(&piece.data());
        }
        cut_at_zero(&mut contents.code);
    }
    contents.code.shrink_to_fit();
    Ok(contents)
}

fn cut_at_zero(text: &mut Vec<u8>) {
    text.truncate(memchr::memchr(0, text).unwrap_or(text.len()));
}

/// Overwrites the start of `code` with as much as `stream` gives before it ends or goes wrong.
fn inflate_over(code: &mut Vec<u8>, stream: &[u8]) {
    if code.is_empty() {
        *code = vec![0; CODE_LIMIT];
    }
    let flags = inflate_flags::TINFL_FLAG_PARSE_ZLIB_HEADER
        | inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF
        | inflate_flags::TINFL_FLAG_IGNORE_ADLER32;
    decompress(&mut DecompressorOxide::new(), stream, code, 0, flags);
}

/// Old patterns kept an attenuation with each note, where there is now a volume command.
fn modernise(patterns: &mut [u8]) {
    const VOLUME_COMMAND: u8 = 1;
    for [first, second, _] in patterns.as_chunks_mut().0 {
        let (note, command) = (*first & 15, *second >> 4 & 7);
        if note >= 4 && command == 0 {
            let volume = 15 - (*first >> 4);
            *first = note | volume << 4;
            *second = *second & 0x80 | VOLUME_COMMAND << 4 | volume;
        }
    }
}

/// The `.tic` of a cart, in chunks that every release since 1.0 reads.
pub fn write(contents: &Contents) -> Vec<u8> {
    let mut file = Vec::new();
    let mut put = |kind: u8, bank: usize, data: &[u8]| {
        let [low, high] = (data.len() as u16).to_le_bytes();
        file.extend([kind | (bank as u8) << 5, low, high, 0]);
        file.extend(data);
    };
    for (index, bank) in contents.banks.iter().enumerate() {
        for (kind, region) in REGIONS {
            let bytes = bank.region(region);
            let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { continue };
            // Other readers expect whole palettes.
            let unit = if region == Region::Palettes { 48 } else { 1 };
            put(kind, index, &bytes[..(last + 1).next_multiple_of(unit)]);
        }
    }
    // A piece of exactly 64 KB has 0 as its size, which other readers take for empty. So pieces are
    // a byte shorter, unless the code would then not fit in eight.
    let piece = contents.code.len().div_ceil(8).max(CODE_PIECE - 1);
    let pieces = contents.code.chunks(piece);
    for (bank, piece) in (0..pieces.len()).rev().zip(pieces) {
        put(CODE, bank, piece);
    }
    if needs_language_byte(&contents.code) {
        put(LANGUAGE, 0, &[LUA]);
    }
    file
}
