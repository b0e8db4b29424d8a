//! Joining a cart's code and its modules into one piece of Lua.
//!
//! The cart's code comes first, so that its header and line numbers stay as they are, and jumps
//! over itself to set up a searcher for the modules. These are strings, loaded under their own file
//! names when first required, just as from disk. The set-up makes no table: `pairs` visits table
//! keys in an order that follows from how many were made before.

use std::collections::BTreeMap;

use cartwheel_machine::cart::header::is_defold_script;
use cartwheel_machine::cart::tags::{BUILT_IN, FileTag, file_tags};
use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_runtime::cart::built::{self, names_built_in, times_built};

use super::escape::{literal, plain_line_ends, quoted, without_false_sections};
use super::gather::Gathered;
use super::pack;

/// Modules of data stay readable unless they come to more bytes than this.
const MOST_PLAIN_DATA: usize = 32 << 10;

/// A built cart does not look on disk. A missing module would be found there on its author's machine,
/// and fail only for the players.
const GIVE_UP: &[u8] = br#"
if not file then return "\n\tno module '" .. name .. "' was built into this cart" end"#;
const SEARCH_ON: &[u8] = b"\nif not file then return search_on(name) end";
const ANSWER_SEARCH: &[u8] =
    b"\nif path and file then return file elseif path then return search_path(name, path) end";
const LOAD: &[u8] = b"\nreturn assert(load(source, \"@\" .. file)), file\n";

pub(super) fn link(code: &[u8], modules: &Gathered) -> Vec<u8> {
    let mut code = without_false_sections(&plain_line_ends(code));
    retire_tags(&mut code);
    if !modules.is_empty() {
        let has_tiles = uses_tiles(&code, modules);
        reopen(&mut code);
        let first = code_tokens(&code).next().map_or(0, |token| token.span.start);
        code.splice(first..first, built::OPENING.iter().copied());
        let mentions = |source: &[u8]| memchr::memmem::find(source, b"searchpath").is_some();
        let searches_path = mentions(&code) || modules.values().any(|it| mentions(&it.source));
        code.extend(searcher(modules, searches_path, has_tiles));
    }
    if is_defold_script(&code) {
        code.extend(b"\n-- A cart for TIC-80, not a Defold script.\n");
    }
    code
}

/// Whether the game has the library that reads the tile data of maps.
pub(super) fn uses_tiles(code: &[u8], modules: &Gathered) -> bool {
    const LIBRARY: &str = "cartwheel.level";
    modules.contains_key(LIBRARY) || names_built_in(code).iter().any(|name| name == LIBRARY)
}

/// Stops the tags counting, and drops the folders from their paths and a `#!` line's, which are the author's.
fn retire_tags(code: &mut Vec<u8>) {
    let tags = file_tags(code).into_iter().filter(|tag| tag.looks_like_a_path());
    let retired = tags.map(|FileTag { path, tag, .. }| {
        let name = path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("..");
        (tag.span, format!("-- {}: {name}{BUILT_IN}", tag.name))
    });
    for (span, line) in retired.collect::<Vec<_>>().into_iter().rev() {
        code.splice(span, line.bytes());
    }
    if code.starts_with(b"--#!") {
        code.drain(2..memchr::memchr(b'\n', code).unwrap_or(code.len()));
    }
}

/// With `searches_path`, the searcher also stands in for `package.searchpath`, as a second function would be
/// numbered too.
fn searcher(modules: &Gathered, searches_path: bool, has_tiles: bool) -> Vec<u8> {
    let mut files = BTreeMap::<_, Vec<Vec<u8>>>::new();
    for (name, module) in modules {
        let test = [b"name == ", &quoted(name.as_bytes())[..]].concat();
        let unused = module.tiles.as_ref().filter(|_| !has_tiles);
        let source = unused.map_or(&module.source, |tiles| &tiles.source_without);
        files.entry((&module.relative, source)).or_default().push(test);
    }
    let is_data = |file: &str| !file.ends_with(".lua");
    let data = files.keys().filter(|(file, _)| is_data(file));
    let packs = data.map(|(_, source)| source.len()).sum::<usize>() > MOST_PLAIN_DATA;
    let (pack_locals, packed, unpack) = match packs {
        true => (pack::LOCALS, ", packed", pack::UNPACK),
        false => ("", "", &b""[..]),
    };
    let (locals, parameters) = match searches_path {
        true => ("local search_path = package.searchpath\n", "name, path"),
        false => ("", "name"),
    };
    let mut lua = format!(
        "
end do return end

-- The modules that this cart requires, built in by cartwheel.
::cartwheel_modules:: do
local assert, load, search_on = assert, load, package.searchers[2]
{locals}{pack_locals}package.searchers[2] = function({parameters})
local file, source{packed}
"
    )
    .into_bytes();
    for ((file, source), tests) in files {
        let (then, text) = match packs && is_data(file) {
            true => (b" then file, packed = ", literal(&pack::pack(source))),
            false => (b" then file, source = ", literal(source)),
        };
        let (tests, file) = (tests.join(&b" or "[..]), quoted(file.as_bytes()));
        let parts: [&[u8]; 7] = [b"\nif ", &tests, then, &file, b", ", &text, b" end\n"];
        lua.extend(parts.concat());
    }
    if !searches_path {
        return [&lua, GIVE_UP, unpack, LOAD, built::ENDING].concat();
    }
    let ending = b"end package.searchpath = package.searchers[2] end goto cartwheel_start\n";
    [&lua, ANSWER_SEARCH, GIVE_UP, unpack, LOAD, ending].concat()
}

/// Lets code that was built before find modules besides its own, so that work on it can go on.
pub(in crate::project) fn reopen(code: &mut Vec<u8>) {
    if let Some(at) = memchr::memmem::rfind(code, GIVE_UP).filter(|_| times_built(code) > 0) {
        code.splice(at..at + GIVE_UP.len(), SEARCH_ON.iter().copied());
    }
}
