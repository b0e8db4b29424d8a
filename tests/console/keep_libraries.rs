//! A `keep` reload in the structures that libraries keep: sets of timers, and collision grids.

use super::keep::edited;
use super::keep_built::Game;

const CUES: &str = "
    local waiting, log = {}, ''
    local function cue(due, name) waiting[{ due = due, name = name, age = 0 }] = true end
    local function plan()
      cue(5, 'title')
      cue(40, 'boss')
      cue(50, 'gate')
    end
    --start
    function play()
      --play
      for it in pairs(waiting) do
        it.age = it.age + 1
        if it.age >= it.due then waiting[it], log = nil, log .. it.name .. it.age .. ' ' end
      end
    end
    function show() return log end";

#[test]
fn objects_that_are_keys_are_followed_as_list_items_are() {
    for code in
        [CUES.replace("--start", "plan()"), CUES.replace("--play", "if frame == 2 then plan() end")]
    {
        let log_after = |from, to| {
            let mut game = Game::after(20, &code);
            game.edit(from, to);
            game.play(60)
        };
        assert_eq!(log_after("cue(5, 'title')", ""), "title5 boss40 gate50 ");
        assert_eq!(log_after("cue(5,", "cue(25,"), "title5 boss40 gate50 ");
        assert_eq!(log_after("cue(40, 'boss')", ""), "title5 gate50 ");
        assert_eq!(log_after("cue(40,", "cue(45,"), "title5 boss45 gate50 ");
        assert_eq!(log_after("cue(5,", "cue(2, 'gong') cue(5,"), "title5 gong2 boss40 gate50 ");
    }
}

