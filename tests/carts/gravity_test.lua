-- The cart steps a recurrence: z += zspeed, then zspeed = (zspeed - zgravity) * zfriction. These tests hold it to
-- that recurrence's closed form, and to steps worked out on paper, with the tutorial's constants.

local EXACTLY = 1e-9

local function step(game, steps, keys)
  game:hold(keys or "", 2 * steps)
end

-- Puts the ball at a height and takes one step, in which the cart finds out what zone that is.
local function boot_at(z)
  local game = boot("../../carts/gravity.lua")
  game.vars.ball.z = z
  step(game, 1, "y") -- any key lets the ball go, and this one does nothing else
  return game, game.vars.ball
end

-- The speed closes on a terminal speed by the same ratio in every step, so the height is a geometric sum.
local function closed_form(z, zspeed, zgravity, ratio, steps)
  local terminal = -zgravity * ratio / (1 - ratio)
  return {
    z = z + steps * terminal + (zspeed - terminal) * (1 - ratio ^ steps) / (1 - ratio),
    zspeed = terminal + (zspeed - terminal) * ratio ^ steps,
  }
end

local function motion(ball)
  return { z = ball.z, zspeed = ball.zspeed }
end

test("the first step uses the starting constants, and the next the air's", function()
  local game, ball = boot_at(120)
  assert_near(motion(ball), { z = 120, zspeed = -0.2475 }, EXACTLY) -- (0 - 0.25) * 0.99
  step(game, 1)
  assert_near(motion(ball), { z = 119.7525, zspeed = -0.740025 }, EXACTLY) -- (-0.2475 - 0.5) * 0.99
end)

for _, zone in ipairs {
  { name = "air", z = 1500, zgravity = 0.5, ratio = 0.99, friction = 0.1 },
  { name = "water", z = -50, zgravity = 0.1, ratio = 0.5, friction = 0.25 },
  { name = "sky", z = 2400, zgravity = 2, ratio = 0.99 * 0.9, friction = 2 },
} do
  test("a fall through the " .. zone.name .. " follows the closed form", function()
    local game, ball = boot_at(zone.z)
    local expected = closed_form(ball.z, ball.zspeed, zone.zgravity, zone.ratio, 40)
    assert_near(ball.speed, 4 - zone.friction, EXACTLY)
    step(game, 40)
    assert_eq(ball.zone, zone.name)
    assert_near(motion(ball), expected, EXACTLY)
  end)
end

test("the rock bottom stops the ball, brakes it and lifts it off again", function()
  local game, ball = boot_at(-250)
  ball.zspeed, ball.speed = -20, 16
  for _, expected in ipairs {
    { z = -256, zspeed = -2.5125 }, -- (-20 - 0.1) * 0.5, and a quarter of that
    { z = -256, zspeed = -0.4825 }, -- (-2.5125 + 0.1) * 0.8 / 4
    { z = -256, zspeed = -0.0765 },
    { z = -256, zspeed = 0.0047 },
  } do
    step(game, 1)
    assert_near(motion(ball), expected, EXACTLY)
  end
  assert_near(ball.speed, 16 - 4 * 2, EXACTLY)
  step(game, 1)
  assert_near(ball.z, -255.9953, EXACTLY)
  assert_eq(ball.zone, "water")
end)

test("the jet adds 0.5 a step until the speed reaches 16", function()
  local game, ball = boot_at(1700)
  step(game, 10, "key.w")
  assert_near(ball.speed, 3.9 + 10 * (0.5 - 0.1), EXACTLY)
  step(game, 50, "key.w")
  assert_near(ball.speed, 16.15, 0.25 + EXACTLY) -- it hunts between 15.9 and 16.4
end)

test("the camera is 128 behind the ball and 16 above, whichever way it turns", function()
  local game, ball = boot_at(1000)
  step(game, 30, "left")
  assert_eq(ball.direction, 90) -- north, where y is smaller
  game:run(1) -- the picture catches up with the step
  local camera = game.vars.camera
  assert_near({ camera.x, camera.y, camera.z }, { ball.x, ball.y + 128, ball.z + 16 }, EXACTLY)
end)

test("the world wraps", function()
  local game, ball = boot_at(1000)
  ball.x = 8191
  step(game, 1)
  assert_near(ball.x, 8191 + 3.8 - 8192, EXACTLY)
end)

test("a pilot who chooses keys six times a second can fly the whole course", function()
  local game, ball = boot_at(120)
  local function shortest(way, round) return (way + round / 2) % round - round / 2 end
  while not game.vars.race.last_lap do
    assert(game.frame < 60 * 60, "the lap has taken a minute")
    local ring = game.vars.RINGS[game.vars.race.next_ring]
    local bearing = math.deg(math.atan(shortest(ball.y - ring.y, 8192), shortest(ring.x - ball.x, 8192)))
    local turn = shortest(bearing - ball.direction, 360)
    local climb = ring.z - 16 - ball.z - ball.zspeed * (8 + 0.6 * math.abs(ball.zspeed))
    step(game, 5, table.concat({
      math.abs(turn) < 40 and "a" or "",
      turn > 8 and "left" or turn < -8 and "right" or "",
      climb > 0 and "up" or climb < -30 and ball.z < 0 and "down" or "",
    }, " "))
  end
  assert_eq(game.vars.pmem(0), game.vars.race.last_lap)
end)
