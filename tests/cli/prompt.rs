//! `--prompt`, headless, with its lines from a file.

use std::fs::File;

use crate::project::{Project, Ran};

const GAME: &str = "local rules = require 'rules'
local hero = { hp = 10, bag = { 'key', 'rope' } }
local t = 0
score = 0
function heal() hero.hp = 10 end
function TIC()
  t = t + 1
  if t % 40 == 0 then rules.hurt(hero) end
  if t == 50 then score = score + 7 end
  if t == 60 then table.remove(hero.bag) end
  dice = math.random(1000000)
end";
const RULES: &str = "local blows = 0
local function strength() return 3 end
return { hurt = function(who)
  blows = blows + 1
  who.hp = who.hp - strength()
end }";

pub fn ask_of(game: &str, flags: &str, lines: &str) -> Ran {
    let project = Project::with(&[("game.lua", game), ("rules.lua", RULES), ("lines", lines)]);
    let mut command = project.command(&format!("game.lua --headless --prompt {flags}"));
    command.stdin(File::open(project.path("lines")).unwrap()).output().unwrap().into()
}

fn ask(lines: &str) -> String {
    ask_of(GAME, "--frames 100 --timeout 1", lines).exits(0).stdout
}

#[test]
fn expressions_see_globals_and_top_level_locals_and_spell_out_tables() {
    let answers =
        ask("\u{feff}hero\r\n\nscore + t, blows\nheal\n0.1 + 0.2, 2^53, 'a\\n\\27\\255é'\nnope");
    let hero = "{bag = {\"key\"}, hp = 4}";
    let plain = "0.30000000000000004, 9007199254740992.0, \"a\\n\\027\\255é\"";
    assert_eq!(answers, format!("{hero}\n107, 2\nfunction (game.lua:5)\n{plain}\nnil\n"));
}

