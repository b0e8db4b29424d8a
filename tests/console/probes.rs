//! Nothing that a cart can see comes from the C library, the processor or the pointer size.
//! `.ci/platforms` runs these on each of several.

use std::fs;
use std::path::Path;

use cartwheel_runtime::Options;

use super::{play, run};
use crate::host;

fn traces_as_expected(probe: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/probes").join(probe);
    let cart = host::load(path.with_extension("lua")).unwrap();
    // An emulated processor can be slower than the time limit allows.
    let mut options = Options::default();
    options.limits.timeout = None;
    let traced = play(&mut host::console(&cart, options).unwrap(), 1);
    assert_eq!(traced + "\n", fs::read_to_string(path.with_extension("trace")).unwrap());
}

#[test]
fn the_library_is_that_of_the_first_release() {
    traces_as_expected("library");
}

#[test]
fn maths_is_correctly_rounded() {
    traces_as_expected("maths");
}

#[test]
fn numbers_are_written_and_read_as_glibc_does() {
    traces_as_expected("numerals");
}

#[test]
fn floats_that_fit_no_integer_draw_as_on_x86() {
    traces_as_expected("arguments");
}

/// On 32 bits a string's pointer fills half of a value, and the rest is whatever was there before.
#[test]
fn equal_strings_are_equal_whatever_their_registers_held() {
    let traced = run("local a, b = -1, 1 << 40
        a = ('x'):rep(2)
        b = ('xx'):lower()
        local c, d = -1, 1 << 40
        c = a .. 'y'
        d = 'xxy'
        trace(a == b and c == d and c == 'xxy' and a ~= c)");
    assert_eq!(traced, "true");
}

#[test]
fn the_collector_looks_the_same_on_every_platform() {
    traces_as_expected("collector");
}

/// The trace is from before tables had any short way to grow or to be measured.
#[test]
fn tables_keep_luas_own_length_and_order() {
    traces_as_expected("tables");
}
