//! Which of the author's files a build would take, for those who only want to know.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::gather::gather;
use super::trial::Trial;
use crate::Cart;
use crate::cart::extension;

/// The Lua files on disk that a build of `cart` would take as modules, by the paths that errors give.
pub fn modules_of(cart: &Cart) -> Vec<PathBuf> {
    // A cart that cannot start still has the modules that its code names.
    let _ = Trial::run(cart);
    let modules = gather(cart, &mut Vec::new());
    let paths: BTreeSet<_> = modules.values().map(|module| PathBuf::from(&module.name)).collect();
    paths.into_iter().filter(|path| extension(path) == "lua" && path.is_file()).collect()
}
