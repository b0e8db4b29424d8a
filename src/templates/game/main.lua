-- title:  Star Hop
-- desc:   Help the frog to gather every star before nightfall.
-- saveid: star-hop
-- script: lua
-- tiles:  tiles.png
-- flags:  level.tmx
-- map:    level.tmx
-- sound:  game.sound
-- button.left: walk
-- button.right: walk
-- button.a: hop

local body = require "body"
local level = require "level" -- the layers and objects of level.tmx
local sound = require "game" -- the number of each name in game.sound

-- Change these while the game is running: it carries on with the new values.
local SPEED = 1.25
local JUMP = 3
local GRAVITY = 0.15

local LEFT, RIGHT, A = 2, 3, 4 -- buttons
local STAR, FROG = 32, 48 -- tiles, each the first of an animation
local EFFECTS = 3 -- the channel that the tune leaves free

local game = {}

-- What stands in one of the map's object layers. Tiled gives the bottom of a tile as its y.
local function objects_in(name)
  for _, layer in ipairs(level.layers) do
    if layer.name == name then return layer.objects end
  end
  error("level.tmx has no layer named " .. name)
end

local function start()
  local place = objects_in("frog")[1]
  game = { frog = body.new(place.x, place.y - 8), facing = 0, gathered = {}, sparks = {}, frames = 0 }
end

-- The map is read in every frame, so a star that you add to it or take from it shows at once.
local function find_stars()
  local stars = objects_in("stars")
  game.stars, game.total = {}, #stars
  for _, star in ipairs(stars) do
    if not game.gathered[star.id] then table.insert(game.stars, { x = star.x, y = star.y - 8, id = star.id }) end
  end
end

local function steer(frog)
  frog.dx = (btn(RIGHT) and SPEED or 0) - (btn(LEFT) and SPEED or 0)
  if frog.dx ~= 0 then game.facing = frog.dx < 0 and 1 or 0 end
  if btnp(A) and frog.on_ground then
    frog.dy = -JUMP
    sfx(sound.hop, nil, 14, EFFECTS)
  end
  frog.dy = math.min(frog.dy + GRAVITY, 4)
  body.move(frog)
  if frog.y > 136 then frog.y = -8 end -- through a hole in the ground, and in again at the top
end

local function gather_stars(frog)
  for i = #game.stars, 1, -1 do
    local star = game.stars[i]
    if math.abs(star.x - frog.x) < 7 and math.abs(star.y - frog.y) < 7 then
      table.remove(game.stars, i)
      game.gathered[star.id] = true
      table.insert(game.sparks, { x = star.x + 4, y = star.y + 4, born = time() })
      sfx(sound.star, math.min(60 + game.total - #game.stars, 95), 20, EFFECTS)
    end
  end
end

local function draw_sky()
  cls(8)
  for band, colour in ipairs { 1, 2, 3 } do
    local top = 44 + band * 18
    rect(0, top, 240, 136, colour)
    line(0, top - 2, 239, top - 2, colour)
    line(0, top - 6, 239, top - 6, colour)
  end
  for i = 1, 30 do
    pix(i * i * 37 % 241, i * 29 % 53, (i + time() // 400) % 5 == 0 and 12 or 14)
  end
  circ(150, 100, 15, 4)
  for x = 0, 239 do
    line(x, 102 + 6 * math.sin(x / 23) + 3 * math.sin(x / 9), x, 135, 1)
    line(x, 113 + 4 * math.sin(x / 17 + 2), x, 135, 15)
  end
end

local function draw_world(frog)
  local beat = time() // 150
  map(0, 0, 30, 17, 0, 0, 0)
  for _, star in ipairs(game.stars) do
    spr(STAR + (beat + star.x // 8) % 4, star.x, star.y, 0)
  end
  for _, spark in ipairs(game.sparks) do
    local age = time() - spark.born
    if age < 250 then circb(spark.x, spark.y, age / 20, 4) end
  end
  local pose = not frog.on_ground and 2 or frog.dx ~= 0 and beat % 2 or 0
  spr(FROG + pose, frog.x, frog.y, 0, 1, game.facing)
end

local function centred(text, y, colour)
  local x = (240 - print(text, 0, -8)) // 2
  print(text, x, y + 1, 0)
  print(text, x, y, colour)
end

function BOOT()
  start()
  music(sound.theme)
end

function TIC()
  find_stars()
  if #game.stars > 0 then
    game.frames = game.frames + 1
    steer(game.frog)
    gather_stars(game.frog)
  elseif btnp(A) then
    start()
    find_stars()
  end

  draw_sky()
  draw_world(game.frog)
  spr(STAR, 3, 2, 0)
  print(("%d/%d"):format(game.total - #game.stars, game.total), 14, 4, 12)
  if #game.stars > 0 then
    centred("Arrows: walk   Z: hop", 4, 13)
  else
    centred(("Every star in %.1f seconds! Z: again"):format(game.frames / 60), 16, 4)
  end
end
