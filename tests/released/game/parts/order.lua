-- Traces what Lua leaves unspecified and cartwheel keeps the same.
local order = {}

local function values(set)
  local list = {}
  for _, value in pairs(set) do list[#list + 1] = value end
  return table.concat(list, " ")
end

function order.trace()
  local strings, tables, functions, mixed, ties = {}, {}, {}, {}, {}
  for i = 1, 20 do
    strings["key" .. i], strings[("long"):rep(12) .. i] = i, -i
    tables[{}] = i
    functions[function() return i end] = i
  end
  for i, key in ipairs { print, math.floor, string.rep, ttri, true, 0.5, -7, coroutine.create(values), _G, "x" } do
    mixed[key] = i
  end
  strings.key3, strings.key11 = nil, nil
  collectgarbage()
  strings.late = 99
  trace("strings " .. values(strings))
  trace("tables " .. values(tables))
  trace("functions " .. values(functions))
  trace("mixed " .. values(mixed))

  for i = 1, 150 do ties[i] = { rank = i * 7 % 3, id = i } end
  table.sort(ties, function(a, b) return a.rank < b.rank end)
  for i, tie in ipairs(ties) do ties[i] = tie.id end
  trace("ties " .. table.concat(ties, " ", 1, 24))

  trace(("%s %s %s %s %s"):format({}, values, print, coroutine.create(values), _G))
  trace(("random %d %.14f"):format(math.random(1000000), math.random()))
  trace(select(2, pcall(function() error("caught") end)))
end

return order
