//! Where the sources come from, for the workflow of a new game; and where they are compiled, so that
//! `cartwheel build --exe` can take those folders out of a game. `src/cli/origin.rs` reads the record.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The git URL, the commit and the folders, with a unit separator between them.
pub fn record(sources: &Path, out: &Path) -> String {
    let given = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let url = given("CARTWHEEL_GIT").or_else(|| url(sources)).and_then(|url| public(&url));
    let commit = given("CARTWHEEL_REV").or_else(|| commit(sources));
    let commit = commit.filter(|hash| hash.bytes().all(|digit| digit.is_ascii_hexdigit()));

    let cargo = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or(env::home_dir().map(|home| home.join(".cargo")));
    let rustc = env::var("RUSTC").unwrap_or_default();
    // Each is long enough not to be a part of some other text.
    let folders = [
        cargo.as_ref().map(|cargo| cargo.join("registry")),
        cargo.as_ref().map(|cargo| cargo.join("git")),
        output(Command::new(rustc).arg("--print=sysroot"))
            .map(|root| Path::new(&root).join("lib").join("rustlib")),
        out.ancestors().nth(3).map(Path::to_owned),
        Some(sources.join("src")),
        Some(sources.join("crates")),
    ];
    let folders = folders.into_iter().flatten().map(|folder| folder.display().to_string());
    let fields: Vec<_> =
        [url, commit].map(Option::unwrap_or_default).into_iter().chain(folders).collect();
    fields.join("\x1f")
}

fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().into())
}

/// The sources may lie within some other project's repository, which is not asked.
pub fn git(sources: &Path, arguments: &[&str]) -> Option<String> {
    sources
        .join(".git")
        .exists()
        .then(|| output(Command::new("git").arg("-C").arg(sources).args(arguments)))?
}

pub fn commit(sources: &Path) -> Option<String> {
    // `cargo package` writes this file.
    match fs::read_to_string(sources.join(".cargo_vcs_info.json")) {
        Ok(info) => Some(info.split_once("\"sha1\"")?.1.split('"').nth(1)?.into()),
        Err(_) => git(sources, &["rev-parse", "HEAD"]),
    }
}

pub fn url(sources: &Path) -> Option<String> {
    let origin = git(sources, &["config", "remote.origin.url"])?;
    // `cargo install --git` clones from a copy of its own, which knows where it was fetched from.
    match fs::read_to_string(Path::new(origin.trim_start_matches("file://")).join("FETCH_HEAD")) {
        Ok(fetched) => Some(fetched.lines().next()?.split_whitespace().last()?.into()),
        Err(_) => Some(origin),
    }
}

/// The URL as anyone can fetch it, without a user's name or token. A folder has none.
pub fn public(url: &str) -> Option<String> {
    let (host, path) = match url.split_once("://") {
        Some(("https" | "ssh", rest)) => rest.split_once('/')?,
        None if url.contains('@') => url.split_once(':')?,
        _ => return None,
    };
    let host = host.rsplit('@').next()?;
    let host = if url.starts_with("https") { host } else { host.split(':').next()? };
    let url = format!("https://{host}/{path}");
    url.chars().all(|c| c.is_ascii_alphanumeric() || ":/._~-".contains(c)).then_some(url)
}
