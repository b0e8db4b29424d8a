//! Random calls with wild arguments never panic, and never draw outside the clip rectangle.

use cartwheel_runtime::Options;

use super::{cart, play};
use crate::host;

const WILD_CALLS: &str = "
    local wild = { 0, 1, -1, 2, 7, 8, 15, 16, 63, 135, 136, 239, 240, 255, 256, 511, 512, 32767, 32768, -32768, 0x17fff,
      0x18000, 1e6, -1e6, 2^31 - 1, -2^31, 2^31, 2^63, 1e300, 0.5, -0.5, 1/0, -1/0, 0/0, math.mininteger, true, false,
      'text\\n\\255', '12', 'C-4', 'A#\\255', {}, { 1, 2, 300, 'x' } }
    local function call_wildly(names)
      for _ = 1, 1500 do
        local arguments, count = {}, math.random(0, math.random(18))
        for i = 1, count do arguments[i] = math.random(3) == 1 and wild[math.random(#wild)] or math.random(-9, 150) end
        pcall(_G[names[math.random(#names)]], table.unpack(arguments, 1, count))
      end
    end
    local drawing = { 'cls', 'pix', 'line', 'rect', 'rectb', 'circ', 'circb', 'elli', 'ellib', 'tri', 'trib', 'ttri',
      'textri', 'paint', 'print', 'font', 'spr', 'map' }
    for address = 0x4000, 0x14003 do poke(address, math.random(0, 255)) end";

fn play_seeds(code: &str) -> Vec<String> {
    let traced = |seed| {
        let mut options = Options::default();
        (options.setup.seed, options.sound) = (seed, true);
        options.limits.timeout = None;
        play(&mut host::console(&cart(&format!("{WILD_CALLS}\n{code}")), options).unwrap(), 12)
    };
    (1..=4).map(traced).collect()
}

#[test]
fn random_calls_never_panic() {
    let traced = play_seeds(
        "local others = { 'clip', 'vbank', 'mget', 'mset', 'fget', 'fset', 'peek', 'peek1', 'peek2', 'peek4', 'poke', 'poke1',
          'poke2', 'poke4', 'memcpy', 'memset', 'pmem', 'sync', 'btn', 'btnp', 'key', 'keyp', 'mouse', 'sfx', 'music', 'fft' }
        function TIC()
          call_wildly(others)
          for _ = 1, 6 do poke(math.random(0x13ffc, 0x13fff), math.random(0, 255)) end
          clip() poke(0x3ffc, math.random(0, 15))
          call_wildly(drawing)
          trace('done')
        end",
    );
    assert_eq!(traced, vec![["done"; 12].join("\n"); 4]);
}

#[test]
fn nothing_is_drawn_outside_the_clip() {
    let traced = play_seeds(
        "function TIC()
          local left, top, width, height = math.random(0, 99), math.random(0, 60), math.random(99), math.random(60)
          clip() cls(0) clip(left, top, width, height)
          call_wildly(drawing)
          cls(0)
          for address = 0, 0x3fbf do assert(peek(address) == 0, address) end
          trace('done')
        end",
    );
    assert_eq!(traced, vec![["done"; 12].join("\n"); 4]);
}
