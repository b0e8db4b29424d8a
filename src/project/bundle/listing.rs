//! What a build would take, for those who only want to know.

use std::path::Path;
use std::sync::Arc;

use cartwheel_machine::cart::extension;
use cartwheel_machine::text::printable;
use cartwheel_runtime::cart::{Cart, Module};

use super::gather::gather;
use super::{BuildError, Bundle, link};

/// Every module, in the order of their names.
pub(in crate::project) fn modules_of(cart: &Cart) -> Vec<Arc<Module>> {
    gather(cart, &cart.modules.unread()).modules.into_values().collect()
}

/// The modules that are Lua files of the author's.
pub fn lua_modules_of(cart: &Cart) -> Vec<Arc<Module>> {
    let modules = modules_of(cart).into_iter();
    let is_lua_file = |path: &Path| extension(path) == "lua" && path.is_file();
    modules.filter(|module| is_lua_file(module.name.as_ref())).collect()
}

/// Whether all the files that could be modules come to enough, by their sizes alone.
fn may_outgrow_limit(cart: &Cart) -> bool {
    /// Lua spells out the fields that a file of data leaves to their defaults, and a build escapes some bytes.
    const GROWTH_OF_DATA: u64 = 12;
    const GROWTH_OF_LUA: u64 = 2;
    /// For the bundled libraries.
    const SPARE: u64 = 32 << 10;
    let requires = memchr::memmem::find(cart.code(), b"require").is_some();
    let Some(files) = cart.modules.files.as_ref().filter(|_| requires) else { return false };
    let sizes = files.list("", cart.name().as_ref()).into_iter().map(|file| {
        files.size_of(&file) * if file.ends_with(".lua") { GROWTH_OF_LUA } else { GROWTH_OF_DATA }
    });
    cart.code().len() as u64 + SPARE + sizes.sum::<u64>() > Bundle::CODE_LIMIT as u64
}

/// A warning if a project's code, with the modules that a build would take, is more than a cart holds.
pub fn code_size_warning(cart: &Cart) -> Option<String> {
    // Finding the modules would double the time that a small game takes to start.
    if !cart.is_project || !may_outgrow_limit(cart) {
        return None;
    }
    let gathering = gather(cart, &cart.modules.unread());
    let size = link::link(cart.code(), &gathering.modules).len();
    let largest = gathering.modules.values().max_by_key(|module| module.source.len())?;
    (size > Bundle::CODE_LIMIT).then(|| {
        printable(&format!(
            "{}: {}, so it cannot be built; the largest module is {}, at {} bytes",
            cart.name(),
            BuildError::TooMuchCode(size),
            largest.relative,
            largest.source.len()
        ))
    })
}
