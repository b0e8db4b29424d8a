-- title:   Fox and Coin
-- desc:    Movement on a grid, obstacles and items
-- license: MIT
-- script:  lua
-- tiles:   ../sprites/garden.png
-- sprites: ../sprites/fox.png
-- map:     garden.csv
-- sound:   sounds/collision.sound
-- button.a: play again
--
-- Follows "Simple Collision Detection" by Bear Thorne. A grid game has two kinds of collision:
-- an obstacle is looked for before a step, and stops it; an item is looked for after, and is taken.

local hud = require "lib.hud"
local SOUND = require "sounds.collision"

local CELL = 8 -- pixels: the size of the console's tiles, which a cart cannot change
local COLUMNS, ROWS = 30, 17 -- of the garden, as far as the screen shows it

-- The tile sheet is laid out so that a tile's number says what it is.
local FIRST_OBSTACLE = 64
local FIRST_WATER, WATER_TILES = 128, 32 -- followed by the same again, rippled

local SPRITE = { fox = 256, coin = 288, gem = 304 }

local ROUND = 30 * 60 -- frames
local COIN_BONUS = 90 -- frames
local GEM_LIFE = 6 * 60 -- frames
local GEM_WORTH, COINS_PER_GEM = 5, 4

local DIRECTIONS = {
  { button = 0, x = 0, y = -1 },
  { button = 1, x = 0, y = 1 },
  { button = 2, x = -1, y = 0 },
  { button = 3, x = 1, y = 0 },
}

local player, coin, gem -- each has an x and a y, in cells; there is not always a gem
local score, coins_taken, started, over
local time_used -- counted up, so that an edit to ROUND applies to the round that is being played
local sparks = {}
local frame = 0

---------------------------------------------------------------------------------------------------
-- The two kinds of collision

