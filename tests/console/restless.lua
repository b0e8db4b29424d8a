-- Leans on everything in which stock Lua differs from run to run, with garbage all the while.
local things, names, frame = {}, {}, 0
local weak = setmetatable({}, { __mode = "k" })
local finalized = 0

local counter = coroutine.wrap(function()
  for n = 1, math.huge do
    pcall(coroutine.yield, n * math.random(100))
  end
end)

local function order(set)
  local values = {}
  for _, value in pairs(set) do
    values[#values + 1] = value
  end
  return table.concat(values, ",")
end

function TIC()
  frame = frame + 1
  local keys = { {}, function() return frame end, coroutine.create(cls), "name" .. frame, ("long"):rep(20) .. frame }
  for i, key in ipairs(keys) do
    things[key] = frame * 10 + i
  end
  things[({ cls, spr, math.sin })[frame % 3 + 1]] = frame
  for key, value in pairs(things) do
    if value % 7 == frame % 7 then
      things[key] = nil
    end
  end
  local name = "n" .. math.random(12)
  names[name] = not names[name] and name or nil
  weak[setmetatable({}, { __gc = function() finalized = finalized + 1 end })] = frame

  local ties = {}
  for i = 1, 300 do
    ties[i] = { rank = i < 290 and i // 50 or 0, id = i }
  end
  table.sort(ties, function(a, b) return a.rank < b.rank end)
  if frame % 5 == 0 then
    collectgarbage()
  end

  sfx(0, 30 + frame % 20, 4)
  circ(math.random(240), math.random(136), 9, frame)
  trace(table.concat({ order(things), order(names), order(weak), finalized, counter(), ties[20].id, ties[200].id,
    tostring(keys[1]), tostring(keys[2]), tostring(keys[3]), tostring(print), collectgarbage("count") }, " "))
end
