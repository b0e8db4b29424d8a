-- Makes `map` draw flipped and turned cells, which the console's map has no bits for. Cartwheel requires it for a cart
-- whose map has some. It has no stable API.
--
-- An orientation has three bits: 4 transposes the tile, and then 1 flips it across and 2 down.

local cells = require "cartwheel.cells"

local console_map, console_mset, console_sync = map, mset, sync
local peek, poke, next, select, tonumber, type = peek, poke, next, select, tonumber, type
local byte, gmatch, ceil, floor, max, min = string.byte, string.gmatch, math.ceil, math.floor, math.max, math.min

local MAP = 0x8000

local flips = {}

---For each flipped cell in RAM, by `y * 240 + x`: the id that it was flipped with, plus 256 times its orientation.
---A cell that has been given another id is drawn plain.
---@type table<integer, integer>
flips.shown = {}

---The same for each bank.
---@type table<integer, table<integer, integer>>
local banks = {}

---@param flipped table<integer, integer>?
---@return table<integer, integer>
local function copy(flipped)
  local new = {}
  for place, cell in next, flipped or new do
    new[place] = cell
  end
  return new
end

---An argument as the console reads it.
---@param value any
---@return integer
local function whole(value)
  value = tonumber(value) or 0
  return value > -2 ^ 31 and value < 2 ^ 31 and (value < 0 and ceil(value) or floor(value)) or 0
end

---@param orientation integer
---@return integer flip
---@return integer rotate
local function arguments(orientation)
  local rotate = orientation >> 2
  return orientation & 3 ~ rotate, rotate
end
flips.arguments = arguments

---@param texts string the flipped cells of each bank, with `|` between
function flips.start(texts)
  local bank = 0
  for text in gmatch(texts .. "|", "(.-)|") do
    local flipped = {}
    for plane in cells.next_plane, cells.decode(text) do
      for at = 0, plane.width * plane.height - 1 do
        local id, orientation = byte(plane.bytes, plane.start + at * 3, plane.start + at * 3 + 1)
        if orientation ~= 0 then
          flipped[(plane.top + at // plane.width) * 240 + plane.left + at % plane.width] = id | orientation << 8
        end
      end
    end
    banks[bank], bank = flipped, bank + 1
  end
  flips.shown = copy(banks[0])
end

---@type fun(id: integer, x: integer, y: integer): integer, integer?, integer?
local function orient(id, x, y)
  local cell = flips.shown[y * 240 + x]
  if cell and cell & 255 == id then
    return id, arguments(cell >> 8)
  end
  return id
end

local MIRRORS_OF_ROTATION = { 0, 1, 3, 2 }

---The cart's own callback, while it is in use.
---@type function
local remap

---What the cart's callback asks for is done to the cell as its editor shows it.
---@type fun(id: integer, x: integer, y: integer): any, any, any
local function orient_and_remap(id, x, y)
  local cell = flips.shown[y * 240 + x]
  if not cell or cell & 255 ~= id then
    return remap(id, x, y)
  end
  local new_id, flip, rotate = remap(id, x, y)
  local orientation, turns = cell >> 8, whole(rotate) & 3
  if turns & 1 == 1 then
    orientation = ~orientation & 4 | (orientation & 1) << 1 | (orientation & 2) >> 1
  end
  return new_id, arguments(orientation ~ whole(flip) & 3 ~ MIRRORS_OF_ROTATION[turns + 1])
end

---Cuts a row or a column of cells down to those on the screen, as a callback is called for all the others too.
---@type fun(first: any, count: any, position: any, side: integer, screen: integer): integer, integer, integer
local function visible(first, count, position, side, screen)
  position = whole(position)
  local skipped = max(0, -position // side)
  count = min(whole(count), (screen - position + side - 1) // side)
  return whole(first) + skipped, count - skipped, position + skipped * side
end

local function oriented_map(...)
  if not next(flips.shown) then
    return console_map(...)
  end
  -- The console goes by how many arguments there are, and takes nil for 0.
  local count, x, y, width, height, left, top, colorkey, scale, own_remap = select("#", ...), ...
  if count < 2 then x, y = 0, 0 end
  if count < 4 then width, height = 30, 17 end
  if count < 6 then left, top = 0, 0 end
  if count < 7 then colorkey = -1 end
  if count < 8 then scale = 1 end
  if type(own_remap) == "function" then
    local outer = remap
    remap = own_remap
    console_map(x, y, width, height, left, top, colorkey, scale, orient_and_remap)
    remap = outer
  elseif whole(scale) > 0 then
    x, width, left = visible(x, width, left, whole(scale) * 8, 240)
    y, height, top = visible(y, height, top, whole(scale) * 8, 136)
    console_map(x, y, width, height, left, top, colorkey, scale, orient)
  end
end

local function plain_mset(...)
  console_mset(...)
  if next(flips.shown) then
    local x, y = ...
    x = whole(x)
    if x >= 0 and x < 240 then
      flips.shown[whole(y) * 240 + x] = nil
    end
  end
end

-- A map moves only once in a frame. To tell whether it has, its first bytes are marked beforehand.
local MARK = "\xc3\x1f\x9a\x55\xe7\x02"

---@param ... any the arguments of `sync`
---@return boolean has_moved
local function sync_from_cart(...)
  local before = 0
  for at = 1, #MARK do
    before = before << 8 | peek(MAP + at)
    poke(MAP + at, byte(MARK, at))
  end
  console_sync(...)
  for at = 1, #MARK do
    if peek(MAP + at) ~= byte(MARK, at) then
      return true
    end
  end
  for at = #MARK, 1, -1 do
    poke(MAP + at, before & 255)
    before = before >> 8
  end
  return false
end

local function oriented_sync(...)
  local mask, bank, to_cart = ...
  mask, bank = whole(mask), whole(bank)
  if mask ~= 0 and mask & 4 == 0 or bank < 0 or bank > 7 then
    console_sync(...)
  elseif to_cart then
    console_sync(...)
    banks[bank] = copy(flips.shown)
  elseif sync_from_cart(...) then
    flips.shown = copy(banks[bank])
  end
end

-- A cart may have taken one of these names for something else.
if type(map) == "function" then map = oriented_map end
if type(mset) == "function" then mset = plain_mset end
if type(sync) == "function" then sync = oriented_sync end

return flips
