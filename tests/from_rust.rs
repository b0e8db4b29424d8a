//! Checking a cart from `cargo test`. The first test is the example in docs/testing.md.

use cartwheel::testing::{assert_golden, assert_suite};
use cartwheel::{Button, Cart, Console, Input, Options};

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
