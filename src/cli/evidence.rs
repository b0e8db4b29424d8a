//! The folder in which a failure leaves its pictures and replays. Git ignores it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::host::files::write_whole;
use crate::terminal::Failure;

pub const USUAL_FOLDER: &str = "test-results";

pub struct Evidence<'a> {
    root: &'a Path,
    /// A file that cannot be written is only worth a warning, since it must not hide the failure that it is about.
    pub first_failure: Option<Failure>,
}

impl<'a> Evidence<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, first_failure: None }
    }

    /// The folder for the test of this name: the readable end of the name, and a checksum that tells similar names apart.
    pub fn folder_of(&self, test: &str) -> PathBuf {
        let words: Vec<&str> =
            test.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let readable: Vec<char> = words.join("-").chars().collect();
        let readable: String = readable[readable.len().saturating_sub(48)..].iter().collect();
        let checksum = crc32fast::hash(test.as_bytes());
        self.root.join(format!("{}-{checksum:08x}", readable.trim_start_matches('-')))
    }

    pub fn write(&mut self, path: PathBuf, bytes: &[u8]) -> Option<PathBuf> {
        let written = || -> io::Result<()> {
            if !self.root.exists() {
                fs::create_dir_all(self.root)?;
                write_whole(&self.root.join(".gitignore"), b"*\n")?;
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            write_whole(&path, bytes)
        };
        match written() {
            Ok(()) => return Some(path),
            Err(cause) => self.first_failure.get_or_insert(Failure::cannot_write(&path, cause)),
        };
        None
    }
}
