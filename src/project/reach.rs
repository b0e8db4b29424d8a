//! How far a cart's tags reach: through its own project, and never through the whole of a home folder.

use std::env;
use std::path::{Path, PathBuf};

use crate::host::paths;

#[derive(Clone, Debug)]
pub(super) struct Reach {
    /// With its links followed.
    pub root: PathBuf,
    /// Whether only the files in `root` itself count, and none in its folders.
    pub is_flat: bool,
}

impl Reach {
    /// The project of a cart in `folder`: the git work tree that holds it, or else the folder above.
    pub(super) fn of_project(folder: &Path) -> Self {
        let (own, home) = (paths::real(folder), home());
        let work_tree = own.ancestors().find(|folder| folder.join(".git").exists());
        let mut wider = work_tree.into_iter().chain(own.parent());
        match wider.find(|root| !is_too_wide(root, &home)) {
            Some(root) => Self::of_whole_folder(root),
            None => Self::of_own_folder(&own),
        }
    }

    /// The folder of a cart, where its modules are.
    pub(super) fn of_own_folder(folder: &Path) -> Self {
        let root = paths::real(folder);
        Self { is_flat: is_too_wide(&root, &home()), root }
    }

    /// A folder that the user has opened, or one within a project.
    pub(super) fn of_whole_folder(folder: &Path) -> Self {
        Self { root: paths::real(folder), is_flat: false }
    }

    /// `path` is absolute, and its links are not followed here.
    pub(super) fn holds(&self, path: &Path) -> bool {
        match self.is_flat {
            true => path == self.root || path.parent() == Some(&self.root),
            false => path.starts_with(&self.root),
        }
    }

    /// The end of a message about something that it does not hold.
    pub(super) fn refusal(&self) -> String {
        match self.is_flat {
            true => {
                "a cart that lies in the home folder or above it reaches only the files beside it; \
                     move the game to a folder of its own"
                    .into()
            }
            false => format!("it is outside the cart's project, {}", self.root.display()),
        }
    }
}

fn home() -> PathBuf {
    env::home_dir().map(|home| paths::real(&home)).unwrap_or_default()
}

fn is_too_wide(folder: &Path, home: &Path) -> bool {
    folder.parent().is_none() || home.starts_with(folder)
}
