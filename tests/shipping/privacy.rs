//! A cart reaches only its own project, and a built game tells nothing of its author's disk.

use super::*;

const SECRET: &str = "return 'KEY'";

/// Runs a frame of `cart` with the desk's folder `home` as the user's.
fn play_at_home(desk: &Desk, cart: &str, flags: &[&str]) -> (String, String) {
    let mut command = Command::new(CARTWHEEL);
    command.args([cart, "--headless", "--frames", "1"]).args(flags).current_dir(&desk.0);
    let output = command
        .env("HOME", desk.path("home"))
        .env("USERPROFILE", desk.path("home"))
        .output()
        .unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn tags_reach_the_work_tree_or_the_folder_above_and_never_all_of_home() {
    // A cart, a folder with `.git` in it, the folder that the cart's tags name, and whether they may.
    for (cart, work_tree, named, is_allowed) in [
        ("home/games/jam", None, "../common", true),
        ("home/games/jam", None, "../../work", false),
        ("home/games/jam", Some("home/games/jam"), "../common", false),
        ("home/games/jam/src", Some("home/games"), "../../common", true),
        ("home/games/jam", Some("home"), "../../work", false),
        ("home/Downloads", None, "../work", false),
        ("home/Downloads", None, "art", true),
        ("home", None, "work", false),
    ] {
        let desk = Desk::with(&[]);
        work_tree.inspect(|folder| desk.write(&format!("{folder}/.git/HEAD"), ""));
        desk.write(
            &format!("{cart}/lib.lua"),
            format!("-- lib: {named}\nfunction TIC() trace(require 'key') end"),
        );
        desk.write(
            &format!("{cart}/map.lua"),
            format!("-- map: {named}/a.csv\nfunction TIC() trace(mget(0, 0)) end"),
        );
        desk.write(&format!("{cart}/{named}/key.lua"), SECRET);
        desk.write(&format!("{cart}/{named}/a.csv"), "7");
        for (file, wanted) in [("lib.lua", "KEY\n"), ("map.lua", "7\n")] {
            let (out, err) = play_at_home(&desk, &format!("{cart}/{file}"), &[]);
            assert_eq!(out, if is_allowed { wanted } else { "" }, "{cart} {named}: {err}");
            assert_eq!(err.contains(&format!("{file}:1: ")), !is_allowed, "{err}");
        }
    }
}

#[test]
fn a_cart_in_the_home_folder_requires_only_what_is_beside_it_unless_a_flag_opens_more() {
    let cart = "function TIC() trace(require 'near') trace(require 'server.key') end";
    let desk = Desk::with(&[
        ("home/a.lua", cart),
        ("home/near.lua", "return 1"),
        ("home/server/key.lua", SECRET),
    ]);
    let (out, err) = play_at_home(&desk, "home/a.lua", &[]);
    assert!(out == "1\n" && err.contains("a folder of its own"), "{out}{err}");
    assert_eq!(play_at_home(&desk, "home/a.lua", &["--lib", "home"]).0, "1\nKEY\n");
}

#[test]
fn the_files_that_a_map_names_and_links_are_held_to_the_project_too() {
    let map = r#"<map width="1" height="1"><tileset firstgid="1" source="../../b/t.tsx"/>
        <layer><data encoding="csv">2</data></layer></map>"#;
    let desk = Desk::with(&[
        ("a/game/tagged.lua", "-- map: level.tmx\nfunction TIC() end"),
        ("a/game/requires.lua", "require 'level' function TIC() end"),
        ("a/game/level.tmx", map),
        ("b/t.tsx", "<tileset columns='16'/>"),
        ("b/a.csv", "1"),
    ]);
    desk.fails("a/game/tagged.lua --headless --frames 1", 2, "outside the cart's project");
    desk.fails("a/game/requires.lua --headless --frames 1", 1, "outside the cart's project");
    desk.ok("a/game/tagged.lua --headless --frames 1 --map a/game/level.tmx");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../../b/a.csv", desk.path("a/game/link.csv")).unwrap();
        desk.write("a/game/tagged.lua", "-- map: link.csv\nfunction TIC() end");
        desk.fails("a/game/tagged.lua --headless --frames 1", 2, "outside the cart's project");
    }
}

#[test]
fn a_built_cart_has_no_folder_of_its_authors() {
    let map = r#"<map><imagelayer><image source="../../../Users/ann/sky.png"/></imagelayer>
        <imagelayer><image source="art/hills.png"/></imagelayer>
        <properties><property name="tune" type="file" value="C:/Users/ann/a.ogg"/>
        <property name="door" type="class"><properties><property name="creak" type="file" value="/home/ann/b.ogg"/>
        </properties></property></properties></map>"#;
    let desk = Desk::with(&[("ann/art/a.csv", "1"), ("ann/game/level.tmx", map)]);
    let code = "function TIC() local it = require 'level'
        trace(it.layers[1].image .. ' ' .. it.layers[2].image .. ' ' .. it.properties.tune) end";
    let art = desk.path("ann/art");
    let tags = format!("#!/home/ann/cartwheel\n-- map: {0}/a.csv\n-- lib: {0}", art.display());
    desk.write("ann/game/main.lua", format!("{tags}\n{code}"));
    assert_eq!(desk.assert_builds_play_the_same("ann/game/main.lua", 1), "");
    assert!(desk.play("out/built.lua", 1).starts_with("sky.png art/hills.png a.ogg\n"));
    assert!(!desk.read("out/built.lua").contains("ann"), "{}", desk.read("out/built.lua"));
}

#[test]
fn an_executable_names_no_folder_in_which_its_runtime_was_compiled() {
    let desk = Desk::with(&[("a.lua", "function TIC() trace 'alive' end")]);
    let game = format!("game{}", std::env::consts::EXE_SUFFIX);
    desk.ok(&format!("build a.lua {EXE} -o {game}"));
    let count =
        |file: &Path, text: &str| memchr::memmem::find_iter(&fs::read(file).unwrap(), text).count();
    let record: Vec<_> = env!("CARTWHEEL_ORIGIN").split('\x1f').collect();
    assert!(count(CARTWHEEL.as_ref(), record[2]) > 10, "{} holds the crates", record[2]);
    for private in [record[2], env!("CARGO_MANIFEST_DIR"), "/.cargo/", "/.rustup/"] {
        assert_eq!(count(&desk.path(&game), private), 0, "{private}");
    }
    assert_eq!(desk.run_program(&desk.path(&game), "--headless --frames 1").out, "alive\n");
}

#[test]
fn a_page_of_a_macos_runtime_that_is_blanked_gets_its_new_hash() {
    let mut page = b"\xCF\xFA\xED\xFE A TIC-80 game, played by cartwheel\0cartwheel runtime: W\
        \0cartwheel origin:\x1f\x1f/Users/ann/.cargo/registry\0 /Users/ann/.cargo/registry/src/lib.rs".to_vec();
    page.resize(4096, 0);
    let desk = Desk::with(&[("a.lua", "function TIC() end")]);
    desk.write("runtime", [&page[..], &hmac_sha256::Hash::hash(&page)].concat());
    desk.ok("build a.lua --exe --runtime runtime -o game");
    let game = fs::read(desk.path("game")).unwrap();
    assert!(!desk.read("game").contains("/ann/"));
    assert_eq!(game[4096..][..32], hmac_sha256::Hash::hash(&game[..4096]));
}
