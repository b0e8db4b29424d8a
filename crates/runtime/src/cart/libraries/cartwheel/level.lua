-- Levels from Tiled and LDtk, which need no tag and no bank.
--
--   local level = require "cartwheel.level"
--   local cave = require "levels.cave"
--   level.load(cave, "ground")          -- for map() and mget()
--   level.draw(cave, "leaves", -x, -y)  -- straight to the screen
--
-- A cell is one of the console's, 8 pixels wide, whatever the size of the level's own tiles.

---What `require` gives for a map. An LDtk project gives its first level, with all of them in `levels`.
---@class cartwheel.Level
---@field width integer in its own tiles
---@field height integer
---@field tilewidth integer
---@field tileheight integer
---@field layers cartwheel.Layer[] from the bottom up
---@field tilesets table[]
---@field properties table<string, any>
---@field name string? LDtk's
---@field levels cartwheel.Level[]? LDtk's
---@field [string] any

---@class cartwheel.Layer
---@field type "tilelayer"|"objectgroup"|"imagelayer"|"group"
---@field name string
---@field visible boolean
---@field offsetx number
---@field offsety number
---@field properties table<string, any>
---@field objects cartwheel.Object[]? those of an object group
---@field layers cartwheel.Layer[]? those of a group
---@field [string] any

---@class cartwheel.Object
---@field id integer
---@field name string
---@field type string its class, or else its tile's
---@field shape "rectangle"|"ellipse"|"point"|"capsule"|"polygon"|"polyline"|"text"
---@field x number
---@field y number the top edge, but the bottom one if it has a `gid`
---@field width number
---@field height number
---@field gid integer? its tile, as Tiled numbers it
---@field properties table<string, any>
---@field [string] any

---A layer, its name, or its number in `layers`.
---@alias cartwheel.WhichLayer cartwheel.Layer|string|integer

-- Cartwheel hands in a way to warn the author. A built cart gets the name of this file, which is not kept.
local host_warn = type(select(2, ...)) == "function" and select(2, ...)

local cells = require "cartwheel.cells"
local flips = require "cartwheel.flips"

local memset, peek, poke, spr, error, ipairs, type = memset, peek, poke, spr, error, ipairs, type
local byte, remove, floor, max, min = string.byte, table.remove, math.floor, math.max, math.min

local TILES, MAP, WIDTH, HEIGHT, LARGEST_TILE = 0x4000, 0x8000, 240, 136, 16
-- The second byte of a cell has its orientation, and these bits. The third has its offset in pixels.
local IS_SEE_THROUGH, IS_FILLER = 16, 32
local EMPTY_CELLS = "level.load: empty cells show tile 0, which is not blank: clear it, or fill them"

local level = {}

---@type table<string, boolean>
local told = {}

---@param text string?
local function warn(text)
  if text and not told[text] then
    told[text] = true
    if host_warn then host_warn(text) end
  end
end

---What has been decoded, by its text. An edited layer has another text, and so is decoded afresh.
---@type table<string, string>
local decoded = {}

---@param text string
---@return string
local function planes(text)
  decoded[text] = decoded[text] or cells.decode(text)
  return decoded[text]
end

---@param list table[]?
---@param name string
---@return table?
local function search(list, name)
  if not list then return nil end
  for _, item in ipairs(list) do
    local found = item.name == name and item or search(item.layers, name)
    if found then return found end
  end
end

---Finds a layer by its name, also within groups, or else a level of an LDtk project.
---@param map cartwheel.Level
---@param name string
---@return cartwheel.Layer|cartwheel.Level|nil
function level.find(map, name)
  return search(map.layers, name) or search(map.levels, name)
end

---@param layer cartwheel.Layer
---@return string
local function called(layer)
  return "the layer `" .. layer.name .. "`"
end

---@param layer cartwheel.Layer
---@return boolean
local function is_shown(layer)
  return layer.visible and layer.opacity ~= 0
end

---Why the tiles of a layer, or of the visible layers in a group, cannot be had.
---@param part table
---@return string?
local function refusal_of(part)
  for index = 1, part.layers and #part.layers or 0 do
    local layer = part.layers[index]
    local refusal = is_shown(layer) and refusal_of(layer)
    if refusal then return refusal end
  end
  return part.refusal
end

