-- Two wagons meet on a springy buffer. It pushes both equally hard, in opposite directions,
-- so whatever momentum one loses the other gains.

local vmath = require "vmath"
local hud = require "lib.hud"
local integrate = require "lib.integrate"
local SOUND = require "sounds.simulation"

local MASS = 400 -- kg, of the first wagon
local STIFFNESS = 4000 -- N/m
local REACH = 5 -- m between the wagons' centres when the buffer first touches
local DT = 1 / 60 -- s
local PLOT_FRAMES = 300

local crash = {
  name = "Crash",
  varies = "mass",
  settings = { 200, 400, 1200 }, -- kg, of the second wagon
  constants = { MASS, STIFFNESS, REACH, DT, PLOT_FRAMES },
}

function crash.label(mass)
  return ("%g kg meets %g kg"):format(MASS, mass)
end

-- Each wagon works out its own force. That the two come out equal and opposite is Newton's third law.
local function force_on(wagon, wagons)
  local other = wagon == wagons[1] and wagons[2] or wagons[1]
  local apart = wagon.position - other.position
  local squeeze = REACH - vmath.length(apart)
  return squeeze > 0 and vmath.normalize(apart) * STIFFNESS * squeeze or vmath.vector3()
end

local function acceleration(wagon, wagons)
  return force_on(wagon, wagons) / wagon.mass
end

function crash.start(second_mass)
  local function wagon(mass, x, speed)
    return {
      mass = mass, position = vmath.vector3(x, 0, 0), velocity = vmath.vector3(speed, 0, 0),
      force = vmath.vector3(), history = {},
    }
  end
  return { frame = 0, wagons = { wagon(MASS, -11, 4), wagon(second_mass, 3, -1) } }
end

function crash.update(state)
  if state.frame >= PLOT_FRAMES then return end
  state.frame = state.frame + 1
  local was_touching = state.wagons[1].force.x ~= 0
  integrate.rk4(state.wagons, acceleration, DT)
  for _, wagon in ipairs(state.wagons) do
    wagon.force = force_on(wagon, state.wagons)
    wagon.history[state.frame] = wagon.force.x
  end
  if state.wagons[1].force.x ~= 0 and not was_touching then sfx(SOUND.boing, "C-3", 40, 1) end
end

local RAIL, PIXELS_PER_METRE = 66, 10
local WAGON, CRATE, HILLS = 320, 268, 384 -- sprites
local COLOURS = { 3, 5 }
local FORCE_SCALE = math.sqrt(STIFFNESS / 4000 * MASS / 400) -- the hardest push grows so, and must fit the plot

local function column(wagon) return math.floor(120 + wagon.position.x * PIXELS_PER_METRE) end

local function draw_railway()
  cls(12)
  for x = 0, 232, 8 do
    spr(14, x, 0, -1, 1, 0, 0, 1, 9) -- the morning sky
  end
  spr(HILLS, 0, RAIL - 32, 0, 1, 0, 0, 16, 4)
  spr(HILLS, 128, RAIL - 32, 0, 1, 0, 0, 16, 4)
  rect(0, RAIL, 240, 136 - RAIL, 0)
  rect(0, RAIL, 240, 1, 12)
  rect(0, RAIL + 1, 240, 4, 15)
  for x = 3, 240, PIXELS_PER_METRE do
    rect(x, RAIL + 2, 4, 2, 2)
  end
end

local function draw_wagon(wagon, number)
  local x = column(wagon)
  for i = 0, wagon.mass // 200 - 1 do -- a crate for every 200 kg
    spr(CRATE, x - 12 + i % 3 * 8, RAIL - 23 - i // 3 * 8, 7)
  end
  spr(WAGON + number * 4 - 4, x - 16, RAIL - 16, 7, 1, 0, 0, 4, 2)
  for axle = x - 9, x + 9, 18 do
    circ(axle, RAIL - 5, 4, 0)
    circb(axle, RAIL - 5, 3, 13)
    local dx, dy = 2 * math.cos(x / 4), 2 * math.sin(x / 4)
    line(axle + 0.5 - dx, RAIL - 4.5 - dy, axle + 0.5 + dx, RAIL - 4.5 + dy, 13)
  end
  if wagon.force.x ~= 0 then
    local tip, back = x + wagon.force.x / FORCE_SCALE / 150, wagon.force.x > 0 and -1 or 1
    rect(math.min(x, tip), 24, math.abs(tip - x) + 1, 3, number == 1 and 2 or 7)
    tri(tip - back * 6, 25.5, tip, 20.5, tip, 30.5, number == 1 and 2 or 7)
    hud.label(("%+.0f N"):format(wagon.force.x), x - back * 16, 13, COLOURS[number])
  end
end

local function draw_buffer(wagons)
  local from = column(wagons[1]) + 16
  local length = math.min(math.max(2, REACH * PIXELS_PER_METRE - 32), column(wagons[2]) - 16 - from) - 2
  for coil = 0, 5 do
    local up = coil % 2 * 6 - 3
    line(from + length * coil / 6, RAIL - 11 + up, from + length * (coil + 1) / 6, RAIL - 11 - up, 0)
  end
  rect(from + length, RAIL - 15, 2, 9, 0)
end

local function draw_readings(state)
  local function row(force) return 103 - math.max(-20, math.min(20, force / FORCE_SCALE / 320)) end
  hud.panel(2, 73, 104, 53)
  hud.small("Force over time", 7, 77, 4)
  hud.panel(108, 73, 130, 53)
  hud.right("kg", 150, 79, 14)
  hud.right("m/s", 176, 79, 14)
  hud.right("momentum", 232, 79, 14)
  local total = 0
  for number, wagon in ipairs(state.wagons) do
    local y, colour, momentum = 80 + number * 10, COLOURS[number], wagon.mass * wagon.velocity.x
    for frame = 2, state.frame do
      local x = 7 + frame * 94 / PLOT_FRAMES
      line(x, row(wagon.history[frame - 1]), x, row(wagon.history[frame]), colour)
    end
    rect(114, y, 9, 5, colour)
    hud.right(tostring(wagon.mass), 150, y, 12)
    hud.right(("%+.2f"):format(wagon.velocity.x), 176, y, 12)
    hud.right(("%+.0f kg m/s"):format(momentum), 232, y, colour)
    total = total + momentum
  end
  rect(114, 110, 118, 1, 15)
  hud.small("Together", 114, 115, 13)
  hud.right(("%+.0f kg m/s"):format(total), 232, 115, 4)
end

function crash.draw(state)
  draw_railway()
  draw_buffer(state.wagons)
  for number, wagon in ipairs(state.wagons) do
    draw_wagon(wagon, number)
  end
  draw_readings(state)
end

return crash
