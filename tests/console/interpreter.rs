//! The dispatch loop's short cuts give what Lua's own routines give.

use super::run;

const VALUES: &str = "local values = { 0, 1, -1, 2, 3, -7, 63, 64, 255, math.maxinteger, math.mininteger, 1 << 53, (1 << 53) + 1,
    0.0, -0.0, 0.5, -0.5, 2.0, -3.0, 0.1, 6.283185307179586, 239.99999999999997, -1e-20, 1e-300, 16777217.0, 2^52, 2^53, -2^63, 1e300, 1/0, -1/0, 0/0 }
    local function show(ok, v) return not ok and 'error' or v ~= v and 'nan' or math.type(v) == 'float' and ('%a'):format(v) or tostring(v) end";

/// A string operand takes Lua's general path, and is converted to the very same number.
#[test]
fn float_arithmetic_equals_the_general_path() {
    let mismatches = run(&format!(
        "{VALUES}
        local compared = 0
        for _, op in ipairs {{ '+', '-', '*', '/', '%', '//', '^', '&', '|', '~', '<<', '>>' }} do
          local apply = load('local a, b = ... return a ' .. op .. ' b')
          for _, a in ipairs(values) do for _, b in ipairs(values) do
            if math.type(a) == 'float' and math.abs(a) < 1/0 then
              compared = compared + 1
              local text = ('%a'):format(a)
              for _, pair in ipairs {{ {{ a, b, text, b }}, {{ b, a, b, text }} }} do
                local quick, general = show(pcall(apply, pair[1], pair[2])), show(pcall(apply, pair[3], pair[4]))
                if quick ~= general then trace(pair[1] .. op .. pair[2] .. ': ' .. quick .. ' ' .. general) end
              end
            end
          end end
        end
        trace(compared)"
    ));
    assert_eq!(mismatches, "6144");
}

/// `math.pow`, and `math.sin` through `pcall`, take no short cut.
#[test]
fn squares_roots_and_remembered_sines_equal_the_library() {
    let mismatches = run("local count = 0
        for i = 1, 400000 do
          local x = (math.random() + math.random() / 2^31) * 10.0 ^ math.random(-35, 35)
          local angle = i % 3000 / 7
          if x ^ 2 ~= math.pow(x, 2) or x ^ 0.5 ~= math.pow(x, 0.5) then count = count + 1 end
          if math.sin(angle) ~= select(2, pcall(math.sin, angle)) then count = count + 1 end
          if math.cos(angle) ~= select(2, pcall(math.cos, angle)) then count = count + 1 end
        end
        trace(count)");
    assert_eq!(mismatches, "0");
}

/// Through `pcall` a function of `math` is really called.
#[test]
fn math_short_cuts_equal_the_library() {
    let mismatches = run(&format!(
        "{VALUES}
        for _, name in ipairs {{ 'floor', 'abs', 'sqrt', 'sin', 'cos', 'min', 'max' }} do
          local arguments = name:find '^m' and 'a, b' or 'a'
          local direct = load('local a, b = ... local r = math.' .. name .. '(' .. arguments .. ') return r')
          for _, a in ipairs(values) do for _, b in ipairs(values) do
            if show(pcall(direct, a, b)) ~= show(pcall(math[name], a, b)) then trace(name .. ' ' .. a .. ' ' .. b) end
          end end
        end
        local f = math.floor
        for _ = 1, 2 do local r = f(1.5) trace(r) f = math.ceil end"
    ));
    assert_eq!(mismatches, "1\n2");
}

#[test]
fn integers_and_floats_compare_exactly() {
    let traced = run("local big, near, seven = (1 << 53) + 1, 2^53, -7
        trace(near < big) trace(big <= near) trace(big == near) trace(1 == near / near)
        trace(seven // 2) trace(seven % 3) trace(seven % -3) trace(select(2, pcall(function() return seven // 0 end)))");
    assert_eq!(
        traced,
        "true\nfalse\nfalse\ntrue\n-4\n2\n-1\ngame.lua:3: attempt to divide by zero"
    );
}

#[test]
fn a_coroutine_can_yield_inside_any_metamethod() {
    let traced = run("local meta = {}
        for _, event in ipairs { 'add', 'unm', 'lt', 'eq', 'len', 'concat', 'index', 'newindex', 'call' } do
          meta['__' .. event] = function() return coroutine.yield(event) end
        end
        local a, b = setmetatable({}, meta), setmetatable({}, meta)
        local step = coroutine.wrap(function()
          a.x = 1
          local all = { a + 1, -a, tostring(a < b), tostring(a <= b), tostring(a == b), #a, 'x' .. 'y' .. a, a.x, a[2], (a()) }
          for value in a do all[#all + 1] = value break end
          return table.concat(all, ' ')
        end)
        for n = 0, 11 do step(n) end
        trace(step(12))");
    assert_eq!(traced, "2 3 true false true 7 x8 9 10 11 12");
}

#[test]
fn hooks_see_lines_and_calls() {
    let traced = run("local seen = {}
        debug.sethook(function(event, line) seen[#seen + 1] = line or event end, 'lc')
        for _ = 1, 2 do
          math.floor(1)
        end
        debug.sethook()
        trace(table.concat(seen, ' '))");
    assert_eq!(traced, "3 4 call 3 4 call 3 6 call");
}
