//! The import rules of docs/architecture.md, checked on the text of the sources.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A part imports only from the rows before its own.
const ROWS: &[&[&str]] = &[
    &["values"],
    &["cart", "tape"],
    &["gfx", "sound", "controls"],
    &["machine"],
    &["lua"],
    &["reload"],
    &["debug"],
    &["console"],
    &["session"],
    &["system", "web"],
    &["project"],
    &["testing"],
    &["front"],
    &["cli", "window"],
    &["main"],
];
/// What the core, which is every row before `system`, gets from its host.
const OF_A_HOST: [&str; 8] = [
    "std::fs",
    "std::thread",
    "std::env",
    "std::process",
    "Instant",
    "SystemTime",
    "canonicalize",
    ".exists()",
];

/// A module's path from the crate's root, such as `["lua", "vm"]`.
type Module = Vec<String>;

fn row(part: &str) -> usize {
    ROWS.iter().position(|row| row.contains(&part)).unwrap_or_else(|| panic!("{part} is in no row"))
}

/// Each module's code, without its comments and tests.
fn sources(folder: &Path, module: &[String], all: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let inner = [module, &[name.clone()][..usize::from(name != "mod")]].concat();
        if ["tests", "oracle", "node_modules"].contains(&&*name) {
            continue;
        } else if path.is_dir() {
            sources(&path, &inner, all);
        } else if path.extension().is_some_and(|it| it == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code: Vec<_> = code.filter(|line| !line.trim().starts_with("//")).collect();
            all.insert(inner, code.join("\n"));
        }
    }
}

/// The paths that `text` begins with, with any braces multiplied out.
fn paths(text: &mut &str) -> Vec<Module> {
    *text = text.trim_start();
    if let Some(rest) = text.strip_prefix('{') {
        *text = rest;
        let mut all = paths(text);
        while let Some(rest) = text.trim_start().strip_prefix(',') {
            *text = rest;
            all.extend(paths(text));
        }
        *text = text.split_once('}').unwrap().1;
        return all;
    }
    let (name, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap());
    *text = rest.strip_prefix("::").unwrap_or(rest);
    let tails = if rest.starts_with("::") { paths(text) } else { vec![Vec::new()] };
    tails
        .into_iter()
        .filter(|_| !name.is_empty())
        .map(|tail| [vec![name.into()], tail].concat())
        .collect()
}

fn paths_after<'a>(code: &'a str, marker: &'a str) -> impl Iterator<Item = Module> + 'a {
    let starts = code.match_indices(marker).filter(|(at, _)| !code[..*at].ends_with("::"));
    starts.flat_map(|(at, _)| paths(&mut &code[at + marker.len()..]))
}

/// Every pair of a module and what it names through `crate::` or `super::`, and each module's code.
fn imports() -> (Vec<(Module, Module)>, BTreeMap<Module, String>) {
    let mut all = BTreeMap::new();
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut all);
    // The root passes on names, such as `crate::Console`, from the parts that define them.
    let root = all.remove(&vec!["lib".to_owned()]).unwrap();
    let passed_on: BTreeMap<String, Module> =
        paths_after(&root, "use ").map(|path| (path.last().unwrap().clone(), path)).collect();
    let mut pairs = Vec::new();
    for (module, code) in &all {
        for mut path in paths_after(code, "crate::") {
            while let Some(home) = passed_on.get(&path[0]) {
                path.splice(..1, home.clone());
            }
            pairs.push((module.clone(), path));
        }
        for path in paths_after(code, "super::") {
            let ups = 1 + path.iter().take_while(|name| *name == "super").count();
            pairs
                .push((module.clone(), [&module[..module.len() - ups], &path[ups - 1..]].concat()));
        }
    }
    assert!(pairs.len() > 500, "the sources were not understood");
    (pairs, all)
}

#[test]
fn each_part_imports_only_from_the_rows_before_it() {
    let (pairs, _) = imports();
    let wrong = pairs.iter().filter(|(from, to)| from[0] != to[0] && row(&to[0]) >= row(&from[0]));
    assert_eq!(wrong.collect::<Vec<_>>(), Vec::<&(Module, Module)>::new());
}

/// What a folder's `mod.rs` defines is there for all of its files, and does not count.
#[test]
fn no_files_or_folders_import_each_other_in_a_circle() {
    let (pairs, all) = imports();
    let mut edges = BTreeSet::new();
    for (from, to) in &pairs {
        let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let siblings = from.get(..=shared).zip(to.get(..=shared));
        edges.extend(siblings.filter(|(_, to)| all.contains_key(*to)));
    }
    // Taking away each edge that leads to a dead end, or comes from nowhere, leaves only circles.
    loop {
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = edges.iter().copied().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
        if edges.len() == before {
            break;
        }
    }
    assert_eq!(edges, BTreeSet::new());
}

#[test]
fn the_core_uses_no_disk_thread_or_clock_and_names_no_flag() {
    for (module, code) in imports().1.iter().filter(|(it, _)| row(&it[0]) < row("system")) {
        let in_braces = paths_after(code, "use std::").map(|path| format!("std::{}", path[0]));
        let code = format!("{code} {}", in_braces.collect::<Vec<_>>().join(" "));
        let flags = ["--timeout", "--memory", "--tiles", "--lib", "--record", "--reload"];
        let found = OF_A_HOST.iter().chain(&flags).find(|word| code.contains(**word));
        assert_eq!(found, None, "in {module:?}");
    }
}
