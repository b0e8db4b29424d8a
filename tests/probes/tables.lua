-- The length and the order of tables of every small size, as they grow, get holes and shrink, with garbage all the while.
local sum = 0
local function mix(number) sum = (sum * 31 + number) & 0xFFFFFFFFFF end

local function constructor(elements, fields)
  local items = {}
  for n = 1, elements do items[#items + 1] = n % 5 == 4 and "nil" or n end
  for n = 1, fields do items[#items + 1] = ("k%d = %d"):format(n, 100 + n) end
  return load("return {" .. table.concat(items, ", ") .. "}")
end

local function change(t, value)
  local what = math.random(10)
  if what <= 4 then t[#t + 1] = value
  elseif what == 5 then t[math.random(#t + 2)] = nil
  elseif what == 6 then t[math.random(#t + 9)] = value
  elseif what == 7 then t["k" .. math.random(12)] = nil
  elseif what == 8 then t["k" .. math.random(12)] = value
  end
end

local function note(t)
  mix(#t)
  for _, value in pairs(t) do mix(value) end
end

math.randomseed(1)
local kept = {}
for elements = 0, 14 do
  for fields = 0, 10 do
    local make = constructor(elements, fields)
    for changes = 0, 40, 2 do
      local t, place = make(), math.random(200)
      for n = 1, changes do change(t, n) mix(#t) end
      note(kept[place] or t)
      kept[place] = t
    end
  end
  trace(("%d elements: %x"):format(elements, sum))
end

-- With holes, the length depends on which elements Lua's search tries.
local list = {}
for n = 1, 20000 do
  list[n] = n
  local hole = math.random(n)
  if n & n - 1 ~= 0 then
    list[hole] = nil
    mix(#list)
    list[hole] = hole
  else
    trace(("%d appended: %x"):format(n, sum))
  end
end

function TIC() end
