//! Comments that look as if they should load a file, and do not.

use std::collections::BTreeSet;
use std::path::Path;

use crate::cart::encoding::lines;
use crate::cart::header::opening_tags;
use crate::cart::tags::{FileTag, path_in};
use crate::cart::{Fault, extension};
use crate::slot::{Kind, Slot};
use crate::text::unknown;

/// How many comments are checked against the disk.
const LOOKUP_LIMIT: usize = 256;

/// A warning for each such comment that names a file in `folder`. `live` are the tags that count.
pub(super) fn find(code: &[u8], live: &[FileTag], folder: &Path) -> Vec<Fault> {
    let live: BTreeSet<usize> = live.iter().map(|it| it.tag.line).collect();
    let opening: BTreeSet<usize> = opening_tags(code).iter().map(|tag| tag.line).collect();
    let comments = || {
        (1..).zip(lines(code)).filter_map(|(line, (_, text))| {
            let comment = str::from_utf8(text.trim_ascii().strip_prefix(b"--")?).ok()?;
            (!live.contains(&line)).then(|| (line, comment.trim_start_matches('-').trim()))
        })
    };
    let directive = comments().find(|(_, comment)| comment.starts_with("#include"));
    let directive = directive.map(|(line, _)| {
        Fault::at(
            line,
            "`#include` is only a comment: write `require \"name\"` or `include \"name\"`",
        )
    });
    let suspects = comments().filter_map(|(line, comment)| {
        let (name, rest) = comment.split_at(comment.find(|c: char| !c.is_ascii_alphanumeric())?);
        let path = path_in(rest.trim_start().trim_start_matches([':', '=']).trim_start());
        let has_colon = rest.trim_start().starts_with(':');
        Some((line, path, cause(name, path, has_colon, opening.contains(&line))?, name == "lib"))
    });
    let found = suspects.take(LOOKUP_LIMIT).filter_map(|(line, path, cause, is_lib)| {
        let file = folder.join(path.replace('\\', "/"));
        let exists = if is_lib { file.is_dir() } else { file.is_file() };
        exists.then(|| Fault::at(line, format!("{path} is not loaded: {cause}")))
    });
    directive.into_iter().chain(found).collect()
}

/// Why a comment does nothing, if it seems to be meant as a tag.
fn cause(name: &str, path: &str, has_colon: bool, is_opening: bool) -> Option<String> {
    let (slot, extension) = (Slot::from_name(name), extension(Path::new(path)));
    if path.is_empty() || extension.is_empty() && name != "lib" {
        return None;
    }
    if slot.is_some() || name == "lib" {
        return Some(match slot {
            Some(slot) if !slot.kind.reads(path) => {
                format!(
                    "`{name}` takes a file that ends in .{}",
                    slot.kind.extensions().join(", .")
                )
            }
            _ if !has_colon => format!("a tag has a colon, as in `-- {name}: {path}`"),
            _ => "a tag counts only above the first line of code".into(),
        });
    }
    let fitting = Kind::ALL.into_iter().filter(|kind| kind.reads(path));
    let is_like = |kind: Kind| {
        let typed = name.to_lowercase();
        typed.contains(kind.name())
            || strsim::osa_distance(&typed, kind.name()) <= kind.name().len() / 3
    };
    // Prose such as `-- file: main.lua` or `-- licence: LICENCE.txt` names files too.
    let is_art = is_opening && !matches!(&*extension, "lua" | "txt" | "json" | "tic");
    let is_meant = has_colon && fitting.clone().any(|kind| is_art || is_like(kind));
    is_meant.then(|| unknown("tag", name, fitting.map(Kind::name)))
}
