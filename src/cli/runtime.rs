//! The cartwheel binary that `build --exe` adds a cart to, which may be for another platform.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::{env, io};

use memchr::memmem;

use super::origin;
use crate::host::files::read_limited;
use crate::terminal::Failure;

/// The first line of a built game's help. The binary of every release holds it.
pub const GAME_ABOUT: &str = "A TIC-80 game, played by cartwheel";

/// Held by each binary that reads a game's settings. The last letter says whether it has a window.
static MARK: &[u8] =
    if cfg!(feature = "window") { b"\0cartwheel runtime: W" } else { b"\0cartwheel runtime: H" };

pub struct Runtime {
    pub path: PathBuf,
    bytes: Vec<u8>,
    /// As in [`env::consts::OS`].
    system: &'static str,
}

impl Runtime {
    /// Reads the binary that is named, or else this one.
    pub fn load(named: Option<&Path>) -> Result<Self, Failure> {
        let path = named.map_or_else(env::current_exe, |path| Ok(path.into()));
        let path =
            path.map_err(|cause| Failure::command(format!("cannot find myself: {cause}")))?;
        Self::read(&path).map_err(|cause| {
            Failure::command(format!("cannot use {} as the runtime: {cause}", path.display()))
        })
    }

    fn read(path: &Path) -> io::Result<Self> {
        if !path.is_file() {
            return Err(io::Error::other("there is no such file"));
        }
        let bytes = read_limited(path, 1 << 30, "a program")?;
        let system = match bytes[..] {
            [b'M', b'Z', ..] => "windows",
            [0x7F, b'E', b'L', b'F', ..] => "linux",
            [0xCF, 0xFA, 0xED, 0xFE, ..] | [0xCA, 0xFE, 0xBA, 0xBE, ..] => "macos",
            _ => return Err(io::Error::other("it is no program; if it is an archive, unpack it")),
        };
        if memmem::find(&bytes, GAME_ABOUT.as_bytes()).is_none() {
            return Err(io::Error::other("it is some other program than cartwheel"));
        }
        Ok(Self { path: path.into(), bytes, system })
    }

    /// The last letter of its [`MARK`].
    fn kind(&self) -> Option<u8> {
        // Unhidden, the mark could be left out of this binary, or a part of it be put in again.
        let opening = &black_box(MARK)[..MARK.len() - 1];
        memmem::find(&self.bytes, opening)
            .and_then(|at| self.bytes.get(at + opening.len()).copied())
    }

    pub fn is_headless(&self) -> bool {
        self.kind() == Some(b'H')
    }

    /// Its bytes, without what they tell of the machine on which it was compiled.
    pub fn for_players(&self) -> Vec<u8> {
        let mut blanked = origin::blank_out(&self.bytes);
        if self.system == "macos" {
            renew_page_hashes(&self.bytes, &mut blanked);
        }
        blanked
    }

    /// How a game that is made of this, and named `out`, will fall short.
    pub fn warnings(&self, out: &Path) -> Vec<String> {
        let system = self.system;
        let is_named = |ending| out.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
        let of_name = match (system == "windows", is_named("exe")) {
            _ if is_named("html") || is_named("zip") => {
                Some("this is a program, whatever its name: for a web page, leave out --exe".into())
            }
            (true, false) => Some("Windows runs it only once its name ends in .exe".into()),
            (false, true) => {
                Some(format!("this is a program for {system}, and Windows cannot run it"))
            }
            _ => None,
        };
        let of_age =
            "that cartwheel is an older one, so the game keeps its developer keys and has no icon";
        of_name.into_iter().chain(self.kind().is_none().then(|| of_age.into())).collect()
    }
}

/// macOS ends a program if one of its pages lacks the SHA-256 that the program's signature lists for it. A linker's
/// signature is only that list, at the end of the file, so each changed page's entry can be found and replaced.
fn renew_page_hashes(original: &[u8], changed: &mut [u8]) {
    for page_size in [4 << 10, 16 << 10] {
        for (index, page) in original.chunks_exact(page_size).enumerate() {
            let now = &changed[index * page_size..][..page_size];
            if now == page {
                continue;
            }
            let [old, new] = [page, now].map(hmac_sha256::Hash::hash);
            if let Some(at) = memmem::rfind(changed, &old) {
                changed[at..][..new.len()].copy_from_slice(&new);
            }
        }
    }
}
