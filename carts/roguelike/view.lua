-- Everything that roguelike.lua draws: the title screen, and the map by torchlight.

local hud = require "lib.hud"

local view = {}

local CELL = 12 -- each picture is 12 pixels square, in the corner of 2x2 tiles
local CLEAR = 7 -- the transparent colour
local TILE = {
  floor = 0, grave = 12, wall = 32, wall_top = 38, torch = 40, banner = 44, heart = 140, logo = 160, gate = 168,
}
local PALETTE_MAP = 0x3FF0 * 2 -- in nibbles

-- The stone is drawn in greys. Each light gives the colours that they are shown in.
local LIGHT = {
  warm = { [13] = 4, [14] = 3, [15] = 2, [8] = 1 },
  glow = { [13] = 3, [14] = 2, [15] = 1, [8] = 0 },
  far = { [13] = 14, [14] = 15, [15] = 8, [4] = 3 },
  remembered = { 8, 8, 15, 15, 15, 8, 8, 0, 8, 15, 15, 15, 15, 8, 0 },
  flash = { 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12, 12 },
  plain = {},
}

local function light(colours)
  for colour = 0, 15 do
    poke4(PALETTE_MAP + colour, colours[colour] or colour)
  end
end

local function picture(tile, x, y, flip)
  spr(tile, x - (flip == 1 and 4 or 0), y, CLEAR, 1, flip or 0, 0, 2, 2)
end

local function beat(milliseconds)
  return math.floor(time() / milliseconds) % 2
end

---Shifts an entity's picture by a part of a step. It glides back to the entity's cell by itself.
function view.nudge(entity, step, part)
  local look = entity.appearance
  look.lag_x, look.lag_y = step.x * part * CELL, step.y * part * CELL
  if step.x ~= 0 then look.flip = step.x < 0 and 1 or 0 end
end

local function tile_at(level, x, y)
  local variety = (x * x * 7 + y * 13 + x * y * 5) % 17
  if not level:is_wall(x, y) then return TILE.floor + (variety < 5 and variety or 0) * 2 end
  if level:is_wall(x, y + 1) then return TILE.wall_top end
  if (x + y * 2) % 5 == 0 then return TILE.torch + beat(170) * 2 end
  return variety == 3 and TILE.banner or TILE.wall + variety % 3 * 2
end

local function draw_map(level, eye, left, top)
  local flicker = 0.2 * math.sin(time() / 130)
  for y = 0, level.height - 1 do
    for x = 0, level.width - 1 do
      local index = level:index(x, y)
      if level.seen[index] then
        local distance = math.sqrt((x - eye.x) ^ 2 + (y - eye.y) ^ 2) + flicker
        light(not level.visible[index] and LIGHT.remembered
          or distance < 2.55 and LIGHT.warm or distance < 5.25 and LIGHT.plain or LIGHT.far)
        picture(tile_at(level, x, y), left + x * CELL, top + y * CELL)
      end
    end
  end
end

-- An edit may leave less health than there are wounds, but only a blow kills.
local function health_left(entity)
  return entity.dead and 0 or math.max(1, entity.health - entity.wounds)
end

local function draw_entity(entity, level, left, top)
  local look, index = entity.appearance, level:index(entity.position.x, entity.position.y)
  local x = left + entity.position.x * CELL + math.floor(look.lag_x + 0.5)
  local y = top + entity.position.y * CELL + math.floor(look.lag_y + 0.5)
  look.lag_x, look.lag_y, look.flash = look.lag_x * 0.7, look.lag_y * 0.7, math.max(0, look.flash - 1)
  if not (level.visible[index] or entity.item and level.seen[index]) then return end

  light(look.flash > 0 and LIGHT.flash or level.visible[index] and LIGHT.plain or LIGHT.remembered)
  picture((entity.dead and TILE.grave or entity.sprite) + beat(400) * 2, x, y, look.flip)
  light(LIGHT.plain)
  if entity.stuck then picture(entity.stuck.web.sprite, x, y) end
  if entity.hunts and entity.wounds > 0 then
    rect(x + 1, y - 3, 10, 3, 0)
    rect(x + 2, y - 2, 8 * health_left(entity) / entity.health, 1, 5)
  end
end

