-- Three satellites, launched alike. Their energy should never change, so any drift is the integrator's error.

local vmath = require "vmath"
local hud = require "lib.hud"
local METHODS = require "simulation.methods"

local GM = 3.986e14 -- m^3/s^2: the Earth's mass times the constant of gravitation
local RADIUS, SPEED = 1e7, 7000 -- at the launch: m from the Earth's centre, and m/s
local NORTH = vmath.vector3(0, 0, 1)
local TRAIL, PLOT_WIDTH, STEPS_PER_SAMPLE = 900, 80, 12
local PING = 2 -- a sound

local orbit = {
  name = "Orbit",
  varies = "step",
  settings = { { dt = 30, label = "step 30 s" }, { dt = 60, label = "step 60 s" }, { dt = 180, label = "step 180 s" } },
}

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

function orbit.start(setting)
  local state = { dt = setting.dt, steps = 0, satellites = {} }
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
    if state.steps % STEPS_PER_SAMPLE == 0 then remember(satellite.history, satellite.drift, PLOT_WIDTH) end
    if was_below and satellite.position.y >= 0 then sfx(PING, ({ 55, 60, 64 })[i], 30, i) end
  end
end

local CENTRE_X, CENTRE_Y, METRES_PER_PIXEL = 64, 68, 4e5
local EARTH, SATELLITE = 256, 260 -- sprites

local function to_screen(position)
  return CENTRE_X + position.x / METRES_PER_PIXEL, CENTRE_Y - position.y / METRES_PER_PIXEL
end

local function draw_space(state)
  cls(0)
  for i = 1, 90 do
    pix(i * i * 37 % 241, i * i * i * 11 % 137, 13 + (i + state.steps // 30) % 3)
  end
  spr(EARTH, CENTRE_X - 16, CENTRE_Y - 16, 0, 1, 0, 0, 4, 4)
  for i, satellite in ipairs(state.satellites) do
    for age = 0, #satellite.trail - 1, 3 do
      local x, y = to_screen(satellite.trail[#satellite.trail - age])
      pix(x, y, age < 150 and METHODS[i].colour or ({ 2, 7, 9 })[i])
    end
  end
  for i, satellite in ipairs(state.satellites) do
    local x, y = to_screen(satellite.position)
    spr(SATELLITE + i * 2 - 2, x - 5, y - 3, 7, 1, 0, 0, 2, 1)
  end
end

-- The errors are so far apart that only a logarithmic scale shows all three.
local function draw_plot(state)
  local left, top = 154, 26
  local function row(drift) return top - 5 * math.max(-12, math.min(0, math.log(math.abs(drift), 10))) end
  hud.panel(128, 12, 110, 113)
  hud.small("Energy drift", 133, 16, 4)
  hud.right(("%.1f h"):format(state.steps * state.dt / 3600), 234, 16, 13)
  for power = 0, 12, 3 do
    rect(left, top + power * 5, PLOT_WIDTH, 1, 15)
    hud.right(power == 0 and "1" or "1e-" .. power, left - 1, top + power * 5 - 2, 14)
  end
  for i, satellite in ipairs(state.satellites) do
    local history, colour = satellite.history, METHODS[i].colour
    for x = 2, #history do
      line(left + x - 2, row(history[x - 1]), left + x - 1, row(history[x]), colour)
    end
    hud.small(METHODS[i].name, 133, 86 + i * 9, colour)
    hud.right(("%+.3g %%"):format(satellite.drift * 100), 234, 86 + i * 9, 12)
  end
end

function orbit.draw(state)
  draw_space(state)
  draw_plot(state)
end

return orbit
