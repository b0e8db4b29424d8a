-- Runs a Defold script as a cart: one game object, a spaceship, in a world of 1280x720 with y up.
--
-- The cart's code is `require "defold"` followed by the script. So this file runs first, installs
-- Defold's globals, and looks the script's functions up each time that one is due.

local vectors = require "vmath"

-- The script is free to use these names for globals of its own.
local btn, mouse, trace, memcpy, poke4 = btn, mouse, trace, memcpy, poke4
local cls, circ, pix, rect, spr, draw_text = cls, circ, pix, rect, spr, print

local WORLD_WIDTH, WORLD_HEIGHT = 1280, 720
local SCALE = 240 / WORLD_WIDTH
local DT = 1 / 60

local game = {
  self = {},
  position = vectors.vector3(WORLD_WIDTH / 2, WORLD_HEIGHT / 2, 0),
  has_focus = false,
  held = {}, -- by action name, as of the last frame
  inbox = {},
  last_print = nil,
  frame = 0,
}

---------------------------------------------------------------------------------------------------
-- Defold's globals

local SUPPORTED = "go.get_position, go.set_position, msg.post, hash, print and vmath's vectors"

---@param what string
---@return string
local function lacking(what)
  return ("%s is a part of Defold that cartwheel does not have (it has %s)"):format(what, SUPPORTED)
end

---Makes every member that a module lacks an error that names it.
---@param name string
---@param members table
---@return table
local function partial(name, members)
  return setmetatable(members, {
    __index = function(_, member) error(lacking(name .. "." .. tostring(member)), 2) end,
  })
end

for name in ([[
  b2d bit buffer camera collectionfactory collectionproxy crash factory font graphics gui html5 http image io json
  label liveupdate model os particlefx physics profiler render resource socket sound sprite sys tilemap timer types
  window zlib
]]):gmatch("%S+") do
  _G[name] = partial(name, {})
end

for _, name in ipairs { "hash_to_hex", "pprint" } do
  _G[name] = function() error(lacking(name), 2) end
end

vmath = partial("vmath", {})
for name, member in pairs(vectors) do
  vmath[name] = member
end

---@class hash
---@field text string

local Hash = {
  __tostring = function(h) return "hash: [" .. h.text .. "]" end,
  __concat = function(a, b) return tostring(a) .. tostring(b) end,
}

---@type table<string, hash>
local hashes = {}

---Equal texts give the very same value, so that hashes compare with == and serve as table keys.
---@param text string|hash
---@return hash
local function intern(text)
  if getmetatable(text) == Hash then return text --[[@as hash]] end
  if type(text) ~= "string" then error("hash needs a string, got " .. type(text), 2) end
  hashes[text] = hashes[text] or setmetatable({ text = text }, Hash)
  return hashes[text]
end
hash = intern

