//! How a `keep` reload tells what is the same, what has moved and what is gone.

use std::fs;

use super::keep::{after, edited};
use super::{boot, play};
use crate::host;

#[test]
fn a_deleted_function_goes_though_other_code_assigns_to_its_name() {
    let code = "Bat = {} function Bat:draw() end function OVR() trace('over') end
        function hide() OVR = nil return { draw = false } end function TIC() trace(Bat.draw) end";
    assert_eq!(after(code, "function Bat:draw() end function OVR() trace('over') end", ""), "nil");
}

#[test]
fn a_function_that_moves_into_boot_stays() {
    let code = "function greet() return 'hi' end function TIC() trace(greet()) end";
    let greet = "function greet() return 'hi' end";
    assert_eq!(after(code, greet, &format!("function BOOT() {greet} end")), "hi");
}

#[test]
fn a_value_edited_to_nil_takes_nil() {
    let code = "timer = 5 hero = { shield = 5 }
        function TIC() trace(timer or hero.shield) timer, hero.shield = 1, 2 end";
    assert_eq!(after(code, "= 5", "= nil"), "nil");
}

#[test]
fn a_variable_that_boot_sets_keeps_its_value_when_local_is_added_or_removed() {
    let code = "--hero\nfunction BOOT() hero = { x = 0 } end
        function TIC() hero = { x = hero.x + 1 } trace(hero.x) end";
    assert_eq!(after(code, "--hero", "local hero"), "4");
    assert_eq!(after(&code.replace("--hero", "local hero"), "local hero", ""), "4");
}

#[test]
fn locals_of_one_name_stay_apart_when_their_blocks_change_places() {
    let a = "do local n = 0 function a() n = n + 1 return n end end ";
    let b = "do local n = 100 function b() n = n + 1 return n end end ";
    let code = [a, b, "function TIC() trace(a() .. ' ' .. b()) end"].concat();
    assert_eq!(after(&code, &[a, b].concat(), &[b, a].concat()), "4 104");
}

#[test]
fn a_closure_from_a_second_call_of_its_maker_keeps_that_call_s_locals() {
    let code = "all = {} function init() local n = 0
          function count() n = n + 1 return n end all[#all + 1] = function() return n end
        end init()
        function TIC() if #all == 1 then init() end trace(count() .. all[1]()) end";
    assert_eq!(after(code, "all = {}", "all = {} extra = 1"), "40");
}

#[test]
fn namesake_functions_are_known_by_their_place() {
    let code =
        "states = { a = { run = function() return 1 end }, b = { run = function() return 2 end } }
        function TIC() held = held or states.b.run trace(held()) end";
    let b = "end }, b = { run = function() return";
    assert_eq!(after(code, &format!("1 {b} 2"), &format!("2 {b} 3")), "3");
    let code =
        "function f() return 1 end --again\nfunction TIC() held = held or f trace(held()) end";
    assert_eq!(after(code, "--again", "function f() return 2 end"), "2");
}

#[test]
fn a_variable_pointed_at_a_new_table_leaves_the_old_one_its_state() {
    let code = "cave = { n = 0 } level = cave
        function TIC() level.n = level.n + 1 trace(cave.n .. level.n) end";
    let new = "town = { n = 0 } cave = { n = 0 } level = town";
    assert_eq!(after(code, "cave = { n = 0 } level = cave", new), "31");
}

#[test]
fn entries_keyed_by_objects_stay_with_their_keys() {
    let code = "bat = {} hits = { [bat] = { n = 0 } }
        function TIC() hits[bat].n = hits[bat].n + 1 trace(hits[bat].n) end";
    assert_eq!(
        after(code, "bat = {} hits = {", "rat = {} bat = {} hits = { [rat] = { n = 0 },"),
        "4"
    );
}

#[test]
fn a_list_can_gain_an_item_and_have_another_edited_in_one_save() {
    let code = "all = { { id = 'a', n = 0 }, { id = 'b', n = 0 } }
        function TIC() local s = '' for _, e in ipairs(all) do e.n = e.n + 1 s = s .. e.id .. e.n end trace(s) end";
    let edit =
        ("{ id = 'a', n = 0 }, { id = 'b'", "{ id = 'z', n = 0 }, { id = 'a', n = 0 }, { id = 'c'");
    assert_eq!(edited(code, &[edit]).0, "z1a4c4");
}

#[test]
fn closures_made_in_play_follow_a_maker_that_has_moved() {
    let maker = "function make() return function() return 1 end end";
    let code = format!("{maker} function TIC() made = made or make() trace(made()) end");
    let moved = format!("load [[{}]]()", maker.replace('1', "2"));
    assert_eq!(after(&code, maker, &moved), "2");
}

#[test]
fn a_function_deleted_from_a_module_first_required_in_play_is_gone() {
    let project = tempfile::tempdir().unwrap();
    let (main, module) = (project.path().join("main.lua"), project.path().join("hud.lua"));
    fs::write(&main, "function TIC() require 'hud' trace(label()) end").unwrap();
    fs::write(&module, "function label() return 'a' end function OVR() trace('over') end").unwrap();
    let mut console = boot(&host::load(&main).unwrap());
    assert_eq!(play(&mut console, 1), "a\nover");
    fs::write(&module, "function label() return 'b' end").unwrap();
    console.reload(&host::load(&main).unwrap()).unwrap();
    assert_eq!(play(&mut console, 1), "b");
}

#[test]
fn starting_in_another_scene_mixes_no_scenes_up() {
    let code = "--more\nlocal title, game = { name = 'title' }, { name = 'game', n = 0 } local scene = title
        function TIC() game.n = game.n + 1 trace(scene.name .. game.n) end";
    let start = &code[..code.find("scene = title").unwrap()];
    let new = format!("{}scene = game", start.replace("--more", "more = {}"));
    assert_eq!(after(code, &format!("{start}scene = title"), &new), "game4");
}

#[test]
fn the_note_says_when_the_game_competes_with_an_edited_value() {
    let code = "local x = 8 lives = 3 speed = 3
        function again() lives = 3 end
        function TIC() x = x + 1 trace(x .. ' ' .. lives .. ' ' .. speed) end";
    let (traced, note) = edited(code, &[("x = 8", "x = 20")]);
    assert_eq!((&*traced, &*note), ("21 3 3", "1 value; the game had changed `x`"));
    let (_, note) = edited(code, &[("lives = 3 speed", "lives = 5 speed")]);
    assert!(note.ends_with(".lua:2 still gives `lives` the old value"), "{note}");
    assert_eq!(edited(code, &[("speed = 3", "speed = 4")]).1, "1 value");
}
