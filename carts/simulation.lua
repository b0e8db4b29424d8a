-- title:   Three Experiments
-- desc:    SI units, a fixed time step and three integrators
-- license: MIT
-- script:  lua
-- tiles:   ../sprites/pisa.png
-- sprites: ../sprites/laboratory.png
-- sound:   sounds/simulation.sound
-- button.up: setting
-- button.down: setting
-- button.left: experiment
-- button.right: experiment
-- button.a: again
-- button.b: pause
--
-- Follows a games programming course's lecture notes on simulation. Everything is in metres, kilograms and
-- seconds until it is drawn, and every step is as long as the last, so each run repeats exactly.
--
-- An experiment is a module with a `name`, some `settings`, the `constants` that its course depends on, and four
-- functions: label(setting) names a setting, start(setting) gives a fresh state, update(state) takes it through
-- one frame, and draw(state) shows it.

local hud = require "lib.hud"
local METHODS = require "simulation.methods"
local SOUND = require "sounds.simulation"

local EXPERIMENTS = { require "simulation.drop", require "simulation.orbit", require "simulation.crash" }
local CATCH_UP = 300 -- the most frames of an experiment that are worked out in one of the screen's

local chosen, setting, state
local paused
local frames_due, frames_done, started_under

-- Everything that decides how the chosen experiment goes, as one text.
local function conditions()
  local experiment = EXPERIMENTS[chosen]
  local parts = { experiment.name, experiment.settings[setting], table.unpack(experiment.constants) }
  for _, method in ipairs(METHODS) do
    table.insert(parts, tostring(method.step))
  end
  return table.concat(parts, " ")
end

local function start(experiment_number, setting_number)
  chosen = (experiment_number - 1) % #EXPERIMENTS + 1
  local settings = EXPERIMENTS[chosen].settings
  setting = math.max(1, math.min(#settings, setting_number))
  state, paused = EXPERIMENTS[chosen].start(settings[setting]), false
  frames_due, frames_done, started_under = 0, 0, conditions()
end

-- Results that came half from old constants and half from new would mean nothing.
-- So after an edit the experiment is worked out again, up to the moment that it had reached.
local function follow_edits()
  if EXPERIMENTS[chosen] and EXPERIMENTS[chosen].settings[setting] and conditions() == started_under then return end
  local due, was_paused = frames_due, paused
  start(chosen, setting)
  frames_due, paused = due, was_paused
end

local function update()
  if not paused then frames_due = frames_due + 1 end
  for _ = 1, math.min(CATCH_UP, frames_due - frames_done) do
    EXPERIMENTS[chosen].update(state)
    frames_done = frames_done + 1
  end
end

local function read_keys()
  if btnp(0) then start(chosen, setting + 1) end
  if btnp(1) then start(chosen, setting - 1) end
  if btnp(2) then start(chosen - 1, 1) end
  if btnp(3) then start(chosen + 1, 1) end
  if btnp(4) then start(chosen, setting) end
  if btnp(5) then paused = not paused end
  if btnp() ~= 0 then sfx(SOUND.click, "E-5", 8, 0) end
end

local function draw_tabs()
  rect(0, 0, 240, 9, 0)
  for number, experiment in ipairs(EXPERIMENTS) do
    local x = number * 38 - 37
    rect(x, 1, 37, 7, number == chosen and 4 or 15)
    print(experiment.name, x + (37 - hud.width(experiment.name)) // 2, 2, number == chosen and 0 or 13)
  end
  local shown = EXPERIMENTS[chosen]
  hud.right((paused and "PAUSED   " or "") .. shown.label(shown.settings[setting]), 238, 2, 12)
  hud.controls("[LEFT RIGHT] experiment  [UP DOWN] " .. shown.varies .. "  [Z] again  [X] pause")
end

function BOOT()
  start(1, 1)
end

function TIC()
  follow_edits()
  read_keys()
  update()
  EXPERIMENTS[chosen].draw(state)
  draw_tabs()
end
