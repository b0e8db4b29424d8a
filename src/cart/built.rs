//! Recognising a cart into which `build` has put modules.
//!
//! Such a cart makes one function, a searcher for those modules, before any of its own. Functions
//! are numbered as they are made, and their numbers order `pairs`. So the VM starts counting that
//! much lower, and the cart plays as its source did.

use memchr::memmem;

use super::tokens::code_tokens;

/// What a build puts before the first statement, and after the last.
pub(crate) const OPENING: &[u8] = b"goto cartwheel_modules ::cartwheel_start:: do ";
pub(crate) const ENDING: &[u8] = b"end end goto cartwheel_start\n";

/// How often modules were built into `code`. Comments and spacing make no difference.
pub(crate) fn times_built(code: &[u8]) -> u8 {
    let mut rest = code_tokens(code);
    let mut skips_opening =
        || code_tokens(OPENING).all(|wanted| rest.next().is_some_and(|it| it.text == wanted.text));
    let openings = (0..).take_while(|_| skips_opening()).count();
    if openings == 0 {
        return 0;
    }
    // A module may itself be a built cart, and then its string holds an ending. Released versions count
    // those too, and the count decides the order of `pairs`, so it must stay.
    let strings = code_tokens(code).filter(|token| token.inside().is_some());
    let in_modules = strings.map(|text| memmem::find_iter(text.text, ENDING.trim_ascii()).count());
    (openings + in_modules.sum::<usize>()).try_into().unwrap_or(u8::MAX)
}
