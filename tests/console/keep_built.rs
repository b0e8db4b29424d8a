//! How a `keep` reload reaches what play has built, by playing its frames again.

use cartwheel_machine::Input;
use cartwheel_runtime::{Reloaded, Timeline};

use super::{boot, cart, traces};

/// A game on a timeline. Its code has `frame`, and a `play` and a `show` function for `TIC` to call.
pub struct Game {
    code: String,
    pub timeline: Timeline,
}

impl Game {
    pub fn after(frames: u64, code: &str) -> Self {
        Self::with_history(64 << 20, frames, code)
    }

    fn with_history(bytes: usize, frames: u64, code: &str) -> Self {
        let code = format!(
            "frame = 0 {code}\nfunction TIC() frame = frame + 1 play() trace((show())) end"
        );
        let mut game = Self { timeline: Timeline::new(boot(&cart(&code)), bytes), code };
        game.play(frames);
        game
    }

    /// What the last of so many frames shows.
    pub fn play(&mut self, frames: u64) -> String {
        for _ in 0..frames {
            self.timeline.console_mut().take_events();
            self.timeline.tick(&Input::default()).unwrap_or_else(|error| panic!("{error}"));
        }
        traces(self.timeline.console_mut())
    }

    pub fn save(&mut self, edits: &[(&str, &str)]) -> Reloaded {
        for (from, to) in edits {
            assert!(self.code.contains(from), "{from}");
            self.code = self.code.replace(from, to);
        }
        self.timeline.reload(&cart(&self.code)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Saves an edit that is to need no note, and shows the next frame.
    pub fn edit(&mut self, from: &str, to: &str) -> String {
        assert_eq!(self.save(&[(from, to)]).notes, [""; 0], "{to}");
        self.play(1)
    }
}

const LEVEL: &str = "
    local LEVEL = { { 'key', 24 }, { 'gem', 40 }, { 'bat', 80 } }
    local things = {}
    local function Thing(kind, x)
      return { kind = kind, x = x }
    end
    local function load()
      things = {}
      for _, it in ipairs(LEVEL) do table.insert(things, Thing(it[1], it[2])) end
    end
    function play()
      if frame == 3 then load() end
      for _, it in ipairs(things) do
        if it.kind == 'bat' then it.x = it.x + 1 end
      end
    end
    function show()
      local text = ''
      for _, it in ipairs(things) do text = text .. it.kind .. it.x .. (it.home or '') .. ' ' end
      return text
    end";

#[test]
fn a_level_takes_one_edit_after_another() {
    // The list is made by the loader, or is older and filled by it.
    for code in [LEVEL.to_owned(), LEVEL.replace("      things = {}\n", "")] {
        let mut game = Game::after(10, &code);
        assert_eq!(game.edit("'key', 24", "'key', 30"), "key30 gem40 bat89 ");
        assert_eq!(game.edit("'key', 30", "'key', 32"), "key32 gem40 bat90 ");
        assert_eq!(game.edit("80 } }", "80 }, { 'pot', 7 } }"), "key32 gem40 bat91 pot7 ");
        assert_eq!(game.edit("'pot', 7", "'pot', 9"), "key32 gem40 bat92 pot9 ");
        assert_eq!(game.edit("{ 'gem', 40 }, ", ""), "key32 bat93 pot9 ");
        assert_eq!(game.edit("x = x }", "x = x, home = '@' .. x }"), "key32@32 bat94@80 pot9@9 ");
        assert_eq!(game.edit(", { 'pot', 9 }", ""), "key32@32 bat95@80 ");
    }
}

#[test]
fn what_play_has_changed_stays_and_is_named() {
    let mut game = Game::after(10, LEVEL);
    let report = game.save(&[("'bat', 80", "'bat', 10")]);
    assert!(report.to_string().ends_with("kept where play has changed it: `x`"), "{report}");
    assert_eq!(game.play(1), "key24 gem40 bat89 ");
}

#[test]
fn a_thing_that_play_has_removed_does_not_come_back() {
    let code = LEVEL
        .replace("if frame == 3", "if frame == 5 then table.remove(things, 1) end if frame == 3");
    assert_eq!(Game::after(10, &code).edit("'key', 24", "'key', 30"), "gem40 bat89 ");
}

#[test]
fn one_save_can_delete_one_thing_and_add_another() {
    let mut game = Game::after(10, LEVEL);
    game.save(&[("{ 'key', 24 }, ", ""), ("80 } }", "80 }, { 'pot', 7 } }")]);
    assert_eq!(game.play(1), "gem40 bat89 pot7 ");
}

#[test]
fn the_first_frame_builds_as_any_other_does() {
    let code = LEVEL.replace("frame == 3", "frame == 1");
    assert_eq!(Game::after(10, &code).edit("'key', 24", "'key', 30"), "key30 gem40 bat91 ");
}

#[test]
fn an_edit_outlasts_a_rewind_past_it() {
    let mut game = Game::after(10, LEVEL);
    game.edit("80 } }", "80 }, { 'pot', 7 } }");
    game.timeline.seek(5).unwrap();
    assert_eq!(game.play(1), "key24 gem40 bat84 pot7 ");
    assert_eq!(game.edit("'pot', 7", "'pot', 8"), "key24 gem40 bat85 pot8 ");
}

#[test]
fn a_level_is_reached_after_its_frame_has_left_the_past() {
    let mut game = Game::with_history(32 << 20, 4, &LEVEL.replace("it.x + 1", "it.x"));
    while game.timeline.earliest() <= 3 {
        game.play(1_000);
    }
    assert_eq!(game.edit("'key', 24", "'key', 30"), "key30 gem40 bat80 ");
}

#[test]
fn a_note_says_when_the_past_is_gone() {
    let mut game = Game::with_history(0, 10, LEVEL);
    // With no room, the snapshots of edits push all others out.
    for _ in 0..3 {
        game.edit("local things", " local things");
    }
    let report = game.save(&[("x = x }", "x = x * 2 }")]);
    let [note] = &report.notes[..] else { panic!("{:?}", report.notes) };
    assert!(note.starts_with("game.lua:5: ") && note.ends_with("no longer kept"), "{note}");
    assert_eq!(game.save(&[("'key', 24", "'key', 30")]).notes, report.notes);
    let report = game.save(&[("text = ''", "text = '>'")]);
    assert!(report.to_string().ends_with("not checked: 4 objects built in play"), "{report}");
}

const ARROWS: &str = "
    local function vec(x, y) return { x = x, y = y } end
    local function Arrow() return { speed = vec(1, 0) } end
    local arrows = {}
    function play() if frame <= LAST then arrows[frame] = Arrow() end end
    function show()
      local sum = 0
      for _, arrow in ipairs(arrows) do sum = sum + arrow.speed.x end
      return sum
    end";

#[test]
fn a_helper_s_result_is_edited_in_the_objects_of_many_frames() {
    let mut game = Game::after(110, &ARROWS.replace("LAST", "100"));
    assert_eq!(game.edit("vec(1, 0)", "vec(3, 0)"), "300");
    assert_eq!(game.edit("vec(3, 0)", "vec(2, 0)"), "200");
}

#[test]
fn a_note_says_when_a_frame_is_too_long_to_play_again() {
    let code = "local shapes = { function(x) return x end }
        function play()
          if frame == 2 then land = {} for x = 1, 400000 do land[x % 9] = shapes[1](x) end end
        end
        function show() return 1 end";
    let mut game = Game::after(4, code);
    assert_eq!(game.edit("return 1", "return 2"), "2");
    let notes = game.save(&[("return x", "return -x")]).notes;
    assert!(notes.len() == 1 && notes[0].starts_with("game.lua:3: "), "{notes:?}");
}

#[test]
fn a_note_says_when_there_are_too_many_frames() {
    let mut game = Game::after(3_000, &ARROWS.replace("LAST", "3000"));
    let notes = game.save(&[("vec(1, 0)", "vec(3, 0)")]).notes;
    assert!(notes.iter().any(|note| note.ends_with("could not all be played again")), "{notes:?}");
}

#[test]
fn what_happened_beside_the_building_is_not_played_again() {
    let code = "score, hero, sparks = 0, { x = 0, pos = { x = 0 } }, {}
        local function move(it, x) it.x = x end
        function play()
          if frame <= 6 then move(hero, hero.x + 1) hero.pos = { x = hero.pos.x + 1 } dust = { n = 1 } end
          if frame == 5 then score = score + 10 sparks[1] = { colour = 2 } end
        end
        function show() return score .. ' ' .. hero.x .. ' ' .. hero.pos.x end";
    let mut game = Game::after(6, code);
    let notes = game.save(&[("+ 10", "+ 50"), ("x + 1", "x + 3")]).notes;
    assert_eq!((notes.len(), &*game.play(1)), (0, "10 6 6"));
}

const WAVES: &str = "
    foes = {}
    local function Foe(hp)
      return { hp = hp, t = 0 }
    end
    local function update(foe) foe.t = foe.t + 1 end
    function play()
      for _, foe in ipairs(foes) do update(foe) end
      if frame % 10 == 0 then table.insert(foes, Foe(frame)) end
      if #foes > 2 then table.remove(foes, 1) end
    end
    function show() return #foes .. ' ' .. (foes[1] and foes[1].t or '') end";

#[test]
fn a_new_field_comes_from_an_argument_though_the_dead_lack_it() {
    let mut game = Game::after(45, WAVES);
    let notes =
        game.save(&[("t = 0", "t = 0, pace = hp"), ("foe.t + 1", "foe.t + foe.pace")]).notes;
    assert_eq!((notes.len(), &*game.play(1)), (0, "2 45"));
}

#[test]
fn another_pace_of_spawning_kills_nobody_and_is_told_once() {
    let mut game = Game::after(45, WAVES);
    let notes = game.save(&[("% 10", "% 70")]).notes;
    assert!(notes.len() == 1 && notes[0].starts_with("game.lua:4: "), "{notes:?}");
    assert_eq!(game.edit("foe.t + 1", "foe.t + 2"), "2 17");
}

#[test]
fn new_code_that_runs_once_is_not_run_in_the_past_too() {
    let once = "function play() if not done then done = true table.insert(foes, Foe(1)) end";
    let mut game = Game::after(25, &WAVES.replace("#foes > 2", "false"));
    assert_eq!(game.edit("function play()", once), "3 16");
}

#[test]
fn what_a_spawner_makes_follows_the_spawner_s_own_edit() {
    let code = "local function Nest(hp) return { hp = hp } end
        function play()
          if frame == 3 then nest = Nest(2) end
          if frame == 6 then chick = { hp = nest.hp * 10 } end
        end
        function show() return chick and chick.hp end";
    let mut game = Game::after(9, code);
    assert_eq!(game.edit("Nest(2)", "Nest(3)"), "30");
    assert_eq!(game.edit("Nest(3)", "Nest(4)"), "40");
}

#[test]
fn an_earlier_level_s_edit_stays_out_of_the_present_one() {
    let code = "LEVELS = { { gravity = 1, 'a', 'b' }, { gravity = 1, 'c' } }
        world, things = {}, {}
        local function load(n)
          hero = hero or { hp = 3 }
          world.gravity = LEVELS[n].gravity
          while #things > 0 do table.remove(things) end
          for _, name in ipairs(LEVELS[n]) do table.insert(things, { name = name }) end
        end
        function play() if frame == 3 or frame == 6 then load(frame // 3) end end
        function show() return world.gravity and world.gravity .. ' ' .. #things .. ' ' .. tostring(world.n) end";
    let mut game = Game::after(9, code);
    assert_eq!(game.edit("1, 'a', 'b'", "5, 'a', 'b', 'd', 'e'"), "1 1 nil");
    assert_eq!(game.edit("1, 'c'", "2, 'c', 'f'"), "2 2 nil");
    assert_eq!(game.edit("hero = hero or", "world.n = n hero = hero or"), "2 2 2");
}

#[test]
fn a_list_that_boot_and_play_have_both_built_gains_one_item() {
    let code = format!("{LEVEL} function BOOT() load() end");
    let mut game = Game::after(10, &code);
    assert_eq!(game.edit("80 } }", "80 }, { 'pot', 7 } }"), "key24 gem40 bat89 pot7 ");
    assert_eq!(game.edit("'pot', 7", "'pot', 8"), "key24 gem40 bat90 pot8 ");
}

#[test]
fn a_new_variable_from_an_argument_is_set_or_named() {
    let code = "local function start(n) level = n --more\n end
        function play() if frame == 2 then start(3) end end function show() return par end";
    let mut game = Game::after(4, &code.replace("level = n", "level = { n }"));
    let report = game.save(&[("--more", "par = n * 10")]);
    assert!(report.to_string().ends_with("set in what play built: `par`"), "{report}");
    assert_eq!((report.notes.len(), &*game.play(1)), (0, "30"));
    // Nothing leads to a frame that made no object.
    let notes = Game::after(4, code).save(&[("--more", "par = n * 10")]).notes;
    assert_eq!(
        notes,
        ["game.lua:1: `par` comes from an argument, and is nil until this runs again"]
    );
}

#[test]
fn a_closure_that_lua_has_used_again_is_no_edit() {
    let code = "local function Mob(hp) return { hp = hp, cry = function() return frame end } end first = Mob(1)
        function play() if frame == 2 then mob = Mob(2) end end
        function show() return mob and mob.hp .. tostring(mob.cry == first.cry) end";
    assert_eq!(Game::after(4, code).edit("Mob(2)", "Mob(3)"), "3true");
}

#[test]
fn a_table_that_other_code_has_made_again_takes_that_code_s_edits() {
    let code = "hero = { hp = 3 }
        function play() if frame == 2 then hero = { hp = 1 + 2 } end end function show() return hero.hp end";
    let mut game = Game::after(4, code);
    let report = game.save(&[("hp = 3", "hp = 5")]).to_string();
    assert!(
        report.ends_with("game.lua:2 has replaced the edited table with one of its own"),
        "{report}"
    );
    assert_eq!([game.play(1), game.edit("1 + 2", "1 + 6")], ["3", "7"]);
}

#[test]
fn sparks_that_differ_in_every_field_are_still_the_same_sparks() {
    let code = "sparks = {}
        function play()
          if frame == 2 then for i = 1, 3 do sparks[i] = { x = i, y = -i } end held = sparks[2] end
        end
        function show() return held and held.x .. tostring(held == sparks[2]) end";
    assert_eq!(Game::after(4, code).edit("x = i, y = -i", "x = i + 5, y = -9 * i"), "7true");
}

#[test]
fn what_is_made_on_first_use_takes_an_edit() {
    let code = "local function Boss(hp) return { hp = hp } end
        function play() boss = boss or Boss(5) end function show() return boss.hp end";
    assert_eq!(Game::after(4, code).edit("Boss(5)", "Boss(9)"), "9");
}

#[test]
fn a_closure_gains_a_local_of_the_call_that_made_it() {
    let code =
        "local function counter(step) local n = 0 return function() n = n + 1 return n end end
        function play() if frame == 2 then count = counter(10) end end
        function show() return count and count() end";
    assert_eq!(Game::after(4, code).edit("n + 1", "n + step"), "13");
}

#[test]
fn a_tile_that_the_loader_turns_into_a_thing_can_be_moved() {
    let code = "things = {}
        function BOOT() mset(2, 0, 5) end
        function play()
          if frame ~= 3 then return end
          things = {}
          for x = 0, 9 do
            if mget(x, 0) == 5 then mset(x, 0, 0) things[#things + 1] = { x = x } end
          end
        end
        function show() return things[1] and #things .. things[1].x .. mget(2, 0) .. mget(7, 0) end";
    assert_eq!(Game::after(6, code).edit("mset(2, 0, 5)", "mset(7, 0, 5)"), "1700");
}

#[test]
fn a_room_takes_an_edit_unless_another_was_loaded_over_it() {
    let code = "ROOMS, loaded = { { 1, 5 }, { 2, 5 } }, {}
        local function load(n, y)
          loaded[n] = { y = y }
          for x, tile in ipairs(ROOMS[n]) do mset(x, y, tile) end
        end
        function play() if frame == 2 then load(1, 0) elseif frame == 5 then load(2, ROW) end end
        function show() return mget(2, 0) end";
    assert_eq!(Game::after(8, &code.replace("ROW", "1")).edit("{ 1, 5 }", "{ 1, 7 }"), "7");
    assert_eq!(Game::after(8, &code.replace("ROW", "0")).edit("{ 1, 5 }", "{ 1, 7 }"), "5");
}

#[test]
fn a_frame_that_fails_with_the_edit_is_left_with_a_note() {
    for fault in ["error('no')", "while true do end"] {
        let mut game = Game::after(10, LEVEL);
        let notes = game.save(&[("function load()", &format!("function load() {fault}"))]).notes;
        assert!(notes.len() == 1 && notes[0].contains("its frame now fails"), "{notes:?}");
        assert_eq!(game.play(1), "key24 gem40 bat89 ");
    }
}

#[test]
fn a_draw_that_is_added_changes_no_other() {
    let build = "stars = {} for i = 1, 20 do stars[i] = math.random(240) end
        foes = {} for _, name in ipairs { 'a', 'b', 'c' } do
          local x = math.random(999)
          foes[#foes + 1] = { name = name, x = x, y = math.random(999) }
        end
        hero = { gold = math.random(999) }";
    let show = "function show()
          if not hero then return end
          local foe = foes[#foes]
          return hero.gold .. ' ' .. stars[20] .. ' ' .. foe.x .. ' ' .. foe.y
        end";
    let in_set_up = format!("{build} function play() end {show}");
    let in_play = format!("function play() if frame == 2 then {build} end end {show}");
    for code in [in_set_up, in_play] {
        let mut game = Game::after(3, &code);
        let before = game.play(1);
        assert_eq!(game.edit("1, 20", "1, 21"), before);
        assert_eq!(game.edit("{ gold", "{ mana = math.random(999), gold"), before);
        assert_eq!(game.edit("'a', 'b'", "'z', 'a', 'b'"), before);
        assert_eq!(game.edit("stars = {}", "math.random() stars = {}"), before);
        assert_eq!(game.edit("'a', ", ""), before);
        assert_ne!(game.edit("gold = math.random(999)", "gold = math.random(999) + 1"), before);
    }
}

#[test]
fn another_seed_is_an_edit() {
    let code =
        "math.randomseed(1) x = math.random(999) function play() end function show() return x end";
    let reseeded = Game::after(0, &code.replace("seed(1)", "seed(2)")).play(1);
    assert_ne!(reseeded, Game::after(0, code).play(1));
    assert_eq!(Game::after(3, code).edit("seed(1)", "seed(2)"), reseeded);
}
