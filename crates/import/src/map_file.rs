//! A file of either map editor, Tiled or LDtk.

use std::path::Path;

use cartwheel_machine::cart::{Fault, extension};

use crate::cells::Map;
use crate::ldtk::{self, Project};
use crate::tiled::{IsPublic, LevelModule, Open, Placement, Surroundings, TiledFile};

/// The extensions of maps, tilesets and projects, and of the files that they refer to.
pub const EXTENSIONS: [&str; 6] = ["tmx", "tmj", "json", "tsx", "tsj", ldtk::EXTENSION];
pub const LINKED_EXTENSIONS: [&str; 6] = ["tsx", "tsj", "json", "tx", "tj", ldtk::LEVEL_EXTENSION];

/// What a file that a map refers to is, in a message.
pub fn what_is(linked: &Path) -> &'static str {
    if extension(linked) == ldtk::LEVEL_EXTENSION { "a level" } else { "a tileset" }
}

pub enum MapFile {
    Tiled(TiledFile),
    Ldtk(Project),
}

impl MapFile {
    pub fn read(extension: &str, file: &[u8], open: Open) -> Result<Self, Fault> {
        match extension {
            ldtk::EXTENSION => Project::read(file, open).map(Self::Ldtk),
            _ => TiledFile::read(file, open).map(Self::Tiled),
        }
    }

    /// Tells each tileset which of the cart's sheets its picture is, if any.
    pub fn match_sheets(&mut self, sheets_of: impl Fn(&Path) -> Vec<Placement>) {
        match self {
            Self::Tiled(file) => file.match_sheets(sheets_of),
            Self::Ldtk(project) => project.match_sheets(sheets_of),
        }
    }

    /// What says how the sheets are cut, and has the flags.
    pub fn tilesets(&self) -> &TiledFile {
        match self {
            Self::Tiled(file) => file,
            Self::Ldtk(project) => project.tilesets(),
        }
    }

    pub fn map(&self, around: &Surroundings, warnings: &mut Vec<Fault>) -> Result<Map, Fault> {
        match self {
            Self::Tiled(file) => file.map(around, warnings),
            Self::Ldtk(project) => project.map(around, warnings),
        }
    }

    /// `name` is that of the file.
    pub fn module(
        self,
        name: &str,
        around: &Surroundings,
        open: Open,
        is_public: IsPublic,
    ) -> Result<LevelModule, Fault> {
        match self {
            Self::Tiled(file) => file.module(name, around, open, is_public),
            Self::Ldtk(project) => project.module(name, around, is_public),
        }
    }
}