local function draw_chart(game)
  local level, left, top = game.map, 237 - game.map.width, 12
  hud.panel(left - 2, top - 2, level.width + 4, level.height + 4)
  for index in pairs(level.seen) do
    if level.floor[index] then
      pix(left + index % level.width, top + index // level.width, level.visible[index] and 13 or 14)
    end
  end
  pix(left + game.player.position.x, top + game.player.position.y, 2 + beat(250) * 2)
end

local function draw_status(game)
  rect(0, 0, 240, 9, 0)
  local spacing = math.min(8, 112 / game.player.health) -- many hearts overlap
  for i = 1, game.player.health do
    spr(TILE.heart + (i <= health_left(game.player) and 0 or 1), 2 + (i - 1) * spacing, 1, CLEAR)
  end
  hud.right(("FLOOR %d   GOLD %d   TURN %d"):format(game.depth, game.gold, game.turn), 238, 2, 13)
  if game.message ~= "" then
    rect(0, 120, 240, 8, 0)
    hud.small(game.message, (240 - hud.width(game.message, true)) // 2, 122, 12)
  end
  if game.ending then
    hud.panel(50, 22, 140, 32)
    hud.label(game.ending, 120, 29, 4)
    hud.label(("%d gold in %d turns"):format(game.gold, game.turn), 120, 41, 12)
  end
  hud.controls((game.ending and "[ENTER] new game" or "[ARROWS] or [HJKL] move   [SPACE] wait") .. "   [ESC] title")
end

function view.game(game)
  local player = game.player
  local left = 114 - player.position.x * CELL - math.floor(player.appearance.lag_x + 0.5)
  local top = 60 - player.position.y * CELL - math.floor(player.appearance.lag_y + 0.5)

  cls(0)
  draw_map(game.map, player.position, left, top)
  for _, layer in ipairs { "item", "health" } do
    for entity in game.world:each(layer, "position", "appearance") do
      draw_entity(entity, game.map, left, top)
    end
  end
  light(LIGHT.plain)
  draw_chart(game)
  draw_status(game)
end

function view.title(kinds, can_resume)
  cls(0)
  for row = 0, 10 do
    for column = 0, 19 do
      local distance = math.sqrt((column - 9.5) ^ 2 + (row - 6.5) ^ 2 * 1.6) + 0.2 * math.sin(time() / 130)
      local variety = (column * column + row * 5) % 7
      local nearest = row > 7 and LIGHT.warm or LIGHT.glow
      light(distance < 4.4 and nearest or distance < 7.4 and LIGHT.far or LIGHT.remembered)
      picture(row > 7 and TILE.floor + variety % 5 * 2 or TILE.wall + variety % 3 * 2, column * CELL, row * CELL)
    end
  end
  light(LIGHT.warm)
  picture(TILE.torch + beat(170) * 2, 72, 60)
  picture(TILE.torch + beat(190) * 2, 156, 60)
  light(LIGHT.plain)
  spr(TILE.gate, 88, 48, CLEAR, 1, 0, 0, 8, 6)
  picture(kinds.ember.sprite + beat(400) * 2, 114, 72 + beat(800))
  picture(kinds.gargoyle.sprite, 74, 88)
  picture(kinds.gargoyle.sprite, 154, 88, 1)
  picture(kinds.hero.sprite + beat(400) * 2, 114, 97)
  picture(kinds.bat.sprite + beat(150) * 2, 190 + 14 * math.sin(time() / 900), 58 + 5 * math.sin(time() / 370))
  for i = 1, 18 do -- sparks on their way up
    local rise = (time() / 50 + i * 37) % 90
    pix(120 + (i * 53 % 31 - 15) * rise / 22 + 3 * math.sin(rise / 7 + i), 80 - rise, rise < 45 and 4 or 3)
  end
  spr(TILE.logo, 51, 16, CLEAR, 1, 0, 0, 8, 3)
  spr(TILE.logo + 48, 125, 16, CLEAR, 1, 0, 0, 8, 3)
  hud.label(can_resume and "ENTER goes back in" or "Press ENTER", 120, 116, beat(600) == 0 and 12 or 4)
  hud.controls("[ENTER] play   [ARROWS] or [HJKL] move   [ESC] title")
end

return view
