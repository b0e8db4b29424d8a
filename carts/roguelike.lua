-- title:   Ember Vault
-- desc:    Entities, systems, screens, a random map and field of view
-- license: MIT
-- script:  lua
-- tiles:   ../sprites/dungeon.png
-- sound:   sounds/roguelike.sound
-- button.up: move
-- button.down: move
-- button.left: move
-- button.right: move
--
-- Follows part 3, "Movement", of the Gogue roguelike tutorial, and adds the map and field of view
-- that it promises next. What a thing does comes from its components: a gargoyle is a monster
-- without the `movement` flag, and a web takes that flag away from you for a while.

local ecs = require "lib.ecs"
local dungeon = require "lib.dungeon"
local view = require "roguelike.view"
local SOUND = require "sounds.roguelike"

local FLOORS, SIGHT, WEB_TURNS = 4, 6.5, 2

local KEY = { h = 8, j = 10, k = 11, l = 12, space = 48, enter = 50, escape = 66 }

local DIRECTIONS = {
  { button = 0, key = KEY.k, x = 0, y = -1 },
  { button = 1, key = KEY.j, x = 0, y = 1 },
  { button = 2, key = KEY.h, x = -1, y = 0 },
  { button = 3, key = KEY.l, x = 1, y = 0 },
}

local KINDS = {
  hero = { sprite = 64, health = 10, attack = 1, movement = true },
  bat = { sprite = 68, health = 1, attack = 1, movement = true, hunts = true },
  slime = { sprite = 72, health = 2, attack = 1, movement = true, hunts = true },
  skeleton = { sprite = 76, health = 3, attack = 1, movement = true, hunts = true },
  gargoyle = { sprite = 96, health = 4, attack = 2, hunts = true },
  gold = { sprite = 100, item = true },
  potion = { sprite = 104, item = true },
  web = { sprite = 108, item = true },
  stairs = { sprite = 128, item = true },
  ember = { sprite = 132, item = true },
  sword = { sprite = 136, item = true },
}

local screen = "title"
local game -- the world, the map, the player and the tallies; nil until the first game

---------------------------------------------------------------------------------------------------
-- Entities

-- An entity has its kind's components without copying them, so an edit to KINDS reaches those that are alive.
-- Setting one to `false` takes it from a single entity, and `nil` gives it back.
local OF_ITS_KIND = {
  __index = function(entity, component)
    local kind = KINDS[entity.name]
    return kind and kind[component]
  end,
}

local function spawn(name, x, y)
  return game.world:spawn(setmetatable({
    name = name,
    position = { x = x, y = y },
    appearance = { lag_x = 0, lag_y = 0, flip = 0, flash = 0 },
    wounds = 0,
  }, OF_ITS_KIND))
end

local function entity_at(x, y, component)
  for entity in game.world:each("position", component) do
    if entity.position.x == x and entity.position.y == y then return entity end
  end
end

local function furnish(room, name)
  local x, y = math.random(room.left, room.right), math.random(room.top, room.bottom)
  if not entity_at(x, y, "position") then spawn(name, x, y) end
end

local function exit_name()
  return game.depth >= FLOORS and "ember" or "stairs"
end

