-- title:   Keepsake
-- author:  The cartwheel developers
-- desc:    Shows and traces all that it is given
-- saveid:  cartwheel-keepsake
-- menu:    RAIN CLEAR
-- script:  lua
-- tiles:   art/tiles.png (built in)
-- sprites: art/sprites.png (built in)
-- map:     art/map.csv (built in)

goto cartwheel_modules ::cartwheel_start:: do local hud = require "parts.hud"
local order = require "parts.order"
local clamp = require "clamp"
local vmath = require "vmath"

local Walker = {}
Walker.__index = Walker

function Walker:move(dx, dy)
  self.x, self.y = clamp(self.x + dx, 0, 232), clamp(self.y + dy, 40, 128)
end

local player = setmetatable({ x = 20, y = 90 }, Walker)
local drops, score, frame, held = {}, 0, 0, ""

local function rain(count)
  for _ = 1, count do
    drops[{ at = vmath.vector3(math.random(0, 239), math.random(40, 135), 0), speed = math.random() + 0.25 }] = true
  end
end

function BOOT()
  pmem(0, pmem(0) + 1)
  pmem(255, 0xDEADBEEF)
  trace(("boot %d best %d slot7 %d at %d"):format(pmem(0), pmem(1), pmem(7), tstamp()))
  order.trace()
  rain(12)
  music(0)
end

function MENU(index)
  trace("menu " .. index)
  if index == 0 then rain(8) else drops = {} end
end

local function read_input()
  local x, y, left, middle, right, wheel_x, wheel_y = mouse()
  local now = ("pads %08x keys %d,%d,%d,%d mouse %d,%d %s %s %s wheel %d,%d cursor %d"):format(
    btn() & 0xFFFFFFFF, peek(0xFF88), peek(0xFF89), peek(0xFF8A), peek(0xFF8B),
    x, y, left and "L" or "-", middle and "M" or "-", right and "R" or "-", wheel_x, wheel_y, peek(0x3FFB))
  if now ~= held then trace(frame .. " " .. now) end
  held = now
  -- Only a window resets this byte, so the trace tells the two kinds of run apart.
  poke(0x3FFB, 129)
  return x, y
end

