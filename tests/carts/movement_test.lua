-- The ship starts each stage at rest at 640, 360, in a world of 1280x720 with y up.

local STAGE = { steps = 1, velocity = 2, acceleration = 3, cap = 4, bounce = 5, mouse = 6 }
local EXACTLY = 1e-9

local function boot_at(stage)
  local game = boot("../../carts/movement.lua")
  for _ = 2, stage do game:press("a") end
  return game, game.vars.ship
end

local function length(x, y) return math.sqrt(x * x + y * y) end
local function flown(ship) return length(ship.position.x - 640, ship.position.y - 360) end
local function speed(ship) return length(ship.velocity.x, ship.velocity.y) end

test("in steps of 3 px a frame, a diagonal is 1.41 times as fast", function()
  local game, ship = boot_at(STAGE.steps)
  game:hold("up right", 60)
  assert_near(flown(ship), 180 * math.sqrt(2), EXACTLY)
end)

test("at 150 px/s, the world's 1280 px take 8.53 s", function()
  local game, ship = boot_at(STAGE.velocity)
  local out = game:hold_until("right", function() return ship.position.x < 640 end) -- off one edge, on at the other
  local back = game:hold_until("right", function() return ship.position.x >= 640 end)
  assert_near((out + back) / 60, 8.53, 0.005)
end)

test("at 150 px/s, a diagonal is no faster", function()
  for _, keys in ipairs { "up", "left", "up right", "down left" } do
    local game, ship = boot_at(STAGE.velocity)
    game:hold(keys, 60)
    assert_near(flown(ship), 150, EXACTLY, keys)
  end
end)

test("one second at 200 px/s^2 moves 100 px, and the ship coasts on", function()
  local game, ship = boot_at(STAGE.acceleration)
  game:hold("right", 60)
  assert_near(ship.position, { x = 740, y = 360, z = 0 }, EXACTLY)
  game:run(60)
  assert_near(ship.position, { x = 940, y = 360, z = 0 }, EXACTLY)
end)

test("the cap holds the ship to 300 px/s, while its ghost has none", function()
  local game, ship = boot_at(STAGE.cap)
  game:hold("up left", 3 * 60)
  assert_near(speed(ship), 300, EXACTLY)
  assert_near(speed(game.vars.ghost), 600, EXACTLY)
end)

test("an edge sends the ship back as fast as it came", function()
  local game, ship = boot_at(STAGE.bounce)
  game:hold("up", 60) -- to y = 460, at 200 px/s
  game:run(2 * 60) -- 220 px to where its nose meets the edge, and 180 px back
  assert_near(ship.position.y, 500, EXACTLY)
  assert_near(ship.velocity.y, -200, EXACTLY)
end)

test("the mouse pushes the ship towards the pointer while its button is held", function()
  local game, ship = boot_at(STAGE.mouse)
  game:hold("mouse=13,8", 10) -- the world's top left corner
  assert_eq(flown(ship), 0)
  game:hold("mouse=13,8 mouse.left", 60)
  assert_near(flown(ship), 100, EXACTLY)
  assert_near((ship.position.y - 360) / (ship.position.x - 640), 360 / -640, EXACTLY)
end)

test("flying through a ring counts it", function()
  local game = boot_at(STAGE.steps)
  game:hold("up", 47) -- level with the first ring, at 1000, 500
  game:hold("right", 120)
  assert_eq(game.vars.rings, 1)
end)
