//! `cartwheel diff`: where two versions part, and the lines that it names.

use crate::project::{Project, Ran};

const GAME: &str = "local WALK = 2
local hero, t = { x = 8 }, 0
local function move()
  if btn(3) then hero.x = hero.x + WALK end
end
function TIC()
  t = t + 1
  move()
  if t == 50 then spark = math.random(200) end
  if t == 60 then trace('late') end
  cls(1)
  rect(hero.x, 40, 8, 8, 6)
  if spark then pix(spark, 9, 4) end
  if t > 20 then print('HUD', 4, 4, 12) end
end";

fn diff_of(game: &str, old: &str, new: &str) -> Ran {
    let files = [("old.lua", game), ("new.lua", game), ("walk.tape", "30 right\nframes 300\n")];
    let project = Project::with(&files);
    project.edit("new.lua", old, new);
    project.run("diff old.lua new.lua --input walk.tape")
}

fn diff(old: &str, new: &str) -> Ran {
    diff_of(GAME, old, new)
}

#[test]
fn an_edit_that_no_player_could_notice_is_the_same() {
    diff("move", "step").exits(0).prints("the same picture, sound and traces in 300 frames");
    diff("local WALK", "-- A remark.\n\nlocal WALK").exits(0);
}

#[test]
fn a_tuned_value_is_told_apart_from_the_first_variable_that_it_moves() {
    diff("WALK = 2", "WALK = 3")
        .exits(1)
        .prints("they differ from frame 30 on")
        .prints("cause:    new.lua:1 is `local WALK = 3`, was `local WALK = 2`")
        .prints("variable: frame 30: hero.x is 11, was 10")
        .prints("set at new.lua:4, called from new.lua:8")
        .prints("new: rect(11, 40, 8, 8, 6) at new.lua:12")
        .prints("old: rect(10, 40, 8, 8, 6) at old.lua:12")
        .prints("at start: WALK is 3, was 2");
}

#[test]
fn a_moved_hud_is_the_same_play() {
    diff("'HUD', 4", "'HUD', 9")
        .exits(1)
        .prints("picture:  frame 21")
        .prints("at new.lua:14")
        .prints("the same; only its looks differ")
        .omits("variable:");
}

#[test]
fn a_random_draw_that_is_added_or_removed_is_named_where_it_is_made() {
    let (plain, noisy) = ("  move()\n", "  move()\n  if t == 40 then math.random() end\n");
    diff(plain, noisy)
        .exits(1)
        .prints("they differ from frame 50 on")
        .prints("frame 40: the random numbers shift: a draw has been added")
        .prints("at new.lua:9");
    diff_of(&GAME.replace(plain, noisy), noisy, plain)
        .exits(1)
        .prints("frame 40: the random numbers shift: a draw has been removed")
        .prints("at old.lua:9");
}

#[test]
fn traces_sound_and_errors_count_as_differences() {
    diff("'late'", "'later'").exits(1).prints("trace:    frame 60").prints("new.lua:10");
    diff("trace('late')", "trace('late') poke(0xFF9C, 9) poke(0x14000, 1)")
        .exits(1)
        .prints("sound:    frame 60");
    diff("trace('late')", "error('late')").exits(1).prints("end:      frame 60");
}

#[test]
fn of_several_edits_it_blames_the_one_that_took_effect() {
    let edited = GAME.replace("WALK = 2", "WALK = 3").replace("t == 60", "60 == t");
    diff(GAME, &edited).exits(1).prints("cause:    new.lua:1 ").prints("also:     new.lua:10 ");
}

#[test]
fn an_edited_call_that_shows_is_a_cause_though_a_variable_has_parted_before_it() {
    let game = "local unseen = 0
        function TIC() unseen = unseen + 1
          if time() > 500 then cls(3) end
        end";
    let edited = game.replace("+ 1", "+ 2").replace("cls(3)", "cls(4)");
    diff_of(game, game, &edited)
        .exits(1)
        .prints("cause:    new.lua:2 ")
        .prints("  new.lua:3 is `")
        .omits("also:");
}

#[test]
fn a_variable_is_found_in_its_own_frame_though_it_shows_long_after() {
    let game = "local big, t = {}, 0
        for n = 1, 60000 do big[n] = { n } end
        function TIC()
          t = t + 1
          if t == 137 then big[40000][1] = 1 end
          cls(t > 280 and big[40000][1] or 0)
        end";
    diff_of(game, "[1] = 1 ", "[1] = 2 ")
        .exits(1)
        .prints("they differ from frame 281 on")
        .prints("frame 137: big[40000][1] is 2, was 1")
        .prints("set at new.lua:5");
}

#[test]
fn a_cart_is_the_same_as_what_is_built_from_it() {
    let project = Project::with(&[("game.lua", GAME)]);
    project.run("build game.lua -o game.png").exits(0);
    project.run("diff game.png game.lua").exits(0);
    project.edit("game.lua", "'HUD', 4", "'HUD', 9");
    project.run("diff game.png game.lua").exits(1).prints("game.lua:14");
    project.run("diff game.png game.lua --frames 20").exits(0);
    project.run("diff game.png nothing.lua").exits(2).complains("nothing.lua");
}