local function descend()
  game.depth, game.map = game.depth + 1, dungeon.generate(38, 24)
  for entity in game.world:each() do
    if entity ~= game.player then game.world:remove(entity) end
  end

  local rooms = game.map.rooms
  local first, middle, last = rooms[1], rooms[#rooms // 2 + 1], rooms[#rooms]
  game.player.position = { x = first.x, y = first.y }
  game.exit = spawn(exit_name(), last.x, last.y)
  if game.depth == 2 then spawn("sword", middle.x, middle.y) end

  local monsters = { "bat", "slime", "gargoyle", "skeleton", "slime", "skeleton" }
  for i, room in ipairs(rooms) do
    furnish(room, "gold")
    furnish(room, i % 2 == 0 and "potion" or "web")
    for _ = 1, i == 1 and 0 or math.random(1, 1 + game.depth // 2) do
      furnish(room, monsters[math.random(math.min(#monsters, 2 + game.depth))])
    end
  end
end

local function say(message, sound, note)
  local both = game.message .. "  " .. message -- a turn's news shares one line, while it fits
  game.message = game.message ~= "" and #both <= 60 and both or message
  if sound then sfx(sound, note, 60, sound == SOUND.hurt and 2 or 1) end
end

local ON_TOUCH = {
  gold = function()
    game.gold = game.gold + 5 * game.depth
    say("You pocket some gold.", SOUND.item, "B-5")
  end,
  potion = function(player)
    player.wounds = math.max(0, player.wounds - 4)
    say("You drink, and feel better.", SOUND.item, "E-4")
  end,
  sword = function(player)
    player.armed = true
    say("A keen sword! You strike twice as hard.", SOUND.win, "G-5")
  end,
  web = function(player, web)
    if WEB_TURNS <= 0 then return end
    player.movement, player.stuck = false, { web = web, turns = 0 }
    say("A web! You cannot move.", SOUND.hit, "C-6")
  end,
  stairs = function()
    descend()
    say("You go deeper.", SOUND.stairs, "C-5")
  end,
  ember = function()
    game.ending = "THE EMBER IS YOURS"
    say("It is still warm.", SOUND.win, "C-5")
  end,
}

local function strike(attacker, victim)
  victim.wounds, victim.appearance.flash = victim.wounds + attacker.attack * (attacker.armed and 2 or 1), 8
  victim.dead = victim.wounds >= victim.health
  if victim == game.player then
    say("The " .. attacker.name .. " hurts you.", SOUND.hurt, "E-3")
  else
    say((victim.dead and "You destroy the " or "You hit the ") .. victim.name .. ".", SOUND.hit, "C-5")
  end
  if not victim.dead then return end
  if victim == game.player then
    game.ending = "YOU HAVE FALLEN"
    say("The " .. attacker.name .. " was too much for you.", SOUND.lose, "C-4")
  else
    game.world:remove(victim)
  end
end

---------------------------------------------------------------------------------------------------
-- Systems. They run in every frame, but nothing has an `intent` until the player has one: that is a turn.

local function input_system()
  if game.ending then return end
  local at = game.player.position
  for _, direction in ipairs(DIRECTIONS) do
    if btnp(direction.button, 14, 7) or keyp(direction.key, 14, 7) then
      if game.map:is_wall(at.x + direction.x, at.y + direction.y) then
        view.nudge(game.player, direction, 0.15) -- a slip of the finger costs no turn
      else
        game.player.intent = direction
      end
    end
  end
  if keyp(KEY.space, 14, 7) then game.player.intent = { x = 0, y = 0 } end
  if game.player.intent then game.turn, game.message = game.turn + 1, "" end
end

local function hunting_system(world)
  if not game.player.intent then return end
  for monster in world:each("hunts", "position") do
    monster.intent = game.map.visible[game.map:index(monster.position.x, monster.position.y)] and { chase = true }
  end
end

-- A step along the longer axis if that is open, or else along the other.
local function towards(from, to)
  local dx, dy = to.x - from.x, to.y - from.y
  local across, down = { x = dx > 0 and 1 or -1, y = 0 }, { x = 0, y = dy > 0 and 1 or -1 }
  if dx == 0 or game.map:is_wall(from.x + across.x, from.y) then return down end
  if dy == 0 or game.map:is_wall(from.x, from.y + down.y) then return across end
  return math.abs(dx) >= math.abs(dy) and across or down
end

local function movement_system(world)
  for entity in world:each("intent", "position", "appearance") do -- the player is the oldest, and goes first
    local step = entity.intent.chase and towards(entity.position, game.player.position) or entity.intent
    local x, y = entity.position.x + step.x, entity.position.y + step.y
    local other = entity_at(x, y, "health")
    if other and (other == game.player) ~= (entity == game.player) then
      view.nudge(entity, step, 0.5)
      strike(entity, other)
    elseif entity.movement and not other and not game.map:is_wall(x, y) then
      view.nudge(entity, step, -1)
      entity.position = { x = x, y = y }
      if entity == game.player then sfx(SOUND.step, "D-4", 4, 0) end
    end
  end
end

local function end_of_turn_system(world)
  for entity in world:each("stuck", "intent") do
    entity.stuck.turns = entity.stuck.turns + 1
    if entity.stuck.turns >= WEB_TURNS then entity.stuck, entity.movement = nil, nil end
    if game.message == "" then say(entity.stuck and "You struggle." or "You tear free.", SOUND.hit, "C-6") end
  end
  for entity in world:each("intent") do
    entity.intent = nil
  end
end

local function item_system(world)
  local item = entity_at(game.player.position.x, game.player.position.y, "item")
  if item and not game.ending then
    world:remove(item)
    ON_TOUCH[item.name](game.player, item)
  end
end

-- Works these out in every frame, so that they follow an edit to FLOORS.
local function quest_system()
  game.exit.name = exit_name()
  if game.turn == 0 then
    game.message = ("The Ember lies on floor %d. Walk into things to fight or take them."):format(FLOORS)
  end
end

local function sight_system()
  game.map:look_from(game.player.position.x, game.player.position.y, SIGHT)
end

local function render_system()
  view.game(game)
end

local function new_game()
  game = { world = ecs.world(), depth = 0, turn = 0, gold = 0, message = "" }
  game.player = spawn("hero", 0, 0)
  descend()

  game.world:add_system(0, quest_system)
  game.world:add_system(0, input_system)
  game.world:add_system(1, hunting_system)
  game.world:add_system(2, movement_system)
  game.world:add_system(3, end_of_turn_system)
  game.world:add_system(4, item_system)
  game.world:add_system(5, sight_system)
  game.world:add_system(6, render_system)
end

---------------------------------------------------------------------------------------------------
-- Screens

local SCREENS = {
  title = function() view.title(KINDS, game ~= nil and not game.ending) end,
  game = function() game.world:run() end,
}

function TIC()
  if keyp(KEY.escape) then
    screen = "title"
  elseif keyp(KEY.enter) and (screen == "title" or game.ending) then
    if not game or game.ending then new_game() end
    screen = "game"
    sfx(SOUND.stairs, "C-5", 60, 1)
  end
  SCREENS[screen]()
end
