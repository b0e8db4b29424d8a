//! `time()` stands still within a frame, but for a cart that works until it has moved.

use cartwheel_runtime::{Compilation, Options};

use super::{cart, play};
use crate::host;

/// The traces of three frames, which must be the same compiled or not, and reloadable or not.
fn traced(code: &str) -> Vec<f64> {
    let ways = [(Compilation::Off, false), (Compilation::Hot, true), (Compilation::Always, false)];
    let [first, others @ ..] = ways.map(|(compilation, reloadable)| {
        let mut options = Options::default();
        (options.limits.compilation, options.reloadable) = (compilation, reloadable);
        options.limits.timeout = None;
        play(&mut host::console(&cart(code), options).unwrap(), 3)
    });
    assert!(others.iter().all(|other| *other == first), "{first:?} and {others:?} of {code}");
    first.lines().map(|line| line.parse().unwrap()).collect()
}

/// How often `work` is called in each frame, by `body`.
fn turns(work: &str, body: &str) -> Vec<f64> {
    traced(&format!(
        "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
         local count = 0
         function work() count = count + 1 {work} end
         function now() return time() end
         function since(start) return math.floor(time() - start) end
         function is_over() if time() >= stop then return true end return false end
         function has_time() return math.max(0, stop - now()) > 0 end
         function rest() if since(began) >= 10 then coroutine.yield() end end
         timer = {{ has_run_out = function(self) return time() > self.stop end }}
         function TIC()
           count, began = 0, time()
           stop, timer.stop = began + 10, began + 10
           local function run() {body} end
           run()
           trace(count)
         end"
    ))
}

#[test]
fn a_loop_of_any_shape_that_works_until_the_clock_moves_ends_soon() {
    for body in [
        "while time() - began < 10 do work() end",
        "local stop = time() + 10 repeat work() until time() >= stop",
        "while true do work() if time() > stop then break end end",
        "while true do if stop < time() or btn(0) then cls() return end work() end",
        "for i = 1, math.huge do work() if time() > stop then break end end",
        "for i = 1e9, 1, -1 do if time() > stop then return end work() end",
        "while true do for x = 0, 239 do work() if time() > stop then return end end end",
        "for round = 1, 2 do local stop = began + 5 * round while time() < stop do work() end end",
        "::again:: work() if time() < stop then goto again end",
        "local at = time() while at < stop do work() at = time() end",
        "latest = began while latest < stop do work() latest = time() end",
        "local done while not done do work() if time() > stop then done = true end end",
        "repeat work() local done = time() > stop until done",
        "local jobs = { 1 } while #jobs > 0 and time() < stop do work() end",
        "while now() < stop do work() end",
        "while since(began) < 10 do work() end",
        "repeat work() until is_over()",
        "while has_time() do work() end",
        "while not timer:has_run_out() do work() end",
        "local function row(y) work() return time() < stop end local y = 0 while row(y) do y = y + 1 end",
        "local function look() latest = time() end repeat work() look() until latest > stop",
        "local done local function check() if is_over() then done = true end end
         while not done do work() check() end",
        "for _ in function() return 1 end do work() if time() > stop then break end end",
        "job = job or coroutine.wrap(function() while true do work() rest() end end) job()",
        "job = job or coroutine.wrap(function()
           local yield, start = coroutine.yield, time()
           for y = 1, 1e9 do for x = 1, 9 do work() if time() - start > 10 then yield() start = time() end end end
         end) job()",
        "job = job or coroutine.wrap(function()
           while true do while time() < stop do work() end coroutine.yield() end
         end) job()",
        "job = job or coroutine.wrap(function() while true do work() coroutine.yield() end end)
         while time() < stop do job() end",
    ] {
        let turns = turns("", body);
        // Ten milliseconds are 600 ticks.
        assert!((3000.0..4000.0).contains(&turns[0]), "{turns:?} of {body}");
        assert!((600.0..700.0).contains(&turns[2]), "{turns:?} of {body}");
    }
}

#[test]
fn a_heavier_turn_takes_more_of_the_time() {
    let body = "while time() < stop do work() end";
    // These take 10 ticks and 85, so 60 and 7 of them fill the time. A few more go by before the clock moves.
    for (work, first, later) in
        [("for x = 1, 2560 do end", 370.0..380.0, 60.0..70.0), ("fib(20)", 50.0..62.0, 7.0..11.0)]
    {
        let turns = turns(work, body);
        assert!(first.contains(&turns[0]) && later.contains(&turns[2]), "{turns:?} of {work}");
    }
}

#[test]
fn the_set_up_may_wait_too() {
    let wait = "local n, stop = 0, time() + 100 while time() < stop do n = n + 1 end trace(n)";
    // The 6,000 ticks follow 3,000 of patience, and the first few readings.
    for code in [wait.into(), format!("function BOOT() {wait} end")] {
        assert_eq!(traced(&format!("{code} function TIC() end")), [9014.0]);
    }
}

#[test]
fn the_clock_stands_still_for_a_cart_that_only_reads_it_often() {
    for body in [
        "for y = 0, 135 do for x = 0, 239 do pix(x, y, x + time() / 100) end end",
        "local n = 0 while n < 50000 do n = n + 1 if time() > 1000 then cls() else pix(n, 0, 1) end end",
        "local n = 0 repeat n = n + 1 pix(n, 0, since(0)) until n == 50000",
        "for y = 0, 135 do for x = 0, 239 do if y > time() + 500 then break end end end",
        "for x = 1, 50000 do if x < -time() then break end end",
        "local n = 1 while due[n] and due[n] <= time() do n = n + 1 end",
        "for _, at in ipairs(due) do if time() < at then return end end",
        "local function is_due(at) return time() >= at end for n = 1, #due do if not is_due(due[n]) then break end end",
        "for n = 1, 3 do for _ in ipairs(due) do if time() > 1000 then break end end end",
        "local function stamp(it) it.at = time() end
         for n = 1, 20000 do local it = { n } stamp(due[n] and it) if n < it.at - 500 then break end end",
        "last = -20000 while last + 1 <= time() do last = last + 1 end",
        "local last = -20000 while last <= time() do last = last + 1 end",
        "local function nap() while time() < 1000 do coroutine.yield() end end
         for n = 1, 5000 do coroutine.wrap(nap)() end",
        "coroutine.wrap(function()
           while true do for n = 1, 50000 do if time() > 1000 then cls() end end coroutine.yield() end
         end)()",
    ] {
        let times = traced(&format!(
            "due = {{}} for n = 1, 20000 do due[n] = -n end
             function since(start) return time() - start end
             local function run() {body} end
             function TIC() run() trace(math.floor(time() * 60 + 0.5)) end"
        ));
        assert_eq!(times, [0.0, 1000.0, 2000.0], "{body}");
    }
}

#[test]
fn each_reading_after_the_millionth_moves_the_clock_whatever_it_is_for() {
    let code =
        "function TIC() for n = 1, 1000005 do time() end trace(math.floor(time() * 60 + 0.5)) end";
    assert_eq!(traced(code), [6.0, 1012.0, 2018.0]);
}
