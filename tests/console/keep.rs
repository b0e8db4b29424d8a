//! What a `keep` reload applies and what it leaves, one promise a test.

use std::fs;

use cartwheel_machine::Input;
use cartwheel_runtime::Console;

use super::{boot, cart, play};
use crate::host;

/// Plays three frames, applies each edit and plays one more. Returns the last frame's traces, and
/// the last reload's report.
pub fn edited(code: &str, edits: &[(&str, &str)]) -> (String, String) {
    let (mut console, mut code) = (boot(&cart(code)), code.to_owned());
    play(&mut console, 3);
    let mut last = Default::default();
    for (from, to) in edits {
        assert!(code.contains(from), "{from}");
        code = code.replace(from, to);
        let report = console.reload(&cart(&code)).unwrap_or_else(|error| panic!("{error}"));
        last =
            (play(&mut console, 1), [vec![report.to_string()], report.notes].concat().join("; "));
    }
    last
}

pub fn after(code: &str, from: &str, to: &str) -> String {
    edited(code, &[(from, to)]).0
}

#[test]
fn a_comment_and_an_unused_function_change_no_later_frame() {
    let code = include_str!("restless.lua");
    let (mut plain, mut reloaded) = (boot(&cart(code)), boot(&cart(code)));
    for round in 0..5 {
        assert_eq!(play(&mut plain, 13), play(&mut reloaded, 13));
        let report = reloaded
            .reload(&cart(&format!("-- {round}\nlocal function unused() end\n{code}")))
            .unwrap();
        assert_eq!(report.notes, [""; 0]);
    }
}

#[test]
fn nested_and_cyclic_tables_merge_field_by_field() {
    let code = "world = { hero = { hp = 3, bag = { size = 2 } } } world.hero.world = world
        function TIC() local hero = world.hero.world.hero hero.hp = hero.hp + 1 trace(hero.hp .. ' ' .. hero.bag.size) end";
    assert_eq!(edited(code, &[("size = 2", "size = 9")]), ("7 9".into(), "1 value".into()));
}

#[test]
fn a_new_table_may_refer_to_live_ones_and_to_itself() {
    let code = "hero = { hp = 0 } --new\nfunction TIC() hero.hp = hero.hp + 1 trace(pet and pet.me.owner.hp + pet.bonus) end";
    assert_eq!(
        after(
            code,
            "--new",
            "pet = setmetatable({ owner = hero }, { __index = { bonus = 100 } }) pet.me = pet"
        ),
        "104"
    );
}

#[test]
fn pointing_a_variable_elsewhere_moves_no_object() {
    let code = "levels = { { visits = 0 }, { visits = 0 } } level = levels[1]
        function TIC() level.visits = level.visits + 1 trace(levels[1].visits .. ' ' .. levels[2].visits) end";
    assert_eq!(after(code, "level = levels[1]", "level = levels[2]"), "3 1");
    let code = "function a() return 'a' end function b() return 'b' end scene = a function TIC() trace(a() .. b() .. scene()) end";
    assert_eq!(after(code, "scene = a", "scene = b"), "abb");
}

#[test]
fn an_edit_follows_an_object_that_the_game_has_moved() {
    let code = "queue = { { name = 'a' }, { name = 'b', speed = 1 } }
        function TIC() if #queue > 1 then table.remove(queue, 1) end trace(#queue .. queue[1].name .. queue[1].speed) end";
    assert_eq!(after(code, "speed = 1", "speed = 5"), "1b5");
}

#[test]
fn a_table_that_the_game_has_replaced_still_takes_the_edit() {
    let code = "hero = { x = 0, speed = 1 } function TIC() hero = { x = hero.x + hero.speed, speed = hero.speed } trace(hero.x) end";
    assert_eq!(
        edited(code, &[("speed = 1", "speed = 10"), ("speed = 10", "speed = 100")]).0,
        "113"
    );
}

#[test]
fn list_items_are_inserted_and_removed_without_holes() {
    let code = "all = { { id = 'a', age = 0 }, { id = 'b', age = 0 } }
        function TIC()
          --spawn
          local text = '' for _, e in ipairs(all) do e.age = e.age + 1 text = text .. e.id .. e.age end trace(text)
        end";
    assert_eq!(after(code, "all = {", "all = { { id = 'new', age = 0 },"), "new1a4b4");
    assert_eq!(after(code, "{ id = 'a', age = 0 },", ""), "b4");
    let spawning = code.replace("--spawn", "all[3] = all[3] or { id = 'c', age = 0 }");
    assert_eq!(after(&spawning, "0 } }", "0 }, { id = 'new', age = 0 } }"), "a4b4c4new1");
}

