//! Editing the head of a `for` loop in which a coroutine waits.

use cartwheel_runtime::{Compilation, Options};

use super::{boot, cart, play};
use crate::host;

/// The loop's values after its third, and the reload's notes. They must be the same compiled or not.
fn after_edit(old_head: &str, new_head: &str) -> (String, Vec<String>) {
    let with = |head| {
        cart(&format!(
            "n = 6 words = {{ 'a', 'b', 'c', 'd' }} others = {{}}
             local function scene() for _ = 1, 1 do
               for {head} do trace(i) coroutine.yield() end
             end end
             function TIC() job = job or coroutine.create(scene) coroutine.resume(job) end"
        ))
    };
    let [interpreted, compiled] = [Compilation::Off, Compilation::Always].map(|compilation| {
        let mut options = Options::default();
        (options.reloadable, options.limits.compilation) = (true, compilation);
        let mut console = host::console(&with(old_head), options).unwrap();
        play(&mut console, 3);
        let notes = console.reload(&with(new_head)).unwrap().notes;
        (play(&mut console, 20).replace('\n', " "), notes)
    });
    assert_eq!(interpreted, compiled, "{old_head} to {new_head}");
    interpreted
}

#[test]
fn a_literal_limit_or_step_takes_effect_at_once() {
    for (old, new, values) in [
        ("i = 1, 9, 1", "i = 1, 9, 2", "5 7 9"),
        ("i = 1, 5", "i = 1, 7", "4 5 6 7"),
        ("i = 1, 9", "i = 1, 2", ""),
        ("i = 1, n", "i = 1, 9, 3", "6 9"),
        ("i = 9, 1, -1", "i = 9, 2, -2", "5 3"),
        ("i = 1.0, 9", "i = 1.0, 8, 2", "5.0 7.0"),
        ("i = 0, 9, 0.5", "i = 0, 1.6, 0.25", "1.25 1.5"),
        ("i = 1, 5", "i = 0, 5", "4 5"),
    ] {
        assert_eq!(after_edit(old, new), (values.into(), Vec::new()), "{old} to {new}");
    }
}

#[test]
fn a_loop_that_is_edited_in_another_way_keeps_its_range_with_a_note() {
    let note = "game.lua:3: a coroutine that waits in this loop finishes it with its old range";
    for (old, new, values) in [
        ("i = 1, 5", "i = 1, n", "4 5"),
        ("i = 1, 5", "i = 11, 15", "4 5"),
        ("i = 1, 5", "i = 5, 1, -1", "4 5"),
        ("i = 1, 5, 1", "i = 1, 5, -1", "4 5"),
        ("i = 1, 5, 1", "i = 1, 5, 0.5", "4 5"),
        ("_, i in ipairs(words)", "_, i in ipairs(others)", "d"),
    ] {
        assert_eq!(after_edit(old, new), (values.into(), vec![note.into()]), "{old} to {new}");
    }
}

#[test]
fn a_rename_is_no_edit_to_a_loop() {
    for declaration in ["LIST = { 1, 2 }", "local LIST = { 1, 2 }"] {
        let code = format!(
            "{declaration}
             local function scene(COUNT) for _, i in ipairs(LIST) do for _ = 1, COUNT do trace(i) coroutine.yield() end end end
             function TIC() job = job or coroutine.create(scene) coroutine.resume(job, 2) end"
        );
        let mut console = boot(&cart(&code));
        play(&mut console, 1);
        let renamed = code.replace("LIST", "STEPS").replace("COUNT", "TIMES");
        assert_eq!(console.reload(&cart(&renamed)).unwrap().notes, Vec::<String>::new());
        assert_eq!(play(&mut console, 9), "1\n2\n2");
    }
}
