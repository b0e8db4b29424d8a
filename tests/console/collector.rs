//! What a cart can see of the collector, and that work on long strings and weak tables is in the time limit's reach.

use std::time::Duration;

use cartwheel_machine::Input;
use cartwheel_runtime::inspect::Formula;
use cartwheel_runtime::{Compilation, Coverage, ErrorKind, Options};

use super::{cart, play, run};
use crate::host;

/// The traces of so many frames, which must be the same compiled or not, and whatever tools are at work.
#[track_caller]
fn traced_every_way(code: &str, frames: usize) -> String {
    let formula = Formula::new("#{ __mode = 'k', 'a' .. 1 } > 0");
    let traced = |compilation, has_tools: bool, is_searched: bool| {
        let mut options = Options::default();
        (options.limits.timeout, options.limits.compilation) = (None, compilation);
        (options.reloadable, options.coverage) = (has_tools, has_tools.then(Coverage::default));
        let mut console = host::console(&cart(code), options).unwrap();
        if is_searched {
            console.prepare_for_search();
        }
        let frame = |_| {
            let traced = play(&mut console, 1);
            if has_tools || is_searched {
                assert!(console.inspect(|game| game.answer(&formula)).unwrap().unwrap().is_true);
                let snapshot = console.snapshot();
                play(&mut console, 1);
                console.restore(&snapshot);
            }
            traced
        };
        Vec::from_iter((0..frames).map(frame).filter(|traced| !traced.is_empty())).join("\n")
    };
    let plain = traced(Compilation::Off, false, false);
    assert_eq!(traced(Compilation::Always, false, false), plain, "compiled");
    assert_eq!(traced(Compilation::Hot, true, false), plain, "with tools");
    assert_eq!(traced(Compilation::Always, false, true), plain, "in a search");
    plain
}

#[test]
fn no_compiler_or_tool_changes_what_a_cart_sees() {
    traced_every_way(include_str!("../probes/collector.lua"), 1);
    traced_every_way(include_str!("restless.lua"), 30);
}

#[test]
fn a_cart_may_begin_to_look_in_mid_play() {
    for look in [
        "weak = setmetatable({}, { __index = {}, __mode = 'v' })",
        "local mt = {} weak = setmetatable({}, mt) mt[('__MODE'):lower()] = 'v'",
        "weak = setmetatable({}, rawset({}, '__mode', 'v'))",
    ] {
        // Only short strings are made after that, so the collection comes between frames.
        let code = format!(
            "local frame, weak = 0
            function TIC()
              frame = frame + 1
              for n = 1, frame < 10 and 1000 or 0 do local v = {{ x = n, {{}} }} end
              if frame == 10 then {look} weak[1] = {{}} end
              for n = 1, 300 do string.format('%d', n) end
              if weak and not weak[1] then trace(frame) weak = nil end
            end"
        );
        assert_eq!(traced_every_way(&code, 25), "17", "{look}");
    }
}

#[test]
fn a_closure_serves_again_until_its_frame_ends_whatever_the_garbage() {
    let code = "local function make() return function() end end
        local before
        function TIC()
          local first = tostring(make())
          for _ = 1, 20000 do local _ = {} end
          trace(tostring(tostring(make()) == first) .. ' ' .. tostring(make() == before))
          before = make()
        end";
    assert_eq!(traced_every_way(code, 2), "true false\ntrue false");
}

#[test]
fn the_count_rises_with_garbage_and_falls_with_a_collection() {
    for garbage in [
        "{}",
        "('x'):rep(100)",
        "'n' .. n",
        "tostring(n)",
        "function() return n end",
        "coroutine.create(print)",
    ] {
        let code = format!(
            "collectgarbage() collectgarbage 'stop'
            local before = collectgarbage 'count'
            for n = 1, 5000 do local _ = {garbage} end
            local risen = collectgarbage 'count' - before
            collectgarbage()
            trace(before > 10 and before < 50 and risen > 100 and collectgarbage 'count' == before)"
        );
        assert_eq!(run(&code), "true", "{garbage}");
    }
}

#[test]
fn a_table_gives_back_all_its_bytes_however_it_has_grown() {
    let code = "function TIC()
          for n = 1, 2000 do
            local t = n % 3 == 0 and { 1, 2, 3, x = 1 } or n % 3 == 1 and { 1 } or { x = 1, y = 2, z = 3 }
            for more = 1, n % 7 do t[n % 2 == 0 and more or more + 0.5] = more end
          end
          collectgarbage()
        end";
    let mut console = host::console(&cart(code), Options::default()).unwrap();
    let [early, late] = [5, 20].map(|frames| {
        play(&mut console, frames);
        console.stats().heap
    });
    assert_eq!(early, late);
}

#[test]
fn a_register_that_is_not_in_use_keeps_nothing_alive() {
    for look in [
        "local _ = o.x",
        "local _ = o + 1",
        "local _ = o < o",
        "o.x = 1",
        "o:method()",
        "debug.sethook(look, '', 1) debug.sethook()",
        "coroutine.wrap(function() leave() local _ = o.x end)()",
        "xpcall(function() leave() local _ = -true end, look)",
    ] {
        let code = format!(
            "local weak, seen = setmetatable({{}}, {{ __mode = 'v' }})
            local function look() collectgarbage() seen = seen or next(weak) and 'kept' or 'gone' return type end
            local o = setmetatable({{}}, {{ __index = look, __add = look, __lt = look, __newindex = look }})
            local function leave() local _, _, _, left = 1, 2, 3, {{}} weak[1] = left end
            function TIC()
              leave() {}
              trace(seen, 1, 2, 3, 4, 5, 6, 7, 8, 9)
            end",
            look.replace("leave()", "if not o then print(1, 2, 3, 4, 5, 6) end leave()")
        );
        assert_eq!(traced_every_way(&code, 1), "gone", "{look}");
    }
}

