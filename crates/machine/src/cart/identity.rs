//! What makes two carts one game, so that a saved game can follow it from file to file.

use std::collections::BTreeSet;

use super::header;
use crate::encoding::lines;

/// What templates have for a title, and so many unrelated carts.
const PLACEHOLDERS: [&str; 2] = ["game title", "untitled"];
const SAMPLE_SIZE: usize = 32;

/// Which game a cart is, when it has no `saveid`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// Empty if it has none.
    pub title: String,
    /// The same.
    pub author: String,
    /// The same for all copies of a game: its title and author, or without a title a checksum of its code.
    pub key: String,
    /// The least checksums of its lines of code, in rising order. Two versions of a game share most.
    pub sample: Vec<u32>,
}

impl Identity {
    pub fn of(code: &[u8]) -> Self {
        let tag = |name| String::from_utf8_lossy(header::tag(code, name)).into_owned();
        let (mut title, author) = (tag("title"), tag("author"));
        if PLACEHOLDERS.contains(&title.to_lowercase().as_str()) {
            title.clear();
        }
        let key = match title.as_str() {
            "" => format!("code:{}:{:08x}", code.len(), crc32fast::hash(code)),
            title => format!("title:{}:{title}:{author}", title.len()),
        };
        let lines = lines(code).map(|(_, line)| line.trim_ascii());
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with(b"--"));
        let checksums: BTreeSet<u32> = lines.map(crc32fast::hash).collect();
        Self { title, author, key, sample: checksums.into_iter().take(SAMPLE_SIZE).collect() }
    }

    /// Whether the two share most of their lines.
    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.sample.iter().filter(|line| other.sample.contains(line)).count();
        2 * shared > self.sample.len().min(other.sample.len())
    }

    /// Whether this cart is the game that was `earlier` at the same path, as opposed to another that
    /// has taken its place. A project may change in any way, and a built game keeps its title.
    pub fn follows(&self, earlier: &Self, is_project: bool) -> bool {
        let is_alike = self.is_like(earlier);
        if is_project {
            let keeps_author = earlier.author.is_empty() || earlier.author == self.author;
            is_alike || keeps_author || earlier.title.is_empty() || earlier.title == self.title
        } else {
            self.key == earlier.key || is_alike && self.title.is_empty() && earlier.title.is_empty()
        }
    }
}
