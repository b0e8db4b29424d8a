//! Builds Lua 5.3.6 from the `lua-src` crate, with `patches/` applied and `src/lua/c` added.

#[path = "../src/abi.rs"]
mod abi;
mod locate;
mod patches;

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let stock = locate::lua_sources(&out);
    let patched = out.join("lua-patched");
    patches::write_patched(&stock, &patched);
    write_abi_headers(&patched);
    compile(&patched);
    println!("cargo::rustc-check-cfg=cfg(compiles)");
    if can_compile() {
        println!("cargo::rustc-cfg=compiles");
    }
    for folder in ["patches", "src/lua/c", "src/reload/c"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}

fn target_has(property: &str, wanted: &str) -> bool {
    env::var(format!("CARGO_CFG_TARGET_{property}")).is_ok_and(|value| value == wanted)
}

/// Whether `src/lua/compile` makes machine code for the target.
fn can_compile() -> bool {
    let has_back_end = match target_has("FAMILY", "unix") {
        true => target_has("ARCH", "x86_64") || target_has("ARCH", "aarch64"),
        false => target_has("ARCH", "x86_64") && target_has("FAMILY", "windows"),
    };
    has_back_end && target_has("POINTER_WIDTH", "64") && target_has("ENDIAN", "little")
}

fn write_abi_headers(folder: &Path) {
    let defined = [abi::DEFINED, abi::Mark::IN_C, abi::Builtin::IN_C].concat();
    let lines = defined.iter().map(|(name, value)| format!("#define {name} ({value})\n"));
    fs::write(folder.join("abi.h"), String::from_iter(lines)).expect("OUT_DIR is writable");

    let of_compiler = if can_compile() { abi::compiled::CHECKED } else { &[] };
    let checked = [abi::CHECKED, abi::Opcode::IN_C, abi::tag::CHECKED, of_compiler].concat();
    let lines = checked.iter().map(|(in_c, value)| format!("CHECK(({in_c}) == {value});\n"));
    fs::write(folder.join("abi_checks.h"), String::from_iter(lines)).expect("OUT_DIR is writable");
}

fn compile(patched: &Path) {
    let mut build = cc::Build::new();
    build.file("src/lua/c/all.c").include(patched).include("src/lua/c");
    // Carts need `math.pow`, `math.atan2` and `__ipairs`.
    build.define("LUA_COMPAT_5_2", None);
    let is_set = |name| env::var_os(name).is_some();
    for (name, is_wanted) in [
        ("LUA_USE_POSIX", is_set("CARGO_CFG_UNIX")),
        ("CW_ASSERTIONS", is_set("CARGO_FEATURE_CHECKED_HEAP")),
        ("CW_SWITCH_DISPATCH", is_set("CARGO_FEATURE_PORTABLE_DISPATCH")),
        ("CW_COMPILE", can_compile()),
    ] {
        if is_wanted {
            build.define(name, None);
        }
    }
    if target_has("ARCH", "wasm32") {
        add_web_flags(&mut build);
    }
    // Even the quick build plays carts at full speed. Level 1 compiles in half the time of level 2.
    let is_quick_build = env::var("OPT_LEVEL").is_ok_and(|level| level == "0");
    build.opt_level(if is_quick_build { 1 } else { 2 }).warnings(false);
    if !build.get_compiler().is_like_msvc() {
        // A fused multiply-add would round differently from TIC-80.
        build.flag("-ffp-contract=off").flag("-fno-math-errno");
        // ARM's `char` is unsigned, and the x87 unit rounds twice.
        build.flag("-fsigned-char");
        if target_has("ARCH", "x86") {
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
