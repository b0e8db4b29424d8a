local helper = require "helper"
local vmath = require "vmath"

local game = boot("../main.lua", { lib = "../../lib" })

test("input lasts for the call that gives it", function()
  assert_eq(game.frame, 1)
  assert_eq(game.vars.player, helper.start, "the start")
  game:run()
  game:run(3)
  game:hold("right down", 5)
  game:press("a")
  game:hold("mouse=150,50 mouse.left key.space", 2)
  assert_eq(game.frame, 14)
  assert_eq(game.vars.player, { x = 25, y = 95 })
  assert_eq(game.vars.score, 10)
  print("shown only on failure", game.vars.player)
  game:snap "walked"
end)

test("waiting counts frames and has a limit", function()
  assert_eq(game:hold_until("right", function() return game.vars.player.x == 30 end), 10)
  assert_eq(game:run_until(function() return game.frame == 20 end, 50), 9)
  assert(not pcall(game.run_until, game, function() return false end, 3))
  assert(not pcall(game.hold_until, game, "up", function() return false end, 3))
end)

test("boot takes options", function()
  local other = boot("../main.lua", {
    seed = 9, epoch = 1000, pmem = { [0] = 4, [7] = 77 },
    tiles = "../../other art/tiles.png", sprites = "../../other art/sprites.png", map = "../../other art/level.tmj",
    font = "../art/font.png", lib = { "../../more-lib", "../../lib" },
  })
  assert_eq(other.traces[1], "wrapping")
  assert_eq(other.traces[2], "boot 5 best 0 slot7 77 at 1000")
  assert_eq(game.traces[1], "boot 1 best 0 slot7 0 at 1700000000")
  other:snap "options"
end)

test("variables and memory are live", function()
  local player = game.vars.player
  game.vars.score = 500
  player:move(100, -10)
  assert_eq(player.x, 120)
  game.vars.drops = {}
  game.vars.rain(3)
  local count = 0
  for drop in pairs(game.vars.drops) do
    count = count + 1
    assert_eq((drop.at + drop.at).x, drop.at.x * 2)
  end
  assert_eq(count, 3)
  game.vars.list = { 4, 5, 6 }
  assert_eq(#game.vars.list, 3)
  for i, value in ipairs(game.vars.list) do count = count + i * value end
  assert_eq(count, 35)
  assert_eq(game.vars.require "clamp"(9, 0, 5), 5)
  assert_eq(game:peek(0x8001), 1)
  game:poke(0x8001, 3)
  assert_eq(game.vars.mget(1, 0), 3)
  game:run()
  game:snap "changed"
end)

test("exit ends a run early", function()
  assert_eq(game.exited, false)
  game:hold("key.ctrl key.q", 10)
  assert_eq({ game.exited, game.frame }, { true, 2 })
end)

test("assertions can fail", function()
  assert_near(vmath.length(vmath.vector3(3, 4, 0)), 5.05, 0.1)
  assert_near({ x = 1 }, { x = 1.05 }, 0.1, "tables too")
  assert(not pcall(assert_near, 1, 1.2, 0.1))
  assert(not pcall(assert_eq, { 1, { 2 } }, { 1, { 3 } }))
  assert(not pcall(error, "on purpose"))
end)
