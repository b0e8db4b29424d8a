//! A cart carried by an executable: the player, then a `.tic`, its size, and a signature.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::cart::FILE_LIMIT;

const SIGNATURE: &[u8; 12] = b"\0cartwheel\x01\xCA";

/// The `.tic` at the end of the file, if there is one.
pub(super) fn read(path: &Path) -> Option<Vec<u8>> {
    let mut file = path.is_file().then(|| File::open(path).ok())??;
    let mut trailer = [0; 16];
    file.seek(SeekFrom::End(-16)).ok()?;
    file.read_exact(&mut trailer).ok()?;
    let size = u32::from_le_bytes(trailer.strip_suffix(SIGNATURE)?.try_into().ok()?);
    let mut tic = vec![0; (size as usize).min(FILE_LIMIT)];
    file.seek(SeekFrom::End(-16 - i64::from(size))).ok()?;
    file.read_exact(&mut tic).ok()?;
    Some(tic)
}

pub(crate) fn write(player: &[u8], tic: &[u8]) -> Vec<u8> {
    [player, tic, &(tic.len() as u32).to_le_bytes(), SIGNATURE].concat()
}
