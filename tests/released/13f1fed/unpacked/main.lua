-- title:  Chime
-- author: The cartwheel developers
-- palette: palette.hex
-- tiles:   tiles.png
-- sprites: sprites.png
-- flags:   flags.txt
-- map:     map.csv
-- sound:   game.sound
-- sound1:  bank1.sound

goto cartwheel_modules ::cartwheel_start:: do local sound = require "game"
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

end do return end

-- The modules that this cart requires, built in by cartwheel.
::cartwheel_modules:: do
local assert, load, search_on = assert, load, package.searchers[2]
package.searchers[2] = function(name)
local file, source

if name == "game" then file, source = "game.sound", [[
return {
  ring = 0,
  swell = 1,
  drone = 9,
  theme = 0,
  waltz = 1,
  old = 7,
}
]] end

if not file then return search_on(name) end
return assert(load(source, "@" .. file)), file
end end goto cartwheel_start

