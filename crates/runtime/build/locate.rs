//! Finds the folder in which the `lua-src` crate keeps Lua 5.3.
//!
//! The crate tells that only to a C compiler. So a child process asks it to build Lua with this
//! very program as the compiler, which notes the folder that it is given and gives up.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

const ANSWER_FILE: &str = "CARTWHEEL_LUA_FOLDER_FILE";

/// The folder. In the child processes this plays their part and never returns.
pub fn lua_sources(out: &Path) -> PathBuf {
    if let Some(answer) = env::var_os(ANSWER_FILE) {
        play_child(Path::new(&answer));
    }
    let this = env::current_exe().expect("the build script has a path");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    let answer = out.join("lua-folder.txt");
    let child = Command::new(&this)
        .env(ANSWER_FILE, &answer)
        .env(format!("CC_{target}"), &this)
        .env_remove("RUSTC_WRAPPER")
        .output()
        .expect("the build script can run itself");
    match fs::read_to_string(&answer) {
        Ok(folder) => folder.into(),
        Err(_) => panic!("cannot find lua-src: {}", String::from_utf8_lossy(&child.stderr)),
    }
}

fn play_child(answer: &Path) -> ! {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if arguments.is_empty() {
        // This fails, as the compiler compiles nothing.
        let _ = lua_src::Build::new().try_build(lua_src::Lua53);
    } else if let Some(folder) = arguments.iter().find(|a| Path::new(a).join("lua.h").exists()) {
        fs::write(answer, folder).expect("OUT_DIR is writable");
    }
    exit(1)
}