#[test]
fn tables_that_are_cyclic_shared_or_huge_are_cut_short() {
    let answers = ask("a = {} a.me = a a[a] = 1 a['end'] = true\na
        for n = 1, 60 do a = {a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a} end\na
        for n = 1, 1e5 do a[n] = n end\na");
    assert!(
        answers.starts_with("{[\"end\"] = true, me = {...}, [{...}] = 1}\n{\n  {\n"),
        "{answers:.99}"
    );
    assert!(answers.ends_with("199, 200, ...}\n") && answers.len() < 1 << 20);
}

#[test]
fn statements_last_and_a_function_that_one_defines_keeps_its_variables() {
    let lines =
        "heal()\nhero.hp\nt = 118\nfunction OVR() trace(t) end\n:frame +2\nhero.hp\n:frame -2\nt";
    assert_eq!(ask(lines), "10\n119\n120\nframe 102\n7\nframe 100\n118\n");
}

#[test]
fn an_expression_or_a_mistake_changes_nothing() {
    let ask_then = |lines: &str| ask(&format!("{lines}\n:frame +1\ndice, hero.hp, score"));
    let untouched = ask_then("");
    let mistakes = [
        ("1 + math.random(1) + (heal() or 0)", "2"),
        ("score = 1 heal() nope()", "error: attempt to call a nil value (global 'nope')"),
        ("score = 1 while true do end", "error: it ran past the time limit of 1 s"),
        ("hero.", "error: <name> expected near <eof>"),
        ("score = ", "error: unexpected symbol near <eof>"),
        ("1 end, function()", "error: <eof> expected near 'end'"),
        ("coroutine.yield()", "error: attempt to yield from outside a coroutine"),
        ("error({ 7 })", "error: {7}"),
        (":watch (function() while true do end end)()", "error: it ran past the time limit of 1 s"),
        (":when nope.x", "error: attempt to index a nil value (global 'nope')"),
    ];
    for (line, answer) in mistakes {
        assert_eq!(ask_then(line), format!("{answer}\n{untouched}"));
    }
}

#[test]
fn when_gives_the_frames_and_lines_that_changed_a_value() {
    assert_eq!(
        ask(":when hero.hp"),
        "frame 1: 10\nframe 40: 7  at rules.lua:5\nframe 80: 4  at rules.lua:5\n"
    );
    assert_eq!(ask(":when score"), "frame 1: 0  at game.lua:4\nframe 50: 7  at game.lua:9\n");
    assert_eq!(ask(":when hero.bag[2]"), "frame 1: \"rope\"\nframe 60: nil  at game.lua:10\n");
    assert_eq!(ask(":when hero.hp < 5\nt"), "frame 1: false\nframe 80: true\n100\n");
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_when_reaches_past_the_rewinding_limit_and_over_a_change() {
    let long = ask_of(GAME, "--frames 19000", ":when score\n:when t");
    long.prints(
        "frame 50: 7  at game.lua:9\n(18500 earlier changes)\nframe 18501: 18501  at game.lua:7\n",
    );
    assert!(
        ask("heal()\n:frame 130\n:when hero.hp")
            .ends_with("frame 101: 10\nframe 120: 7  at rules.lua:5\n")
    );
}

#[test]
fn a_watch_follows_time_and_a_break_pauses_once_for_each_turn_to_true() {
    let answers = ask(
        ":watch hero.hp\n:frame 50\n:break t % 40 < 3\n:frame 999\n:frame 999\n:break\n:watch\n:frame 200",
    );
    assert_eq!(
        answers,
        "hero.hp = 4\nframe 50\nhero.hp = 7\nframe 80\nhero.hp = 4\nframe 120\nhero.hp = 1\nframe 200\n"
    );
}

#[test]
fn after_an_error_it_has_the_frame_before_and_the_error_has_its_locals() {
    let game = "n = 0 function TIC() n = n + 1\nlocal ship, i = { x = 1.5, crew = {} }, n\nif n == 3 then ship.y.z = 1 end end";
    let ran = ask_of(game, "--frames 9", "n")
        .exits(1)
        .complains("ship = {crew = {...}, x = 1.5}\n        i = 3\n");
    assert_eq!((&*ran.stdout, ran.stderr.matches("error:").count()), ("2\n", 1));
    ask_of(game, "--frames 9 --clock wall", "").exits(2).complains("leave out --clock wall");
}

#[test]
fn the_manuals_bug_is_found_as_the_manual_says() {
    let manual = include_str!("../../docs/debugging.md");
    let block = |kind| manual.split_once(kind).unwrap().1.split_once("```").unwrap().0;
    let typed: String =
        block("```text\n").split_inclusive('\n').filter_map(|it| it.strip_prefix("> ")).collect();
    let answers: String =
        block("```text\n").split_inclusive('\n').filter(|it| !it.starts_with("> ")).collect();
    assert_eq!(
        ask_of(block("```lua\n"), "--frames 500", &typed).stdout,
        answers.replace("bug.lua", "game.lua")
    );
}

/// Two modules with a `list` each, a `count` that is the same until frame 5, and one table that they share.
fn ask_of_namesakes(frames: u32, lines: &str) -> Ran {
    let module = |list, step| {
        format!(
            "local list, count, shared, hidden = {list}, 0, SHARED, 'local'
             return function() if t >= 5 then count = count + {step} end return list, shared, hidden end"
        )
    };
    let game = "SHARED, hidden, t = {}, 'global', 0
        local bullets, sparks, unused = require 'bullets', require 'fx.sparks', 1
        do local t = 'of a block' function f() return t end end
        function TIC() t = t + 1 bullets() sparks() end";
    let project = Project::with(&[
        ("game.lua", game),
        ("bullets.lua", &module("{ 'b' }", 1)),
        ("fx/sparks.lua", &module("{ 's' }", 2)),
        ("lines", lines),
    ]);
    let mut command = project.command(&format!("game.lua --headless --prompt --frames {frames}"));
    command.stdin(File::open(project.path("lines")).unwrap()).output().unwrap().into()
}

fn ambiguity(name: &str) -> String {
    format!(
        "several files have a local `{name}` (bullets.lua, fx/sparks.lua): pick one by writing one of \
         bullets::{name}, sparks::{name}\n"
    )
}

#[test]
fn a_name_that_modules_share_must_be_picked() {
    for line in ["list", "list = {}", "#list", ":watch list", ":break list", ":when list[1]"] {
        let answers = ask_of_namesakes(2, &format!("{line}\nbullets::list, sparks::list")).stdout;
        assert_eq!(answers, format!("error: {}{{\"b\"}}, {{\"s\"}}\n", ambiguity("list")));
    }
    let lines = "sparks::list = 1\n'fx/sparks.lua'::list, 'fx.sparks'::list, bullets::list[1]
        ({ list = 2 }).list, hidden, t\nbullets::list.x.y\nnope::list\nunused";
    ask_of_namesakes(2, lines)
        .prints("1, 1, \"b\"\n2, \"global\", 2\nerror: attempt to index a nil value (field 'x')\n")
        .prints("error: no file `nope` has run")
        .prints("error: `unused` is a local that no function uses");
}

#[test]
fn namesakes_with_one_value_can_be_read_until_they_differ_but_not_assigned() {
    let refused = format!("error: {}", ambiguity("count"));
    let lines = "shared.x = count + 1\nSHARED\ncount = 3\nfunction f() count = 3 end\ncount";
    assert_eq!(ask_of_namesakes(2, lines).stdout, format!("{{x = 1}}\n{refused}{refused}0\n"));
    ask_of_namesakes(2, ":break count > 9\n:frame 50")
        .prints("frame 5\n")
        .complains(&ambiguity("count"));
    ask_of_namesakes(6, "bullets::count = 4\n:when count")
        .prints("error: in frame 5, several files");
    ask_of_namesakes(6, ":when sparks::count").prints("frame 6: 4  at fx/sparks.lua:2\n");
}

#[test]
fn a_local_stays_its_files_when_a_function_from_the_prompt_uses_it() {
    let lines = "t = { { function() return blows end } }\nrules::blows, t[1][1]()";
    assert_eq!(ask(lines), "2, 2\n");
}

#[test]
fn when_notices_a_change_anywhere_in_a_large_table() {
    let game = "cells, t = {}, 0 for n = 1, 2000 do cells[n] = { 0 } end
        function TIC() t = t + 1 if t == 3 then cells[1999][1] = 1 end end";
    ask_of(game, "--frames 4", ":when cells").prints("\nframe 3: ");
}
