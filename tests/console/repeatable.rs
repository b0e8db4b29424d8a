//! The same cart, seed and input give the same frames: in any process, and after a restore.

use std::process::Command;

use cartwheel_runtime::{Console, Options};

use super::{boot, cart, play, run};
use crate::host;

const RESTLESS: &str = include_str!("restless.lua");

fn frames(console: &mut Console, count: usize) -> Vec<(String, u32, Vec<i16>)> {
    (0..count)
        .map(|_| (play(console, 1), console.picture().digest(), console.samples().to_vec()))
        .collect()
}

#[test]
fn ten_processes_agree() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/console/restless.lua");
    let traced = |_| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cartwheel"));
        command.args(["run", path, "--headless", "--frames", "60"]).output().unwrap().stdout
    };
    let runs: Vec<Vec<u8>> = (0..10).map(traced).collect();
    assert_eq!(runs[0].iter().filter(|&&byte| byte == b'\n').count(), 60);
    assert!(runs.iter().all(|run| *run == runs[0]));
}

#[test]
fn going_on_from_a_snapshot_equals_never_having_stopped() {
    let unbroken = frames(&mut boot(&cart(RESTLESS)), 80);
    let mut console = boot(&cart(RESTLESS));
    let mut snapshots = vec![console.snapshot()];
    for _ in 0..60 {
        play(&mut console, 1);
        snapshots.push(console.snapshot());
    }
    for frame in (0..=60).map(|step| step * 37 % 61) {
        console.restore(&snapshots[frame]);
        assert!(frames(&mut console, 20) == unbroken[frame..frame + 20], "from frame {frame}");
    }
}

#[test]
fn a_snapshot_reaches_across_a_reset() {
    let mut console =
        boot(&cart("n = 0 function TIC() n = n + 1 trace(n) if n == 3 then reset() end end"));
    play(&mut console, 2);
    let snapshot = console.snapshot();
    assert_eq!(play(&mut console, 3), "3\n1\n2");
    console.restore(&snapshot);
    assert_eq!(play(&mut console, 3), "3\n1\n2");
}

#[test]
#[should_panic = "another console"]
fn a_snapshot_of_another_console_is_refused() {
    let snapshot = boot(&cart(RESTLESS)).snapshot();
    boot(&cart(RESTLESS)).restore(&snapshot);
}

#[test]
fn being_reloadable_changes_no_frame() {
    let mut plain = host::console(&cart(RESTLESS), Options::default()).unwrap();
    assert_eq!(play(&mut plain, 40), play(&mut boot(&cart(RESTLESS)), 40));
}

#[test]
fn key_order_does_not_depend_on_the_collector() {
    let churn = |collect: &str| {
        run(&format!(
            "local set, objects = {{}}, {{}}
            for i = 1, 40 do objects[i] = {{}} end
            for round = 1, 600 do
              local n = math.random(40)
              for _, key in ipairs {{ 'key' .. n, objects[n], ('long'):rep(20) .. n }} do
                set[key] = not set[key] and n or nil
              end
              local _ = function() end
              {collect}
            end
            for _, n in pairs(set) do trace(n) end
            trace(function() end)"
        ))
    };
    let never = churn("collectgarbage('stop')");
    assert_eq!(churn("collectgarbage()"), never);
    assert_eq!(churn("collectgarbage('step')"), never);
}

/// Users' goldens depend on these orders, so they hold in every release.
#[test]
fn key_order_and_addresses_are_those_of_the_first_release() {
    let traced = run("
        local function order(set) local all = {} for _, v in pairs(set) do all[#all + 1] = v end trace(table.concat(all, ' ')) end
        order { x = 1, y = 2, hp = 3, name = 4, speed = 5, [1.5] = 6, [true] = 7 }
        local tables, functions = {}, {}
        for i = 1, 8 do tables[{}], functions[function() return i end] = i, i end
        order(tables) order(functions)
        local ties = {}
        for i = 1, 400 do ties[i] = { rank = i % 200 == 0 and 1 or i > 390 and 0 or 2 + i, id = i } end
        table.sort(ties, function(a, b) return a.rank // 8 < b.rank // 8 end)
        trace(ties[3].id .. ' ' .. ties[100].id .. ' ' .. ties[300].id)
        trace({}) trace(order) trace(cls)");
    assert_eq!(
        traced,
        "4 7 5 1 2 3 6\n1 2 3 4 5 6 7 8\n3 4 5 6 7 1 2 8\n393 89 293\n\
         table: 0x55000008d080\nfunction: 0x550000080110\nfunction: 0x550000080610"
    );
}
