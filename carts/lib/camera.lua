-- A chase camera, and the three things it draws with `ttri`: endless planes, billboards and turned shapes.
-- In the world z is up. Directions are in degrees, anticlockwise seen from above, with y growing southwards.

local camera = {}

local FOCAL = 164 -- pixels, for a view 45 degrees high
local CENTRE_X, CENTRE_Y = 120, 72
local REACH_X, REACH_Y = math.max(CENTRE_X, 240 - CENTRE_X), math.max(CENTRE_Y, 136 - CENTRE_Y) -- to the far edges
local NEAR = 8
local PALETTE_MAP = 0x3FF0 * 2 -- in nibbles

local ahead_x, ahead_y, pitch_cos, pitch_sin = 1.0, 0.0, 1.0, 0.0

camera.x, camera.y, camera.z = 0.0, 0.0, 0.0
camera.horizon = 0.0 -- a screen row

---@class Point
---@field x number
---@field y number
---@field z number

---Puts the camera behind and above a target, looking at it.
---@param target Point
---@param direction number
---@param behind number
---@param above number
function camera.chase(target, direction, behind, above)
  ahead_x, ahead_y = math.cos(math.rad(direction)), -math.sin(math.rad(direction))
  camera.x, camera.y, camera.z = target.x - ahead_x * behind, target.y - ahead_y * behind, target.z + above
  local pitch = math.atan(above, behind)
  pitch_cos, pitch_sin = math.cos(pitch), math.sin(pitch)
  camera.horizon = CENTRE_Y - FOCAL * above / behind
end

---@param ahead number
---@param right number
---@param up number
---@return number x, number y, number depth
local function project(ahead, right, up)
  local depth = ahead * pitch_cos - up * pitch_sin
  return CENTRE_X + FOCAL * right / depth, CENTRE_Y - FOCAL * (up * pitch_cos + ahead * pitch_sin) / depth, depth
end

---How far a point is ahead of the camera, to its right and above it.
---@param x number
---@param y number
---@param z number
---@return number ahead, number right, number up
function camera.relative(x, y, z)
  x, y = x - camera.x, y - camera.y
  return x * ahead_x + y * ahead_y, y * ahead_x - x * ahead_y, z - camera.z
end

---Where a point is on the screen, how deep, and how many pixels a unit covers there (0 if it is behind).
---@param x number
---@param y number
---@param z number
---@return number x, number y, number depth, number scale
function camera.project(x, y, z)
  local screen_x, screen_y, depth = project(camera.relative(x, y, z))
  return screen_x, screen_y, depth, depth > NEAR and FOCAL / depth or 0
end

---Draws from now on with every colour put through a table a number of times. No arguments: as it is.
---@param swaps? table<integer, integer>
---@param times? integer
function camera.tint(swaps, times)
  for colour = 0, 15 do
    local shown = colour
    for _ = 1, times or 0 do
      shown = swaps and swaps[shown] or shown
    end
    poke4(PALETTE_MAP + colour, shown)
  end
end

---Corners are {x, y, depth, u, v}. Given depths, `ttri` corrects for perspective and hides what is behind.
local function quad(a, b, c, d, source, key)
  ttri(a[1], a[2], b[1], b[2], c[1], c[2], a[4], a[5], b[4], b[5], c[4], c[5], source, key, a[3], b[3], c[3])
  ttri(a[1], a[2], c[1], c[2], d[1], d[2], a[4], a[5], c[4], c[5], d[4], d[5], source, key, a[3], c[3], d[3])
end

-- These describe how the sheet and the map are laid out.
local TEXTURE_SIZE, REGION_WIDTH, REGION_MIDDLE = 64, 640, 512

