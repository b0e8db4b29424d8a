//! The console through the library: TIC-80's behaviour, repeatability, reloading and rewind.

mod clock;
mod collector;
mod compiled;
mod conformance;
mod corners;
mod errors;
mod every_way;
mod frameless;
mod interpreter;
mod keep;
mod keep_built;
mod keep_identity;
mod keep_libraries;
mod live_constants;
mod looking;
mod memory;
mod probes;
mod properties;
mod random_carts;
mod reload_cases;
mod reload_jam;
// Its random edits are there to provoke faults that only the checked heap shows.
#[cfg(feature = "checked-heap")]
mod reload_oracle;
mod repeatable;
mod rewind;
mod searching;
mod waiting_loops;

use cartwheel_machine::Input;
use cartwheel_runtime::{Cart, CartError, Console, Event, Options};

use crate::host;

fn cart(code: &str) -> Cart {
    Cart::from_bytes("game.lua", code.as_bytes()).unwrap()
}

fn boot(cart: &Cart) -> Console {
    let options = Options { reloadable: true, sound: true, ..Options::default() };
    host::console(cart, options).unwrap()
}

/// The traces since the last call, a line each.
fn traces(console: &mut Console) -> String {
    let messages = console.take_events().into_iter().filter_map(|event| match event {
        Event::Trace(message) => Some(String::from_utf8(message).unwrap()),
        _ => None,
    });
    messages.collect::<Vec<_>>().join("\n")
}

/// Plays without input, and returns the traces.
fn play(console: &mut Console, frames: usize) -> String {
    for _ in 0..frames {
        console.tick(&Input::default()).unwrap_or_else(|error| panic!("{error}"));
    }
    traces(console)
}

/// What a top level traces.
fn run(code: &str) -> String {
    play(&mut boot(&cart(&format!("{code}\nfunction TIC() end"))), 1)
}

fn first_error(code: &str) -> CartError {
    let mut console = boot(&cart(code));
    (0..10).find_map(|_| console.tick(&Input::default()).err()).expect("the cart should fail")
}
