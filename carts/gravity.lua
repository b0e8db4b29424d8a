-- title:   Jet Ball
-- desc:    Gravity and friction in 3D, in air and in water
-- license: MIT
-- script:  lua
-- tiles:   ../sprites/sea.png
-- sprites: ../sprites/ball.png
-- sound:   sounds/gravity.sound
-- button.up: jet
-- button.down: jet
-- button.left: turn
-- button.right: turn
-- button.a: forward
-- button.b: brake
--
-- Follows "3D for GML: Gravity", with its constants and its order of steps. Gravity and friction
-- vary: the zone that the ball is in sets them. Fly the rings to visit all four zones.

local camera = require "lib.camera"
local hud = require "lib.hud"
local seascape = require "lib.seascape"
local SOUND = require "sounds.gravity"

local BOTTOM, CEILING = seascape.BOTTOM, seascape.SKY - 256
local RADIUS = 16
local BEHIND, ABOVE = 128, 16 -- the camera
local FRAMES_PER_STEP = 2 -- the constants suit GameMaker's usual 30 steps a second
local JET, TURN = 1, 3 -- a step; the tutorial leaves these two open
local THRUST, TOP_SPEED = 0.5, 16 -- along the ground

local ZONES = {
  sky = { zgravity = 2, zfriction = 0.99, friction = 2 },
  air = { zgravity = 0.5, zfriction = 0.99, friction = 0.1 },
  water = { zgravity = 0.1, zfriction = 0.5, friction = 0.25 },
  rock = { zgravity = -0.1, zfriction = 0.8, friction = 2 }, -- gravity points up, which lifts the ball off the rock
}
local FIRST_STEP = { zgravity = 0.25, zfriction = 0.99, friction = 0.99 } -- before the ball has found its zone

local KEY = { a = 1, d = 4, s = 19, w = 23 }

local RING_RADIUS = 96
local RINGS = {
  { x = 1800, y = 3900, z = 150 }, { x = 2700, y = 4000, z = 260 }, { x = 3700, y = 3700, z = 80 },
  { x = 4600, y = 3700, z = -80 }, { x = 5700, y = 3900, z = -200 }, { x = 7600, y = 4300, z = 150 },
  { x = 700, y = 4500, z = 700 }, { x = 2100, y = 4300, z = 1740 }, { x = 3900, y = 4096, z = 100 },
}

-- z is the height of the ball's underside; speed and friction work along the ground.
local ball = { x = 1000, y = 4096, z = 120, direction = 0, speed = 4, zspeed = 0, zone = "air", physics = FIRST_STEP }
local race = { next_ring = 1, frames = 0, last_lap = nil }
local before = { x = ball.x, y = ball.y, z = ball.z, direction = ball.direction } -- one step ago
local drops = {}
local frame = 0
local started = false -- the ball hangs in the air until a key is pressed

---------------------------------------------------------------------------------------------------
-- One step of physics

local function read_keys()
  return {
    up = btn(0), down = btn(1), left = btn(2) or key(KEY.a), right = btn(3) or key(KEY.d),
    forward = btn(4) or key(KEY.w), brake = btn(5) or key(KEY.s),
  }
end

local function steer(keys)
  if keys.up then ball.zspeed = ball.zspeed + JET end
  if keys.down then ball.zspeed = ball.zspeed - JET end
  if keys.left then ball.direction = (ball.direction + TURN) % 360 end
  if keys.right then ball.direction = (ball.direction - TURN) % 360 end
  if keys.forward and ball.speed < TOP_SPEED then ball.speed = ball.speed + THRUST end
  if keys.brake then ball.speed = math.max(0, ball.speed - THRUST) end
  ball.burning = keys.up or keys.forward
end

local function fall()
  ball.z = ball.z + ball.zspeed
  ball.zspeed = (ball.zspeed - ball.physics.zgravity) * ball.physics.zfriction
end

local function enter_zone()
  if ball.z < BOTTOM then
    ball.zone, ball.z, ball.zspeed = "rock", BOTTOM, ball.zspeed * 0.25
  elseif ball.z < 0 then
    ball.zone = "water"
  elseif ball.z > CEILING then
    ball.zone, ball.zspeed = "sky", ball.zspeed * 0.9
  elseif ball.z > 0 then
    ball.zone = "air"
  end
  ball.physics = ZONES[ball.zone]
