-- What a test script sees. `host` is the Rust side: each of its functions returns true and its
-- results, or false and a message. The cart's tables and functions reach here as opaque tokens.

local host = ...

-- A script may redefine any global without breaking this file.
local error, ipairs, load, pairs, rawequal, rawget, select, setmetatable, tostring, type =
  error, ipairs, load, pairs, rawequal, rawget, select, setmetatable, tostring, type
local abs, tointeger = math.abs, math.tointeger
local concat, pack, sort, unpack = table.concat, table.pack, table.sort, table.unpack

local DEFAULT_PATIENCE = 3600 -- frames

local function checked(ok, ...)
  if not ok then error(select(2, host.position()) .. ..., 0) end
  return ...
end

local function fail(format, ...)
  checked(false, format:format(...))
end

---------------------------------------------------------------------------------------------------
-- Showing and comparing values

local function sorted_keys(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = key end
  sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    return (type(a) == "number" or type(a) == "string") and a < b
  end)
  return keys
end

local function is_name(key)
  return type(key) == "string" and key:find("^[%a_][%w_]*$") ~= nil
end

local function show(value, depth)
  if type(value) == "string" then
    return (("%q"):format(#value > 200 and value:sub(1, 200) .. "..." or value):gsub("\\\n", "\\n"))
  elseif type(value) == "number" and tonumber(tostring(value)) ~= value then
    return ("%.17g"):format(value) -- or 0.1 + 0.2 would look like 0.3
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif depth == 2 then
    return "{...}"
  end
  local parts = {}
  for i, key in ipairs(sorted_keys(value)) do
    if i > 12 then
      parts[i] = "..."
      break
    end
    local label = key == i and "" or (is_name(key) and key or "[" .. show(key, 2) .. "]") .. " = "
    parts[i] = label .. show(value[key], (depth or 0) + 1)
  end
  return "{" .. concat(parts, ", ") .. "}"
end

--- The path to the first place where two values differ, and what each has there; or nothing.
local function difference(actual, expected, tolerance, seen)
  if rawequal(actual, expected) then return end
  if type(actual) == "number" and type(expected) == "number" and abs(actual - expected + 0.0) <= tolerance then
    return
  end
  if type(actual) ~= "table" or type(expected) ~= "table" then return "", actual, expected end

  seen[actual] = seen[actual] or {}
  if seen[actual][expected] then return end
  seen[actual][expected] = true
  for _, side in ipairs { expected, actual } do
    for _, key in ipairs(sorted_keys(side)) do
      local path, a, e = difference(actual[key], expected[key], tolerance, seen)
      if path then return (is_name(key) and "." .. key or "[" .. show(key, 2) .. "]") .. path, a, e end
    end
  end
end

local function compare(actual, expected, tolerance, message)
  local path, a, e = difference(actual, expected, tolerance, {})
  if not path then return end
  fail("%s%sexpected %s%s, got %s%s",
    message and tostring(message) .. ": " or "", path ~= "" and "at " .. path .. ": " or "",
    show(e), tolerance > 0 and " within " .. tolerance or "", show(a),
    path ~= "" and "\n  expected: " .. show(expected) .. "\n  actual:   " .. show(actual) or "")
end

function _ENV.assert_eq(actual, expected, message)
  compare(actual, expected, -1, message)
end

function _ENV.assert_near(actual, expected, tolerance, message)
  if type(tolerance) ~= "number" then fail("assert_near needs a tolerance, as in assert_near(x, 1.5, 0.01)") end
  compare(actual, expected, tolerance, message)
end

---------------------------------------------------------------------------------------------------
-- The cart's variables

--- A table whose fields are the variables of the cart that runs in `console`.
local function variables(console)
  local stand_ins, tokens = {}, {}
  local from_cart

  local function to_cart(value, copies)
    if tokens[value] then return tokens[value] end
    if type(value) == "function" or type(value) == "thread" then
      fail("a %s of the test cannot go into the cart, which has a Lua state of its own", type(value))
    end
    if type(value) ~= "table" then return value end
    copies = copies or {}
    if not copies[value] then
      copies[value] = checked(host.new_table(console))
      for _, key in ipairs(sorted_keys(value)) do
        checked(host.set(console, copies[value], to_cart(key, copies), to_cart(value[key], copies)))
      end
    end
    return copies[value]
  end

  local function call(token, ...)
    local values = pack(...)
    for i = 1, values.n do values[i] = to_cart(values[i]) end
    values = pack(checked(host.call(console, token, unpack(values, 1, values.n))))
    for i = 1, values.n do values[i] = from_cart(values[i]) end
    return unpack(values, 1, values.n)
  end

  local live_table = {
    __index = function(t, key) return from_cart(checked(host.get(console, tokens[t], to_cart(key)))) end,
    __newindex = function(t, key, value) checked(host.set(console, tokens[t], to_cart(key), to_cart(value))) end,
    __len = function(t) return checked(host.length(console, tokens[t])) end,
    __call = function(t, ...) return call(tokens[t], ...) end,
    __pairs = function(t)
      local entries, i = checked(host.entries(console, tokens[t])), 0
      return function()
        i = i + 2
        return from_cart(entries[i - 1]), from_cart(entries[i])
      end
    end,
  }

  function from_cart(value)
    if type(value) ~= "userdata" then return value end
    if not stand_ins[value] then
      local kind = checked(host.kind(console, value))
      stand_ins[value] = kind == "table" and setmetatable({}, live_table)
        or kind == "function" and function(...) return call(value, ...) end
        or value
      tokens[stand_ins[value]] = value
    end
    return stand_ins[value]
  end

  return setmetatable({}, {
    __index = function(_, name) return from_cart(checked(host.variable(console, name))) end,
    __newindex = function(_, name, value) checked(host.set_variable(console, name, to_cart(value))) end,
  })
end

---------------------------------------------------------------------------------------------------
-- Games

local consoles = setmetatable({}, { __mode = "k" })
local Game = {}

local function console_of(game)
  return consoles[game] or fail("call a game's methods with a colon, as in game:run(10)")
end

local function frame_count(frames, example)
  local count = type(frames) == "number" and tointeger(frames)
  if not count or count < 0 then fail("%s is not a number of frames; write %s", show(frames), example) end
  return count
end

local function play(game, input, frames)
  local console = console_of(game)
  if type(input) ~= "string" then fail('%s is not input; write words such as "right a"', show(input)) end
  local ok, message = host.play(console, input, frames, game.traces)
  game.frame, game.exited = checked(host.status(console))
  checked(ok, message)
end

function Game:run(frames)
  play(self, "", frame_count(frames == nil and 1 or frames, "game:run(10)"))
end

function Game:hold(input, frames)
  console_of(self)
  play(self, input, frame_count(frames, 'game:hold("right", 10)'))
end

function Game:press(input)
  play(self, input, 1)
  if not self.exited then play(self, "", 1) end
end

function Game:hold_until(input, condition, limit)
  console_of(self)
  if type(condition) ~= "function" then
    fail("the condition must be a function, as in function() return game.vars.score > 0 end")
  end
  limit = frame_count(limit or DEFAULT_PATIENCE, "the limit as one")
  local frames = 0
  while not condition() do
    if frames == limit then fail("the condition is still false after %d frames", limit) end
    play(self, input, 1)
    frames = frames + 1
  end
  return frames
end

function Game:run_until(condition, limit)
  return Game.hold_until(self, "", condition, limit)
end

function Game:snap(name)
  checked(host.snap(console_of(self), name))
end

function Game:peek(address)
  return checked(host.peek(console_of(self), address))
end

function Game:poke(address, value)
  checked(host.poke(console_of(self), address, value))
end

local function no_such_field(_, key)
  fail("a game has no field `%s`; the cart's variable of that name is game.vars.%s", key, key)
end

local game_fields = {
  __index = function(game, key) return Game[key] or no_such_field(game, key) end,
  __newindex = no_such_field,
}

function _ENV.boot(path, options)
  if type(path) ~= "string" or type(options or {}) ~= "table" then
    fail('boot takes a path and, if you like, options, as in boot("../game.lua", { seed = 7 })')
  end
  local console = checked(host.start(path, options or {}))
  local game = setmetatable({ vars = variables(console), traces = {}, frame = 0, exited = false }, game_fields)
  consoles[game] = console
  play(game, "", 1)
  return game
end

---------------------------------------------------------------------------------------------------
-- Tests, and the standard library within the sandbox

local names, bodies = {}, {}

function _ENV.test(name, body)
  if type(name) ~= "string" or type(body) ~= "function" then
    fail('write test("what it shows", function() ... end)')
  end
  if checked(host.is_in_test()) then fail("a test cannot be declared inside another") end
  if bodies[name] then fail("there is already a test named %s", show(name)) end
  names[#names + 1], bodies[name] = name, body
end

function _ENV.print(...)
  local values = pack(...)
  for i = 1, values.n do
    values[i] = type(values[i]) == "string" and values[i] or show(values[i])
  end
  checked(host.print(concat(values, "\t")))
end

local modules = {}

function _ENV.require(name)
  if modules[name] == nil then
    local source, path = checked(host.module(name))
    local chunk, message = load(source, "@" .. path, "t")
    if not chunk then error(message, 0) end
    modules[name] = chunk(name) or true
  end
  return modules[name]
end

function _ENV.load(chunk, name, _, ...)
  return load(chunk, name, "t", ...)
end

-- A finalizer could run after its test has ended, where no limit stops it.
function _ENV.setmetatable(t, metatable)
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then fail("a test cannot use __gc") end
  return setmetatable(t, metatable)
end

-- Lua's own generator is shared by all threads, which would make tests depend on each other. This is SplitMix64.
local chance = 0

function _ENV.math.randomseed(seed)
  chance = tointeger(seed // 1) or 0
end

function _ENV.math.random(low, high)
  chance = chance + 0x9E3779B97F4A7C15
  local bits = (chance ~ chance >> 30) * 0xBF58476D1CE4E5B9
  bits = (bits ~ bits >> 27) * 0x94D049BB133111EB
  bits = (bits ~ bits >> 31) >> 1
  if not low then return (bits >> 10) / 2 ^ 53 end
  if not high then low, high = 1, low end
  low, high = tointeger(low), tointeger(high)
  if not (low and high and low <= high) then fail("math.random needs whole numbers, the lower first") end
  return low + bits % (high - low + 1)
end

_ENV.dofile, _ENV.loadfile = nil, nil

return names, bodies, show
