-- A spatial hash of rectangles. Cells are made on demand, and each has a set of its items and their count.

---@alias Rect { x: number, y: number, w: number, h: number }
---@alias Cell { items: table<table, true>, count: integer }

---@class Grid
---@field size integer the side of a cell
---@field rows table<integer, table<integer, Cell>>
---@field rects table<table, Rect>
local Grid = {}
Grid.__index = Grid

---@param size integer
---@return Grid
function Grid.new(size)
  return setmetatable({ size = size, rows = {}, rects = {} }, Grid)
end

---The first and last columns and rows that a rectangle touches.
---@param area Rect
---@return integer left, integer top, integer right, integer bottom
function Grid:span(area)
  local size = self.size
  return math.floor(area.x / size), math.floor(area.y / size),
    math.ceil((area.x + area.w) / size) - 1, math.ceil((area.y + area.h) / size) - 1
end

---@param area Rect
---@param visit fun(cell: Cell)
function Grid:each_cell(area, visit)
  local left, top, right, bottom = self:span(area)
  for y = top, bottom do
    self.rows[y] = self.rows[y] or {}
    for x = left, right do
      self.rows[y][x] = self.rows[y][x] or { items = {}, count = 0 }
      visit(self.rows[y][x])
    end
  end
end

---@param grid Grid
---@param item table
local function enter_cells(grid, item)
  grid:each_cell(grid.rects[item], function(cell)
    if not cell.items[item] then cell.items[item], cell.count = true, cell.count + 1 end
  end)
end

---@param grid Grid
---@param item table
local function leave_cells(grid, item)
  grid:each_cell(grid.rects[item], function(cell)
    if cell.items[item] then cell.items[item], cell.count = nil, cell.count - 1 end
  end)
end

---@param item table
---@param x number
---@param y number
---@param w number
---@param h number
function Grid:add(item, x, y, w, h)
  self.rects[item] = { x = x, y = y, w = w, h = h }
  enter_cells(self, item)
end

---@param item table
function Grid:remove(item)
  leave_cells(self, item)
  self.rects[item] = nil
end

---@param item table
---@param x number
---@param y number
function Grid:move(item, x, y)
  local area = self.rects[item]
  if area.x == x and area.y == y then return end
  leave_cells(self, item)
  area.x, area.y = x, y
  enter_cells(self, item)
end

---The items that overlap a rectangle, as a set.
---@param x number
---@param y number
---@param w number
---@param h number
---@return table<table, true>
function Grid:query(x, y, w, h)
  local found = {}
  self:each_cell({ x = x, y = y, w = w, h = h }, function(cell)
    if cell.count == 0 then return end
    for item in pairs(cell.items) do
      local area = self.rects[item]
      if area.x < x + w and x < area.x + area.w and area.y < y + h and y < area.y + area.h then found[item] = true end
    end
  end)
  return found
end

return Grid
