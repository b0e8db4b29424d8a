//! The tags that name a cart's files of art and sound, such as `-- map1: "the cellar.tmx" -- dark`.

use std::path::{Path, PathBuf};

use super::extension;
use super::header::{OpeningTag, opening_tags};
use crate::slot::{Kind, Slot};

/// What follows a tag once its file is built in, and so stops it counting.
pub const BUILT_IN: &str = " (built in)";

impl Kind {
    /// The extensions that make a tag count.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Data => &["tic", "png", "lua"],
            Self::Palette => &["hex", "gpl", "pal", "png", "gif", "aseprite", "ase", "tic", "lua"],
            Self::Tiles | Self::Sprites => &["png", "gif", "aseprite", "ase", "tic", "lua"],
            Self::Flags => {
                &["txt", "flags", "tsx", "tsj", "tmx", "tmj", "json", "ldtk", "tic", "png", "lua"]
            }
            Self::Map => &["csv", "tmx", "tmj", "json", "ldtk", "map", "tic", "png", "lua"],
            Self::Sound => &["sound", "tic", "png", "lua"],
        }
    }

    /// What its file is, in a message.
    pub fn what(self) -> &'static str {
        ["a cart", "a palette", "a sheet", "a sheet", "flags", "a map", "sound"][self as usize]
    }

    pub fn reads(self, path: &str) -> bool {
        !path.contains("://") && self.extensions().contains(&extension(Path::new(path)).as_str())
    }
}

pub struct FileTag<'a> {
    /// `None` for a `lib` tag.
    pub slot: Option<Slot>,
    pub path: &'a str,
    pub tag: OpeningTag<'a>,
}

impl FileTag<'_> {
    /// Whether the first release took it for a tag. To that, all others were mere comments.
    pub fn is_of_first_release(&self) -> bool {
        let extension = extension(Path::new(self.path));
        self.path == self.tag.value
            && matches!(
                (self.tag.name, &*extension),
                ("tiles" | "sprites", "png") | ("map", "csv" | "tmx" | "tmj")
            )
    }

    /// A cart written on Windows runs everywhere.
    pub fn path_from(&self, folder: &Path) -> PathBuf {
        folder.join(self.path.replace('\\', "/"))
    }

    /// Whether it is surely no prose, as `-- lib: none` is.
    pub fn looks_like_a_path(&self) -> bool {
        self.slot.is_some() || self.path.starts_with('.') || self.path.contains(['/', '\\'])
    }

    /// Whether its path starts from a folder that it names, as `../lib` does and `rxi/lume` does not.
    pub fn is_anchored(&self) -> bool {
        let first = self.path.split(['/', '\\']).next().unwrap_or_default();
        matches!(first, "" | "." | "..") || first.len() == 2 && first.ends_with(':')
    }
}

/// The tags of `code` that may name files. Others are prose, like `-- sprites: by my sister`.
pub fn file_tags(code: &[u8]) -> Vec<FileTag<'_>> {
    let live = opening_tags(code).into_iter().filter(|tag| !tag.value.ends_with(BUILT_IN));
    let tags = live.filter_map(|tag| {
        let (slot, bare) = (Slot::from_name(tag.name), path_in(tag.value));
        let path = match slot {
            // A file's own name may have ` --` in it.
            Some(slot) => [bare, tag.value].into_iter().find(|path| slot.kind.reads(path)),
            None => {
                (tag.name == "lib" && !bare.is_empty() && !bare.contains("://")).then_some(bare)
            }
        };
        Some(FileTag { slot, path: path?, tag })
    });
    tags.collect()
}

/// A tag's value without its quotes and its remark.
pub fn path_in(value: &str) -> &str {
    let quoted = |quote: char| {
        let (inside, rest) = value.strip_prefix(quote)?.split_once(quote)?;
        (rest.is_empty() || rest.trim_start().starts_with("--")).then_some(inside)
    };
    let starts_remark = |&at: &usize| value[..at].ends_with(char::is_whitespace);
    let remark = value.match_indices("--").map(|(at, _)| at).find(starts_remark);
    quoted('"').or(quoted('\'')).unwrap_or(value[..remark.unwrap_or(value.len())].trim_end())
}
