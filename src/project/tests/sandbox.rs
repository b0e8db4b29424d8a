//! Which files a cart can reach.

use cartwheel_runtime::cart::ModuleError;

use super::*;
use crate::project::{self, LoadOptions};

const PATH: &str = "?.lua;?/init.lua";

/// A cart in `game`, with modules beside it and files outside.
fn game() -> (TempDir, Cart) {
    let folder = folder(&[
        ("game/cart.lua", CODE.as_bytes()),
        ("game/lib/a.lua", b"\xEF\xBB\xBFreturn 'a'\r\n"),
        ("game/b/init.lua", b"return 'b'"),
        ("game/notes.txt", b"return 'notes'"),
        ("game-2/secret.lua", b"return 'secret'"),
        ("secret.txt", b"1,2,3"),
    ]);
    let cart = project::load(folder.path().join("game/cart.lua")).unwrap();
    (folder, cart)
}

fn source(cart: &Cart, name: &str, path: &str) -> Option<String> {
    cart.modules.find(name, path).ok().map(|module| String::from_utf8_lossy(&module.source).into())
}

#[track_caller]
fn assert_module_refused(cart: &Cart, name: &str, path: &str, words: &str) {
    let result = cart.modules.find(name, path);
    assert!(matches!(&result, Err(ModuleError::Refused(why)) if why.contains(words)), "{result:?}");
}

#[test]
fn modules_come_from_the_folder_and_then_the_bundled_libraries() {
    let (folder, cart) = game();
    for (name, path) in [("lib.a", PATH), ("lib/a", PATH), ("a", "/nowhere/?.lua;./lib/?.lua")] {
        assert_eq!(source(&cart, name, path).unwrap(), "return 'a'\n");
    }
    assert_eq!(source(&cart, "b", PATH).unwrap(), "return 'b'");
    assert!(source(&cart, "vmath", PATH).unwrap().contains("vector3"));
    assert!(cart.files().contains(&folder.path().canonicalize().unwrap().join("game/vmath.lua")));
}

#[test]
fn a_loaded_cart_never_changes() {
    let (folder, cart) = game();
    let before = source(&cart, "b", PATH);
    fs::write(folder.path().join("game/b/init.lua"), "return 'edited'").unwrap();
    assert_eq!(source(&cart.clone(), "b", PATH), before);
}

#[test]
fn no_name_or_search_path_leads_out_or_to_another_kind_of_file() {
    let (folder, cart) = game();
    let absolute = folder.path().join("game-2/?.lua").display().to_string();
    for (name, path) in [
        ("secret", "../game-2/?.lua"),
        ("secret", "lib/../../game-2/?.lua"),
        ("secret", "..\\game-2\\?.lua"),
        ("secret", &absolute),
        ("../game-2/secret", PATH),
        ("notes", "?.txt"),
        ("x", "notes.txt\0?.lua"),
    ] {
        assert_eq!(source(&cart, name, path), None, "{name} in {path}");
    }
    let answer =
        |name| format!("{:?}", cart.modules.find(name, "../game-2/?.lua")).replace(name, "");
    assert_eq!(answer("secret"), answer("absent"));
}

#[test]
fn a_library_folder_is_allowed() {
    let (folder, _) = game();
    let options =
        LoadOptions { libs: vec![folder.path().join("game-2")], ..LoadOptions::default() };
    let cart = project::load_with(folder.path().join("game/cart.lua"), &options).unwrap();
    assert_eq!(source(&cart, "secret", PATH).unwrap(), "return 'secret'");
    assert_eq!(source(&cart, "secret", "../game-2/?.lua").unwrap(), "return 'secret'");
}

#[test]
fn the_module_search_has_limits_that_it_names() {
    let (folder, cart) = game();
    fs::File::create(folder.path().join("game/big.lua")).unwrap().set_len(1 << 32).unwrap();
    assert_module_refused(&cart, "big", PATH, "size limit for a module, 4 MB");
    assert_module_refused(&cart, &"x".repeat(500), "???.lua", "1024 bytes");
    assert_module_refused(&cart, "x", &"?.lua;".repeat(65), "64 entries");
    (0..10_000).for_each(|n| drop(cart.modules.find(&n.to_string(), "?")));
    assert_module_refused(&cart, "one-more", PATH, "10000 module paths");
}

#[cfg(unix)]
mod links_and_devices {
    use std::os::unix::fs::symlink;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_symlink_counts_as_where_it_leads() {
        let (folder, cart) = game();
        let link = |target: &str, name: &str| symlink(target, folder.path().join(name)).unwrap();
        link("lib/a.lua", "game/inside.lua");
        link("../game-2/secret.lua", "game/file.lua");
        link("../game-2", "game/folder");
        link("notes.txt", "game/notes.lua");
        link("loop.lua", "game/loop.lua");
        assert!(source(&cart, "inside", PATH).is_some());
        for name in ["file", "folder.secret", "notes", "loop"] {
            assert_eq!(source(&cart, name, PATH), None, "{name}");
        }
        let answer =
            |name| format!("{:?}", cart.modules.find(name, "folder/?.lua")).replace(name, "");
        assert_eq!(answer("secret"), answer("absent"));

        link("game/cart.lua", "shortcut.lua");
        let linked = project::load(folder.path().join("shortcut.lua")).unwrap();
        assert!(source(&linked, "b", PATH).is_some() && source(&linked, "game.b", PATH).is_none());
    }

    #[test]
    fn pipes_devices_and_disguised_files_are_not_read() {
        let (folder, cart) = game();
        let path = |name: &str| folder.path().join("game").join(name);
        let made = Command::new("mkfifo").args([path("pipe.lua"), path("pipe.csv")]).status();
        assert!(made.unwrap().success());
        symlink("/dev/zero", path("device.csv")).unwrap();
        symlink("../secret.txt", path("disguised.csv")).unwrap();

        assert_module_refused(&cart, "pipe", PATH, "a pipe or a device");
        assert_refused(project::load(path("pipe.lua")), "a pipe or a device");
        for (map, words) in [
            ("pipe", "a pipe"),
            ("device", "outside the cart's project"),
            ("disguised", "not a map"),
        ] {
            fs::write(path("art.lua"), format!("-- map: {map}.csv\n{CODE}")).unwrap();
            assert_refused(project::load(path("art.lua")), words);
        }
    }
}
