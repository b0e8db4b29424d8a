//! Modules in a built cart: all are found, and they behave as they did on disk.

use super::*;

/// Code that runs only after the build's trial run has ended.
fn late(code: &str) -> String {
    format!(
        "local frame = 0\nfunction TIC() frame = frame + 1 if frame == 70 then\n{code}\nend end"
    )
}

#[test]
fn every_way_to_write_a_require_is_followed() {
    let cart = late(
        "package.path = package.path .. ';vendor/?.lua'
         trace(require [[a]] .. select(2, pcall(require, 'b')) .. select(2, xpcall(require, trace, 'c')))
         trace(require('lib.d') .. require 'lib/d' .. require 'e' .. require 'f' .. require('math').pi)
         -- require 'commented'
         package.preload.own = function() return \"require 'quoted'\" end trace(require 'own')",
    );
    let mut files = vec![("cart.lua", cart.as_str()), ("a.lua", "return require 'nested'")];
    let names = [
        "b.lua",
        "c.lua",
        "lib/d.lua",
        "e/init.lua",
        "vendor/f.lua",
        "nested.lua",
        "commented.lua",
    ];
    files.extend(names.map(|name| (name, "return (...)")));
    let desk = Desk::with(&files);
    assert_eq!(desk.assert_builds_play_the_same("cart.lua", 70), "");
    assert!(!desk.read("out/built.lua").contains("commented.lua"));
}

#[test]
fn a_computed_name_gets_the_modules_that_it_could_mean_and_a_warning() {
    let cart = late(
        "trace(require('levels.' .. frame) .. require(('rooms/%d'):format(frame)))
         for _, name in ipairs { 'listed' } do trace(require(name)) end",
    ) + " trace(require(('ylrae'):reverse()))";
    let mut files = vec![("cart.lua", cart.as_str())];
    let names = ["levels/70.lua", "rooms/70.lua", "listed.lua", "early.lua", "unused.lua"];
    files.extend(names.map(|name| (name, "return (...)")));
    let desk = Desk::with(&files);
    let warnings = desk.assert_builds_play_the_same("cart.lua", 70);
    assert!(warnings.contains("cart.lua:3: cannot resolve a require whose name"), "{warnings}");
    assert!(!desk.read("out/built.lua").contains("unused"));
}

#[test]
fn a_module_that_is_missing_or_broken_is_a_warning_with_its_line() {
    let cart = late("require 'absent' require 'broken'");
    let desk = Desk::with(&[("cart.lua", &cart), ("broken.lua", "\nx = = 1")]);
    let warnings = desk.assert_builds_play_the_same("cart.lua", 1);
    assert!(warnings.contains("cart.lua:3: cannot resolve require 'absent'"), "{warnings}");
    assert!(warnings.contains("broken.lua:2:"), "{warnings}");
}

#[test]
fn the_order_of_pairs_is_the_same_once_built() {
    let module = "local set = {}
                  for i = 1, 20 do set[{}], set[function() return i end] = i, -i end
                  return set";
    let cart = "function load() end assert = nil
                for _, name in ipairs { 'a', 'b' } do
                  for key, i in pairs(name == 'a' and require 'a' or require 'b') do trace(i) end
                end
                for name in pairs(_G) do trace(name) end
                for name in pairs(package.loaded) do trace(name) end
                function TIC() end return 1";
    let desk = Desk::with(&[("cart.lua", cart), ("a.lua", module), ("b.lua", module)]);
    assert_eq!(desk.assert_builds_play_the_same("cart.lua", 1), "");
}

#[test]
fn errors_keep_their_file_and_line() {
    let desk = Desk::with(&[
        ("cart.lua", "-- title: Lines\n\nlocal m = require 'lib.m'\nfunction TIC()\n  m()\nend"),
        ("lib/m.lua", "\n\nreturn function() error('here') end"),
    ]);
    desk.fails("build cart.lua -o built.lua", 0, "the cart fails in frame 1: lib/m.lua:3: here");
    fs::remove_dir_all(desk.path("lib")).unwrap();
    desk.fails("built.lua --headless --frames 1", 1, "lib/m.lua:3: here");
    desk.fails("built.lua --headless --frames 1", 1, "built.lua:5:");
    assert!(desk.read("built.lua").starts_with("-- title: Lines\n"));
}

