-- A box of 8x8 pixels that moves across the map and stops at solid tiles.

local body = {}

---@class Body
---@field x number
---@field y number
---@field dx number pixels per frame
---@field dy number
---@field on_ground boolean

local SOLID = 0 -- the flag of each tile whose type is `solid` in level.tmx

---The sides of the screen are solid too.
local function is_solid(x, y)
  return x < 0 or x >= 240 or fget(mget(x // 8, y // 8), SOLID)
end

local function is_blocked(x, y)
  local left, right, bottom = x + 1, x + 6, y + 7.99
  return is_solid(left, y) or is_solid(right, y) or is_solid(left, bottom) or is_solid(right, bottom)
end

---@param x number
---@param y number
---@return Body
function body.new(x, y)
  return { x = x, y = y, dx = 0, dy = 0, on_ground = false }
end

---Moves by one frame, an axis at a time, so that a body slides along a wall.
---@param b Body
function body.move(b)
  if is_blocked(b.x, b.y) then b.y = (math.ceil(b.y / 8) - 1) * 8 end -- climbs out of a tile that an edit put here
  if not is_blocked(b.x + b.dx, b.y) then b.x = b.x + b.dx end

  b.on_ground = false
  if is_blocked(b.x, b.y + b.dy) then
    b.on_ground = b.dy > 0
    b.y = (b.on_ground and math.ceil(b.y / 8) or math.floor(b.y / 8)) * 8
    b.dy = 0
  else
    b.y = b.y + b.dy
  end
end

return body
