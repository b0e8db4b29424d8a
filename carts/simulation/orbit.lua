-- Three satellites, launched alike. Their energy should never change, so any drift is the integrator's error.

local vmath = require "vmath"
local hud = require "lib.hud"
local METHODS = require "simulation.methods"
local SOUND = require "sounds.simulation"

local GM = 3.986e14 -- m^3/s^2: the Earth's mass times the constant of gravitation
local RADIUS, SPEED = 1e7, 7000 -- at the launch: m from the Earth's centre, and m/s
local NORTH = vmath.vector3(0, 0, 1)
local TRAIL, SAMPLES, STEPS_PER_SAMPLE = 900, 80, 12

local orbit = {
  name = "Orbit",
  varies = "step",
  settings = { 30, 60, 180 }, -- seconds a step
  constants = { GM, RADIUS, SPEED, tostring(NORTH), TRAIL, SAMPLES, STEPS_PER_SAMPLE },
}

function orbit.label(dt)
  return ("step %g s"):format(dt)
end

local function gravity(body)
  return body.position * (-GM / vmath.length(body.position) ^ 3)
end

-- In joules a kilogram: that of motion, and that of height.
local function energy(body)
  return vmath.length_sqr(body.velocity) / 2 - GM / vmath.length(body.position)
end

local function remember(list, value, most)
  table.insert(list, value)
  if #list > most then table.remove(list, 1) end
end

function orbit.start(dt)
  local state = { dt = dt, steps = 0, satellites = {} }
  for i in ipairs(METHODS) do
    local angle = i * 2 * math.pi / #METHODS -- spread round the Earth, so that none hides another
    local up = vmath.vector3(math.cos(angle), math.sin(angle), 0)
    local satellite = { position = up * RADIUS, velocity = vmath.cross(NORTH, up) * SPEED }
    satellite.first_energy, satellite.drift, satellite.trail, satellite.history = energy(satellite), 0, {}, {}
    state.satellites[i] = satellite
  end
  return state
end

function orbit.update(state)
  state.steps = state.steps + 1
  for i, satellite in ipairs(state.satellites) do
    local was_below = satellite.position.y < 0
    METHODS[i].step({ satellite }, gravity, state.dt)
    satellite.drift = (energy(satellite) - satellite.first_energy) / math.abs(satellite.first_energy)
    remember(satellite.trail, satellite.position, TRAIL)
    if state.steps % STEPS_PER_SAMPLE == 0 then remember(satellite.history, satellite.drift, SAMPLES) end
    if was_below and satellite.position.y >= 0 then sfx(SOUND.ping, ({ 55, 60, 64 })[i] or 67, 30, i % 4) end
  end
end

local CENTRE_X, CENTRE_Y, METRES_PER_PIXEL = 64, 68, 4e5
local EARTH, SATELLITE = 256, 260 -- sprites
local EARTH_RADIUS = 6.371e6 -- m

local function to_screen(position)
  return CENTRE_X + position.x / METRES_PER_PIXEL, CENTRE_Y - position.y / METRES_PER_PIXEL
end

local function draw_space(state)
  cls(0)
  for i = 1, 90 do
    pix(i * i * 37 % 241, i * i * i * 11 % 137, 13 + (i + state.steps // 30) % 3)
  end
  hud.stretched(EARTH, 4, CENTRE_X, CENTRE_Y, EARTH_RADIUS / METRES_PER_PIXEL, 0)
  for i, satellite in ipairs(state.satellites) do
    for age = 0, #satellite.trail - 1, 3 do
      local x, y = to_screen(satellite.trail[#satellite.trail - age])
      pix(x, y, age < 150 and METHODS[i].colour or ({ 2, 7, 9 })[i] or 15)
    end
  end
  for i, satellite in ipairs(state.satellites) do
    local x, y = to_screen(satellite.position)
    spr(SATELLITE + (i - 1) % 3 * 2, x - 5, y - 3, 7, 1, 0, 0, 2, 1)
  end
end

-- The errors are so far apart that only a logarithmic scale shows all three.
local function draw_plot(state)
  local left, top, width = 154, 26, 80
  local function column(sample) return left + (sample - 1) * width / SAMPLES end
  local function row(drift) return top - 5 * math.max(-12, math.min(0, math.log(math.abs(drift), 10))) end
  hud.panel(128, 12, 110, 113)
  hud.small("Energy drift", 133, 16, 4)
  hud.right(("%.1f h"):format(state.steps * state.dt / 3600), 234, 16, 13)
  for power = 0, 12, 3 do
    rect(left, top + power * 5, width, 1, 15)
    hud.right(power == 0 and "1" or "1e-" .. power, left - 1, top + power * 5 - 2, 14)
  end
  for i, satellite in ipairs(state.satellites) do
    local history, colour = satellite.history, METHODS[i].colour
    for x = 2, #history do
      line(column(x - 1), row(history[x - 1]), column(x), row(history[x]), colour)
    end
    local y = 95 + (i - 1) * math.min(9, 28 // #METHODS)
    hud.small(METHODS[i].name, 133, y, colour)
    hud.right(("%+.3g %%"):format(satellite.drift * 100), 234, y, 12)
  end
end

function orbit.draw(state)
  draw_space(state)
  draw_plot(state)
end

return orbit
