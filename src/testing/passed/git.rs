//! An old version from git, by way of the `git` command.

use std::ffi::OsStr;
use std::io::{BufRead, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use cartwheel_machine::cart::extension;

use super::{OldVersion, add_to_mirror, mirrored, start_mirror};
use crate::host::paths;
use crate::project::is_lfs_pointer;
use crate::testing::Outcome;
use crate::testing::golden::folder_of;

/// The old code may use files that the new does not. So files of the kinds that a game is made of are taken from all
/// the folders that the game uses, up to these limits.
const MOST_FILES: usize = 2000;
const MOST_BYTES: usize = 64 << 20;
const OTHER_KINDS: [&str; 12] =
    ["lua", "png", "ase", "aseprite", "tmx", "tmj", "tsx", "ldtk", "ldtkl", "json", "csv", "sound"];

/// What `git` prints, or its complaint.
fn git(folder: &Path, arguments: &[&dyn AsRef<OsStr>], input: Stdio) -> Result<Vec<u8>, String> {
    let mut command = Command::new("git");
    command
        .arg("--literal-pathspecs")
        .arg("-C")
        .arg(folder)
        .args(arguments.iter().map(|it| it.as_ref()));
    let output =
        command.stdin(input).output().map_err(|cause| format!("cannot run git: {cause}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => {
            Err(String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").into())
        }
    }
}

fn git_line(folder: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&git(folder, arguments, Stdio::null())?)
        .trim_end_matches(['\r', '\n'])
        .into())
}

/// The hash of the commit that `revision` names in the repository of `test`, a file or a folder.
pub fn check_revision(test: &Path, revision: &str) -> Result<String, String> {
    let test = paths::real(test);
    let folder = if test.is_dir() { &test } else { test.parent().unwrap_or(&test) };
    let commit = format!("{revision}^{{commit}}");
    git_line(folder, &[&"rev-parse", &"--git-dir"])
        .map_err(|why| format!("--against needs a git repository: {why}"))?;
    git_line(folder, &[&"rev-parse", &"--verify", &"--end-of-options", &commit])
        .map_err(|_| format!("--against {revision}: git knows no such commit"))
}

/// The version at `revision`, or else at the commit that last changed the test or its goldens.
pub fn find(test: &Outcome, revision: Option<&str>) -> Result<Option<OldVersion>, String> {
    let file = paths::real(&test.file);
    let folder = file.parent().unwrap_or(&file);
    let commit = match revision {
        Some(revision) => check_revision(&file, revision)?,
        None => git_line(folder, &[&"rev-list", &"-1", &"HEAD", &"--", &file, &folder_of(&file)])
            .unwrap_or_default(),
    };
    if commit.is_empty() {
        return Ok(None);
    }
    let facts = git_line(folder, &[&"rev-parse", &"--is-shallow-repository", &"--show-cdup"])?;
    let (is_shallow, way_up) = facts.split_once('\n').unwrap_or((&facts, ""));
    let scratch = tempfile::tempdir().map_err(|cause| cause.to_string())?;
    let top = paths::real(&folder.join(way_up));
    check_out(&top, &commit, &test.files, scratch.path())
        .map_err(|cause| format!("cannot read commit {commit:.7}: {cause}"))?;
    Ok(Some(OldVersion {
        root: scratch.path().into(),
        name: format!("commit {commit:.7}"),
        is_of_shallow_clone: is_shallow == "true",
        _scratch: Some(scratch),
    }))
}

struct Blob {
    hash: String,
    /// From the top of the repository.
    name: String,
    size: usize,
}

fn blobs_of(top: &Path, commit: &str) -> io::Result<Vec<Blob>> {
    let listing = git(top, &[&"ls-tree", &"-r", &"-l", &"-z", &commit], Stdio::null())
        .map_err(io::Error::other)?;
    let blob = |entry: &str| {
        let (facts, name) = entry.split_once('\t')?;
        // Links and submodules are left out.
        let ["100644" | "100755", _, hash, size] = facts.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Blob { hash: hash.into(), name: name.into(), size: size.parse().ok()? })
    };
    Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(blob).collect())
}

/// Mirrors in `root` the files that the game may have used at `commit`, given those that it uses now.
fn check_out(top: &Path, commit: &str, used: &[PathBuf], root: &Path) -> io::Result<()> {
    let real: Vec<_> = used.iter().map(|path| paths::real(path)).collect();
    let folders: Vec<_> = real
        .iter()
        .filter(|path| extension(path) != "tape")
        .filter_map(|path| path.parent())
        .collect();
    let (mut wanted, others): (Vec<_>, Vec<_>) =
        blobs_of(top, commit)?.into_iter().partition(|blob| real.contains(&top.join(&blob.name)));
    let mut others: Vec<_> = others
        .into_iter()
        .filter(|blob| {
            let path = top.join(&blob.name);
            OTHER_KINDS.contains(&extension(&path).as_str())
                && !blob.name.contains(".golden/")
                && folders.iter().any(|folder| path.starts_with(folder))
        })
        .collect();
    others.sort_by_key(|blob| (blob.name.matches('/').count(), blob.size));
    let mut bytes = 0;
    wanted.extend(others.into_iter().take(MOST_FILES).take_while(|blob| {
        bytes += blob.size;
        bytes <= MOST_BYTES
    }));

    let mut request = tempfile::tempfile()?;
    request.write_all(
        wanted.iter().map(|blob| format!("{}\n", blob.hash)).collect::<String>().as_bytes(),
    )?;
    request.rewind()?;
    let answer = git(top, &[&"cat-file", &"--batch"], request.into()).map_err(io::Error::other)?;
    let mut answer = &answer[..];
    start_mirror(root)?;
    for Blob { name, size, .. } in wanted {
        // A line that gives the size again, the contents, and a line end.
        let mut contents = vec![0; size];
        answer.skip_until(b'\n')?;
        answer.read_exact(&mut contents)?;
        answer.skip_until(b'\n')?;
        if is_lfs_pointer(&contents) && real.contains(&top.join(&name)) {
            contents =
                git(top, &[&"cat-file", &"--filters", &format!("{commit}:{name}")], Stdio::null())
                    .map_err(io::Error::other)?;
        }
        add_to_mirror(root, &top.join(name), &contents)?;
    }
    // A file that is reached through a link is needed under that name too. One that git lacks is taken as it is now.
    for (path, real) in
        used.iter().zip(&real).filter(|(path, _)| path.is_file() && !mirrored(root, path).exists())
    {
        let contents = fs::read(mirrored(root, real)).or_else(|_| fs::read(path))?;
        add_to_mirror(root, path, &contents)?;
        add_to_mirror(root, real, &contents)?;
    }
    Ok(())
}
