-- All that a cart can see of the collector, first looked at after its code has become hot.
local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end

local function litter(rounds)
  local sum = vector(0, 0)
  for n = 1, rounds do
    local list = { n, "n" .. n, ("long"):rep(n % 30), function() return n end }
    list[5], list.more = tostring(n), ("%5d"):format(n):sub(2)
    sum = sum + vector(#list, 1)
    if n % 100 == 0 then coroutine.wrap(function() pcall(coroutine.yield, list) end)() end
    if n % 300 == 0 then load("return " .. n)() pcall(error, "failed") end
  end
end

local function size(set)
  local count = 0
  for _ in pairs(set) do count = count + 1 end
  return count
end

local function say(...)
  local words = table.pack(...)
  for n = 1, words.n do words[n] = tostring(words[n]) end
  trace(table.concat(words, " "))
end

-- A closure that is dropped is made again as the very same one, however much garbage comes between.
local function stateless() return function() end end
local first_name = tostring(stateless())
litter(6000)
say("closure", tostring(stateless()) == first_name)

-- The mode comes after the metatable, from code that never spells it.
local modes = {}
local values = setmetatable({}, modes)
modes["__" .. "mode"] = "v"
for round = 1, 6 do
  for n = 1, 20 do values[round * 100 + n] = {} end
  litter(50)
  say("values", size(values))
end

local ended, keys = {}, setmetatable({}, { __mode = "k" })
local ending = { __gc = function(object) ended[#ended + 1] = object.name end }
for round = 1, 12 do
  local object = setmetatable({ name = round }, ending)
  keys[object] = { object }
  litter(40)
  say("keys", size(keys), table.concat(ended, ","), collectgarbage("count"))
end

say("settings", collectgarbage("setpause", 400), collectgarbage("setstepmul", 10), collectgarbage("setstepmul", 200))
local kept = {}
for n = 1, 2000 do kept[n] = { n } end
say("collect", collectgarbage(), collectgarbage("count"), #kept)
local steps = 1
while not collectgarbage("step") do steps = steps + 1 end
say("steps", steps, collectgarbage("step", 10), collectgarbage("step", 1000))
for _ = 1, 4 do
  litter(500)
  say("paused", collectgarbage("count"))
end
say("stop", collectgarbage("stop"), collectgarbage("isrunning"))
litter(5000)
say("stopped", collectgarbage("count"), collectgarbage("restart"), collectgarbage("isrunning"))

local turns, is_done = 0, false
litter(1)
setmetatable({}, { __gc = function() is_done = true end })
repeat
  turns = turns + #table.pack(turns)
until is_done
say("waited", turns)

function TIC() end
