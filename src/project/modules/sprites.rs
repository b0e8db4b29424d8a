//! Which Aseprite files a cart requires. They need room on a sheet before it runs, so this goes by its code.
//!
//! They come in the order in which the code names them, reading each Lua module where it is first required. For
//! `require("art." .. name)` that is where a string or a key spells the file's name, and files that nothing names
//! come last.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cartwheel_machine::cart::tokens::{Token, code_tokens};
use cartwheel_machine::cart::{Fault, extension};
use cartwheel_runtime::cart::built::names_built_in;
use cartwheel_runtime::cart::{Loaded, Module, ModuleError, ModuleFiles, Modules};

use super::Folders;
use crate::project::bundle::modules_of;

pub(super) const EXTENSIONS: &[&str] = &["aseprite", "ase"];
/// Each takes a tile at least, so no more can have room.
const FILE_LIMIT: usize = 512;

/// The module of each file that is on a sheet or was meant to be, by its path with links followed.
pub(in crate::project) type SheetModules = BTreeMap<PathBuf, Result<SheetModule, Fault>>;

#[derive(Clone)]
pub(in crate::project) struct SheetModule {
    pub lua: Vec<u8>,
    pub warning: Option<Fault>,
}

pub(in crate::project) struct RequiredSprite {
    /// As the user would name it.
    pub path: PathBuf,
    /// From the folder in which it was found.
    pub relative: String,
    pub real: PathBuf,
    /// Whether a call spells its name out, or only may work it out.
    pub is_plainly_required: bool,
}

/// What has been seen of a cart's code.
#[derive(Default)]
struct Survey {
    /// With the position of the call that requires each.
    sprites: Vec<(usize, RequiredSprite)>,
    /// The cart's code and its modules, as pieces in the order of reading.
    pieces: Vec<Piece>,
    /// Whether a name is worked out, or may be looked for in other places than the usual.
    has_other_requires: bool,
}

/// Code up to a call of `require`, or to the end of its file.
struct Piece {
    module: Arc<Module>,
    range: std::ops::Range<usize>,
    /// How many bytes are read before it.
    position: usize,
}

impl Folders {
    /// Gives the files, but for those that are `placed`, and the paths whose change could alter that. Nothing counts
    /// against the cart's own limits.
    pub(in crate::project) fn required_sprites(
        &self,
        cart: &Loaded,
        placed: &SheetModules,
    ) -> (Vec<RequiredSprite>, Vec<PathBuf>) {
        if memchr::memmem::find(&cart.contents.code, b"require").is_none() {
            return Default::default();
        }
        let folders = Self { reader: self.reader.clone(), ..self.afresh() };
        let mut survey = folders.survey(&cart.contents.code);
        let known = placed.keys().chain(survey.sprites.iter().map(|(_, sprite)| &sprite.real));
        // The analysis is slow, so it is left out where it could find nothing.
        if survey.has_other_requires && self.has_sprite_besides(&known.collect()) {
            survey.add_computed(self.sprites_by_analysis(cart));
        }
        survey.sprites.sort_by_key(|(position, _)| *position);
        let mut seen = BTreeSet::from_iter(placed.keys().cloned());
        let sprites = survey.sprites.into_iter().map(|(_, sprite)| sprite);
        let sprites = sprites.filter(|it| seen.insert(it.real.clone())).take(FILE_LIMIT);
        (sprites.collect(), folders.asked())
    }

    fn has_sprite_besides(&self, known: &BTreeSet<&PathBuf>) -> bool {
        let is_new =
            |path: PathBuf| fs::canonicalize(path).is_ok_and(|real| !known.contains(&real));
        let mut sprites = self.list("", Path::new("")).into_iter().filter(|file| is_sprite(file));
        sprites.any(|file| self.folders.iter().any(|folder| is_new(folder.path_of(&file))))
    }

