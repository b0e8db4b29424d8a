//! The console through the library: TIC-80's behaviour, repeatability, reloading and rewind.

mod clock;
mod collector;
mod compiled;
mod conformance;
mod corners;
mod errors;
mod interpreter;
mod keep;
mod keep_identity;
mod live_constants;
mod looking;
mod memory;
mod probes;
mod properties;
mod reload_cases;
mod repeatable;
mod rewind;
mod waiting_loops;

use cartwheel::{Cart, CartError, Console, Event, Input, Options};

fn cart(code: &str) -> Cart {
    Cart::from_bytes("game.lua", code.as_bytes()).unwrap()
}

fn boot(cart: &Cart) -> Console {
    let mut options = Options::default();
    (options.reloadable, options.sound) = (true, true);
    Console::new(cart, options).unwrap()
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
