-- title:   Keepsake
-- author:  The cartwheel developers
-- desc:    Shows and traces all that it is given
-- saveid:  cartwheel-keepsake
-- menu:    RAIN CLEAR
-- script:  lua
-- tiles:   art/tiles.png
-- sprites: art/sprites.png
-- map:     art/map.csv

local hud = require "parts.hud"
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
