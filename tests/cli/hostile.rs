//! Carts that try to outrun the limits or leave the sandbox. Each runs in a process of its own, under
//! a cap on time and, where a shell can set one, on memory.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Far above what any case needs: it only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

const NO_TIME_LIMIT: [&str; 2] = ["--timeout", "0"];
/// A process with these flags gets little more memory than they allow the heap.
const SMALL_HEAP: [&str; 4] = ["--memory", "16", "--timeout", "0"];

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn run(code: &str, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("cart.lua"), format!("function TIC()\n{code}\nend")).unwrap();
    let mut command = Command::new(if cfg!(target_os = "linux") {
        "sh"
    } else {
        env!("CARGO_BIN_EXE_cartwheel")
    });
    if cfg!(target_os = "linux") {
        // In KB. A heap of 16 MB lies in segments that span up to four times that.
        let cap = if flags.starts_with(&SMALL_HEAP) { 96 << 10 } else { 2 << 20 };
        let script = format!("ulimit -d {cap} && exec \"$@\"");
        command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_cartwheel")]);
    }
    command
        .args(["run", "cart.lua", "--headless", "--frames", "1"])
        .args(flags)
        .current_dir(&folder);
    // Stdin stays open and silent, so a cart that read it would hang.
    command
        .stdin(Stdio::piped())
        .stdout(File::create(path("out")).unwrap())
        .stderr(File::create(path("err")).unwrap());
    let (mut child, started) = (command.spawn().unwrap(), Instant::now());
    while child.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
    }
    let _ = child.kill();
    let read = |name| String::from_utf8_lossy(&fs::read(path(name)).unwrap()).into_owned();
    Run { status: child.wait().unwrap().code(), stdout: read("out"), stderr: read("err") }
}

fn fails_with(message: &str, flags: &[&str], carts: &[&str]) {
    for code in carts {
        let Run { status, stderr, .. } = run(code, flags);
        assert!(
            status == Some(1) && stderr.contains(message) && stderr.contains("cart.lua:2:"),
            "{code}\n{status:?} {stderr}"
        );
    }
}

fn traces(code: &str, want: &str) {
    let Run { status, stdout, stderr } = run(code, &NO_TIME_LIMIT);
    assert_eq!((status, stdout.trim_end()), (Some(0), want), "{code}\n{stderr}");
}

#[test]
fn no_loop_outruns_the_timeout() {
    let spin = "function() while true do end end";
    let carts = [
        "while true do end",
        "repeat until false",
        "::again:: goto again",
        "for _ = 1, math.huge do end",
        "for _ in math.random, 9, 9 do end",
        "local function f() return f() end f()",
        "coroutine.wrap(SPIN)()",
        "while true do coroutine.resume(coroutine.create(SPIN)) end",
        "while true do pcall(SPIN) end",
        "pcall(SPIN)",
        "while true do xpcall(error, SPIN) end",
        "xpcall(SPIN, SPIN)",
        "setmetatable({}, { __gc = SPIN }) collectgarbage()",
        "local _ = setmetatable({}, { __index = SPIN }).x",
        "trace(setmetatable({}, { __tostring = SPIN }))",
        "error(setmetatable({}, { __tostring = SPIN }))",
        "setmetatable(_G, { __index = SPIN })",
        "table.sort({ 1, 2, 3 }, SPIN)",
        "('x'):gsub('x', SPIN)",
        "load(SPIN)",
        "load(function() return ' ' end)",
        "load(math.random)",
        "map(0, 0, 1, 1, 0, 0, 0, 1, SPIN)",
        "map(0, 0, 2e9, 2e9, 0, 0, 0, 1, type)",
        "BDR = SPIN",
        "SCN = SPIN",
        "debug.sethook() while true do debug.sethook() end",
        "debug.sethook(SPIN, 'l', 1) local _ = 1",
    ];
    let carts = carts.map(|code| format!(";{}", code.replace("SPIN", spin)));
    fails_with("--timeout", &["--timeout", "0.1"], &carts.each_ref().map(String::as_str));
}

