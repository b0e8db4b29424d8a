//! Builds Lua 5.3.6 from the `lua-src` crate, with `patches/` applied and `src/lua/c` added.

mod locate;
mod patches;

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let stock = locate::lua_sources(&out);
    let patched = out.join("lua-patched");
    patches::write_patched(&stock, &patched);
    compile(&patched);
    println!("cargo::rustc-check-cfg=cfg(compiles)");
    if can_compile() {
        println!("cargo::rustc-cfg=compiles");
    }
    for folder in ["patches", "src/lua/c", "src/reload/c"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}

/// Whether `src/lua/compile` makes machine code for the target.
fn can_compile() -> bool {
    let is = |name, value| env::var(format!("CARGO_CFG_TARGET_{name}")).is_ok_and(|it| it == value);
    is("ARCH", "x86_64") && is("POINTER_WIDTH", "64") && is("FAMILY", "unix")
}

fn is_for_web() -> bool {
    env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32")
}

fn compile(patched: &Path) {
    let mut build = cc::Build::new();
    build.file("src/lua/c/all.c").include(patched).include("src/lua/c");
    // Carts need `math.pow`, `math.atan2` and `__ipairs`.
    build.define("LUA_COMPAT_5_2", None);
    if env::var_os("CARGO_CFG_UNIX").is_some() {
        build.define("LUA_USE_POSIX", None);
    }
    if env::var_os("CARGO_FEATURE_CHECKED_HEAP").is_some() {
        build.define("CW_ASSERTIONS", None);
    }
    if env::var_os("CARGO_FEATURE_PORTABLE_DISPATCH").is_some() {
        build.define("CW_SWITCH_DISPATCH", None);
    }
    if can_compile() {
        build.define("CW_COMPILE", None);
    }
    if is_for_web() {
        add_web_flags(&mut build);
    }
    // Even debug builds play carts at full speed.
    build.opt_level(2).warnings(false);
    if !build.get_compiler().is_like_msvc() {
        // A fused multiply-add would round differently from TIC-80.
        build.flag("-ffp-contract=off").flag("-fno-math-errno");
        // ARM's `char` is unsigned, and the x87 unit rounds twice.
        build.flag("-fsigned-char");
        if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86") {
            build.flag("-msse2").flag("-mfpmath=sse");
        }
        // These keep each instruction's own dispatch jump, and values in two separate stores.
        for flag in ["-fno-crossjumping", "-fno-gcse", "-fno-tree-slp-vectorize"] {
            build.flag_if_supported(flag);
        }
        build.flag_if_supported("-fno-semantic-interposition");
    }
    build.compile("cartwheel_lua");
}

/// Needs Clang, and wasi-libc where Debian puts it, for its headers and string functions.
fn add_web_flags(build: &mut cc::Build) {
    build.include("src/lua/c/wasm").flag("-isystem/usr/include/wasm32-wasi");
    // A unit of its own, as LLVM declares these functions itself in one that calls `setjmp`.
    build.file("src/lua/c/wasm/jumps.c");
    build.define("__wasi__", None).define("_WASI_EMULATED_SIGNAL", None);
    // WebAssembly has no computed goto.
    build.define("CW_SWITCH_DISPATCH", None);
    build.flags(["-msimd128", "-mexception-handling", "-mllvm", "-wasm-enable-sjlj"]);
    println!("cargo::rustc-link-search=native=/usr/lib/wasm32-wasi");
    println!("cargo::rustc-link-lib=static:-bundle=c");
}
