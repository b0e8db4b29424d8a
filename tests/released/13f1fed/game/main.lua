-- title:  Chime
-- author: The cartwheel developers
-- flags:  tiles.flags
-- sound:  game.sound
-- sound1: imported.sound

local sound = require "game"
local frame = 0

function BOOT()
  trace("saved " .. pmem(0) .. " " .. pmem(255))
  pmem(0, pmem(0) + 41)
  pmem(255, 0xDEADBEEF)
  for id = 0, 511 do
    for flag = 0, 7 do
      if fget(id, flag) then trace(id .. ":" .. flag) end
    end
  end
end

function TIC()
  frame = frame + 1
  cls(frame // 60)
  if frame == 1 then sfx(sound.ring) end
  if frame == 30 then sfx(sound.drone) end
  if frame == 60 then sfx(sound.swell) end
  if frame == 90 then sfx(-1) music(sound.theme) end
  if frame == 600 then music(sound.waltz) end
  if frame == 750 then music(sound.old) end
  if frame == 900 then sync(0, 1) music(0) end
end
