//! A cart carried by an executable: the player, a section of settings, and a section with the `.tic`.
//!
//! Each section ends in its size and a signature, so they are read from the end. Games of the first
//! release have no settings, and that release reads only the last section.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use image::{ImageFormat, RgbaImage};

use crate::cart::FILE_LIMIT;
use crate::png_file;

type Signature = [u8; 12];
const CART: &Signature = b"\0cartwheel\x01\xCA";
/// A byte of flags, and then the icon as a PNG file.
const SETTINGS: &Signature = b"\0cartwheel\x02\xCA";
const DEV_KEYS: u8 = 1;

/// How a game that was built as an executable presents itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Executable {
    /// Whether it has the keys for rewinding, restarting and the like.
    pub has_dev_keys: bool,
    /// The cart's label.
    pub icon: Option<RgbaImage>,
}

impl Executable {
    /// `None` unless [`Bundle::to_executable`](crate::Bundle::to_executable) or its like made the file.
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
    file.seek(SeekFrom::End(0)).ok().map(|_| file)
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

/// A game that `player` already carries is left out.
pub(crate) fn write(player: &[u8], tic: &[u8], icon: &RgbaImage, has_dev_keys: bool) -> Vec<u8> {
    let (mut carried, mut end) = (Cursor::new(player), player.len());
    carried.set_position(end as u64);
    for signature in [CART, SETTINGS] {
        if take_section(&mut carried, signature).is_none() {
            break;
        }
        end = carried.position() as usize;
    }
    let mut game = player[..end].to_vec();
    if let Some(subsystem) = windows_subsystem(&mut game) {
        const GRAPHICAL: u16 = 2;
        *subsystem = GRAPHICAL.to_le_bytes();
    }
    let mut png = Cursor::new(Vec::new());
    icon.write_to(&mut png, ImageFormat::Png).expect("writing to memory cannot fail");
    let settings = [&[if has_dev_keys { DEV_KEYS } else { 0 }], &png.get_ref()[..]].concat();
    for (section, signature) in [(&settings[..], SETTINGS), (tic, CART)] {
        game.extend([section, &(section.len() as u32).to_le_bytes(), signature].concat());
    }
    game
}

/// The field of a Windows program's header that says whether it gets a console window.
fn windows_subsystem(program: &mut [u8]) -> Option<&mut [u8; 2]> {
    let header_at = program.starts_with(b"MZ").then(|| program.get(60..)?.first_chunk())??;
    let header_at = u32::from_le_bytes(*header_at) as usize;
    let header = program.get_mut(header_at..).filter(|header| header.starts_with(b"PE\0\0"))?;
    header.get_mut(92..)?.first_chunk_mut()
}
