//! Packing the modules that were made from data, which repeat themselves: an object takes 130 bytes as Lua, and 20 packed.
//!
//! It is LZ77 in printable characters. A match is [`MARK`], two digits for its distance and one for its length. The cart
//! unpacks the very text that it would have read from disk, and makes no table or function on the way, so it plays the same.

use rustc_hash::FxHashMap;

const MARK: u8 = b'`';
/// The digits end just before the backslash.
const FIRST_DIGIT: u8 = b'(';
const BASE: usize = 52;
/// A distance of 0 stands for the mark itself.
const FARTHEST: usize = BASE * BASE - 1;
const SHORTEST: usize = 5;
/// Lengths go up by one as far as this, and then by [`LONG_STEP`].
const EXACT_LENGTHS: usize = 40;
const LONG_STEP: usize = 12;
/// How many earlier places are tried for each match.
const TRIES: usize = 24;

/// What the searcher of a cart with packed modules needs, taken before the cart's code can change it.
pub(super) const LOCALS: &str = "local find, sub, byte = string.find, string.sub, string.byte\n";

/// Turns `packed` into `source`. Only the last few kilobytes are copied at each step.
pub(super) const UNPACK: &[u8] = br#"
if packed then
  local recent, at = "", 1
  source = ""
  while true do
    local mark = find(packed, "`", at, true)
    if not mark then break end
    local high, low, length = byte(packed, mark + 1, mark + 3)
    local distance = (high - 40) * 52 + low - 40
    length = length < 80 and length - 35 or 45 + (length - 80) * 12
    recent = recent .. sub(packed, at, mark - 1)
    recent = recent .. (distance == 0 and "`" or sub(recent, -distance, #recent - distance + length))
    if #recent > 6000 then source, recent = source .. sub(recent, 1, -2705), sub(recent, -2704) end
    at = mark + 4
  end
  source = source .. recent .. sub(packed, at)
end"#;

/// The digit for the longest match that is at most `length`, and the length of that.
fn length_digit(length: usize) -> (usize, usize) {
    match (length - SHORTEST).checked_sub(EXACT_LENGTHS) {
        None => (length - SHORTEST, length),
        Some(over) => {
            let steps = (over / LONG_STEP).min(BASE - 1 - EXACT_LENGTHS);
            (EXACT_LENGTHS + steps, SHORTEST + EXACT_LENGTHS + steps * LONG_STEP)
        }
    }
}

pub(super) fn pack(text: &[u8]) -> Vec<u8> {
    let mut places = FxHashMap::<&[u8], Vec<usize>>::default();
    let (mut packed, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let earlier = text.get(at..at + SHORTEST).and_then(|start| places.get(start));
        let near = earlier
            .into_iter()
            .flatten()
            .rev()
            .take(TRIES)
            .take_while(|&&from| at - from <= FARTHEST);
        // Other characters stay whole, so that a text cart is still UTF-8.
        let length_from = |from: usize| {
            let pairs = text[from..at].iter().zip(&text[at..]).take(256);
            pairs.take_while(|(old, new)| old == new && new.is_ascii()).count()
        };
        let best = near.map(|&from| (length_from(from), from)).max();
        let mut write_match = |distance: usize, length: usize| {
            packed.push(MARK);
            packed.extend(
                [distance / BASE, distance % BASE, length].map(|it| FIRST_DIGIT + it as u8),
            );
        };
        let taken = match best {
            Some((length @ SHORTEST.., from)) => {
                let (digit, length) = length_digit(length);
                write_match(at - from, digit);
                length
            }
            _ if text[at] == MARK => {
                write_match(0, 0);
                1
            }
            _ => {
                packed.push(text[at]);
                1
            }
        };
        for (place, start) in (at..at + taken).zip(text[at..].windows(SHORTEST)) {
            places.entry(start).or_default().push(place);
        }
        at += taken;
    }
    packed
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn lua_unpacks_what_was_packed(
            words in prop::collection::vec("[a-c`é\n]{0,9}|.{0,300}", 1..12),
            order in prop::collection::vec(any::<prop::sample::Index>(), 0..400),
        ) {
            let text = String::from_iter(order.iter().map(|index| index.get(&words).as_str()));
            let packed = String::from_utf8(pack(text.as_bytes())).unwrap();
            let code = [LOCALS.as_bytes(), b"local packed, source = ...", UNPACK, b" return source"].concat();
            prop_assert_eq!(mlua::Lua::new().load(code).call::<String>(packed).unwrap(), text);
        }
    }
}
