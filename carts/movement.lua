-- title:   Six Ways to Fly
-- desc:    Vectors, the time step and acceleration
-- license: MIT
-- script:  lua
-- tiles:   ../sprites/space.png
-- sprites: ../sprites/ship.png
-- sound:   sounds/movement.sound
-- button.a: next stage
-- button.b: stage before
--
-- Follows Defold's "Movement tutorial": its three stages, then its three closing exercises.
-- A ghost flies beside you by the rule of the stage before, to show what each one changes.

local vmath = require "vmath"
local hud = require "lib.hud"
local SOUND = require "sounds.movement"

local vector3 = vmath.vector3

local WIDTH, HEIGHT = 1280, 720 -- of the world, in its own pixels, with y up
local DT = 1 / 60 -- s
local STEP = 3 -- px a frame
local SPEED = 150 -- px/s
local THRUST = 200 -- px/s^2
local TOP_SPEED = 300 -- px/s
local SHIP_RADIUS, RING_RADIUS = 40, 70

local SPRITE = { ship = 256, ring = 304 }

---------------------------------------------------------------------------------------------------
-- The rules of flight

-- Two keys at once make a vector of length 1.41, which would be a faster way to travel.
local function at_most(length, v)
  return vmath.length_sqr(v) > length ^ 2 and vmath.normalize(v) * length or v
end

local function accelerate(ship, input, top_speed)
  local before = ship.velocity
  ship.velocity = at_most(top_speed, before + at_most(1, input) * THRUST * DT)
  -- Velocity changes evenly through the step, so the ship travels at the mean of its two ends.
  ship.position = ship.position + (before + ship.velocity) / 2 * DT
end

local function in_world(position)
  return vector3(position.x % WIDTH, position.y % HEIGHT, 0)
end

local function wrap(ship)
  ship.position = in_world(ship.position)
end

local function bounce_along(axis, size, ship)
  local at = ship.position[axis]
  local edge = math.max(SHIP_RADIUS, math.min(size - SHIP_RADIUS, at))
  if at ~= edge then
    ship.position[axis] = edge - (at - edge)
    ship.velocity[axis] = -ship.velocity[axis]
    ship.bounced = true
  end
end

local function bounce(ship)
  bounce_along("x", WIDTH, ship)
  bounce_along("y", HEIGHT, ship)
end

local function by_the_frame(ship, input)
  ship.position = ship.position + input * STEP
  ship.velocity = input * STEP / DT -- only for the gauges
end

local function by_the_second(ship, input)
  ship.velocity = at_most(1, input) * SPEED
  ship.position = ship.position + ship.velocity * DT
end

local function freely(ship, input) accelerate(ship, input, math.huge) end
local function capped(ship, input) accelerate(ship, input, TOP_SPEED) end

local STAGES = {
  { name = "Steps", note = STEP .. " px a frame. Diagonals are faster!", move = by_the_frame, edges = wrap },
  { name = "Velocity", note = SPEED .. " px a second, in any direction", move = by_the_second, edges = wrap },
  { name = "Acceleration", note = "The keys push, and the ship has weight", move = freely, edges = wrap },
  { name = "Speed cap", note = "Never more than " .. TOP_SPEED .. " px a second", move = capped, edges = wrap },
  { name = "Bounce", note = "An edge turns the velocity round", move = capped, edges = bounce },
  { name = "Mouse", note = "Hold the button to push that way", move = capped, edges = bounce, mouse = true },
}

---------------------------------------------------------------------------------------------------
-- The game

local SCALE = math.min(214 / WIDTH, 120 / HEIGHT) -- the whole world fits between the gauges
local VIEW = { x = 13, y = 8, width = math.ceil(WIDTH * SCALE), height = math.ceil(HEIGHT * SCALE) }

local stage, ship, ghost, ring, rings, frames
local sparks = {}

local function to_screen(p)
  return VIEW.x + p.x * SCALE, VIEW.y + (HEIGHT - p.y) * SCALE
end

local function to_world(x, y)
  return vector3((x - VIEW.x) / SCALE, HEIGHT - (y - VIEW.y) / SCALE, 0)
end

local function new_ship()
  return { position = vector3(WIDTH / 2, HEIGHT / 2, 0), velocity = vector3(), heading = 0 }
end

local function start(number)
  stage, ship, ghost = number, new_ship(), number > 1 and new_ship() or nil
  ring, rings, frames, sparks = vector3(1000, 500, 0), 0, 0, {}
end

local function read_input(rules)
  local x, y, held = mouse()
  if rules.mouse and held then return at_most(1, to_world(x, y) - ship.position) end
  return vector3((btn(3) and 1 or 0) - (btn(2) and 1 or 0), (btn(0) and 1 or 0) - (btn(1) and 1 or 0), 0)
end

local function fly(craft, rules)
  craft.input, craft.bounced = read_input(rules), false
  rules.move(craft, craft.input)
  rules.edges(craft)
  if craft.input ~= vector3() then -- swing the nose round, the short way
    local turn = math.atan(craft.input.x, craft.input.y) - craft.heading
    craft.heading = craft.heading + ((turn + math.pi) % (2 * math.pi) - math.pi) * 0.3
  end
end