#[test]
fn a_collection_at_any_instruction_spares_the_registers_in_use() {
    let code = "local o = setmetatable({}, { __index = function(_, key) collectgarbage() return key == 'm' and rawequal or key end })
        local function work(no, ...)
          local a, b, c = { 'a' }, o.b, no < 0 or { 'c' }
          local said = { a[1] .. b .. c[1] .. o.d, tostring(o:m(o)), select('#', ...), ... }
          for key, value, none in coroutine.wrap(function() coroutine.yield({ 'e' }, o.f) end) do
            said[#said + 1] = key[1] .. value .. tostring(none)
          end
          for n = #{ 1 }, #o.gg do said[#said + 1] = (no and { n } or o.h)[1] end
          return table.concat(said, ' '), o.i
        end
        function TIC()
          trace(table.concat({ work(1, 'x', 'y') }, ' '))
          debug.sethook(function() collectgarbage() end, 'cr', 1)
          trace(table.concat({ work(1, 'x', 'y') }, ' '))
          debug.sethook()
        end";
    assert_eq!(traced_every_way(code, 1), ["abcd true 2 x y efnil 1 2 i"; 2].join("\n"));
}

#[test]
fn what_only_the_collector_holds_does_not_end_a_cart_for_lack_of_memory() {
    for work in [
        // The cart's own collections are stopped, and Lua's keep weak entries.
        "collectgarbage 'stop' local weak = setmetatable({}, { __mode = 'v' })
         for n = 1, 100 do weak[n] = { ('x'):rep(500000) } end",
        // Each failure leaves a buffer behind.
        "local list = { ('x'):rep(500000), {} } for _ = 1, 100 do pcall(table.concat, list) end",
    ] {
        let mut options = Options::default();
        (options.limits.timeout, options.limits.memory) = (None, 8 << 20);
        let code = format!("{work} function TIC() trace('alive') end");
        assert_eq!(play(&mut host::console(&cart(&code), options).unwrap(), 1), "alive");
    }
}

#[test]
fn a_long_key_is_hashed_once_however_many_tables_have_had_it() {
    let code = "local tables, keys = {}, { ('x'):rep(30000000), ('y'):rep(30000000) }
        for n = 1, 100000 do local t, key = {}, keys[n % 2 + 1] t[key] = 1 t[key] = nil tables[n] = t end
        keys = nil
        collectgarbage()
        local key = ('x'):rep(30000000)
        for _, t in ipairs(tables) do t[key] = 1 end
        trace(#tables)";
    assert_eq!(run(code), "100000");
}

#[test]
fn a_long_key_gets_its_place_back_and_takes_no_more_of_the_count() {
    let code = "local function key(n) return ('x'):rep(200) .. n .. ('x'):rep(200) end
        local function order(collects)
          local t, seen = {}, ''
          for n = 1, 7 do t[key(n)] = n end
          for n = 2, 6 do t[key(n)] = nil end
          if collects then collectgarbage() end
          for n = 6, 2, -1 do t[key(n)] = n end
          for _, n in pairs(t) do seen = seen .. n end
          return seen
        end
        trace(order(true) == order(false))
        local text = ('x'):rep(100)
        local function growth(length)
          local before = collectgarbage 'count'
          local part = text:sub(1, length)
          return math.floor((collectgarbage 'count' - before) * 1024)
        end
        collectgarbage 'stop'
        growth(1)
        trace(growth(41) - growth(40))";
    assert_eq!(run(code), "true\n1");
}

#[test]
fn the_time_limit_reaches_into_the_collector_and_into_code_without_a_loop() {
    let without_loop = |statement| {
        format!(
            "local a, b = (' '):rep(20000000) .. 1, (' '):rep(20000000) .. 1
             local work = load('local a, b, c = ... ' .. ('{statement} '):rep(100000))
             function TIC() if time() > 0 then work(a, b) end end"
        )
    };
    let weak_chain = "collectgarbage 'stop'
        chain, first = setmetatable({}, { __mode = 'k' }), {}
        local keys = { first }
        for n = 2, 500000 do keys[n] = {} end
        for n = #keys, 3, -1 do local other = math.random(2, n) keys[n], keys[other] = keys[other], keys[n] end
        for n = 2, #keys do chain[keys[n - 1]] = keys[n] end
        function TIC() if time() > 0 then keys = nil collectgarbage() end end";
    let statements = ["c = a .. b", "c = a == b", "c = a <= b", "c = a + 1"];
    let carts = statements.map(without_loop).into_iter().chain([weak_chain.into()]);
    for (code, compilation) in
        carts.flat_map(|code| [(code.clone(), Compilation::Off), (code, Compilation::Always)])
    {
        let mut options = Options::default();
        (options.limits.timeout, options.limits.compilation) = (None, compilation);
        let mut console = host::console(&cart(&code), options).unwrap();
        console.tick(&Input::default()).unwrap();
        let interrupter = console.interrupter();
        let error = std::thread::scope(|scope| {
            let frame = scope.spawn(|| console.tick(&Input::default()));
            while !frame.is_finished() {
                std::thread::sleep(Duration::from_millis(50));
                interrupter.interrupt();
            }
            frame.join().unwrap().unwrap_err()
        });
        assert_eq!(error.kind, ErrorKind::Interrupted, "{code}");
    }
}
