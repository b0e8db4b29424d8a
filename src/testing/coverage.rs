//! Giving coverage all of a game's code, and not only that which some test reaches.

use std::sync::Arc;

use crate::cart::encoding::decode_lua;
use crate::cart::{MODULE_LIMIT, Module};
use crate::files::read_limited;
use crate::lua::Source;
use crate::lua::covering::CoveredChunk;
use crate::project::modules_of;
use crate::{Cart, Coverage};

/// Adds the cart and each module that a build would take, as not run yet. Gives the coverage, for a console.
pub(super) fn covering(coverage: Option<&Coverage>, cart: &Cart) -> Option<Coverage> {
    let coverage = coverage?;
    let is_new = coverage.0.lock().listed_carts.insert(cart.name().into());
    if is_new {
        CoveredChunk::add(Source::Cart(cart.clone()), coverage);
        for path in modules_of(cart) {
            let Ok(bytes) = read_limited(&path, MODULE_LIMIT, "a module") else { continue };
            let (name, source) = (path.display().to_string(), decode_lua(&bytes));
            let module = Module { relative: name.clone(), name, source, warning: None };
            CoveredChunk::add(Source::Module(Arc::new(module)), coverage);
        }
    }
    Some(coverage.clone())
}