end

-- GameMaker does this by itself: friction comes off the speed, then the speed moves the object.
local function travel()
  ball.speed = math.max(0, ball.speed - ball.physics.friction)
  ball.x = (ball.x + math.cos(math.rad(ball.direction)) * ball.speed) % seascape.SIZE
  ball.y = (ball.y - math.sin(math.rad(ball.direction)) * ball.speed) % seascape.SIZE
end

---------------------------------------------------------------------------------------------------
-- The game

local function spray(count, z, force, colour)
  for _ = 1, count do
    local angle = math.random() * 2 * math.pi
    drops[#drops + 1] = {
      x = ball.x + math.cos(angle) * 10, y = ball.y + math.sin(angle) * 10, z = z, life = math.random(15, 40),
      dx = math.cos(angle) * force / 2, dy = math.sin(angle) * force / 2, dz = force * math.random(), colour = colour,
    }
  end
end

local function pass_rings()
  local ring = RINGS[race.next_ring]
  local dx, dy = seascape.nearest(ring.x, ball.x) - ball.x, seascape.nearest(ring.y, ball.y) - ball.y
  if dx ^ 2 + dy ^ 2 + (ring.z - ball.z - RADIUS) ^ 2 > RING_RADIUS ^ 2 then return end

  spray(30, ball.z + RADIUS, 3, 4)
  if race.next_ring < #RINGS then
    sfx(SOUND.ring, 55 + race.next_ring, 26, 2)
    race.next_ring = race.next_ring + 1
  else
    sfx(SOUND.finish, "C-5", 60, 2)
    if pmem(0) == 0 or race.frames < pmem(0) then pmem(0, race.frames) end
    race = { next_ring = 1, frames = 0, last_lap = race.frames }
  end
end

local function step()
  before = { x = ball.x, y = ball.y, z = ball.z, direction = ball.direction }
  steer(read_keys())
  fall()
  enter_zone()
  travel()
  pass_rings()

  if ball.burning then sfx(SOUND.jet, ball.z < 0 and "C-2" or "A-3", 5, 0) end
  if ball.z < -2 * RADIUS and (ball.burning or frame % 16 == 1) then spray(1, ball.z + RADIUS, 1, 11) end
  if ball.zone == "rock" and before.z > BOTTOM + 0.5 then sfx(SOUND.thud, "C-3", 12, 1) end
  if before.z > 0 and ball.z < 0 and before.z - ball.z > 3 then
    sfx(SOUND.splash, "C-6", 30, 1)
    spray(40, 0, 2.5, 12)
  end
end

---------------------------------------------------------------------------------------------------
-- Drawing

local RING = { u = 80, v = 128, width = 48, height = 48 }
local BALL = {
  outline = {},
  skin = { u = 0, v = 128, width = 64, height = 32 },
  shade = { [12] = 13, [13] = 14, [14] = 15, [4] = 3, [3] = 2, [2] = 1 },
}
for row = 0, 12 do
  local angle = row / 12 * math.pi
  BALL.outline[row + 1] = { radius = math.sin(angle) * RADIUS, height = math.cos(angle) * RADIUS }
end

local function flame(length)
  return {
    skin = { u = 64, v = 128, width = 16, height = 32 },
    outline = {
      { radius = 5, height = 2 - RADIUS }, { radius = 8, height = -RADIUS - length * 0.3 },
      { radius = 5, height = -RADIUS - length * 0.65 }, { radius = 0, height = -RADIUS - length },
    },
  }
end

-- There are more frames than steps, so the ball is shown part of the way from one step to the next.
local function shown(name, period)
  local from, to = before[name], ball[name] --[[@as number]]
  if period then from = seascape.nearest(from, to, period) end
  return from + (to - from) * ((frame - 1) % FRAMES_PER_STEP + 1) / FRAMES_PER_STEP
end

local function around_camera(point)
  return seascape.nearest(point.x, camera.x), seascape.nearest(point.y, camera.y), point.z
end

