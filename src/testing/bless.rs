//! Blessing: the only code that writes or removes goldens.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use super::golden::Golden;
use super::{Change, Outcome};
use crate::host::files::write_whole;

/// Makes the goldens match, unless the test also had an error, which makes its frames suspect.
pub(super) fn accept(outcome: &mut Outcome) {
    if outcome.problems.iter().any(|problem| problem.golden.is_none()) {
        return;
    }
    let goldens: HashMap<_, _> =
        outcome.goldens.iter().map(|it| (it.name(), it.0.clone())).collect();
    for problem in std::mem::take(&mut outcome.problems) {
        let path = problem.golden.and_then(|name| goldens.get(&name));
        let path = path.expect("a mismatch names one of its test's goldens");
        outcome.note_blessing(write(path, &problem.actual.unwrap_or_default()));
    }
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<Change, String> {
    let change = if path.exists() { Change::Updated } else { Change::Added };
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folder.and_then(|()| write_whole(path, bytes));
    written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    Ok(change(path.to_owned()))
}

/// Removes a golden that no test names, and its folder if that empties it.
pub(super) fn remove(Golden(path): Golden) -> Result<Change, String> {
    fs::remove_file(&path).map_err(|cause| format!("cannot remove {}: {cause}", path.display()))?;
    // This fails, as it should, if anything is left.
    let _ = path.parent().map(fs::remove_dir);
    Ok(Change::Removed(path))
}
