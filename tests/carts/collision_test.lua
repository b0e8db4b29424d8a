-- The fox starts at 14, 8. The first coin is four cells to the east, and the river begins two beyond it.

local CART = "../../carts/collision.lua"
local FIRST_OBSTACLE = 64

local function tile(game, x, y)
  return game:peek(0x8000 + y * 240 + x)
end

local function cell(thing)
  return { thing.x, thing.y }
end

-- Puts the fox west of an item, wherever that is, and steps on to it.
local function take(game, item)
  game.vars.player.x, game.vars.player.y = item.x - 1, item.y
  game:press("right")
end

test("a press moves the fox one cell", function()
  local game = boot(CART)
  for _, move in ipairs { { "up", 14, 7 }, { "left", 13, 7 }, { "down", 13, 8 }, { "right", 14, 8 } } do
    game:press(move[1])
    assert_eq(cell(game.vars.player), { move[2], move[3] }, move[1])
  end
end)

test("walls and water stop the fox", function()
  for direction, stop in pairs { left = { 12, 8 }, right = { 19, 8 }, up = { 14, 4 }, down = { 14, 13 } } do
    local game = boot(CART)
    game:hold(direction, 120)
    assert_eq(cell(game.vars.player), stop, direction)
  end
end)

test("a coin scores a point and does not stop the fox", function()
  local game = boot(CART)
  game:hold_until("right", function() return game.vars.score > 0 end)
  assert_eq(game.vars.score, 1)
  assert_eq(cell(game.vars.player), { 18, 8 })
end)

test("a coin never lands in a wall or under the fox", function()
  local game = boot(CART, { seed = 7 })
  for taken = 1, 500 do
    take(game, game.vars.coin)
    local coin, fox = game.vars.coin, game.vars.player
    assert_eq(game.vars.coins_taken, taken)
    assert(tile(game, coin.x, coin.y) < FIRST_OBSTACLE, "the coin is in a wall")
    assert(coin.x ~= fox.x or coin.y ~= fox.y, "the coin is under the fox")
  end
end)

test("the fox can reach every cell that a coin can land on", function()
  local game = boot(CART)
  local reached = {}
  local function walk(x, y)
    if reached[y * 30 + x] or tile(game, x, y) >= FIRST_OBSTACLE then return end
    reached[y * 30 + x] = true
    walk(x + 1, y); walk(x - 1, y); walk(x, y + 1); walk(x, y - 1)
  end
  walk(14, 8)
  for y = 0, 16 do
    for x = 0, 29 do
      assert(reached[y * 30 + x] or tile(game, x, y) >= FIRST_OBSTACLE, ("%d, %d is shut in"):format(x, y))
    end
  end
end)

test("the fourth coin brings a gem that is worth five", function()
  local game = boot(CART)
  for _ = 1, 4 do
    assert_eq(game.vars.gem, nil)
    take(game, game.vars.coin)
  end
  take(game, game.vars.gem)
  assert_eq(game.vars.score, 4 + 5)
end)

test("the clock waits for the first step, and the best score outlasts the round", function()
  local game = boot(CART)
  game:run(100)
  assert_eq(game.vars.time_used, 0)

  take(game, game.vars.coin)
  game:run_until(function() return game.vars.over end)
  game:press("a")
  assert_eq(game.vars.score, 0)
  assert_eq(game.vars.pmem(0), 1)
end)
