//! The Rust API that is promised: all that the manual and the crate's front page show. These two programs were
//! written against a release, so they are never edited to make them compile.

use cartwheel::testing::{assert_golden, assert_suite};
use cartwheel::{Button, Cart, Console, Event, Input, Options};

#[test]
fn the_ball_rolls_right() -> Result<(), Box<dyn std::error::Error>> {
    let cart = Cart::load("tests/rust_example/ball.lua")?;
    let mut console = Console::new(&cart, Options::default())?;
    for _ in 0..30 {
        console.tick(&Input::default().with(Button::RIGHT))?;
    }
    assert_golden(console.picture(), "tests/rust_example/rolled.png");
    Ok(())
}

#[test]
fn a_console_ticks_traces_and_is_restored() -> Result<(), Box<dyn std::error::Error>> {
    let code = b"x = 0 function TIC() if btn(3) then x = x + 1 end trace(x) end";
    let mut console = Console::new(&Cart::from_bytes("walk.lua", code)?, Options::default())?;
    console.tick(&Input::default().with(Button::RIGHT))?;
    assert_eq!(console.take_events(), [Event::Trace(b"1".to_vec())]);

    let before = console.snapshot();
    console.tick(&Input::default())?;
    console.restore(&before);
    assert_eq!(console.frame(), 1);
    Ok(())
}

#[test]
#[should_panic(expected = "a_test.lua:1: expected 2, got 1")]
fn a_suite_with_a_failure_panics() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a_test.lua"), "assert_eq(1, 2)").unwrap();
    assert_suite(folder.path());
}

#[test]
#[should_panic(expected = "there is no test")]
fn a_suite_with_no_test_panics() {
    assert_suite(tempfile::tempdir().unwrap().path());
}
