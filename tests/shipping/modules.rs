//! Modules in a built cart: all are found, and they behave as they did on disk.

use super::*;
use crate::host;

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
fn a_computed_name_gets_the_modules_that_it_could_mean() {
    let cart = late(
        "trace(require('levels.' .. frame) .. require(('rooms/%d'):format(frame)))
         for _, name in ipairs { 'listed' } do trace(require(name)) end",
    ) + " trace(require(('ylrae'):reverse()))";
    let mut files = vec![("cart.lua", cart.as_str())];
    let names = ["levels/70.lua", "rooms/70.lua", "listed.lua", "early.lua", "unused.lua"];
    files.extend(names.map(|name| (name, "return (...)")));
    let desk = Desk::with(&files);
    assert_eq!(desk.assert_builds_play_the_same("cart.lua", 70), "");
    assert!(!desk.read("out/built.lua").contains("unused"));
}

/// Each reaches `scenes/cave.lua` after the trial, and none can reach `scenes/draft.lua` or `secrets.lua`.
#[test]
fn a_name_is_followed_however_it_travels_and_no_other_string_is_taken_for_one() {
    let class = "local Object = {} Object.__index = Object
        function Object:extend()
          local class = {}
          for key, value in pairs(self) do if key:find('__') == 1 then class[key] = value end end
          class.__index = class
          return setmetatable(class, self)
        end
        function Object:__call(...) local it = setmetatable({}, self) it:new(...) return it end
        local Door = Object:extend()
        function Door:new(to) self.to = to end
        function Door:say(words) print(words) end
        function Door:open() return require('scenes.' .. self.to) end
        local Label = Object:extend()
        function Label:new(text) self.text = text end
        local label, door = Label('draft'), Door('cave') door:say('draft') trace(door:open())";
    for code in [
        "local function go(name) return require(name) end trace(go 'scenes.cave')",
        "local menu = { { 'secrets', 'scenes.cave' } } trace(require(menu[frame - 69][2]))",
        "local a, b = { to = 'scenes.cave' }, { to = 'secrets' } print(b.to) trace(require(a.to))",
        "for name in pairs { cave = true } do trace(require('scenes.' .. name)) end",
        "local queue = {} table.insert(queue, 'cave') trace(require('scenes/' .. table.remove(queue)))",
        "trace(require(('scenes.%s'):format(('CAVE'):lower())))",
        "trace(require(table.concat({ 'scenes', 'cave' }, '.')))",
        "for word in ('cave'):gmatch('%S+') do trace(require('scenes.' .. word)) end",
        "local story = coroutine.wrap(function() coroutine.yield 'scenes.cave' end) trace(require(story()))",
        "local ok, name = coroutine.resume(coroutine.create(function(it) return it end), 'cave')
         trace(require('scenes.' .. name))",
        "trace(setmetatable({}, { __index = function(_, key) return require('scenes.' .. key) end }).cave)",
        "trace(require(require('doors').layers[1].objects[1].properties.to))",
        "function show(words) print(words) end local which = 'show' _G[which]('secrets') trace(require 'scenes.cave')",
        "local function unused(name, ...) return require(name), require('scenes.' .. name) end
         trace(require(frame>1 and'scenes.cave'or 1e-3))",
        "for key, value in pairs { helper = print } do _G[key] = value end
         local all = {} all[string.char(97)] = function(name) return require(name) end trace(all.a 'scenes.cave')",
        "local function pick(list) return list[1] end print(pick { 'secrets', 'gold' }) trace(require(pick { 'scenes.cave' }))",
        "local function each(list, visit) for _, it in ipairs(list) do visit(it) end end
         each({ 'secrets' }, print) each({ 'scenes.cave' }, function(it) trace(require(it)) end)",
        "local function join(...) return table.concat({ ... }, '.') end trace(require(join('scenes', 'cave')))",
        "function go(name) trace(require('scenes.' .. name)) end load('go(\\'cave\\')')()",
        "trace(require((('scenes.cav1'):gsub('%d$', function() return 'e' end))))",
        "if package.searchpath('scenes.cave', package.path) then trace(require 'scenes.cave') end
         if package.searchpath('scenes.gone', package.path) then require 'scenes.gone' end",
        "local verb, to = ('goto cave'):match('(%a+) (%a+)') trace(require('scenes.' .. to))",
        "trace(require(tostring(setmetatable({}, { __tostring = function() return 'scenes.cave' end }))))",
        class,
    ] {
        let doors = r#"<map><objectgroup><object name="secrets"><properties>
            <property name="to" value="scenes.cave"/></properties></object></objectgroup></map>"#;
        let desk = Desk::with(&[
            (
                "main.lua",
                &late(&format!("local rows = {{ 'draft', 'secrets' }} print(rows[1]) {code}")),
            ),
            ("doors.tmx", doors),
            ("scenes/cave.lua", "return 'cave'"),
            ("scenes/draft.lua", "return 'PRIVATE'"),
            ("secrets.lua", "return 'PRIVATE'"),
        ]);
        desk.ok("build main.lua -o built.lua");
        assert!(!desk.read("built.lua").contains("PRIVATE"), "{code}");
        fs::remove_dir_all(desk.path("scenes")).unwrap();
        assert_eq!(desk.ok("built.lua --headless --frames 70"), "cave\n", "{code}");
    }
}

