-- What a test script sees. `host` is the Rust side: each of its functions returns true and its
-- results, or false and a message.

local host, values_chunk, variables_chunk, wanted = ... -- `wanted` names the test to run, if any

-- A script may redefine any global without breaking this file.
local error, load, rawget, select, setmetatable, type = error, load, rawget, select, setmetatable, type
local concat, pack, tointeger = table.concat, table.pack, math.tointeger

local DEFAULT_PATIENCE = 3600 -- frames

local function checked(ok, ...)
  if not ok then error(select(2, host.position()) .. ..., 0) end
  return ...
end

local function fail(format, ...)
  checked(false, format:format(...))
end

local show, sorted_keys = values_chunk(fail, function(value) return checked(host.show(value)) end)
local variables = variables_chunk(host, checked, fail, sorted_keys)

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

function Game:play(tape, last_frame)
  local console = console_of(self)
  if type(tape) ~= "string" then fail('%s is not a tape; write game:play "level1.tape"', show(tape)) end
  last_frame = last_frame and frame_count(last_frame, 'game:play("level1.tape", 300)')
  local ok, message = host.play_tape(console, tape, last_frame, self.traces)
  self.frame, self.exited = checked(host.status(console))
  checked(ok, message)
end

function Game:tape(file)
  return checked(host.tape(console_of(self), file))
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
  local console, traces = checked(host.start(path, options or {})), {}
  local game = { vars = variables(console, traces), traces = traces, frame = 0, exited = false }
  consoles[setmetatable(game, game_fields)] = console
  play(game, "", 1)
  return game
end

---------------------------------------------------------------------------------------------------
-- Tests, and the standard library within the sandbox

local names, bodies, is_in_test = {}, {}, false

function _ENV.test(name, body)
  if type(name) ~= "string" or type(body) ~= "function" then
    fail('write test("what it shows", function() ... end)')
  end
  if is_in_test then fail("a test cannot be declared inside another") end
  if wanted and name ~= wanted then return end
  if bodies[name] then fail("there is already a test named %s", show(name)) end
  names[#names + 1], bodies[name] = name, body
end

---Gives the wanted test's body, which is about to run.
local function enter()
  is_in_test = true
  return bodies[wanted]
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

return names, enter, show
