//! Any bytes as a module, and as a part of a cart's own code, through the analysis of `require` and the
//! linker. Neither is run. What comes out loads whole, compiles, and has no false section.

#![no_main]

use cartwheel::{BuildOptions, Bundle};
use cartwheel_fuzz::scratch_file;
use cartwheel_runtime::Cart;

const START: &[u8] = b"function TIC() exit() end do return end require 'module' ";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    scratch_file("module.lua", bytes);
    // A .tic can hold code that a text cart cannot.
    let bundle_of = |code: &[u8]| {
        let [low, high] = u16::try_from(code.len()).ok()?.to_le_bytes();
        let tic = scratch_file("cart.tic", &[&[5, low, high, 0], code].concat());
        let options = BuildOptions { force: true, ..BuildOptions::default() };
        let bundle = Bundle::new(&cartwheel::load(tic).ok()?, &options).ok()?;
        (!bundle.warnings.iter().any(|it| it.starts_with("the cart fails"))).then_some(bundle)
    };
    let bundle = bundle_of(&[START, bytes].concat()).or_else(|| bundle_of(START)).unwrap();
    assert!(!bundle.warnings.iter().any(|warning| warning.starts_with("the built cart")));

    let built = Cart::from_bytes("built.lua", &bundle.to_lua()).unwrap();
    assert_eq!((built.code().len(), built.warnings.as_slice()), (bundle.code_size(), &[][..]));
    assert!(!built.code().split(|&byte| byte == b'\n').any(|line| line.starts_with(b"-- <")));
});
