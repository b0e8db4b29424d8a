-- Tests of the rules, which read the game's own variables while it plays.

test("the frog hops and lands where it stood", function()
  local hop = boot("../main.lua")
  local frog = hop.vars.game.frog
  hop:run_until(function() return frog.on_ground end)
  local ground = frog.y

  hop:press("a")
  assert(frog.y < ground, "it leaves the ground")
  hop:run_until(function() return frog.on_ground end)
  assert_eq(frog.y, ground)
end)

test("touching a star gathers it", function()
  local hop = boot("../main.lua")
  local game = hop.vars.game
  game.frog.x, game.frog.y = game.stars[1].x, game.stars[1].y
  hop:run(1)
  assert_eq(#game.stars, game.total - 1)
end)
