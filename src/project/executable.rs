//! A cart carried by an executable: the player, a section of settings, and a section with the `.tic`.
//!
//! Each section ends in its size and a signature, so they are read from the end. Games of the first
//! release have no settings, and that release reads only the last section. Signing a Windows program adds a
//! table of certificates after them.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use cartwheel_machine::cart::FILE_LIMIT;
use cartwheel_machine::png_file;
use image::RgbaImage;

type Signature = [u8; 12];
const CART: &Signature = b"\0cartwheel\x01\xCA";
/// A byte of flags, and then the icon as a PNG file.
const SETTINGS: &Signature = b"\0cartwheel\x02\xCA";
const DEV_KEYS: u8 = 1;

/// How far into a Windows program its headers are looked for.
const HEADERS_LIMIT: u64 = 4096;
/// Offsets in its optional header, from Microsoft's "PE Format".
const SUBSYSTEM: usize = 68;
const CERTIFICATES_IN_32_BITS: usize = 128;
const CERTIFICATES_IN_64_BITS: usize = 144;

/// How a game that was built as an executable presents itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Executable {
    /// Whether it has the keys for rewinding, restarting and the like.
    pub has_dev_keys: bool,
    /// The cart's label.
    pub icon: Option<RgbaImage>,
}

impl Executable {
    /// `None` unless [`write()`] made the file.
    pub fn read(path: impl AsRef<Path>) -> Option<Self> {
        let mut file = open_at_end(path.as_ref())?;
        take_section(&mut file, CART)?;
        let settings = take_section(&mut file, SETTINGS).unwrap_or_default();
        let Some((flags, png)) = settings.split_first() else { return Some(Self::default()) };
        let icon = png_file::decode(png);
        Some(Self { has_dev_keys: flags & DEV_KEYS != 0, icon: icon.ok().map(Into::into) })
    }
}

/// The `.tic` at the end of the file, if there is one.
pub(super) fn read(path: &Path) -> Option<Vec<u8>> {
    take_section(&mut open_at_end(path)?, CART)
}

fn open_at_end(path: &Path) -> Option<File> {
    let mut file = path.is_file().then(|| File::open(path).ok())??;
    seek_end(&mut file).map(|()| file)
}

/// Moves to the end of all that precedes any certificates.
fn seek_end(file: &mut (impl Read + Seek)) -> Option<()> {
    let mut headers = Vec::new();
    file.by_ref().take(HEADERS_LIMIT).read_to_end(&mut headers).ok()?;
    let Some(start) = certificates_start(&headers) else {
        return file.seek(SeekFrom::End(0)).ok().map(drop);
    };
    // The table starts at a multiple of 8, with zeros before it.
    let mut last = [0; 8];
    file.seek(SeekFrom::Start(start.checked_sub(8)?)).ok()?;
    file.read_exact(&mut last).ok()?;
    let padding = if last.contains(&CART[CART.len() - 1]) {
        last.iter().rev().take_while(|&&byte| byte == 0).count()
    } else {
        0
    };
    file.seek(SeekFrom::Start(start - padding as u64)).ok().map(drop)
}

/// Reads the section that ends at the file's position, and moves to its start.
fn take_section(file: &mut (impl Read + Seek), signature: &Signature) -> Option<Vec<u8>> {
    let mut trailer = [0; 16];
    file.seek(SeekFrom::Current(-16)).ok()?;
    file.read_exact(&mut trailer).ok()?;
    let size = u32::from_le_bytes(trailer.strip_suffix(signature)?.try_into().ok()?);
    let start = file.seek(SeekFrom::Current(-16 - i64::from(size))).ok()?;
    let mut section = vec![0; (size as usize).min(FILE_LIMIT)];
    file.read_exact(&mut section).ok()?;
    file.seek(SeekFrom::Start(start)).ok().map(|_| section)
}

/// A game that `player` already carries is left out, and so is a signature, which would no longer hold.
pub(crate) fn write(player: &[u8], tic: &[u8], icon: &RgbaImage, has_dev_keys: bool) -> Vec<u8> {
    let mut carried = Cursor::new(player);
    let mut end = seek_end(&mut carried).map_or(player.len(), |()| carried.position() as usize);
    for signature in [CART, SETTINGS] {
        if take_section(&mut carried, signature).is_none() {
            break;
        }
        end = carried.position() as usize;
    }
    let mut game = player[..end].to_vec();
    if let Some(header) = optional_header(&game) {
        const GRAPHICAL: u16 = 2;
        for (at, bytes) in [
            (header + SUBSYSTEM, &GRAPHICAL.to_le_bytes()[..]),
            (certificates_entry(&game, header), &[0; 8]),
        ] {
            if let Some(field) = game.get_mut(at..at + bytes.len()) {
                field.copy_from_slice(bytes);
            }
        }
    }
    let flags = if has_dev_keys { DEV_KEYS } else { 0 };
    let settings = [vec![flags], png_file::encode(icon)].concat();
    for (section, signature) in [(&settings[..], SETTINGS), (tic, CART)] {
        game.extend([section, &(section.len() as u32).to_le_bytes(), signature].concat());
    }
    game
}

fn number_at(program: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*program.get(at..)?.first_chunk()?))
}

/// Where a Windows program's optional header starts.
fn optional_header(program: &[u8]) -> Option<usize> {
    let signature = number_at(program, 60).filter(|_| program.starts_with(b"MZ"))? as usize;
    program.get(signature..)?.starts_with(b"PE\0\0").then_some(signature + 24)
}

/// Where that `header` has the offset and the size of the certificates.
fn certificates_entry(program: &[u8], header: usize) -> usize {
    let is_32_bits = program.get(header..header + 2) == Some(&[0x0B, 0x01]);
    header + if is_32_bits { CERTIFICATES_IN_32_BITS } else { CERTIFICATES_IN_64_BITS }
}

fn certificates_start(headers: &[u8]) -> Option<u64> {
    let entry = certificates_entry(headers, optional_header(headers)?);
    number_at(headers, entry).filter(|&start| start > 0).map(u64::from)
}

#[test]
fn the_settings_of_a_released_game_are_read() {
    let released =
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/13f1fed/built/game.trailer");
    let settings = Executable::read(released).unwrap();
    assert_eq!((settings.has_dev_keys, settings.icon.unwrap().width()), (true, 256));
}
