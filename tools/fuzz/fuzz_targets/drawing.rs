//! Drawing calls with any arguments, over video memory in any state. None may panic, or take
//! seconds.

#![no_main]

use std::time::{Duration, Instant};

use cartwheel::{Cart, Console, Input, Options};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Each call, and the fewest and most arguments that it uses.
const CALLS: [(&str, usize, usize); 25] = [
    ("cls", 0, 1),
    ("clip", 4, 4),
    ("pix", 2, 3),
    ("line", 5, 5),
    ("rect", 5, 5),
    ("rectb", 5, 5),
    ("circ", 4, 4),
    ("circb", 4, 4),
    ("elli", 5, 5),
    ("ellib", 5, 5),
    ("tri", 7, 7),
    ("trib", 7, 7),
    ("ttri", 12, 17),
    ("textri", 12, 14),
    ("paint", 3, 4),
    ("spr", 0, 9),
    ("map", 0, 8),
    ("mget", 2, 2),
    ("mset", 3, 3),
    ("fget", 2, 2),
    ("fset", 3, 3),
    ("print", 1, 7),
    ("font", 1, 9),
    ("vbank", 1, 1),
    ("sync", 0, 3),
];

const ODD_VALUES: [&str; 18] = [
    "nil",
    "true",
    "false",
    "0/0",
    "1/0",
    "-1/0",
    "1e300",
    "-1e38",
    "1e-9",
    "2^31-1",
    "-2^31",
    "2^24",
    "32767",
    "math.mininteger",
    "{}",
    "{0,3,'7',300}",
    "'12'",
    "'Hi,\\n\\255 there'",
];

/// The start and size of the video registers, the sheets and map, and the system font.
const MEMORY: [(u32, u32); 3] = [(0x3FF0, 16), (0x4000, 0xBF80), (0x14604, 2048)];

fn argument(data: &mut Unstructured) -> Result<String> {
    Ok(match data.int_in_range(0..=6)? {
        0 | 1 => data.int_in_range(-2..=17)?.to_string(),
        2 => data.int_in_range(-300..=500)?.to_string(),
        3 => (f64::from(data.arbitrary::<i16>()?) / 64.0).to_string(),
        4 => data.arbitrary::<i32>()?.to_string(),
        5 => format!("{}*2.0^{}", data.arbitrary::<i8>()?, data.arbitrary::<i8>()?),
        _ => data.choose(&ODD_VALUES)?.to_string(),
    })
}

fn statement(data: &mut Unstructured) -> Result<String> {
    if data.ratio(1, 5)? {
        let (start, size) = *data.choose(&MEMORY)?;
        let offset = data.int_in_range(0..=size - 1)?;
        let (value, count) = (data.arbitrary::<u8>()?, data.int_in_range(1..=size - offset)?);
        return Ok(format!("memset({}, {value}, {count})\n", start + offset));
    }
    let (name, fewest, most) = *data.choose(&CALLS)?;
    let arguments = (0..data.int_in_range(fewest..=most)?).map(|_| argument(data));
    let arguments: Vec<String> =
        [Ok(name.into())].into_iter().chain(arguments).collect::<Result<_>>()?;
    Ok(format!("pcall({})\n", arguments.join(", ")))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut data = Unstructured::new(bytes);
    let next = || (!data.is_empty()).then(|| statement(&mut data).ok()).flatten();
    let body: String = std::iter::from_fn(next).take(32).collect();
    let cart = Cart::from_bytes("a.lua", format!("function TIC()\n{body}end").as_bytes()).unwrap();
    let started = Instant::now();
    if let Err(error) = Console::new(&cart, Options::default()).unwrap().tick(&Input::default()) {
        panic!("{error}\n{body}");
    }
    assert!(started.elapsed() < Duration::from_secs(3), "too slow:\n{body}");
});
