-- Runs a Defold script as a cart: one game object, a spaceship, in a world of 1280x720 with y up.
--
-- The cart's code is `require "defold"` followed by the script. So this file runs first, installs
-- Defold's globals, and looks the script's functions up each time that one is due.

local vectors = require "vmath"

-- The script is free to use these names for globals of its own.
local btn, mouse, trace, memcpy, poke4 = btn, mouse, trace, memcpy, poke4
local cls, circ, pix, rect, spr, draw_text = cls, circ, pix, rect, spr, print

---Goes to standard error and the screen, and in TIC-80 to its console.
---@param text string
local function warn(text)
  trace(text, 4, "cartwheel.warning") ---@diagnostic disable-line: redundant-parameter
end

local WORLD_WIDTH, WORLD_HEIGHT = 1280, 720
local SCALE = 240 / WORLD_WIDTH
local DT = 1 / 60

local game = {
  self = {},
  position = vectors.vector3(WORLD_WIDTH / 2, WORLD_HEIGHT / 2, 0),
  has_focus = false,
  held = { up = 0, down = 0, left = 0, right = 0, click = 0 }, -- for how many frames, by action
  pointer = nil, -- as of the last frame
  action_id = nil, -- while on_input runs
  inbox = {},
  warned = {},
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

---@param text string
local function warn_once(text)
  if not game.warned[text] then warn(text) end
  game.warned[text] = true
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

local ACTIONS = { "up", "down", "left", "right", "click" } -- the first four are buttons 0 to 3

---@class hash
---@field text string

local Hash = {
  __tostring = function(h) return "hash: [" .. h.text .. "]" end,
  __concat = function(a, b) return tostring(a) .. tostring(b) end,
}

---Lua calls this only for two different values. It is the one chance to see which actions a script waits for.
function Hash.__eq(a, b)
  if rawequal(b, game.action_id) then a, b = b, a end
  if rawequal(a, game.action_id) and getmetatable(b) == Hash and not game.held[b.text] then
    warn_once(("the action %q never comes: cartwheel binds only %s"):format(b.text, table.concat(ACTIONS, ", ")))
  end
  return false
end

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

---@class url
---@field socket hash
---@field path hash
---@field fragment hash

local Url = {
  __tostring = function(url) return ("url: [%s:%s#%s]"):format(url.socket.text, url.path.text, url.fragment.text) end,
  __concat = Hash.__concat,
}

---The sender of every message.
---@type url
local SCRIPT_URL = setmetatable({ socket = intern "main", path = intern "/ship", fragment = intern "script" }, Url)

local SHIP_ADDRESSES = { ["."] = true, ["#"] = true, ["/ship"] = true, [SCRIPT_URL] = true }

---@param caller string
---@param address any
local function must_be_the_ship(caller, address)
  if getmetatable(address) == Hash then address = address.text end
  if address ~= nil and not SHIP_ADDRESSES[address] then
    error(("%s cannot reach %q: the ship, \".\", is the only game object"):format(caller, tostring(address)), 3)
  end
end

go = partial("go", {})

---@param id? string|hash|url
---@return vector3 position a copy
function go.get_position(id)
  must_be_the_ship("go.get_position", id)
  return vectors.vector3(game.position)
end

---@param position vector3
---@param id? string|hash|url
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

local Vector3, Vector4 = getmetatable(vectors.vector3()), getmetatable(vectors.vector4())
local NOT_TABLES = { [Hash] = true, [Url] = true, [Vector3] = true, [Vector4] = true } -- userdata in Defold
local MAX_MESSAGE_BYTES = 2048

---Copies a value as Defold does, which packs a message into bytes: deeply, and without metatables.
---@param value any
---@param enclosing table<table, true> the tables that the value is inside
---@param level integer how far up the stack the script's call is, for errors
---@return any copy
---@return integer bytes what Defold needs for it, not counting padding
local function pack(value, enclosing, level)
  local kind, meta = type(value), getmetatable(value)
  if kind == "boolean" then return value, 1 end
  if kind == "number" then return value, 8 end
  if kind == "string" then return value, 4 + #value end
  if meta == Hash then return value, 8 end
  if meta == Url then return value, 32 end
  if meta == Vector3 then return vectors.vector3(value), 12 end
  if meta == Vector4 then return vectors.vector4(value), 16 end
  if kind ~= "table" then error("a message cannot hold a " .. kind, level) end
  if enclosing[value] then error("a message cannot hold a table that holds itself", level) end

  enclosing[value] = true
  local copy, bytes = {}, 4
  for key, item in next, value do
    local key_bytes = getmetatable(key) == Hash and 8 or type(key) == "number" and 4
      or type(key) == "string" and 4 + #key
    if not key_bytes then error("a message's keys must be strings, numbers or hashes, got " .. type(key), level) end
    local item_copy, item_bytes = pack(item, enclosing, level + 1)
    copy[key], bytes = item_copy, bytes + 2 + key_bytes + item_bytes
    if bytes > MAX_MESSAGE_BYTES then error("a message cannot be larger than 2 KB", level) end
  end
  enclosing[value] = nil
  return copy, bytes
end

msg = partial("msg", {})

---Queues a copy of a message, which is delivered once the running callback has returned.
---@param receiver string|hash|url
---@param message_id string|hash
---@param message? table
function msg.post(receiver, message_id, message)
  must_be_the_ship("msg.post", receiver)
  if type(message_id) ~= "string" and getmetatable(message_id) ~= Hash then
    error("msg.post needs a receiver and the name of a message", 2)
  end
  local id = intern(message_id)
  if ENGINE_MESSAGES[id.text] then error(lacking(("the message %q"):format(id.text)), 2) end
  if message ~= nil and (type(message) ~= "table" or NOT_TABLES[getmetatable(message)]) then
    error("msg.post needs a table as the message, got " .. tostring(message), 2)
  end
  table.insert(game.inbox, { id = id, message = (pack(message or {}, {}, 3)) })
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

local REPEAT_DELAY, REPEAT_INTERVAL = 30, 12 -- in frames: Defold's defaults of 0.5 s and 0.2 s
local MAX_DISPATCH_PASSES = 10 -- as in Defold, so that an endless chain of messages cannot hang a frame

---Calls one of the script's functions, if it has it.
---@param name string
local function call(name, ...)
  local callback = rawget(_G, name)
  if callback then callback(game.self, ...) end
end

---Fields that only touch, text, gamepad and accelerometer input have. They are nil, as for a key in Defold.
local ABSENT_FIELDS = {}
for name in ([[
  acc_x acc_y acc_z gamepad gamepad_axis gamepad_buttons gamepad_hats gamepad_name gamepad_unknown marked_text text
  touch userid
]]):gmatch("%S+") do
  ABSENT_FIELDS[name] = true
end

local Action = {
  __index = function(_, field)
    if ABSENT_FIELDS[field] then
      warn_once(("action.%s is always nil: cartwheel has only button and mouse actions"):format(field))
    end
  end,
}

---Calls on_input, adding to the action where the pointer is and how far it has come since the last frame.
---@param id? hash
---@param action table
---@param now vector3
---@param before vector3
local function send_action(id, action, now, before)
  action.x, action.y, action.dx, action.dy = now.x, now.y, now.x - before.x, now.y - before.y
  -- Whole pixels of a window that is the size of the world, so that the real one cannot change a replay.
  action.screen_x, action.screen_y = math.floor(now.x), math.floor(now.y)
  action.screen_dx, action.screen_dy = action.screen_x - math.floor(before.x), action.screen_y - math.floor(before.y)
  game.action_id = id
  call("on_input", id, setmetatable(action, Action))
  game.action_id = nil
end

---As in Defold, an action is reported in every frame in which it is held, and once more when let go.
---A move of the pointer is an action without an id.
local function send_input()
  local x, y, clicked = mouse()
  local now = vectors.vector3(x / SCALE, WORLD_HEIGHT - y / SCALE, 0)
  local before = game.pointer or now
  game.pointer = now
  if game.has_focus and now ~= before then send_action(nil, {}, now, before) end

  for i, name in ipairs(ACTIONS) do
    local frames, down = game.held[name], clicked
    if name ~= "click" then down = btn(i - 1) end
    game.held[name] = down and frames + 1 or 0
    if game.has_focus and (down or frames > 0) then
      local repeats = frames == 0 or frames >= REPEAT_DELAY and (frames - REPEAT_DELAY) % REPEAT_INTERVAL == 0
      send_action(intern(name), {
        value = down and 1 or 0,
        pressed = frames == 0,
        released = not down,
        repeated = down and repeats,
      }, now, before)
    end
  end
end

---Delivers what has been posted, then what on_message posted in turn. What is left waits for the next call.
local function deliver_messages()
  for _ = 1, MAX_DISPATCH_PASSES do
    local letters = game.inbox
    if #letters == 0 then return end
    game.inbox = {}
    for _, letter in ipairs(letters) do
      local name = letter.id.text
      if name == "acquire_input_focus" or name == "release_input_focus" then
        game.has_focus = name == "acquire_input_focus"
      else
        call("on_message", letter.id, letter.message, SCRIPT_URL)
      end
    end
  end
end

local UPDATES = { "fixed_update", "update", "late_update" }
local NEVER_CALLED = { "final", "on_reload" }

function BOOT()
  paint_art()
  call("init")
  deliver_messages()
end

function TIC()
  game.frame = game.frame + 1
  -- In every frame, because a reload can add one.
  for _, name in ipairs(NEVER_CALLED) do
    if type(rawget(_G, name)) == "function" then warn_once("cartwheel never calls a script's " .. name) end
  end
  send_input()
  deliver_messages()
  for _, name in ipairs(UPDATES) do
    call(name, DT)
    deliver_messages()
  end
  draw()
end

return game