function TIC()
  frame = frame + 1
  local x, y = read_input()
  player:move((btn(3) and 1 or 0) - (btn(2) and 1 or 0), (btn(1) and 1 or 0) - (btn(0) and 1 or 0))
  if btnp(4) then
    score = score + 10
    pmem(1, math.max(pmem(1), score))
    sfx(0, 36 + math.random(0, 11), 20, 1)
  end
  if key(63) and keyp(17) then exit() end

  cls(0)
  map(0, 0, 30, 4, 0, 104)
  -- A drop's colour is its place in the order of `pairs`.
  local colour = 0
  for drop in pairs(drops) do
    colour = colour % 15 + 1
    drop.at = drop.at + vmath.vector3(0, drop.speed, 0)
    if drop.at.y > 136 then drop.at.y = 40 end
    circ(drop.at.x, drop.at.y, 2, colour)
  end
  spr(256 + frame // 8 % 4, player.x, player.y, 0, 2, btn(2) and 1 or 0)
  line(player.x, player.y, x, y, 12)
  hud.draw(score, player)
end

function OVR()
  rectb(0, 0, 240, 136, 4)
end

function BDR(row)
  poke(0x3FF8, (row + frame) // 24 % 16)
end

end do return end

-- The modules that this cart requires, built in by cartwheel.
::cartwheel_modules:: do
local assert, load, search_on = assert, load, package.searchers[2]
package.searchers[2] = function(name)
local file, source

if name == "vmath" then file, source = "cartwheel/vmath.lua", [[
-- Vectors of three and four components, with the names and operators of Defold's vmath.
--
--   local vmath = require "vmath"
--   local velocity = vmath.vector3(3, 4, 0)
--   position = position + velocity * dt
--   trace(vmath.length(velocity))  --> 5.0
--
-- Every operation returns a new vector. Assignment shares one: copy it with vmath.vector3(v).

---@class vector3
---@field x number
---@field y number
---@field z number
---@operator add(vector3): vector3
---@operator sub(vector3): vector3
---@operator mul(number): vector3
---@operator div(number): vector3
---@operator unm: vector3

---@class vector4
---@field x number
---@field y number
---@field z number
---@field w number
---@operator add(vector4): vector4
---@operator sub(vector4): vector4
---@operator mul(number): vector4
---@operator div(number): vector4
---@operator unm: vector4

local vmath = {}

local Vector3 = { __name = "vector3" }
local Vector4 = { __name = "vector4" }

local getmetatable, setmetatable, type = getmetatable, setmetatable, type

local function new3(x, y, z)
  return setmetatable({ x = x, y = y, z = z }, Vector3)
end

local function new4(x, y, z, w)
  return setmetatable({ x = x, y = y, z = z, w = w }, Vector4)
end

---Like `type`, but knows vectors.
---@param value any
---@return string
local function kind(value)
  local meta = getmetatable(value)
  return (meta == Vector3 or meta == Vector4) and meta.__name or type(value)
end

---Raises an error at the line that called the function that calls this one.
---@param complaint string what was expected
---@param ... any the arguments that came instead
local function refuse(complaint, ...)
  local kinds = {}
  for i = 1, select("#", ...) do
    kinds[i] = kind((select(i, ...)))
  end
  error(("%s, got %s"):format(complaint, #kinds > 0 and table.concat(kinds, ", ") or "nothing"), 3)
end

for _, Vector in ipairs { Vector3, Vector4 } do
  local new = Vector == Vector3 and new3 or new4
  local name = Vector.__name

  function Vector.__add(a, b)
    if getmetatable(a) ~= getmetatable(b) then refuse("+ needs two vectors of one size", a, b) end
    return new(a.x + b.x, a.y + b.y, a.z + b.z, a.w and a.w + b.w)
  end

  function Vector.__sub(a, b)
    if getmetatable(a) ~= getmetatable(b) then refuse("- needs two vectors of one size", a, b) end
    return new(a.x - b.x, a.y - b.y, a.z - b.z, a.w and a.w - b.w)
  end

  function Vector.__mul(a, b)
    if type(a) == "number" then a, b = b, a end
    if type(b) ~= "number" then refuse("* needs a vector and a number", a, b) end
    return new(a.x * b, a.y * b, a.z * b, a.w and a.w * b)
  end

  function Vector.__div(a, b)
    if type(b) ~= "number" then refuse("/ needs a vector, then a number", a, b) end
    return new(a.x / b, a.y / b, a.z / b, a.w and a.w / b)
  end

  function Vector.__unm(a)
    -- Subtracting from zero never gives -0, which would print with its sign.
    return new(0 - a.x, 0 - a.y, 0 - a.z, a.w and 0 - a.w)
  end

  function Vector.__eq(a, b)
    return getmetatable(a) == getmetatable(b) and a.x == b.x and a.y == b.y and a.z == b.z and a.w == b.w
  end

  function Vector.__tostring(a)
    local w = a.w and (", %.14g"):format(a.w) or ""
    return ("vmath.%s(%.14g, %.14g, %.14g%s)"):format(name, a.x, a.y, a.z, w)
  end

  function Vector.__concat(a, b)
    return tostring(a) .. tostring(b)
  end
end

---A new vector: of zeros, of one number repeated, a copy of another, or of x, y and z.
---@param x? number|vector3
---@param y? number
---@param z? number
---@return vector3
function vmath.vector3(x, y, z)
  if y == nil and z == nil then
    if kind(x) == "vector3" then
      ---@cast x vector3
      return new3(x.x, x.y, x.z)
    elseif x == nil or type(x) == "number" then
      return new3(x or 0, x or 0, x or 0)
    end
  elseif type(x) == "number" and type(y) == "number" and type(z) == "number" then
    return new3(x, y, z)
  end
  ---@diagnostic disable-next-line: missing-return
  refuse("vmath.vector3 needs nothing, a number, a vector3 or three numbers", x, y, z)
end

---A new vector: of zeros, of one number repeated, a copy of another, or of x, y, z and w.
---@param x? number|vector4
---@param y? number
---@param z? number
---@param w? number
---@return vector4
function vmath.vector4(x, y, z, w)
  if y == nil and z == nil and w == nil then
    if kind(x) == "vector4" then
      ---@cast x vector4
      return new4(x.x, x.y, x.z, x.w)
    elseif x == nil or type(x) == "number" then
      return new4(x or 0, x or 0, x or 0, x or 0)
    end
  elseif type(x) == "number" and type(y) == "number" and type(z) == "number" and type(w) == "number" then
    return new4(x, y, z, w)
  end
  ---@diagnostic disable-next-line: missing-return
  refuse("vmath.vector4 needs nothing, a number, a vector4 or four numbers", x, y, z, w)
end

local function is_vector(value)
  local meta = getmetatable(value)
  return meta == Vector3 or meta == Vector4
end

local function dot(a, b)
  return a.x * b.x + a.y * b.y + a.z * b.z + (a.w and a.w * b.w or 0)
end

---The dot product: zero for vectors at right angles.
---@param a vector3|vector4
---@param b vector3|vector4
---@return number
function vmath.dot(a, b)
  if not is_vector(a) or kind(a) ~= kind(b) then refuse("vmath.dot needs two vectors of one size", a, b) end
  return dot(a, b)
end

---The square of the length, which is cheaper and will do for comparisons.
---@param v vector3|vector4
---@return number
function vmath.length_sqr(v)
  if not is_vector(v) then refuse("vmath.length_sqr needs a vector", v) end
  return dot(v, v)
end

---@param v vector3|vector4
---@return number
function vmath.length(v)
  if not is_vector(v) then refuse("vmath.length needs a vector", v) end
  return math.sqrt(dot(v, v))
end

---The vector of length 1 that points the same way. A zero vector points nowhere, and is an error.
---@generic V: vector3|vector4
---@param v V
---@return V
function vmath.normalize(v)
  if not is_vector(v) then refuse("vmath.normalize needs a vector", v) end
  local length = math.sqrt(dot(v, v))
  if length == 0 then error("vmath.normalize needs a vector whose length is not zero", 2) end
  return v / length
end

---The cross product: at right angles to both, by the right-hand rule.
---@param a vector3
---@param b vector3
---@return vector3
function vmath.cross(a, b)
  if kind(a) ~= "vector3" or kind(b) ~= "vector3" then refuse("vmath.cross needs two vector3", a, b) end
  return new3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
end

---The point a fraction `t` of the way from `a` to `b`. Outside 0 to 1 it carries on past them.
---@generic V: number|vector3|vector4
---@param t number
---@param a V
---@param b V
---@return V
function vmath.lerp(t, a, b)
  if type(t) ~= "number" or kind(a) ~= kind(b) or not (is_vector(a) or type(a) == "number") then
    refuse("vmath.lerp needs a number, then two numbers or two vectors of one size", t, a, b)
  end
  return a + (b - a) * t
end

return vmath
]] end

if name == "clamp" then file, source = "clamp.lua", [[
return function(value, low, high) return math.max(low, math.min(high, value)) end
]] end

if name == "parts.hud" then file, source = "parts/hud/init.lua", [[
local hud = {}

function hud.draw(score, player)
  local width = print(("SCORE %d  BEST %d  BOOTS %d"):format(score, pmem(1), pmem(0)), 4, 4, 12)
  rect(4, 11, width, 1, 3)
  print(("%d ms at %d"):format(time() // 1, tstamp()), 4, 15, 13, true)
  print(tostring(player) .. " " .. tostring(hud.draw), 4, 25, 10, false, 1, true)
end

return hud
]] end

if name == "parts.order" then file, source = "parts/order.lua", [[
-- Traces what Lua leaves unspecified and cartwheel keeps the same.
local order = {}

local function values(set)
  local list = {}
  for _, value in pairs(set) do list[#list + 1] = value end
  return table.concat(list, " ")
end

function order.trace()
  local strings, tables, functions, mixed, ties = {}, {}, {}, {}, {}
  for i = 1, 20 do
    strings["key" .. i], strings[("long"):rep(12) .. i] = i, -i
    tables[{}] = i
    functions[function() return i end] = i
  end
  for i, key in ipairs { print, math.floor, string.rep, ttri, true, 0.5, -7, coroutine.create(values), _G, "x" } do
    mixed[key] = i
  end
  strings.key3, strings.key11 = nil, nil
  collectgarbage()
  strings.late = 99
  trace("strings " .. values(strings))
  trace("tables " .. values(tables))
  trace("functions " .. values(functions))
  trace("mixed " .. values(mixed))

  for i = 1, 150 do ties[i] = { rank = i * 7 % 3, id = i } end
  table.sort(ties, function(a, b) return a.rank < b.rank end)
  for i, tie in ipairs(ties) do ties[i] = tie.id end
  trace("ties " .. table.concat(ties, " ", 1, 24))

  trace(("%s %s %s %s %s"):format({}, values, print, coroutine.create(values), _G))
  trace(("random %d %.14f"):format(math.random(1000000), math.random()))
  trace(select(2, pcall(function() error("caught") end)))
end

return order
]] end

if not file then return "\n\tno module '" .. name .. "' was built into this cart" end
return assert(load(source, "@" .. file)), file
end end goto cartwheel_start

-- <TILES>
-- 001:f6666666f6666666f6666666ffffffff6666f6666666f6666666f666ffffffff
-- 002:f7777777f7777777f7777777ffffffff7777f7777777f7777777f777ffffffff
-- 003:f8888888f8888888f8888888ffffffff8888f8888888f8888888f888ffffffff
-- </TILES>

-- <SPRITES>
-- 000:001111000111111011111c111111111111111111111111110111111000111100
-- 001:002222000222222022222c222222222222222222222222220222222000222200
-- 002:003333000333333033333c333333333333333333333333330333333000333300
-- 003:004444000444444044444c444444444444444444444444440444444000444400
-- </SPRITES>

-- <MAP>
-- 000:001020300020300010200010203000203000102000102030002030001020000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
-- 001:102030001030001020301020300010300010203010203000103000102030000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
-- 002:001020300020300010200010203000203000102000102030002030001020000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
-- 003:102030001030001020301020300010300010203010203000103000102030000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
-- </MAP>

-- <WAVES>
-- 000:00000000ffffffff00000000ffffffff
-- 001:0123456789abcdeffedcba9876543210
-- </WAVES>

-- <SFX>
-- 000:01000140118011002140218031003140418041005140518061006140718071008140818091009140a180a100b140b180c100c140d180d100e140e180000000000000
-- 001:00000040108010002040208030003040408040005040508060006040708070008040808090009040a080a000b040b080c000c040d080d000e040e080000000000000
-- </SFX>

-- <PATTERNS>
-- 000:400068000000e00068000000c00068000000a00068000000800068000000600068000000400068000000e00068000000c00068000000a00068000000800068000000600068000000400068000000e00068000000c00068000000a00068000000800068000000600068000000400068000000e00068000000c00068000000a00068000000800068000000600068000000400068000000e00068000000c00068000000a00068000000800068000000600068000000400068000000e00068000000
-- </PATTERNS>

-- <TRACKS>
-- 000:100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
-- </TRACKS>

-- <PALETTE>
-- 000:1a1c2c5d275db13e53ef7d57ffcd75a7f07038b76425717929366f3b5dc941a6f673eff7f4f4f494b0c2566c86333c57
-- </PALETTE>

