-- Runs one program and returns a transcript of all that it could observe. This file runs on the loop under test too.
--
-- The two loops allocate differently, so the collector's pace must not show. That rules out finalizers, weak tables
-- and the identity of closures, which Lua reuses until a collection. The sign of a NaN is left out as well: it
-- depends on the order in which the C compiler puts the operands.

local random = ...
local roll ---@type fun(count: integer): integer
local transcript = {}
local main = coroutine.running()

local function pick(list) return list[roll(#list)] end

---@param value any
---@return string
local function describe(value)
  if value ~= value then return "nan" end
  if math.type(value) == "float" then return ("%a"):format(value) end
  if type(value) == "string" then return "'" .. value:gsub("%-nan", "nan") .. "'" end
  return type(value) == "function" and "function" or tostring(value)
end

---Adds its arguments to the transcript, and returns them.
local function show(...)
  local words = { ... }
  for n = 1, select("#", ...) do words[n] = describe(words[n]) end
  transcript[#transcript + 1] = table.concat(words, " ")
  return ...
end

local MASKS = { "", "", "", "l", "l", "c", "r", "cr", "lc", "lr", "lcr" }
local COUNTS = { 1, 1, 1, 2, 3, 5, 7, 16, 50 }

---Sets a hook, which after a few events clears itself, sets another or fails.
---@param thread? thread
local function hook(thread)
  local mask, events_left = pick(MASKS), roll(24)
  local count = (mask == "" or roll(3) == 1) and pick(COUNTS) or 0
  debug.sethook(thread or coroutine.running(), function(event, line)
    local at = debug.getinfo(2, "ln")
    transcript[#transcript + 1] = ("%s %s %d %s"):format(event, line, at.currentline, at.name)
    events_left = events_left - 1
    if events_left > 0 then return end
    debug.sethook()
    local ending = roll(16)
    if ending <= 3 then hook() elseif ending == 4 then error("from a hook") end
  end, mask, count)
end

local function descend(depth) return depth > 0 and descend(depth - 1) + 1 or 0 end

---Now and then does something that the interrupted instruction has to survive. Returns its arguments.
local function disturb(...)
  local what = roll(40)
  if what <= 10 then
    if coroutine.isyieldable() then coroutine.yield(what) end
  elseif what <= 13 then hook()
  elseif what == 14 then hook(main)
  elseif what == 15 then debug.sethook()
  elseif what == 16 then descend(roll(150)) -- moves the stack
  elseif what == 17 then collectgarbage("step")
  elseif what == 18 then error("disturbed", roll(3))
  end
  return ...
end

local NUMBERS = {
  0, 1, -1, 2, 3, -7, 63, 64, -64, 255, math.maxinteger, math.mininteger, 1 << 52, (1 << 53) + 1, -(1 << 53) - 1,
  0.0, -0.0, 0.5, -0.5, 1.0, 2.0, -3.0, 0.1, 7.25, 239.99999999999997, -1e-20, 1e-300, 2 ^ 52, 2 ^ 52 - 0.5, 2 ^ 53,
  2 ^ 63, -2 ^ 63, 1e300, 1 / 0, -1 / 0, 0 / 0,
}
local OTHERS = { "x", "y", "", "10", "0x10", " 2.5 ", "1e1", ("long"):rep(11), ("long"):rep(11), true, false, type }
local EVENTS = {
  "add", "sub", "mul", "div", "mod", "pow", "idiv", "band", "bor", "bxor", "shl", "shr", "unm", "bnot", "len",
  "concat", "eq", "lt", "le", "index", "newindex", "call",
}

local function number() return pick(NUMBERS) end

---A table with every metamethod but `missing`.
---@param missing? string
---@return table
local function object(missing)
  local meta = {}
  for _, event in ipairs(EVENTS) do
    meta["__" .. event] = event ~= missing and function(...)
      show(event, ...)
      return disturb(roll(3) > 1 and number(), event)
    end or nil
  end
  return setmetatable({}, meta)
end

---A table that inherits through `depth` others, and at last from `root`.
local function heir(depth, root)
  for n = 1, depth do
    root = setmetatable({ [pick { "x", "y", "z", 1 }] = n }, { __index = root, __newindex = root })
  end
  return root
end

local OBJECTS = { object(), object(), object("le"), object("eq") }

---A new table: plain, inheriting or full of metamethods.
local function container()
  local kind = roll(8)
  if kind == 1 then return pick(OBJECTS) end
  if kind == 2 then return heir(roll(11), roll(2) == 1 and pick(OBJECTS) or { method = show }) end
  local made = { method = show }
  for n = 1, roll(7) - 1 do made[n] = number() end
  for n = 1, roll(7) - 1 do made[pick { pick(OTHERS), pick(OBJECTS), roll(20), roll(9) / 2, "z" }] = n end
  return kind == 3 and setmetatable(made, {}) or made
end

local function anything()
  local kind = roll(12)
  if kind <= 4 then return number() end
  if kind <= 7 then return pick(OTHERS) end
  if kind <= 10 then return pick(OBJECTS) end
  return kind == 11 and container() or nil
end

local function try(body, ...)
  local how = roll(12)
  if how <= 9 then return show(pcall(body, ...)) end
  return show(xpcall(body, how == 10 and debug.traceback or disturb, ...))
end

---Runs `body` as a coroutine to its end, hooking it now and then while it is suspended.
local function drive(body, ...)
  local thread = coroutine.create(body)
  repeat
    if roll(4) == 1 then hook(thread) end
    show(coroutine.resume(thread, ...))
  until coroutine.status(thread) == "dead"
end

---Calls `body` many times, so that its instructions meet one type after another.
local function sweep(body, left, right)
  for _ = 1, 10 do show(pcall(body, left(), right())) end
end

---An iterator written in Lua.
local function steps(limit, n)
  if disturb(n) < limit then return n + 1, number(), "third" end
end

local TOOLS = {
  show = show, hook = hook, disturb = disturb, number = number, anything = anything, container = container,
  try = try, drive = drive, sweep = sweep, steps = steps,
  objects = function() return pick(OBJECTS), pick(OBJECTS) end,
}

---@param source string|fun(globals: table): function the program's text, or what makes it for the globals given
---@param seed integer
---@return string transcript
return function(source, seed)
  roll, transcript = random(seed), {}
  -- A collector that never rests soon frees whatever a missing barrier has left unmarked.
  if roll(4) == 1 then collectgarbage("setpause", 100) end
  local globals = setmetatable({}, { __index = _G })
  for name, tool in pairs(TOOLS) do globals[name] = tool end
  local program = type(source) == "string" and assert(load(source, "=program", "t", globals)) or source(globals)
  -- A hook can fail anywhere, so even the last lines of `try` and `drive` need protection.
  local ok, failure = pcall(function()
    try(program, 1, 2.5, nil)
    drive(program, "x")
    debug.sethook()
  end)
  debug.sethook()
  -- The serials of new objects tell how many were made before.
  show(ok, failure, {}, tostring(function() return ok end))
  return table.concat(transcript, "\n")
end