#[test]
fn nothing_in_a_module_passes_for_a_tag_or_a_section_of_the_cart() {
    let desk = Desk::with(&[
        ("cart.lua", "trace(require 'a' .. require 'b') function TIC() end"),
        (
            "a.lua",
            "-- script: moon\n-- saveid: theirs\nreturn [[\n-- <3 \"\\ é]]\n-- <MAP>\n-- </MAP>",
        ),
        ("b.lua", "local t = { 1 } return [=[ ]] ]=] .. t[t[1]]"),
    ]);
    let loose = desk.run("run cart.lua --headless --frames 1 --digest digest");
    assert!(loose.err.contains("a.lua: the sections of a module are ignored"), "{loose:?}");
    let expected = loose.out + &desk.read("digest");
    for built in ["built.lua", "built.tic", "built.png"] {
        assert_eq!(desk.run(&format!("build cart.lua -o {built}")).code, Some(0));
        assert_eq!(desk.play(built, 1), expected, "{built}");
        assert_eq!(cartwheel::Cart::load(desk.path(built)).unwrap().tag("saveid"), None);
    }
}

/// Each requires `levels/cave.lua` only after the build's trial has ended.
#[test]
fn a_module_is_built_in_however_require_is_reached() {
    for (setup, call) in [
        ("local require=require local FOLDER='levels.'", "require(FOLDER..'cave')"),
        ("local need=require", "need 'levels.cave'"),
        (
            "local old=require function require(name) return old('levels.'..name) end",
            "require 'cave'",
        ),
        ("local kit={require=require}", "kit.require('levels/'..'cave')"),
        ("", "_ENV.require 'levels.cave'"),
        ("", "_G['require']('levels.cave')"),
    ] {
        let main = format!("{setup} n=0 function TIC() n=n+1 if n==65 then trace({call}) end end");
        let desk = Desk::with(&[("main.lua", &main), ("levels/cave.lua", "return 'cave'")]);
        assert!(desk.play("main.lua", 70).starts_with("cave"));
        desk.assert_builds_play_the_same("main.lua", 70);
    }
}

#[test]
fn a_library_that_finds_its_files_from_its_own_name_is_built_in_whole() {
    for (name, file, code) in [
        ("lib.ui", "lib/ui/init.lua", "return require(... .. '.parts.label')"),
        ("lib/ui", "lib/ui/init.lua", "local here=... return require(here..'.parts.label')"),
        ("lib.ui", "lib/ui.lua", "return require((...)..'/parts/label')"),
        ("lib.ui.init", "lib/ui/init.lua", "return require((...):sub(1,-6)..'.parts.label')"),
        (
            "lib.ui.main",
            "lib/ui/main.lua",
            "return require((...):match '(.-)[^.]+$'..'parts.label')",
        ),
    ] {
        let main =
            format!("n=0 function TIC() n=n+1 if n==65 then trace(require '{name}') end end");
        let label = ("lib/ui/parts/label.lua", "return 'paused'");
        let desk = Desk::with(&[("main.lua", &main), (file, code), label]);
        assert!(desk.play("main.lua", 70).starts_with("paused"));
        desk.assert_builds_play_the_same("main.lua", 70);
    }
}

#[test]
fn a_wrapped_require_whose_names_cannot_be_known_gets_a_warning() {
    let main =
        "local old=require require=function(n) return old(n:reverse()) end function TIC() end";
    let desk = Desk::with(&[("main.lua", main), ("cave.lua", "")]);
    desk.fails("build main.lua -o a.tic", 0, "not cave.lua");
}

#[test]
fn comments_and_spacing_change_no_frame_of_a_built_cart() {
    let desk = Desk::with(&[
        (
            "main.lua",
            "local all=require 'jobs' function TIC() for f in pairs(all) do trace(f()) end end",
        ),
        ("jobs.lua", "local all={} for i=1,12 do all[function() return i end]=1 end return all"),
    ]);
    desk.ok("build main.lua -o built.lua");
    for (old, new) in [
        ("cartwheel_start\n", "cartwheel_start\n-- thanks for playing\n"),
        ("end end goto cartwheel_start", "end\nend\ngoto  cartwheel_start;"),
        (
            "goto cartwheel_modules",
            "-- end end goto cartwheel_start\ngoto --[[x]] cartwheel_modules",
        ),
    ] {
        assert!(desk.read("built.lua").contains(old));
        desk.write("edited.lua", desk.read("built.lua").replace(old, new));
        assert_eq!(desk.play("edited.lua", 1), desk.play("main.lua", 1), "{new}");
    }
}
