-- A drop from the Tower of Pisa. This one has a closed formula, so each integrator's error is plain to see.

local vmath = require "vmath"
local hud = require "lib.hud"
local METHODS = require "simulation.methods"
local SOUND = require "sounds.simulation"

local HEIGHT = 54 -- m
local G = 9.81 -- m/s^2
local WAIT = 30 -- frames before letting go

local drop = {
  name = "Drop",
  varies = "step",
  settings = { 1, 6, 15, 30 }, -- frames a step
  constants = { HEIGHT, G, WAIT },
}

function drop.label(frames)
  return (frames % 3 == 0 and ("step %g s"):format(frames / 60)) or ("step %d/60 s"):format(frames)
end

local function gravity() return vmath.vector3(0, -G, 0) end

local function distance_after(seconds) return G * seconds ^ 2 / 2 end
local function time_to_fall(metres) return math.sqrt(2 * metres / G) end

function drop.start(frames)
  local state = { frame = -WAIT, frames_per_step = frames, time = 0, balls = {} }
  for i in ipairs(METHODS) do
    state.balls[i] = { position = vmath.vector3(0, HEIGHT, 0), velocity = vmath.vector3(), marks = {} }
  end
  return state
end

function drop.update(state)
  state.frame = state.frame + 1
  if state.frame <= 0 or state.frame % state.frames_per_step ~= 0 then return end

  local dt = state.frames_per_step / 60
  for i, ball in ipairs(state.balls) do
    if not ball.landed then
      local before = ball.position.y
      METHODS[i].step({ ball }, gravity, dt)
      state.time = state.frame / 60
      if state.frame == 120 then ball.after_two_seconds = HEIGHT - ball.position.y end
      if ball.position.y <= 0 then -- it met the ground part of the way through this step
        ball.landed = state.time - dt + dt * before / (before - ball.position.y)
        ball.position = vmath.vector3()
        sfx(SOUND.thud, 30 + i * 4, 14, i % 4)
      elseif state.frame % 30 == 0 then
        table.insert(ball.marks, ball.position.y)
      end
    end
  end
end

local GROUND = 123 -- a screen row
local PIXELS_PER_METRE = 108 / HEIGHT -- the fall starts at the top of the tower

local function row(height) return GROUND - 2 - height * PIXELS_PER_METRE end

local function draw_town(frame)
  for x = 0, 232, 8 do
    spr(15, x, 0, -1, 1, 0, 0, 1, 16) -- the evening sky
  end
  circ(112, 108, 13, 12)
  spr(8, (frame / 12 + 110) % 300 - 60, 34, 0, 1, 0, 0, 6, 2)
  spr(8, (frame / 20 + 30) % 300 - 60, 66, 0, 1, 1, 0, 6, 2)
  for x = 0, 224, 56 do
    spr(200, x, GROUND - 32, 0, 1, x // 56 % 2, 0, 7, 4) -- roofs and cypresses
  end
  rect(0, GROUND, 240, 136 - GROUND, 7)
  rect(0, GROUND, 240, 1, 6)
  spr(0, 8, GROUND - 120, 0, 1, 0, 0, 7, 15) -- the tower
end

local function draw_ball(x, height, colour)
  circ(x, row(height), 3, 0)
  circ(x, row(height), 2, colour)
  pix(x - 1, row(height) - 1, 12)
end

local function draw_results(state)
  local function result(y, name, colour, distance, seconds)
    hud.small(name, 129, y, colour)
    hud.right(distance and ("%.2f m"):format(distance) or "-", 205, y, 12)
    hud.right(seconds and ("%.2f s"):format(seconds) or "-", 233, y, 12)
  end
  hud.panel(124, 13, 113, 44 + #METHODS * 8)
  print(("t = %.2f s"):format(state.time), 129, 18, 4)
  hud.small("d = g t^2 / 2,  g = " .. G .. " m/s^2", 129, 27, 13)
  hud.right("in 2 s", 205, 38, 14)
  hud.right(HEIGHT .. " m", 233, 38, 14)
  result(46, "Formula", 12, distance_after(2), time_to_fall(HEIGHT))
  for i, ball in ipairs(state.balls) do
    result(46 + i * 8, METHODS[i].name, METHODS[i].colour, ball.after_two_seconds, ball.landed)
  end
end

function drop.draw(state)
  draw_town(state.frame)
  local seconds = math.max(0, state.frame / 60)
  for mark = 0.5, math.min(seconds, time_to_fall(HEIGHT)), 0.5 do -- where the formula was, each half second
    rect(65, row(HEIGHT - distance_after(mark)), 33, 1, 12)
  end
  draw_ball(68, math.max(0, HEIGHT - distance_after(seconds)), 12)
  for i, ball in ipairs(state.balls) do
    for _, height in ipairs(ball.marks) do
      circ(68 + i * 9, row(height), 1, METHODS[i].colour)
    end
    draw_ball(68 + i * 9, ball.position.y, METHODS[i].colour)
  end
  draw_results(state)
end

return drop
