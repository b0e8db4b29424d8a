//! Recognising a cart that `build` has made.
//!
//! One with modules makes one function, a searcher for those modules, before any of its own. Functions
//! are numbered as they are made, and their numbers order `pairs`. So the VM starts counting that
//! much lower, and the cart plays as its source did.

use cartwheel_machine::cart::header::opening_tags;
use cartwheel_machine::cart::stamp;
use cartwheel_machine::cart::tags::BUILT_IN;
use cartwheel_machine::cart::tokens::code_tokens;
use memchr::memmem;

/// What a build puts before the first statement, and after the last.
pub const OPENING: &[u8] = b"goto cartwheel_modules ::cartwheel_start:: do ";
pub const ENDING: &[u8] = b"end end goto cartwheel_start\n";

/// How often modules were built into `code`. Comments and spacing make no difference.
pub fn times_built(code: &[u8]) -> u8 {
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

/// Whether `build` wrote this text, in this release or an earlier one.
pub fn is_build(text: &[u8]) -> bool {
    stamp::is_on_lua(text)
        || times_built(text) > 0
        || opening_tags(text).iter().any(|tag| tag.value.ends_with(BUILT_IN))
}

/// The names under which modules were built into `code`.
pub fn names_built_in(code: &[u8]) -> Vec<String> {
    if times_built(code) == 0 {
        return Vec::new();
    }
    let tokens: Vec<_> = code_tokens(code).collect();
    let label =
        tokens.windows(2).position(|it| it[0].text == b"::" && it[1].text == b"cartwheel_modules");
    let tests = tokens[label.unwrap_or(tokens.len())..].windows(3);
    let names = tests.filter(|it| it[0].text == b"name" && it[1].text == b"==");
    names
        .filter_map(|it| Some(String::from_utf8_lossy(it[2].inside()?).replace("\\\\", "\\")))
        .collect()
}
