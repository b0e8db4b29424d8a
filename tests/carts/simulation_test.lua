-- The cart's three experiments, against the formulas of mechanics.

local CART = "../../carts/simulation.lua"
local EULER, SEMI_IMPLICIT, RK4 = 1, 2, 3
local EXACTLY = 1e-9

local function boot_with(...)
  local game = boot(CART)
  for _, key in ipairs { ... } do game:press(key) end
  return game, game.vars.state
end

test("a fall of 2 s is 19.62 m, and each Euler misses it by g t dt / 2", function()
  for presses, dt in ipairs { 1 / 60, 0.1, 0.25, 0.5 } do
    local game = boot(CART)
    for _ = 2, presses do game:press("up") end
    local state = game.vars.state
    game:run_until(function() return state.time == 2 end)
    assert_near(54 - state.balls[RK4].position.y, 19.62, EXACTLY)
    assert_near(54 - state.balls[EULER].position.y, 19.62 - 9.81 * dt, EXACTLY)
    assert_near(54 - state.balls[SEMI_IMPLICIT].position.y, 19.62 + 9.81 * dt, EXACTLY)
  end
end)

test("the tower's 54 m take 3.32 s", function()
  local game, state = boot_with()
  game:run_until(function() return state.balls[RK4].landed end)
  assert_near(state.balls[RK4].landed, 3.32, 0.005)
end)

test("|(0.4, 2.3)| is 2.33 and |(0.4, 2.3, 3.2)| is 3.96", function()
  local vmath = boot(CART).vars.require("vmath")
  assert_near(vmath.length(vmath.vector3(0.4, 2.3, 0)), 2.33, 0.005)
  assert_near(vmath.length(vmath.vector3(0.4, 2.3, 3.2)), 3.96, 0.005)
end)

test("in orbit Euler gains energy, semi-implicit Euler wobbles, and RK4 holds it", function()
  local GM = 3.986e14
  local AT_LAUNCH = 7000 ^ 2 / 2 - GM / 1e7 -- J/kg
  local function gain(satellite)
    local p, v = satellite.position, satellite.velocity
    return ((v.x ^ 2 + v.y ^ 2) / 2 - GM / math.sqrt(p.x ^ 2 + p.y ^ 2) - AT_LAUNCH) / -AT_LAUNCH
  end

  local game, state = boot_with("right")
  local euler = 0
  for _ = 1, 10 do -- hours
    game:run(120)
    assert(gain(state.satellites[EULER]) > euler, "Euler has stopped gaining")
    euler = gain(state.satellites[EULER])
    assert_near(gain(state.satellites[SEMI_IMPLICIT]), 0, 0.01)
    assert_near(gain(state.satellites[RK4]), 0, 1e-8)
  end
  assert(euler > 0.2, "Euler should have gained a fifth")
  assert_near(state.satellites[EULER].drift, euler, EXACTLY, "the figure on screen")
end)

test("the wagons' forces are equal and opposite, so their momentum stays", function()
  local game, state = boot_with("left")
  local red, green = state.wagons[1], state.wagons[2]
  local hardest = 0
  for _ = 1, 240 do
    game:run(1)
    assert_eq(red.force.x, -green.force.x)
    assert_near(400 * red.velocity.x + 200 * green.velocity.x, 400 * 4 - 200 * 1, EXACTLY)
    hardest = math.max(hardest, green.force.x)
  end
  assert_near(hardest, 5 * math.sqrt(4000 * 400 * 200 / 600), 10) -- closing speed * sqrt(stiffness * reduced mass)
end)

test("wagons of equal mass swap velocities", function()
  local game, state = boot_with("left", "up")
  game:run(240)
  assert_near({ state.wagons[1].velocity.x, state.wagons[2].velocity.x }, { -1, 4 }, 0.005)
end)

test("X stops time, and Z starts it again from zero", function()
  local game, state = boot_with()
  game:run_until(function() return state.time == 1 end)
  game:press("b")
  game:run(60)
  assert_eq(state.time, 1)
  game:press("a")
  assert_eq(game.vars.state.time, 0)
end)
