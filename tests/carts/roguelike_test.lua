local CART = "../../carts/roguelike.lua"

-- A new game in an empty room, from 1, 1 to 9, 5, with the hero at 5, 3.
local function boot_in_a_room()
  local game = boot(CART)
  game:press("key.return")
  local state = game.vars.game
  state.map.floor, state.map.seen = {}, {}
  state.map:dig(1, 1, 9, 5)
  state.world.entities = { state.player }
  state.player.position = { x = 5, y = 3 }
  game:run(1)
  return game, state.player, state
end

local function wait(game, turns)
  for _ = 1, turns do game:press("key.space") end
end

test("Enter leaves the title, and Esc goes back to it without losing the game", function()
  local game = boot(CART)
  assert_eq(game.vars.screen, "title")
  game:press("key.return")
  assert_eq(game.vars.screen, "game")
  wait(game, 1)
  game:press("key.escape")
  assert_eq(game.vars.screen, "title")
  game:press("key.return")
  assert_eq(game.vars.game.turn, 1)
end)

test("the arrows and hjkl each move the hero one cell and take one turn", function()
  local game, hero, state = boot_in_a_room()
  for turn, move in ipairs {
    { "left", 4, 3 }, { "up", 4, 2 }, { "right", 5, 2 }, { "down", 5, 3 },
    { "key.h", 4, 3 }, { "key.k", 4, 2 }, { "key.l", 5, 2 }, { "key.j", 5, 3 },
  } do
    game:press(move[1])
    assert_eq(hero.position, { x = move[2], y = move[3] }, move[1])
    assert_eq(state.turn, turn)
  end
end)

test("walls block, and walking into one takes no turn", function()
  local game, hero, state = boot_in_a_room()
  game:hold("right", 120)
  game:hold("up", 120)
  assert_eq(hero.position, { x = 9, y = 1 })
  assert_eq(state.turn, 4 + 2)
end)

test("an entity without the movement flag cannot move", function()
  local game, hero = boot_in_a_room()
  hero.movement = false
  game:press("right")
  assert_eq(hero.position, { x = 5, y = 3 })
  hero.movement = true
  game:press("right")
  assert_eq(hero.position, { x = 6, y = 3 })
end)

test("the flag is all that keeps a gargoyle on its pedestal", function()
  local game = boot_in_a_room()
  local gargoyle = game.vars.spawn("gargoyle", 1, 3)
  wait(game, 2)
  assert_eq(gargoyle.position, { x = 1, y = 3 })
  gargoyle.movement = true
  wait(game, 2)
  assert_eq(gargoyle.position, { x = 3, y = 3 })
end)

test("a web holds the hero for two turns", function()
  local game, hero = boot_in_a_room()
  game.vars.spawn("web", 6, 3)
  for _, x in ipairs { 6, 6, 6, 7 } do
    game:press("right")
    assert_eq(hero.position.x, x)
  end
end)

test("monsters act only when the hero does, and after", function()
  local game, hero, state = boot_in_a_room()
  local slime = game.vars.spawn("slime", 6, 3)
  game:run(120)
  assert_eq(hero.wounds, 0)
  game:press("right")
  game:press("right") -- the second blow leaves nothing to strike back
  assert_eq(hero.wounds, 1)
  assert_eq(state.world:contains(slime), false)
end)

test("a fallen hero can only start again", function()
  local game, hero, state = boot_in_a_room()
  game.vars.spawn("gargoyle", 6, 3)
  wait(game, 5)
  assert_eq(state.ending, "YOU HAVE FALLEN")
  game:press("left")
  assert_eq(hero.position, { x = 5, y = 3 })
  game:press("key.return")
  assert_eq(game.vars.game.player.wounds, 0)
end)

test("a wall hides what is behind it, and what has been seen is remembered", function()
  local game, _, state = boot_in_a_room()
  local map = state.map
  local function visible(x, y) return map.visible[map:index(x, y)] == true end
  assert(visible(9, 3))
  map.floor[map:index(7, 3)] = nil
  game:run(1)
  assert_eq({ visible(7, 3), visible(8, 3), visible(9, 3), visible(9, 1) }, { true, false, false, true })
  assert(map.seen[map:index(9, 3)])
end)

test("every floor cell is reachable, on every floor of 25 dungeons", function()
  for seed = 1, 25 do
    local game = boot(CART, { seed = seed })
    game:press("key.return")
    local state = game.vars.game
    for depth = 1, 4 do
      assert_eq(state.depth, depth)
      local width, unreached = state.map.width, {}
      for index in pairs(state.map.floor) do unreached[index] = true end
      assert(#state.map.rooms >= 4, "too few rooms")

      local function walk(index)
        if not unreached[index] then return end
        unreached[index] = nil
        walk(index + 1); walk(index - 1); walk(index + width); walk(index - width)
      end
      walk(state.player.position.y * width + state.player.position.x)
      assert_eq(unreached, {}, ("seed %d, floor %d"):format(seed, depth))

      for entity in state.world:each("item") do
        if entity.name == "stairs" or entity.name == "ember" then state.player.position = entity.position end
      end
      game:run(1)
    end
    assert_eq(state.ending, "THE EMBER IS YOURS")
  end
end)

test("systems run by priority, and equals in the order they were added", function()
  local game = boot(CART)
  local world = game.vars.ecs.world()
  for _, system in ipairs { { 2, "render" }, { 0, "input" }, { 1, "think" }, { 1, "move" } } do
    world:add_system(system[1], game.vars.load(("trace(%q)"):format(system[2])))
  end
  world:run()
  game:run(1)
  assert_eq(game.traces, { "input", "think", "move", "render" })
end)
