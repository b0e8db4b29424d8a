-- The checks of library.rs: calls with seeded arguments, of which many are usual and many are wrong.

local checks = {}

local state = 1
local function roll(count)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % count + 1
end

local function pick(list) return list[roll(#list)] end

local NUMBERS = {
  0, 1, 1, 2, 2, 3, 4, 5, 9, 10, 16, 16, 36, 37, 255, 256, -1, -2, -7, -12345, 1 << 32 | 1,
  math.maxinteger, math.mininteger,
  0.0, -0.0, 1.0, 2.0, -3.0, 1.5, 99999999999999.0, 1e14, -1e14, 2 ^ 53, 2 ^ 63, 1 / 0, 0 / 0,
}
local STRINGS = {
  "", "#", "#x", "1", "2", "a", "c7", "Zz", "09", "1_", "@", "`", "/", ":", "[", "{", " 7", "-7", "7\0",
  "\0\200\255", "hello",
  ("f"):rep(17), ("ab"):rep(20), ("abc"):rep(14),
}
local ITEMS = {
  "%d", "%d", "%i", "%s", "%s", "%x", "%X", "%%", "%3d", "%03d", "%09d", "%0d", "%02x", "%4X", "%10d",
  "%003d", "%-3d", "%5s",
  "%05s", "%f", "%", "%0", "a", ": ", "\0", ("-"):rep(110),
}
local METATABLES = {
  {}, { __index = { 7, 8, 9 } }, { __len = function() return 2 end },
  { __newindex = function() end }, { __metatable = false },
  { __pairs = function() return 1, 2, 3 end }, { __ipairs = function() return 4, 5, 6 end },
}

local function list()
  local items, length = {}, pick { 0, 1, 2, 3, 3, 4, 5, 7, 20, 21 }
  -- Filling it backwards, or after other keys, puts some of it in the hash part.
  local way = roll(6)
  if way == 1 then items = { a = 1, b = 2, c = 3, d = 4, e = 5 } end
  for n = 1, length do items[way == 2 and length + 1 - n or n] = n * 10 end
  if way == 3 then items[roll(4)] = nil end
  return setmetatable(items, roll(4) == 1 and pick(METATABLES) or nil)
end

local KINDS = {
  n = function() return pick(NUMBERS) end,
  s = function() return pick(STRINGS) end,
  t = list,
  f = function() return pick(ITEMS) .. pick(ITEMS) .. (roll(2) == 1 and pick(ITEMS):rep(2) or "") end,
  o = function() return ({ true, false, print })[roll(5)] end,
}
local function any() return KINDS[pick { "n", "n", "s", "t", "o" }]() end

-- The kinds of each function's usual arguments.
local USUAL = {
  luaB_type = "?", luaB_select = "n???", luaB_pairs = "t", luaB_ipairs = "t",
  luaB_getmetatable = "t", luaB_tonumber = "sn",
  luaB_tostring = "?", tinsert = "tn?", tremove = "tn", unpack = "t", str_byte = "snn", str_sub = "snn", str_char = "n",
  str_format = "fnnnn",
}

local function arguments(usual)
  local values = { n = roll(3) == 1 and roll(#usual + 2) - 1 or #usual }
  for n = 1, values.n do values[n] = (roll(8) > 1 and KINDS[usual:sub(n, n)] or any)() end
  if usual == "snn" and roll(2) == 1 then values[3] = values[2] end
  return values
end

local function describe(value)
  if type(value) == "table" then
    local parts = { rawlen(value) }
    for n = 0, value.n or 24 do parts[#parts + 1] = describe(rawget(value, n)) end
    return "{" .. table.concat(parts, " ") .. "}"
  end
  return (type(value) == "string" or type(value) == "number") and value .. type(value) or tostring(value)
end

-- The results or the error, and the arguments as the call has left them.
local function outcome(f, usual, seed)
  state = seed
  local values = arguments(usual)
  local results = table.pack(pcall(function() return table.pack(f(table.unpack(values, 1, values.n))) end))
  -- Tables that are made afresh have other addresses.
  return (describe(results) .. " from " .. describe(values)):gsub("table: 0x%x+", "table"), results[1]
end

function checks.compare(name, ours, stock)
  local successes, rounds = 0, name == "str_format" and 8000 or 2500
  for seed = 1, rounds do
    local is_loud = seed % 10 == 0
    debug.setmetatable(0, is_loud and { __tostring = function() return "loud number" end } or nil)
    getmetatable("").__tostring = is_loud and function() return "loud string" end or nil
    local got = outcome(ours, USUAL[name], seed)
    local wanted, has_succeeded = outcome(stock, USUAL[name], seed)
    if got ~= wanted then error(name .. " gives\n" .. got .. "\nand not\n" .. wanted) end
    if has_succeeded then successes = successes + 1 end
  end
  assert(successes > rounds / 10, name .. " nearly always fails")
end

-- With a flag, `string.format` takes Lua's own way.
local function text(value)
  if math.type(value) == "integer" then return ("%-d"):format(value) end
  return math.type(value) and (("%-.14g"):format(value):gsub("^%-?%d+$", "%0.0")) or value
end

function checks.check_text()
  for _ = 1, 20000 do
    local a, b, c = KINDS[pick { "n", "s" }](), KINDS[pick { "n", "s" }](), KINDS[pick { "n", "s" }]()
    assert(tostring(a) == text(a), text(a))
    local wanted = table.concat { text(a), text(b), text(c) }
    assert(a .. b .. c == wanted, wanted)
  end
end

return checks