---The layer that a caller means, or else the whole level. An error names the line of that caller.
---@param map cartwheel.Level
---@param which cartwheel.WhichLayer?
---@param field "cells"|"values" what the caller needs of it
---@return table
local function chosen(map, which, field)
  if type(map) ~= "table" or not map.layers or not map.tilewidth then
    error("the first argument must be a level, as `require` gives it for a map", 3)
  end
  local part = which or map
  if type(which) == "string" or type(which) == "number" then
    part = map.layers[which] or search(map.layers, which --[[@as string]])
      or error("the level has no layer `" .. which .. "`", 3)
  end
  ---@cast part table
  local refusal = field == "cells" and refusal_of(part)
  if refusal then
    error(refusal, 3)
  elseif not part[field] and (field == "values" or not part.layers) then
    error((which and called(part) or "a whole level") .. " has no " .. (field == "cells" and "tiles" or "IntGrid"), 3)
  end
  return part
end

---Calls `visit` for each plane of a layer, or of the visible layers in a group, from the bottom up.
---@param part table
---@param visit fun(plane: cartwheel.Plane, layer: cartwheel.Layer, ...)
local function each_plane(part, visit, ...)
  warn(part.losses)
  if part.cells then
    for plane in cells.next_plane, planes(part.cells) do
      visit(plane, part, ...)
    end
  elseif part.layers then
    for _, layer in ipairs(part.layers) do
      if is_shown(layer) then each_plane(layer, visit, ...) end
    end
  end
end

---@param plane cartwheel.Plane
---@param layer cartwheel.Layer
local function check_size(plane, layer)
  -- A large tile may jut out of a level that fits.
  if plane.left + plane.width > WIDTH + LARGEST_TILE or plane.top + plane.height > HEIGHT + LARGEST_TILE then
    error(called(layer) .. " is larger than the map, 240x136: draw it, or give a position to load a part of it", 0)
  end
end

---@param plane cartwheel.Plane
---@param layer cartwheel.Layer
---@param left integer
---@param top integer
---@param may_cut boolean whether the cart has asked for just a part
local function load_plane(plane, layer, left, top, may_cut)
  local bytes, shown, is_cut, is_rounded, is_covered = plane.bytes, flips.shown, false, false, false
  left, top = left + plane.left, top + plane.top
  local first_column, last_column, first_row, last_row = 0, plane.width - 1, 0, plane.height - 1
  if may_cut then
    first_column, last_column = max(0, -left - 1), min(last_column, WIDTH - left)
    first_row, last_row = max(0, -top - 1), min(last_row, HEIGHT - top)
  end
  for row = first_row, last_row do
    for column = first_column, last_column do
      local at = plane.start + (row * plane.width + column) * 3
      local id, bits, offset = byte(bytes, at, at + 2)
      if bits ~= 0 then
        local x, y = left + column + (offset >> 2 & 1), top + row + (offset >> 5)
        if x < 0 or x >= WIDTH or y < 0 or y >= HEIGHT then
          is_cut = not may_cut
        else
          local place = y * WIDTH + x
          local under = peek(MAP + place)
          if under == 0 or bits & IS_FILLER == 0 then
            poke(MAP + place, id)
            shown[place] = bits & 7 ~= 0 and id | (bits & 7) << 8 or nil
            is_covered = is_covered or bits & IS_SEE_THROUGH ~= 0 and under ~= 0 and under ~= id
            is_rounded = is_rounded or offset ~= 0
          end
        end
      end
    end
  end
  local name = "level.load: " .. called(layer)
  warn(is_cut and name .. " has tiles outside the map, which are left out" or nil)
  warn(is_rounded and name .. " has tiles between cells, which are moved; level.draw shows them as they are" or nil)
  warn(is_covered and name .. " hides what should show through it, as a cell holds one tile; use level.draw" or nil)
end

---@param map cartwheel.Level
---@return integer width in cells
---@return integer height
local function size_of(map)
  if map.orientation == "orthogonal" and map.tilewidth % 8 == 0 and map.tileheight % 8 == 0 then
    return map.width * map.tilewidth // 8, map.height * map.tileheight // 8
  end
  return map.width, map.height
end

---@param plane cartwheel.Plane?
---@param x number
---@param y number
---@return integer cell 0 if it is empty
local function cell_at(plane, x, y)
  if not plane then return 0 end
  x, y = floor(x) - plane.left, floor(y) - plane.top
  if x < 0 or x >= plane.width or y < 0 or y >= plane.height then return 0 end
  local at = plane.start + (y * plane.width + x) * 3
  local low, middle, high = byte(plane.bytes, at, at + 2)
  return low | middle << 8 | high << 16
end

---@type integer?
local top_tile

---@param plane cartwheel.Plane
local function note_tile(plane, _, x, y)
  local cell = cell_at(plane, x, y)
  if cell ~= 0 and not (top_tile and cell >> 8 & IS_FILLER ~= 0) then top_tile = cell & 255 end
