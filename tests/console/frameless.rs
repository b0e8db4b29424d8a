//! Built-in functions that compiled code calls without a frame give what they give the interpreter.

use super::compiled::last_traces;

/// Traces 4 calls a frame of each function in `names`, with each count of arguments up to `most`. Every call is in a
/// function of its own, as one that meets too many types gives up and makes a frame. Returns how many of the last frame's
/// calls have succeeded, and how many have failed.
fn try_calls(names: &str, most: usize) -> (usize, usize) {
    let traced = last_traces(&format!(
        "local USUAL = {{ 0, 1, 2, 3, 5, 8, 16, 40, 100, 0.5, 2.0, 7.25, 61.5, -3 }}
         local ODD = {{ math.maxinteger, math.mininteger, 1 << 32, 2^31, 1e300, 1/0, 0/0, -0.0, 255, 256, 36, 37, true, false,
           '7', 'ff', 'ffffffffffffffff', '', ('long'):rep(11), {{}}, {{ 0, '3', 5.5, 'x', 7 }}, {{ [2] = 1, [1] = 4 }},
           setmetatable({{}}, {{}}), setmetatable({{}}, {{ __metatable = 9 }}) }}
         for at = 0x4000, 0x8000 do poke(at, at * 7) end
         local dice = 1
         local function roll(count) dice = dice * 6364136223846793005 + 1 return (dice >> 33) % count + 1 end
         local function show(...)
           local words = table.pack(...)
           for n = 1, words.n do
             words[n] = math.type(words[n]) == 'float' and ('%a'):format(words[n]) or tostring(words[n]):gsub('[^ -~]', string.byte)
           end
           trace(table.concat(words, ' '))
         end
         function TIC() for name in ('{names}'):gmatch '%S+' do for count = 0, {most} do for _ = 1, 4 do
           local names, values, checks = {{}}, {{}}, ''
           for n = 1, count do
             names[n] = 'a' .. n
             -- A value whose type has been checked is kept in a register.
             if roll(2) == 1 then checks = checks .. ('if a%d == a%d then end '):format(n, n) end
             if roll(count + 1) > 1 then values[n] = USUAL[roll(#USUAL)] else values[n] = ODD[roll(#ODD + 1)] end
           end
           local list = table.concat(names, ',')
           local code = ('return function(%s) %s return {{ %s(%s) }} end'):format(list, checks, name, list)
           local is_done, results = pcall(load(code, '=call')(), table.unpack(values, 1, count))
           if is_done then show('gave', table.unpack(results)) else show('failed', results) end
         end end end end"
    ));
    let count = |outcome| traced.lines().filter(|line| line.starts_with(outcome)).count();
    assert_eq!(count("gave") + count("failed"), 4 * names.split(' ').count() * (most + 1));
    (count("gave"), count("failed"))
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_console_calls_take_any_arguments_as_usual() {
    for (names, most) in [
        ("pix clip line rect rectb circ circb elli ellib tri trib", 7),
        ("spr ttri textri", 17),
        ("mset mget fget peek peek4 btn vbank", 3),
        ("poke poke4 memcpy memset", 4),
    ] {
        let (succeeded, failed) = try_calls(names, most);
        assert!(succeeded > 20 && failed > 20, "{names}: {succeeded} and {failed}");
    }
}

#[test]
fn library_calls_take_any_arguments_as_usual() {
    for names in [
        "math.random math.tan math.atan math.exp math.log math.pow math.rad",
        "assert getmetatable tonumber string.char string.len",
    ] {
        let (succeeded, failed) = try_calls(names, 3);
        assert!(succeeded > 15 && failed > 15, "{names}: {succeeded} and {failed}");
    }
}

#[test]
fn a_loop_that_meets_an_empty_interval_has_drawn_as_often_as_usual() {
    let traced = last_traces(
        "local function draw(most) local sum = 0 for n = 1, 9 do sum = sum + math.random(n, most) end return sum end
         function TIC() trace(draw(9) >= 45) trace(select(2, pcall(draw, 5))) pix(math.random(239), 0, 5) end",
    );
    assert_eq!(traced, "true\ngame.lua:1: bad argument #1 to 'random' (interval is empty)");
}

#[test]
fn a_remainder_is_exact_as_its_divisor_changes() {
    let traced = last_traces(
        "function TIC()
           for _, by in ipairs { 3.0, 3, 1.1, 0.3, 0.0, -3.0, 3999999999.0, 4e9, 1e18, 1/0, 0/0 } do
             local remainder = load 'local a, b = ... return a % b'
             remainder(5.5, math.type(by) == 'float' and 7.0 or 7)
             for _, a in ipairs { 5.5, -5.5, -6.0, -1e-20, 1e9 + 0.3, 2^51 - 0.25, 1e300 } do trace(('%a'):format(remainder(a, by))) end
           end
         end",
    );
    assert!(traced.starts_with("0x1.4p+1\n0x1p-1\n-0x0p+0\n0x1.8p+1\n"), "{traced}");
    assert_eq!(traced.lines().count(), 11 * 7);
}
