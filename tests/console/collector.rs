//! Work on long strings and weak tables is in the time limit's reach. Each cart here would otherwise run for hours.

use std::time::Duration;

use cartwheel_machine::Input;
use cartwheel_runtime::{Compilation, ErrorKind, Options};

use super::{cart, run};
use crate::host;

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