#[test]
fn no_library_call_outruns_the_timeout() {
    let carts = [
        "string.find(('a'):rep(50), ('a*'):rep(50) .. 'b')",
        "string.find(('a'):rep(1e6), '.-b')",
        "string.find(('a'):rep(1e6), '[' .. ('b'):rep(1e6) .. 'a]*c')",
        "string.find(('a'):rep(8e6), ('a'):rep(4e6) .. 'b', 1, true)",
        "string.gsub(('('):rep(1e6), '%b()', '')",
        "table.move({}, 1, math.maxinteger - 1, 2)",
        "table.concat(setmetatable({}, { __index = table.concat }), '', 1, math.maxinteger)",
        "table.insert(setmetatable({}, { __len = function() return 1 << 62 end }), 1, 0)",
        "table.remove(setmetatable({}, { __len = function() return 1 << 62 end }), 1)",
        "load('return ' .. ('a and '):rep(1e5) .. ('a or '):rep(1e5) .. 'a')",
    ];
    fails_with("--timeout", &["--timeout", "0.2"], &carts);
}

#[test]
fn nothing_outgrows_the_memory_limit() {
    let carts = [
        "local t = {} for i = 1, math.huge do t[i] = i end",
        "local t while true do t = { t } end",
        "local s = 'x' while true do s = s .. s end",
        "local t = {} while true do pcall(function() t[#t + 1] = ('x'):rep(1e5) end) end",
        "string.rep('x', 2e9)",
        "local s = ('x'):rep(1e6) table.concat(setmetatable({}, { __index = function() return s end }), '', 1, 1e9)",
        "local function f() coroutine.yield() end local t = {} while true do t[#t + 1] = coroutine.wrap(f) end",
    ];
    fails_with("limit of 16 MB", &SMALL_HEAP, &carts);
    fails_with("--memory", &SMALL_HEAP, &carts[..1]);
    fails_with(
        "512 MB",
        &NO_TIME_LIMIT,
        &["local t = {} for i = 1, 1e9 do t[i] = ('x'):rep(1e4) end"],
    );
}

#[test]
fn a_fragmented_heap_is_reused_or_refused() {
    let phases = "for size = 8, 2048, 24 do local t = {} for i = 1, 3e6 // (size + 64) do t[i] = ('x'):rep(size) .. i end KEEP end trace('done')";
    assert_eq!(run(&phases.replace("KEEP", ""), &SMALL_HEAP).stdout, "done\n");
    let pinned = phases.replace("KEEP", "for i = 1, #t, 8 do _G[t[i]] = true end");
    fails_with("limit of 16 MB", &SMALL_HEAP, &[&pinned]);
}

#[test]
fn a_flood_of_traces_is_an_error() {
    fails_with(
        "`trace`",
        &NO_TIME_LIMIT,
        &["local s = ('x'):rep(1e5) while true do pcall(trace, s) end"],
    );
}

#[test]
fn deep_recursion_is_an_error() {
    let carts = [
        "local function f() return 1 + f() end f()",
        "local function f() string.gsub('x', 'x', f) end f()",
        "local function f() return coroutine.wrap(f)() end f()",
        "local t = {} setmetatable(t, { __tostring = function() return ('%s'):format(t) end }) trace(t)",
        "function tostring() print(1) end print(1)",
        "local function f() table.sort({ 1, 2 }, f) end f()",
    ];
    fails_with("stack overflow", &[], &carts);
    fails_with(
        "too many C levels",
        &[],
        &["assert(load(('('):rep(1e5)))", "assert(load('return ' .. ('{'):rep(1e5)))"],
    );
    fails_with("too complex", &[], &["string.find(('a'):rep(1e5), ('a?'):rep(1e5))"]);
    traces(
        "local n = 0 local function f() n = n + 1 map(0, 0, 1, 1, 0, 0, 0, 1, f) end f() trace(n < 250)",
        "true",
    );
}

/// Each call is two billion pixels across, and is made 100,000 times. A step for each row or column would take days, and one
/// for each pixel millennia.
#[test]
fn huge_drawing_costs_no_more_than_the_part_that_shows() {
    for call in [
        "line(-n, 5, n, 5, 7)",
        "line(0, 0, n, n, 7)",
        "rect(-n // 2, -n // 2, n, n, 7)",
        "rectb(5, 5, n, n, 7)",
        "circ(5, 5, n, 7)",
        "circb(5 - n, 5, n, 7)",
        "elli(5, 5, n, n // 2, 7)",
        "ellib(5 - n, 5, n, n // 2, 7)",
        "tri(0, 0, n, 0, 0, n, 7)",
        "trib(0, 0, n, n, n, 0, 7)",
        "ttri(0, 0, n, 0, 0, n, 0, 0, 8, 0, 0, 8)",
        "textri(0, 0, n, 0, 0, n, 0, 0, 8, 0, 0, 8)",
        "spr(0, 0, 0, -1, n)",
        "spr(0, 0, 0, -1, 1, 0, 0, n, n)",
        "map(0, 0, n, n)",
        "map(0, 0, n, n, 0, 0, -1, n)",
        "print('T', 0, 0, 7, false, n)",
        "font('T', 0, 0, 0, 8, 8, false, n)",
    ] {
        let code = format!(
            "local n = 2000000000 memset(0x4000, 0x77, 0x4000) clip(5, 5, 1, 1)
             for _ = 1, 100000 do {call} end trace(pix(5, 5) .. ' ' .. pix(6, 6))"
        );
        traces(&code, "7 0");
    }
}