---The sheet cannot repeat a part of itself, so each of the 64x64 textures that stand in its first three
---quarters is tiled over a third of the map. Call this once, before `plane`.
function camera.tile_textures()
  for x = 0, 239 do
    local texture = x * 8 // REGION_WIDTH
    for y = 0, 135 do
      mset(x, y, texture % 2 * 8 + texture // 2 * 128 + x % 8 + y % 8 * 16)
    end
  end
end

---@class Plane
---@field z number
---@field texture integer 0, 1 or 2
---@field key? integer the transparent colour
---@field drift? number how far the texture has slid along x

---Draws the strip of a level plane that lies between two depths. `far` may be up to 220 texels.
---@param plane Plane
---@param near number
---@param far number
---@param texel number the size of one pixel of the texture, in the world
function camera.plane(plane, near, far, texel)
  local up = plane.z - camera.z
  near = math.max(near, math.abs(up) * FOCAL / (REACH_Y + 28)) -- any nearer is off the screen
  if near >= far then return end

  local u = plane.texture * REGION_WIDTH + 256 + ((camera.x + (plane.drift or 0)) / texel - 32) % TEXTURE_SIZE + 32
  local v = REGION_MIDDLE + camera.y / texel % TEXTURE_SIZE
  local function corner(depth, side)
    local ahead, right = (depth + up * pitch_sin) / pitch_cos, side * depth * (REACH_X + 1) / FOCAL
    local x, y = project(ahead, right, up)
    local east, south = ahead * ahead_x - right * ahead_y, ahead * ahead_y + right * ahead_x
    return { x, y, depth, u + east / texel, v + south / texel }
  end
  quad(corner(near, -1), corner(near, 1), corner(far, 1), corner(far, -1), 1, plane.key or -1)
end

---@class Picture a rectangle of the sheet, in which black is transparent
---@field u number
---@field v number
---@field width number
---@field height number

---Draws a picture that always faces the camera, centred on a point.
---@param picture Picture
---@param x number
---@param y number
---@param z number
---@param texel number
function camera.billboard(picture, x, y, z, texel)
  local screen_x, screen_y, depth, scale = camera.project(x, y, z)
  if scale == 0 then return end
  local function corner(across, down)
    local u, v = picture.width * across, picture.height * down
    return {
      screen_x + (u - picture.width / 2) * texel * scale, screen_y + (v - picture.height / 2) * texel * scale,
      depth, picture.u + u, picture.v + v,
    }
  end
  quad(corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1), 0, 0)
end

local SIDES = 16

---@class Shape an outline turned about its axis, as on a lathe
---@field outline {radius: number, height: number}[] from top to bottom
---@field skin Picture
---@field shade? table<integer, integer> each colour's darker neighbour; without it the shape glows

---@param shape Shape
---@param centre Point
---@param tilt number degrees by which the top leans away from the camera
---@param spin number degrees about its own axis
function camera.shape(shape, centre, tilt, spin)
  local ahead, right, up = camera.relative(centre.x, centre.y, centre.z)
  local cos, sin = math.cos(math.rad(tilt)), math.sin(math.rad(tilt))
  local skin, above, darkness = shape.skin, nil, nil
  for row, ring in ipairs(shape.outline) do
    local corners = {}
    for side = 0, SIDES do
      local angle = side / SIDES * 2 * math.pi + math.rad(spin)
      local out, across = math.cos(angle) * ring.radius, math.sin(angle) * ring.radius
      local forward, rise = out * cos + ring.height * sin, ring.height * cos - out * sin
      local x, y, depth = project(ahead + forward, right + across, up + rise)
      local u, v = skin.u + skin.width * side / SIDES, skin.v + skin.height * (row - 1) / (#shape.outline - 1)
      local light = (0.6 * rise - 0.5 * across - 0.6 * forward) / math.sqrt(ring.radius ^ 2 + ring.height ^ 2)
      corners[side] = { x, y, depth, u, v, light = light }
      if above and side > 0 then
        light = (light + above[side - 1].light) / 2
        local wanted = light > 0.45 and 0 or light > -0.1 and 1 or 2
        if shape.shade and wanted ~= darkness then
          darkness = wanted
          camera.tint(shape.shade, darkness)
        end
        quad(above[side - 1], above[side], corners[side], corners[side - 1], 0, 0)
      end
    end
    above = corners
  end
  camera.tint()
end

return camera