/// Cells are made on demand and held weakly. `show` lists who is in each, and checks the counts.
const GRID: &str = "
    local cells, used, boxes = setmetatable({}, { __mode = 'v' }), {}, {}
    local function file(item, is_in)
      local box = boxes[item]
      for x = box.x // 16, (box.x + box.w - 1) // 16 do
        local cell = cells[x]
        if not cell then cell = { count = 0, x = x, items = {} } cells[x] = cell end
        cell.items[item], cell.count = is_in, cell.count + (is_in and 1 or -1)
        used[cell] = cell.count > 0 or nil
      end
    end
    local function add(name, x, w)
      local item = { name = name }
      boxes[item] = { x = x, w = w }
      file(item, true)
      return item
    end
    local function load()
      hero = add('hero', 16, 8)
      add('pot', 64, 8)
      add('rock', 128, 8)
    end
    --start
    function play()
      --play
      if frame == 5 then file(hero, nil) boxes[hero].x = GOAL file(hero, true) end
    end
    function show()
      collectgarbage()
      local text = ''
      for x = 0, 9 do
        local names = {}
        for item in pairs(cells[x] and cells[x].items or {}) do names[#names + 1] = item.name end
        assert(#names == (cells[x] and cells[x].count or 0))
        table.sort(names)
        if names[1] then text = text .. x .. table.concat(names, '+') .. ' ' end
      end
      return text
    end";

/// The grid filled by the set-up, and by play. The hero then walks to `goal`.
fn grids(goal: &str) -> [Game; 2] {
    let code = GRID.replace("GOAL", goal);
    [code.replace("--start", "load()"), code.replace("--play", "if frame == 2 then load() end")]
        .map(|code| Game::after(9, &code))
}

#[test]
fn a_thing_joins_a_cell_that_play_has_made() {
    for mut game in grids("32") {
        assert_eq!(
            game.edit("add('pot'", "add('crate', 40, 8) add('pot'"),
            "2crate+hero 4pot 8rock "
        );
        assert_eq!(game.edit("'crate', 40", "'crate', 100"), "2hero 4pot 6crate 8rock ");
    }
}

#[test]
fn a_cell_stays_while_play_has_something_in_it() {
    for mut game in grids("64") {
        assert_eq!(game.edit("'pot', 64", "'pot', 128"), "4hero 8pot+rock ");
        assert_eq!(game.edit("add('rock', 128, 8)", ""), "4hero 8pot ");
    }
}

#[test]
fn a_deleted_thing_leaves_the_cell_that_it_has_moved_to() {
    for mut game in grids("64") {
        assert_eq!(game.edit("hero = add('hero', 16, 8)", ""), "4pot 8rock ");
    }
}

#[test]
fn a_thing_that_has_moved_is_not_refiled_and_a_note_says_so() {
    for width in ["12", "24"] {
        for mut game in grids("40") {
            let notes = game
                .save(&[
                    ("16, 8", &format!("16, {width}")),
                    ("return text", "return text .. boxes[hero].w"),
                ])
                .notes;
            assert!(notes.len() == 1 && notes[0].contains("both stay as they are"), "{notes:?}");
            assert_eq!(game.play(1), "2hero 4pot 8rock 8");
        }
    }
}

#[test]
fn the_others_are_refiled_all_the_same() {
    for mut game in grids("32") {
        let notes = game.save(&[("'hero', 16", "'hero', 96"), ("'pot', 64", "'pot', 96")]).notes;
        assert_eq!((notes.len(), &*game.play(1)), (1, "2hero 6pot 8rock "));
    }
}

#[test]
fn an_index_by_name_is_guarded_too() {
    let code = "local cells = {} for i = 0, 9 do cells[i] = {} end
        local function file(body, value)
          for i = body.x // 16, (body.x + body.w - 1) // 16 do cells[i][body.name] = value end
        end
        local raft = { name = 'raft', x = 0, w = 8 } file(raft, true)
        function play() if frame == 2 then file(raft, nil) raft.x = 80 file(raft, true) end end
        function show() return raft.w .. tostring(cells[1].raft) end";
    let mut game = Game::after(4, code);
    let notes = game.save(&[("w = 8", "w = 24")]).notes;
    assert!(notes.len() == 1 && notes[0].starts_with("game.lua:5: "), "{notes:?}");
    assert_eq!(game.play(1), "8nil");
}

#[test]
fn a_list_s_index_follows_its_items() {
    let code = "local all, index_of, queue = {}, {}, {}
        local function add(name) queue[#queue + 1] = { name = name } end
        local function load() add('a') add('b') add('c') end
        function play()
          if frame == 2 then load() end
          if frame == 4 then add('x') end
          for _, it in ipairs(queue) do all[#all + 1] = it index_of[it] = #all end
          queue = {}
        end
        function show()
          local text = ''
          for _, it in ipairs(all) do text = text .. it.name .. index_of[it] end
          return text
        end";
    let mut game = Game::after(6, code);
    assert_eq!(game.edit("add('a') ", ""), "b1c2x3");
    assert_eq!(game.edit("add('c')", "add('c') add('d')"), "b1c2x3d4");
}

#[test]
fn a_list_s_own_count_follows_its_items() {
    let code = "queue = { n = 0 }
        local function push(it) queue.n = queue.n + 1 queue[queue.n] = it end
        push('a') --more
        function TIC() push('x') trace(queue.n .. table.concat(queue)) end";
    assert_eq!(edited(code, &[("--more", "push('b')")]).0, "6axxxbx");
}

#[test]
fn the_set_up_never_writes_over_what_play_has_made() {
    let code = "target = false --more
        function TIC() target, n = target or { hp = 3 }, (n or 0) + 1 trace(target.hp .. n) end";
    let (traced, report) = edited(code, &[("target = false", "target = 0")]);
    assert_eq!(traced, "34");
    assert!(report.contains("game.lua:1: `target` keeps the table"), "{report}");
    let (traced, report) = edited(code, &[("--more", "n = 0")]);
    assert_eq!(traced, "34");
    assert!(report.ends_with("kept where play has changed it: `n`"), "{report}");
}

#[test]
fn a_waiting_coroutine_s_local_is_renamed_only_with_its_first_value() {
    let code = "local resume = coroutine.wrap(function()
          local gold = 5
          while true do coroutine.yield() trace(gold) end
        end)
        function TIC() resume() end";
    let (traced, report) = edited(code, &[("gold", "coins"), ("(coins)", "(coins) trace(1)")]);
    assert_eq!((&*traced, &*report), ("5\n1", "1 function"));
    let replaced = "name = 'Ada'\n while true do coroutine.yield() trace(name)";
    let (_, report) =
        edited(code, &[(&code[code.find("gold").unwrap()..code.find(" end").unwrap()], replaced)]);
    assert!(report.contains("finishes its call in the old code"), "{report}");
}

#[test]
fn no_unrelated_line_is_blamed_for_an_old_value() {
    let code = "sound, hero = { swing = 0 }, { swing = 0 }
        function hero:land() self.swing = 0 end function TIC() end";
    assert_eq!(edited(code, &[("= { swing = 0 },", "= { swing = 1 },")]).1, "1 value");
    let report = edited(code, &[(", { swing = 0 }", ", { swing = 1 }")]).1;
    assert!(report.ends_with("game.lua:2 still gives `swing` the old value"), "{report}");
}
