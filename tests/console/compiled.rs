//! Corners in which compiled code could differ from the interpreter, each in a cart of its own.

use std::time::Duration;

use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::{Cart, Compilation, ErrorKind, Options};

use super::every_way::{boot, same_every_way};
use crate::host;

/// Checks that six frames are the same every way, and gives what the last traces when it is compiled.
#[track_caller]
#[must_use]
pub fn last_traces(code: &str) -> String {
    let cart = super::cart(code);
    let seen = same_every_way(&cart, &Tape::default(), 6);
    assert!(seen.len() == 6 && seen[5].contains(" Ok(()) "), "{:.500}", seen.last().unwrap());
    let mut console = boot(&cart, Compilation::Always);
    super::play(&mut console, 5);
    let traced = super::play(&mut console, 1);
    assert!(!console.watches_collector(), "the cart is no longer compiled");
    traced
}

/// Checks that the first frame ends in this error.
#[track_caller]
fn check_error(code: &str, message: &str) {
    let seen = same_every_way(&super::cart(code), &Tape::default(), 6);
    assert!(seen.len() == 1 && seen[0].contains(message), "{seen:?}");
}

const NUMBERS: &str = "local N = { 0, 1, -1, 7, -7, 239, 240, 135, 4294967295, 4294967296, 2147483648, -2147483649,
  math.maxinteger, math.mininteger, 1 << 51, 0.0, -0.0, 0.5, -0.5, 480.0, -480.0, 239.99999999999997, -1e-20, 5e-324,
  2^31, -2^31 - 0.5, 2^51, 2^53, 1e300, 1/0, -1/0, 0/0 }\n";

/// Through `pcall` a function is really called.
#[test]
fn console_calls_without_a_frame_read_their_arguments_as_usual() {
    let traced = last_traces(&format!(
        "{NUMBERS}local function really(f, ...) return select(2, assert(pcall(f, ...))) end
         function TIC() local agreed = 0
          for _, a in ipairs(N) do for _, b in ipairs(N) do
            really(cls) really(pix, a, b, a) really(pix, b, 9, a) really(poke, a, b) really(poke4, b, a)
            local pixel, other, byte, nibble = really(pix, a, b), really(pix, b, 9), really(peek, a), really(peek4, b)
            really(cls) really(poke, a, 0) really(poke4, b, 0)
            pix(a, b, a) pix(b, 9, a) poke(a, b) poke4(b, a)
            if pix(a, b) == pixel and pix(b, 9) == other and peek(a) == byte and peek4(b) == nibble then
              agreed = agreed + 1
            end
            pix(3, 3, math.abs(a))
            assert(select('#', poke(0, 0)) == 0 and pix(0, 0, 1) == nil)
          end end trace(agreed) end"
    ));
    assert_eq!(traced, (32 * 32).to_string());
}