#[test]
fn a_deleted_callback_stops_and_a_deleted_setting_goes() {
    let code = "DEBUG = true function OVR() trace('over') end\nfunction TIC() trace(DEBUG) end";
    assert_eq!(after(code, "DEBUG = true function OVR() trace('over') end", ""), "nil");
}

#[test]
fn a_value_that_moves_into_boot_keeps_its_live_value() {
    let code = "speed, lives = 2, 3\nfunction TIC() lives = 1 trace(speed .. lives) end";
    assert_eq!(after(code, "speed, lives = 2, 3", "function BOOT() speed, lives = 2, 3 end"), "21");
}

#[test]
fn a_variable_keeps_its_value_when_local_is_added_or_removed() {
    let code = "score = 0 hero = { x = 0 } function TIC() score, hero.x = score + 1, hero.x + 1 trace(score .. hero.x) end";
    let to_local = ("score = 0 hero =", "local score = 0 local hero =");
    assert_eq!(edited(code, &[to_local]).0, "44");
    assert_eq!(edited(code, &[to_local, (to_local.1, to_local.0)]).0, "55");
}

#[test]
fn a_local_survives_an_edit_in_which_nothing_uses_it() {
    let code = "local n, log = 0, {} function TIC() n = n + 1 log[n] = 1 trace(n .. #log) end";
    assert_eq!(
        edited(
            code,
            &[
                ("TIC() n", "TIC() collectgarbage() end -- n"),
                ("TIC() collectgarbage() end -- n", "TIC() n")
            ]
        )
        .0,
        "44"
    );
}

#[test]
fn locals_of_one_name_stay_apart() {
    let code = "do local n = 0 function a() n = n + 1 return n end end
        do local n = 100 function b() n = n + 1 return n end end
        function TIC() trace(a() .. ' ' .. b()) end";
    assert_eq!(after(code, "n = 100", "n = 200"), "4 201");
}

#[test]
fn closures_made_in_play_take_the_new_body_and_keep_their_variables() {
    let code = "local step = 10
        local function counter() local n, spare = 0, 5 return function() n = n + 1 return n end end
        function TIC() count = count or counter() trace(count()) end";
    assert_eq!(after(code, "n + 1", "n + step"), "13");
    let (traced, report) = edited(code, &[("n + 1", "n + spare")]);
    assert_eq!(traced, "4");
    assert!(report.contains("keep their old code"), "{report}");
}

#[test]
fn closures_made_by_the_top_level_keep_their_own_state() {
    let code =
        "local function counter(step) local n = 0 return function() n = n + step return n end end
        slow, fast = counter(1), counter(10) function TIC() trace(slow() .. ' ' .. fast()) end";
    assert_eq!(
        edited(code, &[("counter(10)", "counter(100)"), ("return n end", "return -n end")]).0,
        "-5 -230"
    );
}

#[test]
fn functions_are_told_apart_among_namesakes_and_across_a_rename() {
    let code = "states = { idle = { run = function() return 'idle' end }, walk = { run = function() return 'walk' end } }
        function helper() return 'old' end
        function TIC() held, kept = held or states.walk.run, kept or helper trace(held() .. kept()) end";
    let insert = ("states = {", "states = { fly = { run = function() return 'fly' end },");
    assert_eq!(
        edited(code, &[insert, ("'walk'", "'stroll'"), ("helper", "renamed"), ("'old'", "'new'")])
            .0,
        "strollnew"
    );
}

#[test]
fn a_function_stays_the_same_key_and_an_object_key_keeps_its_entry() {
    let code = "function on_hit() return 1 end hits = { [on_hit] = 0, [{}] = 0 }
        function TIC() local sum = 0 for key, n in pairs(hits) do hits[key], sum = n + 1, sum + n + 1 end trace(hits[on_hit] .. on_hit() .. sum) end";
    assert_eq!(after(code, "return 1", "return 2"), "428");
}

#[test]
fn metatables_and_wrapped_built_ins_follow_their_edits() {
    let code = "Small, Big = { __index = { size = 1 } }, { __index = { size = 9 } } thing = setmetatable({}, Small)
        local real = trace function trace(text) real('<' .. text) end
        function string.loud(s) return s .. '!' end
        function TIC() trace(('%d'):format(thing.size):loud()) end";
    assert_eq!(edited(code, &[("{}, Small", "{}, Big"), ("'<'", "'>'"), ("'!'", "'?'")]).0, ">9?");
}