function print(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = tostring(words[i])
  end
  game.last_print = table.concat(words, "\t")
  trace("DEBUG:SCRIPT: " .. game.last_print)
end

---@param caller string
---@param address any
local function must_be_the_ship(caller, address)
  if getmetatable(address) == Hash then address = address.text end
  if address ~= nil and address ~= "." and address ~= "#" then
    error(("%s cannot reach %q: the ship, \".\", is the only game object"):format(caller, tostring(address)), 3)
  end
end

go = partial("go", {})

---@param id? string|hash
---@return vector3 position a copy
function go.get_position(id)
  must_be_the_ship("go.get_position", id)
  return vectors.vector3(game.position)
end

---@param position vector3
---@param id? string|hash
function go.set_position(position, id)
  must_be_the_ship("go.set_position", id)
  if getmetatable(position) ~= getmetatable(game.position) then
    error("go.set_position needs a vector3, got " .. tostring(position), 2)
  end
  game.position = vectors.vector3(position)
end

-- Defold itself would act on these, so handing them to on_message would quietly do the wrong thing.
local ENGINE_MESSAGES = {
  enable = true, disable = true, set_parent = true, play_animation = true, play_sound = true, apply_force = true,
}

msg = partial("msg", {})

---Takes or gives up the input focus. A message of the script's own reaches its on_message after update.
---@param receiver string|hash
---@param message_id string|hash
---@param message? table
function msg.post(receiver, message_id, message)
  must_be_the_ship("msg.post", receiver)
  if type(message_id) ~= "string" and getmetatable(message_id) ~= Hash then
    error("msg.post needs a receiver and the name of a message", 2)
  end
  local id = intern(message_id)
  if id.text == "acquire_input_focus" or id.text == "release_input_focus" then
    game.has_focus = id.text == "acquire_input_focus"
  elseif ENGINE_MESSAGES[id.text] then
    error(lacking(("the message %q"):format(id.text)), 2)
  else
    table.insert(game.inbox, { id = id, message = message or {} })
  end
end

---------------------------------------------------------------------------------------------------
-- The picture

local SHIP = {
  ".......cd.......",
  "......ccdd......",
  "......cbad......",
  ".....ccbade.....",
  ".....cca9de.....",
  ".....cc99de.....",
  ".c...cccdde...d.",
  ".3..3cccdde2..2.",
  ".3.33cc32de22.2.",
  ".3333cc32de2222.",
  "43333cc32de22221",
  "33322cccdde11221",
  "322.edccddef.121",
  "2...eeeffeff...1",
  "....fef..fef....",
  "................",
}

local SCREEN_BYTES, TILES, MAP = 16320, 0x4000, 0x8000
local DITHER = { 0.125, 0.625, 0.875, 0.375 }

---One colour of a ramp, dithered, for a brightness from 0 to 1.
local function shade(ramp, brightness, x, y)
  local step = math.floor(brightness * (#ramp - 1) + DITHER[x % 2 + y % 2 * 2 + 1])
  return ramp[math.max(1, math.min(#ramp, step + 1))]
end

local function paint_planet(cx, cy, radius, ramp)
  for y = -radius, radius do
    for x = -radius, radius do
      local depth = radius * radius - x * x - y * y
      if depth > 0 then
        local light = (0.6 * math.sqrt(depth) - 0.55 * x - 0.6 * y) / radius
        local bands = 0.07 * math.sin(y * 0.55 + x * 0.2 + math.sin(x * 0.2))
        pix(cx + x, cy + y, shade(ramp, light + bands, x, y))
      end
    end
  end
end

---Paints the ship into the tiles, and the background into the map's memory, which nothing else uses.
local function paint_art()
  for y = 0, 15 do
    for x = 0, 15 do
      local tile = y // 8 * 16 + x // 8
      poke4(TILES * 2 + tile * 64 + y % 8 * 8 + x % 8, tonumber(SHIP[y + 1]:sub(x + 1, x + 1), 16) or 0)
    end
  end
  cls(0)
  local nebula = { 0, 8, 1 }
  for y = 0, 135 do
    for x = 0, 239 do
      local across = y - 95 + x * 0.36 + 9 * math.sin(x / 23) + 4 * math.sin(x / 9 + y / 7)
      pix(x, y, shade(nebula, 0.8 * math.exp(-(across / 24) ^ 2), x, y))
    end
  end
  paint_planet(204, 112, 38, { 0, 8, 9, 10, 11 })
  paint_planet(38, 28, 9, { 0, 1, 2, 3, 4 })
  memcpy(MAP, 0, SCREEN_BYTES)
end

local STAR_COLOURS = { 14, 13, 12, 13, 14, 15 }

local function draw()
  memcpy(0, MAP, SCREEN_BYTES)
  -- Placed by arithmetic, which leaves math.random to the script.
  for i = 1, 70 do
    local x, y = i * i * 37 % 241, i * i * i * 11 % 137
    if pix(x, y) == 0 and (x - 204) ^ 2 + (y - 112) ^ 2 > 38 ^ 2 then
      pix(x, y, STAR_COLOURS[(i + game.frame // 16) % #STAR_COLOURS + 1])
    end
  end

  local x, y = game.position.x * SCALE, (WORLD_HEIGHT - game.position.y) * SCALE
  if x > -8 and x < 248 and y > -12 and y < 144 then
    x, y = math.floor(x), math.floor(y)
    local flame = 3 + game.frame // 3 % 3
    for nozzle = x - 4, x + 1, 5 do
      rect(nozzle, y + 7, 3, flame - 2, 3)
      rect(nozzle + 1, y + 7, 1, flame, 3)
      rect(nozzle + 1, y + 7, 1, flame - 2, 4)
    end
    spr(0, x - 8, y - 8, 0, 1, 0, 0, 2, 2)
  else -- a beacon on the edge shows where the ship went
    circ(math.max(3, math.min(236, x)), math.max(3, math.min(132, y)), 1 + game.frame // 15 % 2, 3)
  end

  draw_text(game.has_focus and "ARROWS and CLICK go to on_input" or "No input focus", 3, 3, 13, false, 1, true)
  draw_text(game.last_print or "", 3, 128, 12, false, 1, true)
end

---------------------------------------------------------------------------------------------------
-- The frame

local ACTIONS = { "up", "down", "left", "right", "click" } -- the first four are buttons 0 to 3

---Calls one of the script's functions, if it has it.
---@param name string
local function call(name, ...)
  local callback = rawget(_G, name)
  if callback then callback(game.self, ...) end
end

---As in Defold, an action is reported in every frame in which it is held, and once more when let go.
local function send_input()
  local x, y, clicked = mouse()
  for i, name in ipairs(ACTIONS) do
    local was_down, down = game.held[name] or false, clicked
    if name ~= "click" then down = btn(i - 1) end
    game.held[name] = down
    if game.has_focus and (down or was_down) then
      call("on_input", intern(name), {
        value = down and 1 or 0,
        pressed = down and not was_down,
        released = not down,
        x = x / SCALE,
        y = WORLD_HEIGHT - y / SCALE,
      })
    end
  end
end

local function deliver_messages()
  local letters = game.inbox
  game.inbox = {}
  for _, letter in ipairs(letters) do
    call("on_message", letter.id, letter.message, ".")
  end
end

function BOOT()
  paint_art()
  call("init")
end

function TIC()
  game.frame = game.frame + 1
  send_input()
  call("fixed_update", DT)
  call("update", DT)
  call("late_update", DT)
  deliver_messages()
  draw()
end

return game