#[test]
fn a_number_in_a_name_takes_only_numbered_files_and_anything_else_its_whole_folder() {
    let files = [
        ("levels/1-2.lua", ""),
        ("levels/2.lua", ""),
        ("levels/boss.lua", ""),
        ("secrets.lua", ""),
    ];
    for (name, taken) in [
        ("pmem(0)", "levels/2.lua\n"),
        ("('%d-%d'):format(frame, 2)", "levels/1-2.lua\n"),
        ("string.char(50)", "levels/1-2.lua, levels/2.lua, levels/boss.lua\n"),
    ] {
        let main = late(&format!("require('levels.' .. {name})"));
        let desk = Desk::with(&[&files[..], &[("main.lua", &main)]].concat());
        let report = desk.ok("build main.lua -o a.tic");
        assert!(report.ends_with(&format!("modules: {taken}")), "{report}");
    }
}

#[test]
fn a_module_comes_from_the_folder_that_package_path_puts_first() {
    let main = "local dir = 'new' package.path = dir .. '/?.lua;' .. package.path\n".to_owned()
        + &late("trace(require 'a')");
    let desk = Desk::with(&[
        ("main.lua", &main),
        ("a.lua", "return 'old'"),
        ("new/a.lua", "return 'new'"),
    ]);
    assert_eq!(desk.assert_builds_play_the_same("main.lua", 70), "");
}

#[test]
fn a_build_without_a_mark_does_not_hide_a_file_of_data() {
    let old = format!(
        "trace 'old' function TIC() end\n-- <PALETTE>\n-- 000:{}\n-- </PALETTE>\n",
        "1".repeat(96)
    );
    let main = "function TIC() trace(require('game').hop) end";
    let desk =
        Desk::with(&[("main.lua", main), ("game.lua", &old), ("game.sound", "effect hop: jump")]);
    assert_eq!(desk.ok("main.lua --headless --frames 1"), "0\n");
}

#[test]
fn an_earlier_build_is_never_a_module() {
    for first in ["function TIC() end", "require 'game' require 'title' function TIC() end"] {
        let desk = Desk::with(&[
            ("main.lua", first),
            ("game.sound", "effect hop: jump"),
            ("title.lua", "return 1"),
        ]);
        desk.ok("build main.lua -o game.lua");
        desk.write("main.lua", "function TIC() trace(require('game').hop .. require 'title') end");
        desk.write("title.lua", "return 2");
        desk.ok("build main.lua -o game.lua");
        assert_eq!(desk.ok("game.lua --headless --frames 1"), "02\n");
        fs::remove_file(desk.path("game.sound")).unwrap();
        desk.fails("main.lua --headless --frames 1", 1, "that is a built cart");
    }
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
    desk.fails("build cart.lua -o built.lua --force", 0, "the cart fails: lib/m.lua:3: here");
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
        assert_eq!(host::load(desk.path(built)).unwrap().tag("saveid"), None);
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
fn a_library_that_finds_its_files_from_its_own_name_gets_those_that_it_requires() {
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
        let desk = Desk::with(&[
            ("main.lua", &main),
            (file, code),
            label,
            ("lib/ui/demo.lua", "--PRIVATE"),
        ]);
        assert!(desk.play("main.lua", 70).starts_with("paused"));
        assert_eq!(desk.assert_builds_play_the_same("main.lua", 70), "");
        assert!(!desk.read("out/built.lua").contains("PRIVATE"));
    }
}

#[test]
fn a_name_that_cannot_be_known_gets_a_warning_if_any_module_is_left_out() {
    let desk = Desk::with(&[("main.lua", &late("require(string.char(peek(0)))"))]);
    desk.ok("build main.lua -o a.tic");
    desk.write("cave.lua", "");
    desk.fails(
        "build main.lua -o a.tic",
        0,
        "main.lua:3: cannot tell which modules this requires, and cave.lua",
    );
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
