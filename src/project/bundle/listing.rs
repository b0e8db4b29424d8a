//! What a build would take, for those who only want to know.

use std::path::Path;
use std::sync::Arc;

use super::gather::gather;
use super::{BuildError, Bundle, link};
use crate::Cart;
use crate::cart::{Module, extension};
use crate::text::printable;

/// The modules that are Lua files of the author's.
pub fn lua_modules_of(cart: &Cart) -> Vec<Arc<Module>> {
    let modules = gather(cart, &cart.modules().unread()).modules.into_values();
    let is_lua_file = |path: &Path| extension(path) == "lua" && path.is_file();
    modules.filter(|module| is_lua_file(module.name.as_ref())).collect()
}

impl Cart {
    /// A warning if the code, with the modules that a build would take, is more than a cart holds.
    /// It reads all of those modules.
    pub fn code_size_warning(&self) -> Option<String> {
        memchr::memmem::find(self.code(), b"require")?;
        let gathering = gather(self, &self.modules().unread());
        let size = link::link(self.code(), &gathering.modules).len();
        let largest = gathering.modules.values().max_by_key(|module| module.source.len())?;
        (size > Bundle::CODE_LIMIT).then(|| {
            printable(&format!(
                "{}: {}, so it cannot be built; the largest module is {}, at {} bytes",
                self.name(),
                BuildError::TooMuchCode(size),
                largest.relative,
                largest.source.len()
            ))
        })
    }
}