#[test]
fn drawing_at_absurd_places_and_sizes_comes_to_an_end() {
    let code = "for _, n in ipairs { 32767, 1e6, 2e9, -2e9, 1e30, 1/0, -1/0, 0/0 } do for _, m in ipairs { 0, 1, 100, n, -n } do
          line(m, n, -n, m, 1) rect(m, m, n, n, 1) rectb(m, m, n, n, 1) circ(m, m, n, 1) circb(m, m, n, 1)
          elli(m, m, n, m, 1) ellib(m, m, m, n, 1) tri(m, m, n, m, -n, n, 1) trib(m, m, n, m, -n, n, 1) paint(m, n, 2)
          ttri(m, m, n, m, -n, n, 0, 0, n, 0, 0, n, 1, -1, 1, n, m) textri(m, m, n, m, -n, n, 0, 0, n, 0, 0, n)
          spr(0, m, m, -1, n) spr(0, m, m, -1, 1, 1, 1, n, n) map(m, m, n, n, m, m) map(0, 0, n, n, m, m, -1, n)
          map(0, 0, 0, n, 0, 0, 0, 1, type) print('text', m, m, 1, false, n) font('text', m, m, 1, n, n, false, n)
        end end
        trace(#string.rep('', math.maxinteger))";
    traces(code, "0");
}

#[test]
fn there_is_no_bytecode_native_code_or_stdin() {
    traces(
        "trace(select(2, load(string.dump(TIC))))",
        "attempt to load a binary chunk (mode is 't')",
    );
    traces(
        "trace((load(string.dump(TIC), 'x', 'b'))) trace((load('return 1', 'x', 'b')))",
        "nil\nnil",
    );
    traces(
        "trace(select(2, package.loadlib('libc.so.6', 'system')))",
        "carts cannot load native code",
    );
    traces(
        "package.cpath = '/usr/lib/?.so;/lib/x86_64-linux-gnu/?.so.6' trace((pcall(require, 'libc')))",
        "false",
    );
    traces("debug.debug() trace((pcall(dofile))) trace((pcall(loadfile)))", "false\nfalse");
}

#[test]
fn debug_reaches_nothing_that_c_code_trusts() {
    let carts = [
        "local r = debug.getregistry() for k in pairs(r) do r[k] = 1 end trace(require('math') == math and #('x'):rep(1e4) > 0)",
        "local f = ('ab'):gmatch('.') debug.setupvalue(f, 1, 0) debug.setupvalue(f, 3, 0) trace(not debug.getupvalue(f, 3) and f() == 'a')",
        "local f = coroutine.wrap(function() return 1 end) debug.setupvalue(f, 1, 0) trace(f() == 1)",
        "trace(not pcall(debug.upvaluejoin, require, 1, TIC, 1) and not pcall(debug.upvalueid, require, 1))",
        "local s = ('x'):rep(5e3):gsub('.', function() for n = 1, 9 do assert(not debug.setlocal(2, n, 0)) end return 'yy' end) trace(#s == 1e4)",
        "function spoil() for n = 1, 20 do debug.setlocal(2, n, 'text') end end for _ = 1, 2 do spoil() end trace(#{ 1, spoil(), 3 } > 0)",
        "trace(not pcall(debug.getinfo, 1, '>f'))",
        "debug.setmetatable(nil, { __index = {} }) debug.setmetatable('', nil) debug.setmetatable(0, { __gc = error }) collectgarbage() trace(true)",
        "debug.sethook(function() local f = debug.getinfo(2, 'f').func debug.sethook() pcall(f) end, 'c') trace(pcall(type, 1))",
    ];
    carts.iter().for_each(|code| traces(code, "true"));
}