local function scatter(count, position, velocity, spread, colours)
  for _ = 1, count do
    local angle = math.random() * 2 * math.pi
    local kick = vector3(math.cos(angle), math.sin(angle), 0) * spread * (0.4 + math.random())
    sparks[#sparks + 1] = { position = position, velocity = velocity + kick, age = 0, colours = colours }
  end
end

local function update()
  frames, ring = frames + 1, in_world(ring) -- an edit may have shrunk the world
  fly(ship, STAGES[stage])
  if ghost then fly(ghost, STAGES[stage - 1]) end

  if ship.input ~= vector3() then
    local nose = vector3(math.sin(ship.heading), math.cos(ship.heading), 0)
    scatter(3, ship.position - nose * SHIP_RADIUS, ship.velocity - nose * 330, 50, { 12, 4, 3, 2, 1 })
    sfx(SOUND.engine, "C-3", 4, 0)
  end
  if ship.bounced then
    scatter(16, ship.position, vector3(), 260, { 12, 11, 10, 9, 8 })
    sfx(SOUND.bounce, "G-3", 14, 1)
  end
  if vmath.length(ring - ship.position) < RING_RADIUS then
    scatter(30, ring, vector3(), 240, { 12, 5, 5, 6, 7 })
    sfx(SOUND.ring, "E-5", 26, 2)
    rings = rings + 1
    local margin_x, margin_y = math.min(120, WIDTH // 10), math.min(140, HEIGHT // 5)
    repeat
      ring = vector3(math.random(margin_x, WIDTH - margin_x), math.random(margin_y, HEIGHT - margin_y), 0)
    until vmath.length(ring - ship.position) > math.min(350, WIDTH / 3)
  end

  for i = #sparks, 1, -1 do
    local spark = sparks[i]
    spark.position, spark.age = spark.position + spark.velocity * DT, spark.age + 1
    if spark.age == 25 then table.remove(sparks, i) end
  end
end

---------------------------------------------------------------------------------------------------
-- Drawing

local function draw_space()
  rect(0, 0, 240, 136, 0)
  spr(0, 13, 8, 0, 1, 0, 0, 16, 10) -- the nebula
  for i = 1, 80 do
    pix(i * i * 37 % 241, i * i * i * 11 % 137, 12 + (i + frames // 24) % 4)
  end
  spr(160, 136, 76, 5, 1, 0, 0, 12, 6) -- the ringed planet
  spr(172, 40, 92, 5, 1, 0, 0, 2, 2) -- its moon
end

-- The sheet has four headings and `spr` adds the quarter turns, which makes sixteen.
local function draw_ship(craft, sprite)
  local x, y = to_screen(craft.position)
  local heading = math.floor(craft.heading / (math.pi / 8) + 0.5) % 16
  spr(sprite + heading % 4 * 3, x - 12, y - 12, 5, 1, 0, heading // 4, 3, 3)
end

local function draw_velocity()
  local x, y = to_screen(ship.position)
  for tenths = 3, 10 do -- where the ship will be over the next second
    local dx, dy = ship.velocity.x * SCALE * tenths / 10, -ship.velocity.y * SCALE * tenths / 10
    circ(x + dx, y + dy, tenths // 10, 11)
  end
end

local function draw_gauges()
  local rules, speed = STAGES[stage], vmath.length(ship.velocity)
  print(stage .. " " .. rules.name, VIEW.x, 1, 4)
  hud.right(("%.0f px/s   %.2f s   RINGS %d"):format(speed, frames * DT, rings), 227, 1, 13)
  hud.small(rules.note, VIEW.x + 4, 12, 12)
  if ghost then hud.small("Ghost: " .. STAGES[stage - 1].name, VIEW.x + 4, 119, 14) end

  for number = 1, #STAGES do
    rect(2, 18 + number * 12, 9, 9, number == stage and 4 or 15)
    print(number, 5, 20 + number * 12, number == stage and 0 or 14, true, 1, true)
  end
  for notch = 1, 24 do -- the top speed is half way up
    local lit = speed >= notch * TOP_SPEED / 12 - 0.001
    rect(230, 117 - notch * 4, 7, 3, not lit and 15 or notch > 12 and 3 or 11)
  end
  hud.controls((rules.mouse and "[CLICK] or " or "") .. "[ARROWS] fly   [Z] next stage   [X] stage before")
end

local function draw()
  cls(0)
  clip(VIEW.x, VIEW.y, VIEW.width, VIEW.height)
  draw_space()
  local x, y = to_screen(ring)
  hud.stretched(SPRITE.ring + frames // 6 % 4 * 3, 3, x, y, RING_RADIUS * SCALE, 5)
  if ghost then draw_ship(ghost, SPRITE.ship + 96) end
  for _, spark in ipairs(sparks) do
    x, y = to_screen(spark.position)
    circ(x, y, spark.age < 7 and 1 or 0, spark.colours[spark.age // 5 + 1])
  end
  draw_velocity()
  draw_ship(ship, SPRITE.ship)
  rectb(VIEW.x, VIEW.y, VIEW.width, VIEW.height, STAGES[stage].edges == bounce and 10 or 15)
  clip()
  draw_gauges()
end

function BOOT()
  start(1)
end

function TIC()
  if btnp(4) or btnp(5) then
    start((stage + (btnp(4) and 0 or -2)) % #STAGES + 1)
    sfx(SOUND.stage, 48 + stage * 2, 10, 2)
  end
  stage = math.min(stage, #STAGES) -- an edit may have taken stages away
  update()
  draw()
end
