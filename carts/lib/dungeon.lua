-- A random map of rooms and corridors, and what can be seen from a place in it.

local dungeon = {}

---@class Room
---@field left integer
---@field top integer
---@field right integer
---@field bottom integer
---@field x integer of its middle
---@field y integer

---@class Dungeon
---@field width integer
---@field height integer
---@field rooms Room[] from west to east
---@field floor table<integer, boolean> by `index`; every other cell is wall
---@field visible table<integer, boolean> in view now
---@field seen table<integer, boolean> in view at some time
local Dungeon = {}
Dungeon.__index = Dungeon

---@param x integer from 0
---@param y integer from 0
---@return integer index one number for the cell, and -1 for all that are off the map
function Dungeon:index(x, y)
  return (x < 0 or x >= self.width or y < 0 or y >= self.height) and -1 or y * self.width + x
end

---@param x integer
---@param y integer
---@return boolean
function Dungeon:is_wall(x, y)
  return not self.floor[self:index(x, y)]
end

---Digs out the rectangle between two corners.
---@param x1 integer
---@param y1 integer
---@param x2 integer
---@param y2 integer
function Dungeon:dig(x1, y1, x2, y2)
  for y = math.min(y1, y2), math.max(y1, y2) do
    for x = math.min(x1, x2), math.max(x1, x2) do
      self.floor[self:index(x, y)] = true
    end
  end
end

---@param width integer
---@param height integer
---@return Room
local function random_room(width, height)
  local across, down = math.random(5, 9), math.random(4, 6)
  local left, top = math.random(1, width - across - 1), math.random(1, height - down - 1)
  return {
    left = left, top = top, right = left + across - 1, bottom = top + down - 1,
    x = left + across // 2, y = top + down // 2,
  }
end

---@param room Room
---@param others Room[]
---@return boolean
local function crowds(room, others)
  for _, other in ipairs(others) do
    if room.left <= other.right + 2 and other.left <= room.right + 2
      and room.top <= other.bottom + 2 and other.top <= room.bottom + 2 then
      return true
    end
  end
  return false
end

---Each room is joined to one that was dug before it, so every floor cell can be reached.
---@param width integer at least 11
---@param height integer at least 8
---@return Dungeon
function dungeon.generate(width, height)
  local self = { width = width, height = height, rooms = {}, floor = {}, visible = {}, seen = {} }
  setmetatable(self, Dungeon)
  for _ = 1, 100 do
    local room = random_room(width, height)
    if not crowds(room, self.rooms) then
      local nearest, least = room, math.huge
      for _, other in ipairs(self.rooms) do
        local distance = math.abs(other.x - room.x) + math.abs(other.y - room.y)
        if distance < least then nearest, least = other, distance end
      end
      self:dig(room.left, room.top, room.right, room.bottom)
      self:dig(room.x, room.y, nearest.x, room.y)
      self:dig(nearest.x, room.y, nearest.x, nearest.y)
      table.insert(self.rooms, room)
    end
  end
  table.sort(self.rooms, function(a, b) return a.x * height + a.y < b.x * height + b.y end)
  return self
end

---Works out `visible` by casting shadows: each quarter of the view is swept row by row, outwards,
---and every wall narrows the wedge of light that goes on to the next row.
---@param x integer
---@param y integer
---@param radius number
function Dungeon:look_from(x, y, radius)
  self.visible = {}
  local function reveal(index)
    if index >= 0 then self.visible[index], self.seen[index] = true, true end
  end

  local function sweep(dx, dy, row, from, to) -- the wedge lies between the slopes `from` and `to`
    if row > radius then return end
    local was_wall = nil
    for column = math.floor(row * from + 0.5), math.ceil(row * to - 0.5) do
      local index = self:index(x + dx * row + dy * column, y + dy * row + dx * column)
      local wall, edge = not self.floor[index], (column - 0.5) / row
      local lit = wall or (column / row >= from and column / row <= to)
      if lit and row ^ 2 + column ^ 2 <= radius ^ 2 then reveal(index) end
      if was_wall and not wall then from = edge end
      if was_wall == false and wall then sweep(dx, dy, row + 1, from, edge) end
      was_wall = wall
    end
    if was_wall == false then sweep(dx, dy, row + 1, from, to) end
  end

  reveal(self:index(x, y))
  for _, facing in ipairs { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } } do
    sweep(facing[1], facing[2], 1, -1, 1)
  end
end

return dungeon
