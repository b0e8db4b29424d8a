//! Blessing: the only code that writes or removes goldens.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use super::golden::Golden;
use super::{Change, Outcome, Problem, pins};
use crate::cart::disk::extension;
use crate::files::write_whole;

/// Makes the goldens match, unless the test also had an error, which makes its frames suspect.
pub(super) fn accept(outcome: &mut Outcome) {
    if outcome.problems.iter().any(|problem| problem.golden.is_none()) {
        return;
    }
    let goldens: HashMap<_, _> = outcome.goldens.iter().map(|it| (it.name(), &it.0)).collect();
    for problem in std::mem::take(&mut outcome.problems) {
        let path = problem.golden.and_then(|name| goldens.get(&name));
        let path = path.expect("a mismatch names one of its test's goldens");
        match write(path, &problem.actual.unwrap_or_default()) {
            Ok(change) => outcome.changes.push(change),
            Err(message) => outcome.problems.push(Problem::new(message)),
        }
    }
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<Change, String> {
    let change = if path.exists() { Change::Updated } else { Change::Added };
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folder.and_then(|()| write_whole(path, bytes));
    written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    Ok(change(path.to_owned()))
}

/// Removes the goldens in `folder` that are not named, and the folder if that empties it. Files
/// that could not be goldens stay.
pub(super) fn sweep(
    folder: &Path,
    is_named: impl Fn(&Golden) -> bool,
    changes: &mut Vec<Change>,
) -> Result<(), String> {
    let Ok(entries) = fs::read_dir(folder) else { return Ok(()) };
    let mut goldens: Vec<Golden> = entries.flatten().map(|entry| Golden(entry.path())).collect();
    goldens.sort_by_key(Golden::name);
    for golden in goldens.into_iter().filter(|golden| golden.0.is_file() && !is_named(golden)) {
        if extension(&golden.0) == "png" || [pins::TRACE, pins::SOUND].contains(&&*golden.key()) {
            let failed = |cause| format!("cannot remove {}: {cause}", golden.0.display());
            fs::remove_file(&golden.0).map_err(failed)?;
            changes.push(Change::Removed(golden.0));
        }
    }
    // This fails, as it should, if anything is left.
    let _ = fs::remove_dir(folder);
    Ok(())
}