local function draw_drops()
  for i = #drops, 1, -1 do
    local drop = drops[i]
    drop.x, drop.y, drop.z, drop.life = drop.x + drop.dx, drop.y + drop.dy, drop.z + drop.dz, drop.life - 1
    drop.dz = drop.dz + (drop.z < 0 and 0.03 or -0.1) -- bubbles rise, spray falls
    local x, y, _, scale = camera.project(around_camera(drop))
    local in_sight = scale > 0 and (drop.z < 0) == (camera.z < 0)
    if in_sight then circb(x, y, math.min(3, scale * drop.life / 25), drop.colour) end
    if drop.life == 0 then table.remove(drops, i) end
  end
end

local function draw_rings()
  for number = race.next_ring, math.min(#RINGS, race.next_ring + 1) do
    local x, y, z = around_camera(RINGS[number])
    camera.tint(BALL.shade, number - race.next_ring)
    camera.billboard(RING, x, y, z, RING_RADIUS * 2 / RING.width)
  end
  camera.tint()
end

local function draw_gauges()
  local function row(z) -- stretched where it is low
    return math.max(8, 108 - 96 / math.sqrt(seascape.SKY - BOTTOM) * math.sqrt(math.max(0, z - BOTTOM)))
  end
  rect(229, 12, 7, 98, 0)
  for _, zone in ipairs { { seascape.SKY + 1, 12 }, { CEILING, 10 }, { 0, 9 }, { BOTTOM + 4, 14 } } do
    rect(230, row(zone[1]) + 1, 5, 109 - row(zone[1]) // 1 - 1, zone[2])
  end
  rect(227, row(RINGS[race.next_ring].z), 11, 1, 4)
  circ(232, row(ball.z), 3, 0)
  circ(232, row(ball.z), 2, 3)

  -- The way to the next ring: a mark over it, or an arrow at the side.
  local ahead, right = camera.relative(around_camera(RINGS[race.next_ring]))
  if math.abs(right) > ahead * 0.65 then
    hud.label(right < 0 and "<<" or ">>", right < 0 and 12 or 214, 64, 4)
  elseif ahead > 500 then
    local x, y = camera.project(around_camera(RINGS[race.next_ring]))
    hud.label(y < 14 and "^" or y > 118 and "v" or "+", x, math.max(14, math.min(118, y)) - 2, 4)
  end

  rect(0, 0, 240, 8, 0)
  print(("RING %d/%d"):format(race.next_ring, #RINGS), 2, 1, 4)
  hud.small(("%s  gravity %g"):format(ball.zone:upper(), ball.physics.zgravity), 72, 1, 11)
  local best = pmem(0) > 0 and ("  BEST %.1f"):format(pmem(0) / 60) or ""
  hud.right(("%.1f s%s"):format(race.frames / 60, best), 238, 1, 13)
  if not started then hud.label("Hold Z and tap UP to fly the rings", 116, 112, 12) end
  if race.last_lap and race.next_ring == 1 then hud.label(("LAP %.1f s"):format(race.last_lap / 60), 120, 16, 4, 2) end
  hud.controls("[UP DOWN] jet   [LEFT RIGHT] turn   [Z] forward   [X] brake")
end

local function draw()
  local at = { x = shown("x", seascape.SIZE), y = shown("y", seascape.SIZE), z = shown("z") }
  local direction = shown("direction", 360)
  camera.chase(at, direction, BEHIND, ABOVE)
  seascape.draw(direction, frame)
  draw_rings()

  local centre, tilt = { x = at.x, y = at.y, z = at.z + RADIUS }, ball.speed * 4
  camera.shape(BALL, centre, tilt, frame)
  if ball.burning then camera.shape(flame(math.random(20, 32)), centre, tilt, frame * 20) end
  draw_drops()
  draw_gauges()
end

function BOOT()
  camera.tile_textures()
end

function TIC()
  frame = frame + 1
  race.next_ring = math.min(race.next_ring, #RINGS) -- an edit may have taken rings away
  if race.next_ring > 1 then race.frames = race.frames + 1 end
  started = started or btn() ~= 0 or key()
  if started and (frame - 1) % FRAMES_PER_STEP == 0 then step() end
  draw()
end
