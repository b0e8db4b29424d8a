-- A title screen, a speech, and two rooms. In each a key opens the door to the stairs.
local WALK, SPEECH = 1, 40
local ROOM = {
  "############",
  "#..........#",
  "#.########.#",
  "#.#k.....#.#",
  "#.######.#.#",
  "#........#d#",
  "##########s#",
  "############",
}

local hero, floor, scene, timer = nil, 0, "title", 0

local function tile(x, y)
  local column = math.floor(x / 8) + 1
  return ROOM[math.floor(y / 8) + 1]:sub(column, column)
end

local function enter()
  floor, hero = floor + 1, { x = 12, y = 12, has_key = false }
end

local function take_key()
  hero.has_key = true
end

local function win()
  scene = "won"
end

local function move(dx, dy)
  local ahead = tile(hero.x + dx, hero.y + dy)
  if ahead == "#" or ahead == "d" and not hero.has_key then return end
  hero.x, hero.y = hero.x + dx, hero.y + dy
  if ahead == "k" then take_key() end
  if ahead == "s" and floor == 2 then win() elseif ahead == "s" then enter() end
end

function TIC()
  cls(floor)
  if scene == "title" and btnp(4) then
    scene = "speech"
  elseif scene == "speech" then
    timer = timer + 1
    if timer > SPEECH then
      scene = "play"
      enter()
    end
  elseif scene == "play" then
    move(((btn(3) and 1 or 0) - (btn(2) and 1 or 0)) * WALK, 0)
    move(0, ((btn(1) and 1 or 0) - (btn(0) and 1 or 0)) * WALK)
    pix(hero.x, hero.y, 12)
  end
  print(scene, 100, 100)
end
