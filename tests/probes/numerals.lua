-- Numbers to text and back, and the signs of NaNs, as checksums. The trace is that of glibc 2.36 on x86-64.
local sum, count = 0, 0

local function add(text)
  count = count + 1
  for at = 1, #text do sum = sum * 1000003 + text:byte(at) end
end

local function report(name)
  trace(("%s %d %016x"):format(name, count, sum))
  sum, count = 0, 0
end

local function pick(list) return list[math.random(#list)] end
local function bits() return math.random(0, 1 << 30) << 34 ~ math.random(0, 1 << 30) << 17 ~ math.random(0, 1 << 30) end
local function exact(value) return math.type(value) == "float" and string.pack("<d", value) or tostring(value) end

local zero = 0.0
local nan = zero / zero
local edges = {
  zero, -zero, 0.5, 1.0, -1.0, 1.5, 2.5, 0.125, 9.5, 99.5, 999999.5, 1e-4, 9.9999e-5, 1e14, 1e15, 1e23, 2 ^ 63, -2 ^ 63,
  5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 0x1.fffffp0, 0x1.08p0, math.huge, -math.huge, nan, -nan,
}
local floats = {
  function() return pick(edges) end,
  function() return (string.unpack("<d", string.pack("<i8", bits()))) end,
  function() return math.random(-99999, 99999) / pick { 1, 2, 8, 10, 100, 1000, 1024, 7e7 } end,
}

local function form(letters)
  local flags = ""
  for flag in ("-+ #0"):gmatch "." do flags = flags .. (math.random(4) == 1 and flag or "") end
  local precision = pick { "", ".", ".0", "." .. math.random(17), "." .. math.random(99) }
  return "%" .. flags .. pick { "", "", math.random(30), 99 } .. precision .. pick(letters)
end

local function digits(alphabet, most)
  local text = ""
  for _ = 1, math.random(0, most) do
    local at = math.random(#alphabet)
    text = text .. alphabet:sub(at, at)
  end
  return text
end

local function formats()
  for _ = 1, 10000 do add(tostring(pick(floats)())) end
  report "tostring"
  for _ = 1, 20000 do add(form { "a", "A", "e", "E", "f", "g", "G" }:format(pick(floats)())) end
  report "floats"
  for _ = 1, 10000 do
    add(form { "d", "i", "u", "o", "x", "X", "c" }:format(pick { 0, math.mininteger, bits(), math.random(-300, 300) }))
    add(form { "s" }:format(digits("aB \xe9", 12)))
    add(("%q %q"):format(pick(floats)(), digits("\0\1\n9\x7f\xe9", 4)))
  end
  report "others"
end

local function numerals()
  for _ = 1, 5000 do
    local sign, exponent = pick { "", "-", "+", " " }, pick { math.random(-30, 30), math.random(-1100, 1100) }
    add(exact(tonumber(sign .. digits("0123456789", 25) .. "." .. digits("059", 25) .. "e" .. exponent // 3)))
    add(exact(tonumber(sign .. "0x" .. digits("0123456789abcdeF", 18) .. "." .. digits("08", 18) .. "p" .. exponent)))
    add(exact(tonumber(digits("0019..,eEpxXf+- \t\vni", 6))))
  end
  report "tonumber"
end

-- Of two NaNs with different signs, the compiler used to choose, so that pair is left out.
local function signs()
  local functions = { math.fmod, math.pow, math.atan2, math.log, math.min, math.max }
  for sign in ("+ - * / // % ^"):gmatch "%S+" do
    functions[#functions + 1] = load("local a, b = ... return a " .. sign .. " b")
  end
  for name in ("sin cos tan asin acos atan sinh cosh tanh exp log10 sqrt abs floor ceil modf frexp deg"):gmatch "%S+" do
    functions[#functions + 1] = load("local a = ... local r = math." .. name .. "(a) return r")
  end
  for _, apply in ipairs(functions) do
    for _, a in ipairs(edges) do
      for _, b in ipairs(edges) do
        local result = apply(a, b)
        if a == a or b == b or exact(a) == exact(b) then add(result ~= result and exact(result) or "number") end
      end
    end
  end
  report "NaN"
end

local function sizes()
  for _, layout in ipairs { "l", "L", "T", "j", "!bd", "!bl", "!bi16", "!bXT", "=i", "h" } do
    add(tostring(string.packsize(layout)))
  end
  add(string.pack("sTl", "abc", 1 << 40, -1 << 40))
  add(tostring(select(2, pcall(string.unpack, "s", string.pack("j", 1 << 32 | 1) .. "a"))))
  add(tostring(select(2, pcall(string.unpack, "b", "a", 1 << 32 | 1))))
  add(("abc"):sub(-1 << 32 | -2) .. ("abc"):sub(-1 << 32) .. ("abc"):sub(1 << 32 | 1))
  add(string.dump(load("return '" .. ("long"):rep(100) .. "'")))
  report "sizes"
end

function TIC()
  formats()
  numerals()
  signs()
  sizes()
end