end

---@param part table
---@param x number
---@param y number
---@return integer?
local function tile_at(part, x, y)
  top_tile = nil
  each_plane(part, note_tile, x, y)
  return top_tile
end

---An empty cell holds tile 0, which `map` draws like any other.
---@param map cartwheel.Level
---@param part table what has just been loaded of it
local function check_empty_cells(map, part)
  local is_blank = true
  for address = TILES, TILES + 31 do
    is_blank = is_blank and peek(address) == 0
  end
  if is_blank or told[EMPTY_CELLS] then return end
  local width, height = size_of(map)
  for y = 0, min(height, HEIGHT) - 1 do
    for x = 0, min(width, WIDTH) - 1 do
      if peek(MAP + y * WIDTH + x) == 0 and not tile_at(part, x, y) then return warn(EMPTY_CELLS) end
    end
  end
end

---The latest loads at a position. A save plays again just the frames that have made a table which is still in use, so
---each load keeps one.
---@type table[]
local loads = {}
local LOADS_KEPT = 64

---Puts a level's visible layers, or one layer or group, into the map's RAM. The top tile of each cell wins.
---
---Without a position, the whole map is cleared first. With one, only the level's own rectangle is, and what lies
---outside the map is left out.
---@param map cartwheel.Level
---@param layer? cartwheel.WhichLayer it may be hidden
---@param x? integer the cell for the level's top left
---@param y? integer
function level.load(map, layer, x, y)
  local part, has_position = chosen(map, layer, "cells"), x ~= nil or y ~= nil
  x, y = floor(x or 0), floor(y or 0)
  if has_position then
    local width, height = size_of(map)
    for row = max(y, 0), min(y + height, HEIGHT) - 1 do
      for place = row * WIDTH + max(x, 0), row * WIDTH + min(x + width, WIDTH) - 1 do
        poke(MAP + place, 0)
        flips.shown[place] = nil
      end
    end
    if #loads == LOADS_KEPT then remove(loads, 1) end
    loads[#loads + 1] = { part }
  else
    each_plane(part, check_size)
    memset(MAP, 0, WIDTH * HEIGHT)
    flips.shown, loads = {}, {}
  end
  each_plane(part, load_plane, x, y, has_position)
  if not has_position then check_empty_cells(map, part) end
end

---@param plane cartwheel.Plane
---@param x integer
---@param y integer
---@param colorkey integer|integer[]
---@param scale integer
local function draw_plane(plane, _, x, y, colorkey, scale)
  local bytes, side = plane.bytes, 8 * scale
  x, y = x + plane.left * side, y + plane.top * side
  local first_column, last_column = max(0, -x // side - 1), min(plane.width - 1, (239 - x) // side)
  for row = max(0, -y // side - 1), min(plane.height - 1, (135 - y) // side) do
    for column = first_column, last_column do
      local at = plane.start + (row * plane.width + column) * 3
      local id, bits, offset = byte(bytes, at, at + 2)
      if bits ~= 0 then
        local left, top = x + column * side + (offset & 7) * scale, y + row * side + (offset >> 3) * scale
        spr(id, left, top, colorkey, scale, flips.arguments(bits & 7))
      end
    end
  end
end

---Draws a level's visible layers, or one layer or group, as its editor shows them. It leaves the map's RAM alone.
---@param map cartwheel.Level
---@param layer? cartwheel.WhichLayer it may be hidden
---@param x? number the pixel of the screen for the level's top left
---@param y? number
---@param colorkey? integer|integer[] the transparent colour, 0 by default
---@param scale? integer
function level.draw(map, layer, x, y, colorkey, scale)
  local part = chosen(map, layer, "cells")
  each_plane(part, draw_plane, floor(x or 0), floor(y or 0), colorkey or 0, max(floor(scale or 1), 1))
end

---The id of the top tile in a cell, without loading the level.
---@param map cartwheel.Level
---@param layer cartwheel.WhichLayer? nil for all that are visible
---@param x number
---@param y number
---@return integer? id nil if the cell is empty
function level.tile(map, layer, x, y)
  return tile_at(chosen(map, layer, "cells"), x, y)
end

---The value in one of LDtk's IntGrid layers.
---@param map cartwheel.Level
---@param layer cartwheel.WhichLayer
---@param x number a column of the layer's own grid
---@param y number
---@return integer value 0 if there is none
function level.value(map, layer, x, y)
  return cell_at(cells.next_plane(planes(chosen(map, layer, "values").values)), x, y)
end

return level
