//! Gives the tests of the runtime what the `cartwheel` command gives it: carts from disk, and a time limit.

#[path = "../src/host/watchdog_thread.rs"]
mod watchdog_thread;

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use cartwheel_machine::Tape;
use cartwheel_runtime::session::{Session, SessionSettings};
use cartwheel_runtime::{Cart, CartError, Console, Options};

pub fn load(path: impl AsRef<Path>) -> Result<Cart, cartwheel::Error> {
    cartwheel::Cart::load(path).map(Cart::from)
}

pub fn load_tape(path: impl AsRef<Path>) -> Result<Tape, Box<dyn Error>> {
    Ok(Tape::parse(&path.as_ref().to_string_lossy(), &fs::read(&path)?)?)
}

pub fn console(cart: &Cart, options: Options) -> Result<Console, CartError> {
    let services = watchdog_thread::services(&options.limits)?;
    Ok(Console::new(cart, options, services))
}

pub fn session(
    cart: &Cart,
    options: Options,
    settings: SessionSettings,
) -> Result<Session, CartError> {
    let services = watchdog_thread::services(&options.limits)?;
    Ok(Session::new(cart, options, settings, services))
}

/// The cart with its modules and art as one text, as `cartwheel build` makes it.
#[allow(dead_code, reason = "only the checked heap's tests and the benchmark need it")]
pub fn built_text(cart: &Path) -> Result<String, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let built = folder.path().join("built.lua");
    let mut build = Command::new(env!("CARGO_BIN_EXE_cartwheel"));
    let output = build.arg("build").arg(cart).arg("-o").arg(&built).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(fs::read_to_string(built)?)
}
