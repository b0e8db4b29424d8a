//! Giving coverage all of a game's code, and not only that which some test reaches.

use cartwheel_runtime::lua::Source;
use cartwheel_runtime::lua::covering::CoveredChunk;
use cartwheel_runtime::{Cart, Coverage};

use crate::project::lua_modules_of;

/// Adds the cart and each module that a build would take, as not run yet. Gives the coverage, for a console.
pub(super) fn covering(coverage: Option<&Coverage>, cart: &Cart) -> Option<Coverage> {
    let coverage = coverage?;
    let is_new = coverage.0.lock().listed_carts.insert(cart.name().into());
    if is_new {
        CoveredChunk::add(Source::Cart(cart.clone()), coverage);
        for module in lua_modules_of(cart) {
            CoveredChunk::add(Source::Module(module), coverage);
        }
    }
    Some(coverage.clone())
}
