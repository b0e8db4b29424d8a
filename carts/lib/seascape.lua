-- The scenery of gravity.lua: sky and sea from above, surface and rock bottom from below.

local camera = require "lib.camera"

local seascape = {}

seascape.SIZE = 8192 -- the world repeats after this, in x and in y
seascape.BOTTOM, seascape.SKY = -256, 2048

local WATER = { z = 0, texture = 0 }
local RIPPLES = { z = 0.1, texture = 0, key = 9 }
local ROCK = { z = seascape.BOTTOM, texture = 1 }
local CLOUDS = { z = seascape.SKY, texture = 2, key = 0 }

-- What each colour turns into with distance.
local HAZE = { [8] = 9, [9] = 10, [10] = 11, [12] = 11 }
local MURK = { [12] = 11, [11] = 10, [10] = 9, [9] = 8, [4] = 3, [3] = 2, [2] = 1, [1] = 8, [5] = 6, [6] = 7, [7] = 8,
  [13] = 14, [14] = 15, [15] = 8 }

local SKY_COLUMN, SUN = 136, 138 -- tiles
local ISLANDS = 448 -- sprites
local WEED = { u = 0, v = 160, width = 16, height = 32 }
local CORAL = { u = 16, v = 160, width = 16, height = 16 }
local FISH = { u = 32, v = 160, width = 16, height = 8 }
local BUOY = { u = 48, v = 160, width = 16, height = 24 }

---Of all the copies of a coordinate in the repeating world, the one nearest to `to`.
---@param value number
---@param to number
---@param period? number
---@return number
function seascape.nearest(value, to, period)
  period = period or seascape.SIZE
  return to + (value - to + period / 2) % period - period / 2
end

---Scatters things over a square that repeats, so that there are always some around the camera.
local function scatter(count, period, draw)
  for i = 1, count do
    draw(seascape.nearest(i * i * 397, camera.x, period), seascape.nearest(i * i * i * 211, camera.y, period), i)
  end
end

local function draw_above(direction, frame)
  local horizon = math.ceil(camera.horizon)
  cls(11)
  for x = 0, 232, 8 do
    spr(SKY_COLUMN, x, horizon - 48, -1, 1, 0, 0, 1, 6)
  end
  local function bearing(degrees) return 120 + seascape.nearest(direction - degrees, 0, 360) * 3 end
  spr(SUN, bearing(18) - 12, 14, 0, 1, 0, 0, 3, 3)
  camera.plane(CLOUDS, 0, 7000, 32)
  camera.plane(CLOUDS, 7000, 28000, 128)
  for i, degrees in ipairs { 26, 95, 170, 215, 290, 338 } do
    spr(ISLANDS + i % 2 * 8, bearing(degrees) - 32, horizon - 16, 0, 1, i // 2 % 2, 0, 8, 2)
  end

  -- Farther strips take a coarser texture, which would otherwise shimmer.
  camera.plane(RIPPLES, 0, 200, 1)
  camera.plane(WATER, 0, 1700, 8)
  camera.plane(WATER, 1700, 7000, 32)
  camera.tint(HAZE, 1)
  camera.plane(WATER, 7000, 28000, 128)
  camera.tint()
  scatter(9, 4096, function(x, y, i) camera.billboard(BUOY, x, y, 26 + 3 * math.sin(frame / 20 + i), 3) end)
end

local function draw_below(frame)
  cls(8)
  camera.plane(ROCK, 0, 440, 2)
  camera.plane(WATER, 440, 880, 4)
  camera.tint(HAZE, 1)
  camera.plane(WATER, 0, 440, 2)
  camera.tint(MURK, 1)
  camera.plane(ROCK, 440, 880, 4)
  camera.plane(WATER, 880, 1700, 8)
  camera.tint(MURK, 2)
  camera.plane(ROCK, 880, 1700, 8)
  scatter(70, 2048, function(x, y, i)
    local ahead = camera.relative(x, y, 0)
    if ahead < 60 or ahead > 1000 then return end
    camera.tint(MURK, ahead > 800 and 2 or ahead > 500 and 1 or 0)
    if i % 3 == 0 then
      camera.billboard(FISH, x + 40 * math.sin(frame / 90 + i), y, -40 - i * 53 % 170, 2)
    elseif i % 3 == 1 then
      camera.billboard(WEED, x, y, seascape.BOTTOM + 46 + 2 * math.sin(frame / 25 + i), 3)
    else
      camera.billboard(CORAL, x, y, seascape.BOTTOM + 23, 3)
    end
  end)
  camera.tint()
end

---Clears the screen to the view from the camera.
---@param direction number the camera's, in degrees
---@param frame integer
function seascape.draw(direction, frame)
  WATER.drift, RIPPLES.drift, CLOUDS.drift = frame / 6, -frame / 12, frame * 3
  if camera.z >= 0 then
    draw_above(direction, frame)
  else
    draw_below(frame)
  end
end

return seascape