#[test]
fn dividing_by_constants_is_exact() {
    let traced = last_traces(&format!(
        "{NUMBERS}local function show(n) return math.type(n) == 'float' and ('%a'):format(n) or n end
         local divisors = '1 3 240 256 2147483647 2147483648 4294967296 4611686018427387904 240.0 0.5 0.25 -3 2^-1074'
         local divisions = {{}}
         for sign in ('% // /'):gmatch '%S+' do for by in divisors:gmatch '%S+' do
           divisions[#divisions + 1] = load(('local a = ... return a %s %s'):format(sign, by))
         end end
         function TIC()
           for _, a in ipairs(N) do for _, divide in ipairs(divisions) do trace(show(divide(a))) end end
         end"
    ));
    assert_eq!(traced.lines().count(), 32 * 3 * 13);
}

#[test]
fn globals_are_found_as_their_table_grows_and_is_written_by_other_ways() {
    let traced = last_traces(
        "n, x = 0, 0 local G = _G function TIC() for i = 1, 300 do
           x = 1 G.x = 'a' local a = x  x = 2.5 G['x'] = {} local b = type(x)
           x = i rawset(G, 'x', nil) local c = x  n = n + 1 G['g' .. n] = n
           if i % 50 == 0 then trace(a .. b .. tostring(c) .. n) end end end",
    );
    let expected = [1550, 1600, 1650, 1700, 1750, 1800].map(|n| format!("atablenil{n}"));
    assert_eq!(traced, expected.join("\n"));
}

#[test]
fn new_fields_and_first_metatables_keep_order_and_errors() {
    let traced = last_traces(
        "local plain, late, inheriting = {}, {}, { __index = { y = 0 } }
         local guarded = { __newindex = function(t, k, v) rawset(t, k, v .. '!') end, __metatable = 1 }
         local function make(i, mt) return setmetatable({ x = i, y = i % 3 > 0 and i or nil, name = {}, hp = 1.5 }, mt) end
         local function again(t) local same = setmetatable(t, plain) return same end
         local kept = {}
         function TIC() for i = 1, 2000 do
           local t = make(i, ({ plain, inheriting, late, guarded })[i % 5])
           t.extra = 'e' kept[i % 300] = t
           local old = kept[(i + 1) % 300] if old and not getmetatable(old) then old.fresh = { i } again(old) end
           local mt = { a = 1, b = 2, c = 3 } local child = setmetatable({}, mt) local before = child.z child.w = 1
           mt.__newindex = kept child.v = i assert(before == nil and kept.v == i)
           if i == 1000 then late.__newindex = not late.__newindex and rawset or nil end
           if i > 1995 then
             local keys, sorted = '', {}
             for k, v in pairs(t) do keys, sorted[#sorted + 1] = keys .. k .. tostring(v), k end
             table.sort(sorted)
             -- The order shows in the picture, which must be the same every way.
             print(keys .. (old.fresh and old.fresh[1] or ''), 0, i % 5 * 8, i % 15 + 1)
             trace(('%s: %s %s'):format(table.concat(sorted, ' '), t.extra, (pcall(again, t))))
           end end end",
    );
    let expected = [
        "extra hp name x y: e true",
        "extra hp name x y: e true",
        "extra hp name x: e true",
        "extra hp name x y: e! false",
        "extra hp name x y: e true",
    ];
    assert_eq!(traced, expected.join("\n"));
}

/// The heap is so full that only emergency collections free anything, and then an unmade table is all that holds `old`.
#[test]
fn a_table_is_made_late_though_memory_has_run_out() {
    let code = "local ballast, box = ('x'):rep(1000), { { 0 } }
        local kept = {} for n = 1, 640 do kept[n] = ballast .. n end
        local function wrap(old) box[1] = false return { old = old, n = old[1] + 1 } end
        function TIC() for _ = 1, 20000 do
          local wrapped = wrap(box[1])
          box[2] = wrapped
          box[1] = { wrapped.n, box[2].old[1] }
        end trace(box[1][1] .. ' ' .. box[1][2] .. ' ' .. #kept .. ' ' .. tostring(box[1])) end";
    let [want, got] = [Compilation::Off, Compilation::Always].map(|compilation| {
        let mut options = Options::default();
        (options.limits.memory, options.limits.compilation) = (1 << 20, compilation);
        super::play(&mut host::console(&super::cart(code), options).unwrap(), 1)
    });
    assert!(want.starts_with("20000 19999 640 table: "), "{want}");
    assert_eq!(got, want);
}

#[test]
fn a_callee_may_change_the_type_of_its_callers_local() {
    check_error(
        "local function spoil() debug.setlocal(2, 2, 7) end
         function TIC() local k = 0 local t = { 1 } local function by_cell() k = 'x' end
           for i = 1, 9000 do t = { 1 } k = t[1] + 1 spoil() by_cell() t = t + #k end trace(t) t = t[1] end",
        "attempt to index a number value (local 't')",
    );
}

#[test]
fn an_upvalue_may_be_joined_to_a_local_of_its_own_call() {
    check_error(
        "local outer
         function TIC() local t = { x = 1 }
           debug.upvaluejoin(TIC, 2, function() return t end, 1)
           for i = 1, 9000 do t = { x = 1 } outer = i < 9000 and 5 or 6 if i == 9000 or i < 0 then t = t.x end end
         end",
        "attempt to index a number value",
    );
    let traced = last_traces(
        "local outer
         function TIC() local n, sum = 0, 0
           debug.upvaluejoin(TIC, 2, function() return n end, 1)
           for i = 1, 9000 do n = i + 1 outer = 0.5 sum = sum + n end
           trace(sum)
         end",
    );
    assert_eq!(traced, "4500.0");
}

#[test]
fn an_upvalue_may_be_joined_to_the_globals() {
    check_error(
        "x = 1 local alias
         local function work() local sum = 0 for i = 1, 9000 do
           sum = x if i > 8000 then alias = 0 end sum = x
         end end
         function TIC() debug.upvaluejoin(work, 2, work, 1) work() end",
        "attempt to index a number value",
    );
}

#[test]
fn deep_recursion_works_and_endless_recursion_overflows_as_usual() {
    let traced = last_traces(
        "local function down(n) if n == 0 then return 0 end return 1 + down(n - 1) end
         local function tail(n) if n == 0 then return 'end' end return tail(n - 1) end
         function TIC() trace(down(20000) .. tail(50000)) if time() > 70 then trace(select(2, pcall(down, -1))) end end",
    );
    assert_eq!(traced, "20000end\ngame.lua:1: stack overflow");
}

#[test]
fn compiled_loops_obey_the_time_limit() {
    for code in [
        "while true do end",
        "for _ = 1, math.huge do end",
        "::a:: goto a",
        "local function f() return f() end f()",
    ] {
        let mut options = Options::default();
        (options.limits.timeout, options.limits.compilation) =
            (Some(Duration::from_millis(30)), Compilation::Always);
        let cart =
            Cart::from_bytes("a.lua", format!("function TIC()\n{code} end").as_bytes()).unwrap();
        let error = host::console(&cart, options).unwrap().tick(&Input::default()).unwrap_err();
        assert_eq!((error.kind, error.location.unwrap().line), (ErrorKind::Timeout, 2), "{code}");
    }
}

/// Only Linux has such a list.
#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]
#[test]
fn no_memory_is_both_writable_and_executable() {
    let cart = Cart::from_bytes("a.lua", b"function TIC() for i = 1, 9000 do pix(i, i, i) end end")
        .unwrap();
    let mut console = boot(&cart, Compilation::Hot);
    console.tick(&Input::default()).unwrap();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mappings = || maps.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    assert!(mappings().any(|it| it[1] == "r-xp" && it.len() == 5), "no compiled code in {maps}");
    assert!(mappings().all(|it| !it[1].starts_with("rwx")), "{maps}");
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[test]
fn the_interpreter_takes_over_where_executable_memory_is_denied() {
    use std::os::unix::process::CommandExt;

    unsafe extern "C" {
        fn prctl(option: i32, ...) -> i32;
        fn mprotect(start: usize, length: usize, protection: i32) -> i32;
    }
    // A seccomp filter, by opcode, two jumps and operand: `mprotect` fails with EPERM if it asks for PROT_EXEC.
    #[repr(C)]
    struct Step(u16, u8, u8, u32);
    static FILTER: [Step; 6] = [
        Step(0x20, 0, 0, 0),
        Step(0x15, 0, 3, 10),
        Step(0x20, 0, 0, 32),
        Step(0x45, 0, 1, 4),
        Step(0x06, 0, 0, 0x0005_0001),
        Step(0x06, 0, 0, 0x7FFF_0000),
    ];
    const NO_NEW_PRIVILEGES: i32 = 38;
    const SET_SECCOMP: i32 = 22;

    let folder = tempfile::tempdir().unwrap();
    let digest = folder.path().join("digest");
    let expected = std::fs::read_to_string("tools/benchmarks/carts/logic.digest").unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_cartwheel"));
    command.args([
        "run",
        "tools/benchmarks/carts/logic.lua",
        "--headless",
        "--compile",
        "always",
        "--digest",
    ]);
    command.arg(&digest).arg(format!("--frames={}", expected.lines().count()));
    // SAFETY: these are plain system calls, and the last is on no memory at all.
    unsafe {
        command.pre_exec(|| {
            let program = [FILTER.len(), FILTER.as_ptr().addr()];
            prctl(NO_NEW_PRIVILEGES, 1usize, 0usize, 0usize, 0usize);
            prctl(SET_SECCOMP, 2usize, program.as_ptr());
            if mprotect(0, 0, 4) == 0 {
                Err(std::io::ErrorKind::Unsupported.into())
            } else {
                Ok(())
            }
        });
    }
    assert!(command.status().unwrap().success());
    assert_eq!(std::fs::read_to_string(digest).unwrap(), expected);
}