local function is_obstacle(x, y)
  local outside = x < 0 or y < 0 or x >= math.min(COLUMNS, 240 // CELL) or y >= math.min(ROWS, 136 // CELL)
  return outside or mget(x, y) >= FIRST_OBSTACLE
end

local function touching(a, b)
  return b ~= nil and a.x == b.x and a.y == b.y
end

-- Choosing among the free cells, rather than among all, is what keeps items out of the walls.
local function random_free_cell()
  local free = {}
  for y = 0, ROWS - 1 do
    for x = 0, COLUMNS - 1 do
      local cell = { x = x, y = y }
      if not (is_obstacle(x, y) or touching(cell, player) or touching(cell, coin) or touching(cell, gem)) then
        free[#free + 1] = cell
      end
    end
  end
  return free[math.random(#free)]
end

-- An edit to the garden can put an obstacle where something stands.
local function keep_clear(thing)
  if thing and is_obstacle(thing.x, thing.y) then
    local cell = random_free_cell()
    thing.x, thing.y = cell.x, cell.y
  end
end

---------------------------------------------------------------------------------------------------
-- The game

local function new_round()
  -- The rules move the fox a whole cell at once. `lag` is how many pixels its picture trails behind.
  player = { x = 14, y = 8, lag_x = 0, lag_y = 0, flip = 0 }
  coin, gem = { x = 18, y = 8 }, nil
  score, coins_taken, time_used, started, over = 0, 0, 0, false, false
end

local function burst(cell, colour)
  for i = 1, 10 do
    local angle = i * math.pi / 5
    sparks[#sparks + 1] = {
      x = cell.x * CELL + 4, y = cell.y * CELL + 2, dx = math.cos(angle), dy = math.sin(angle) - 0.6,
      life = 14 + i % 3 * 4, colour = colour,
    }
  end
end

local function take_items()
  if touching(player, coin) then
    score, coins_taken, time_used = score + 1, coins_taken + 1, math.max(0, time_used - COIN_BONUS)
    sfx(SOUND.coin, "B-5", 20, 1)
    burst(coin, 4)
    coin = random_free_cell()
    if coins_taken % COINS_PER_GEM == 0 then
      gem = random_free_cell()
      gem.age = 0
    end
  elseif touching(player, gem) then
    score = score + GEM_WORTH
    sfx(SOUND.gem, "E-5", 30, 1)
    burst(gem, 11)
    gem = nil
  end
end

local function step(direction)
  started = true
  if direction.x ~= 0 then player.flip = direction.x < 0 and 1 or 0 end

  local x, y = player.x + direction.x, player.y + direction.y
  if is_obstacle(x, y) then
    player.lag_x, player.lag_y = direction.x * 3, direction.y * 3
    sfx(SOUND.bump, "C-3", 8)
  else
    player.x, player.y = x, y
    player.lag_x, player.lag_y = -direction.x * CELL, -direction.y * CELL
    sfx(SOUND.step, "G-4", 4)
    take_items()
  end
end

local function play()
  for _, direction in ipairs(DIRECTIONS) do
    if btnp(direction.button, 12, 6) then step(direction) end -- a held key repeats
  end
  if gem then
    gem.age = gem.age + 1
    if gem.age >= GEM_LIFE then gem = nil end
  end
  keep_clear(player)
  keep_clear(coin)
  keep_clear(gem)
  if started then time_used = time_used + 1 end
  if time_used >= ROUND then
    over = true
    pmem(0, math.max(score, pmem(0))) -- the best score outlives the run
    sfx(SOUND.time_up, "C-5", 60, 1)
  end
end

local function animate()
  player.lag_x, player.lag_y = player.lag_x * 0.65, player.lag_y * 0.65
  for i = #sparks, 1, -1 do
    local spark = sparks[i]
    spark.x, spark.y, spark.dy, spark.life = spark.x + spark.dx, spark.y + spark.dy, spark.dy + 0.08, spark.life - 1
    if spark.life == 0 then table.remove(sparks, i) end
  end
end

---------------------------------------------------------------------------------------------------
-- Drawing

-- Swapping the pictures of the water tiles in memory animates every cell that shows one.
local function ripple()
  local TILES, SPARE_RAM, TILE_BYTES = 0x4000, 0x15000, 32
  local still, size = TILES + FIRST_WATER * TILE_BYTES, WATER_TILES * TILE_BYTES
  memcpy(SPARE_RAM, still, size)
  memcpy(still, still + size, size)
  memcpy(still + size, SPARE_RAM, size)
end

local function draw_item(item, sprite)
  local x, y = item.x * CELL, item.y * CELL
  rect(x + 2, y + 7, 4, 1, 8)
  spr(sprite + frame // 8 % 4, x, y - 2 - frame // 16 % 2, 5)
end

local function draw_fox()
  local walking = math.abs(player.lag_x + player.lag_y) > 1.5
  local pose = walking and 2 + (player.x + player.y) % 2 or frame // 24 % 2
  local x, y = player.x * CELL + player.lag_x + 0.5, player.y * CELL + player.lag_y + 0.5
  spr(SPRITE.fox + pose * 2, x - 4, y - 7, 5, 1, player.flip, 0, 2, 2)
end

local function draw_status()
  rect(0, 0, 240, 8, 0)
  print("SCORE " .. score, 2, 1, 4)
  hud.right("BEST " .. pmem(0), 238, 1, 13)
  local time_left = over and 0 or ROUND - time_used
  rect(70, 2, 100, 3, 15)
  rect(70, 2, math.ceil(100 * time_left / ROUND), 3, time_left < 5 * 60 and 2 or 5)
  hud.controls("[ARROWS] walk   [COIN] 1 point and more time   [GEM] " .. GEM_WORTH .. " points")

  if over then
    hud.panel(64, 42, 112, 50)
    hud.label("TIME UP", 120, 49, 4, 2)
    hud.label("You scored " .. score, 120, 68, 12)
    hud.label("Z plays again", 120, 79, 13)
  end
end

local function draw()
  local rippled = frame // 30 % 2 == 1
  cls(0)
  if rippled then ripple() end
  map(0, 0, COLUMNS, ROWS)
  if rippled then ripple() end -- back again, so that an edit finds the sheet as it was drawn
  draw_item(coin, SPRITE.coin)
  if gem and (GEM_LIFE - gem.age > 90 or frame // 4 % 2 == 0) then draw_item(gem, SPRITE.gem) end
  draw_fox()
  for _, spark in ipairs(sparks) do
    pix(spark.x, spark.y, spark.life > 12 and 12 or spark.colour)
  end
  draw_status()
end

function BOOT()
  new_round()
end

function TIC()
  frame = frame + 1
  if not over then
    play()
  elseif btnp(4) then
    new_round()
  end
  animate()
  draw()
end