const SCRIPTED: &str = "local function say(n) trace('step ' .. n) end
    local function script()
      for n = 1, 99 do
        say(n)
        coroutine.yield()
      end
    end
    local resume = coroutine.wrap(script)
    function TIC() resume() end";

#[test]
fn a_suspended_coroutine_goes_on_in_the_new_code() {
    assert_eq!(after(SCRIPTED, "'step '", "'stride '"), "stride 4");
    assert_eq!(
        after(SCRIPTED, "  say(n)", "  say(n * 2) say(table.concat { 1, 2, 3, 4, 5, 6, 7, 8, n })"),
        "step 8\nstep 123456784"
    );
}

#[test]
fn a_coroutine_whose_place_is_gone_finishes_in_the_old_code() {
    let (traced, report) = edited(SCRIPTED, &[("  say(n)", "  local twice = n * 2 say(twice)")]);
    assert_eq!(traced, "step 4");
    assert!(report.contains("game.lua:3: a coroutine"), "{report}");
}

#[test]
fn a_new_coroutine_is_brought_in() {
    let new = "local more = coroutine.wrap(script) function TIC() more() ";
    assert_eq!(after(SCRIPTED, "function TIC() ", new), "step 1\nstep 4");
}

#[test]
fn code_that_the_top_level_loads_from_a_string_is_reloaded_too() {
    assert_eq!(
        after("load [[local n = 0 function TIC() n = n + 1 trace(n) end]]()", "n + 1", "n + 10"),
        "13"
    );
}

#[test]
fn a_save_that_does_not_start_changes_nothing() {
    let code = "n = 0 function TIC() n = n + 1 trace(n .. ' ' .. math.random(1000)) end";
    let mut console = boot(&cart(code));
    let want = play(&mut boot(&cart(code)), 2);
    let first = play(&mut console, 1);
    for broken in
        ["n = 5 trace('x') math.random() error('no')", "n = = 5", "n = ('x'):rep(1 << 30)"]
    {
        assert!(console.reload(&cart(broken)).is_err());
    }
    assert_eq!(format!("{first}\n{}", play(&mut console, 1)), want);
}

#[test]
fn a_reset_after_an_edit_starts_the_new_cart_and_later_edits_still_apply() {
    let code = "n = 0 step = 1 function TIC() n = n + step trace(n) if n > 5 and n < 20 then reset() end end";
    assert_eq!(
        edited(
            code,
            &[("step = 1", "step = 3"), ("trace(n)", "trace(-n)"), ("step = 3", "step = 30")]
        )
        .0,
        "-33"
    );
}

#[test]
fn art_reaches_ram_only_from_the_bank_that_ram_shows() {
    let tiles = |name: &str, digit: &str| {
        format!("-- <{name}>\n-- 000:{}\n-- </{name}>\n", digit.repeat(64))
    };
    let code = format!(
        "function TIC() if time() == 0 then sync(1, 1) end trace(peek4(0x8000)) end\n{}{}",
        tiles("TILES", "1"),
        tiles("TILES1", "2")
    );
    assert_eq!(edited(&code, &[("1111", "5555")]), ("2".into(), "1 tile".into()));
    assert_eq!(after(&code, "2222", "7777"), "7");
}

#[test]
fn a_module_first_required_in_play_is_reloaded_too() {
    let project = tempfile::tempdir().unwrap();
    let (main, module) = (project.path().join("main.lua"), project.path().join("level.lua"));
    let level = "local M, n = { size = WIDTH * 2, hits = 0 }, 0 function shout() return 'a' end
        function M.step() n, M.hits = n + 1, M.hits + 1 return n .. ' ' .. M.hits .. ' ' .. M.size end return M";
    fs::write(&main, "function BOOT() WIDTH = 5 level = require 'level' end function TIC() trace(level.step() .. shout()) end").unwrap();
    let save = |console: Option<&mut Console>, text: &str| {
        fs::write(&module, text).unwrap();
        let cart = host::load(&main).unwrap();
        console.map(|console| console.reload(&cart).unwrap());
        cart
    };
    let mut console = boot(&save(None, level));
    console.tick(&Input::default()).unwrap();
    assert!(save(Some(&mut console), level).files().iter().any(|file| file.ends_with("level.lua")));
    let level = level.replace("* 2", "* 3").replace("'a'", "'b'");
    save(Some(&mut console), &level);
    assert_eq!(play(&mut console, 1), "1 1 10a\n2 2 15b");
    save(Some(&mut console), &level.replace("n + 1", "n + 10"));
    assert_eq!(play(&mut console, 1), "12 3 15b");
}
