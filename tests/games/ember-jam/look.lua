-- Ways to look at the game, for the expressions in fifty.edits. The game itself calls none of them.
local world = require "src.world"

local look = {}

---@param id integer the object's id in Tiled
---@return table?
function look.thing(id)
  for _, thing in ipairs(world.things) do
    if thing.id == id then return thing end
  end
end

---@param list table[]
---@param test fun(item: table): any
---@return integer
function look.count(list, test)
  local count = 0
  for _, item in ipairs(list) do
    if test(item) then count = count + 1 end
  end
  return count
end

---Whether the list has items, and all pass.
---@param list table[]
---@param test fun(item: table): any
---@return boolean
function look.all(list, test)
  return #list > 0 and look.count(list, test) == #list
end

---@param ... integer ids in Tiled, each of which must be in the level
---@return table[]
function look.only(...)
  local things = {}
  for i, id in ipairs { ... } do things[i] = assert(look.thing(id), "there is no thing " .. id) end
  return things
end

---@param ... integer ids in Tiled
---@return table[]
function look.all_but(...)
  local unwanted, things = {}, {}
  for _, id in ipairs { ... } do unwanted[id] = true end
  for _, thing in ipairs(world.things) do
    if not unwanted[thing.id] then things[#things + 1] = thing end
  end
  return things
end

---The boss's shots, which are the only things that Tiled does not place.
---@return table[]
function look.shots()
  local shots = {}
  for _, thing in ipairs(world.things) do
    if not thing.id then shots[#shots + 1] = thing end
  end
  return shots
end

---Some fields of each item, as one line.
---@param list table[]
---@param names? string separated by spaces; without it, those that play changes
---@return string
function look.fields(list, names)
  local words = {}
  for _, item in ipairs(list) do
    for name in (names or "id x y hp age"):gmatch "%S+" do words[#words + 1] = tostring(item[name]) end
    words[#words + 1] = "|"
  end
  return table.concat(words, " ")
end

---@return integer
function look.timer_count()
  local count = 0
  for _ in pairs(world.timer.handles) do count = count + 1 end
  return count
end

---Whether the grid finds the thing at a point.
---@param id integer
---@param x number
---@param y number
---@return boolean
function look.is_at(id, x, y)
  return world.grid:query(x, y, 1, 1)[look.thing(id)] == true
end

---How many ways the grid's rectangles, sets and counts disagree with each other or with the level's things.
---@return integer
function look.grid_faults()
  local grid, faults, is_thing = world.grid, 0, {}
  local function check(holds) faults = faults + (holds and 0 or 1) end
  for _, thing in ipairs(world.things) do
    local area = grid.rects[thing]
    is_thing[thing] = true
    check(area and area.x == thing.x and area.y == thing.y and area.w == thing.w and area.h == thing.h)
  end
  for item, area in pairs(grid.rects) do
    check(is_thing[item])
    grid:each_cell(area, function(cell) check(cell.items[item]) end)
  end
  for y, row in pairs(grid.rows) do
    for x, cell in pairs(row) do
      local count = 0
      for item in pairs(cell.items) do
        count = count + 1
        check(grid.rects[item])
        if grid.rects[item] then
          local left, top, right, bottom = grid:span(grid.rects[item])
          check(left <= x and x <= right and top <= y and y <= bottom)
        end
      end
      check(count == cell.count)
    end
  end
  return faults
end

return look
