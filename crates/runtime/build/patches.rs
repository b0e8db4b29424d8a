//! Makes a copy of Lua's sources with the unified diffs in `patches/` applied.

use std::fs;
use std::path::{Path, PathBuf};

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

pub fn write_patched(stock: &Path, patched: &Path) {
    fs::create_dir_all(patched).expect("OUT_DIR is writable");
    for source in files_in(stock) {
        // `fs::copy` would keep the permissions, and vendored sources may be read-only.
        let text = fs::read(&source).expect("Lua's sources can be read");
        fs::write(patched.join(source.file_name().unwrap()), text).expect("OUT_DIR is writable");
    }
    for patch in files_in(Path::new("patches")) {
        if patch.extension().is_some_and(|extension| extension == "patch") {
            apply(&patch, patched).unwrap_or_else(|error| panic!("{}: {error}", patch.display()));
        }
    }
}

/// Sorted by name.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the folder can be listed");
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn apply(patch: &Path, folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    for diff in PatchSet::parse(&fs::read_to_string(patch)?, ParseOptions::unidiff()) {
        let diff = diff?;
        let FileOperation::Modify { modified: name, .. } = diff.operation().strip_prefix(1) else {
            return Err("a patch may only change Lua's files; new ones go in src/lua/c".into());
        };
        let file = folder.join(&*name);
        let old = fs::read_to_string(&file).map_err(|error| format!("{name}: {error}"))?;
        let hunks = diff.patch().as_text().ok_or("the diff is not text")?;
        let new = diffy::apply(&old, hunks).map_err(|error| format!("{name}: {error}"))?;
        fs::write(file, new)?;
    }
    Ok(())
}