    /// Follows the calls that spell a name out.
    fn survey(&self, code: &[u8]) -> Survey {
        let mut survey = Survey::default();
        let mut seen = BTreeSet::from_iter(names_built_in(code));
        let (name, relative) = Default::default();
        let main =
            Arc::new(Module { name, relative, source: code.into(), warning: None, tiles: None });
        // Each file that is being read, and how far.
        let mut open = vec![(main, 0)];
        let mut position = 0;
        while let Some((module, start)) = open.pop() {
            let call = next_require(&module.source[start..], &mut survey.has_other_requires);
            let end = call.as_ref().map_or(module.source.len(), |(_, length)| start + length);
            survey.pieces.push(Piece { module: module.clone(), range: start..end, position });
            position += end - start;
            let Some((name, _)) = call else { continue };
            open.push((module, end));
            let stem = name.replace(['.', '\\'], "/");
            if !seen.insert(name) {
                continue;
            }
            match self.find(&[format!("{stem}.lua"), format!("{stem}/init.lua")]) {
                Ok(module) => open.push((module, 0)),
                Err(ModuleError::NotFound(_)) => {
                    survey.sprites.extend(self.sprite_at(&stem).map(|sprite| (position, sprite)));
                }
                Err(ModuleError::Refused(_)) => {}
            }
        }
        survey
    }

    fn sprite_at(&self, stem: &str) -> Option<RequiredSprite> {
        for folder in &self.folders {
            for relative in EXTENSIONS.iter().map(|extension| format!("{stem}.{extension}")) {
                let path = folder.path_of(&relative);
                let locate = || self.locate(&path, EXTENSIONS, &relative);
                if let Ok(real) = self.reader.read(&path, locate) {
                    let path = folder.named.join(&relative);
                    return Some(RequiredSprite {
                        path,
                        relative,
                        real,
                        is_plainly_required: true,
                    });
                }
            }
        }
        None
    }

    /// The Aseprite files that a build would take.
    fn sprites_by_analysis(&self, cart: &Loaded) -> Vec<RequiredSprite> {
        let mut probe = Loaded::default();
        probe.name = cart.name.clone();
        probe.contents.code = cart.contents.code.clone();
        probe.modules = Modules::new(self.afresh());
        let modules = modules_of(&probe.finish());
        let sprites = modules.iter().filter(|it| is_sprite(&it.relative)).map(|module| {
            let (path, relative) = (PathBuf::from(&module.name), module.relative.clone());
            let real = fs::canonicalize(&path).unwrap_or_default();
            RequiredSprite { real, path, relative, is_plainly_required: false }
        });
        sprites.collect()
    }
}

impl Survey {
    fn add_computed(&mut self, mut sprites: Vec<RequiredSprite>) {
        sprites.retain(|sprite| self.sprites.iter().all(|(_, known)| known.real != sprite.real));
        // So `foe10` comes after `foe9`.
        sprites.sort_by_key(|sprite| (sprite.relative.len(), sprite.relative.clone()));
        let mut mentions = BTreeMap::new();
        for Piece { module, range, position } in &self.pieces {
            for token in code_tokens(&module.source[range.clone()]) {
                let text = token.inside().unwrap_or(token.text);
                let last = text.rsplit(|byte| b"./".contains(byte)).next().unwrap_or(text);
                mentions.entry(last).or_insert(position + token.span.start);
            }
        }
        for sprite in sprites {
            let stem = Path::new(&sprite.relative).file_stem().unwrap_or_default();
            let position = mentions.get(stem.as_encoded_bytes()).copied();
            self.sprites.push((position.unwrap_or(usize::MAX), sprite));
        }
    }
}

fn is_sprite(path: impl AsRef<Path>) -> bool {
    EXTENSIONS.contains(&extension(path.as_ref()).as_str())
}

/// The name in the first `require "name"` or `require("name")`, and where that name ends. Other ways to require
/// that come before it set `has_others`.
fn next_require(code: &[u8], has_others: &mut bool) -> Option<(String, usize)> {
    // Most files have their calls at the top, and a search is far quicker than reading the rest.
    if [b"require", b"package"].iter().all(|word| memchr::memmem::find(code, *word).is_none()) {
        return None;
    }
    let mut tokens = code_tokens(code).peekable();
    while let Some(token) = tokens.next() {
        *has_others |= token.text == b"package";
        if token.text != b"require" {
            continue;
        }
        let has_brackets = tokens.next_if(|token| token.text == b"(").is_some();
        let is_whole = |next: Option<&Token>| next.is_some_and(|token| token.text == b")");
        if let Some(string) = tokens.next_if(|token| token.inside().is_some())
            && (!has_brackets || is_whole(tokens.peek()))
            && let Some(name) = string.inside().filter(|name| !name.contains(&b'\\'))
        {
            return Some((String::from_utf8_lossy(name).into(), string.span.end));
        }
        *has_others = true;
    }
    None
}
