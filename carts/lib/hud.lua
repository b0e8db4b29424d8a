-- Text for the tutorial carts: labels, panels, pictures of any size and the bar that lists the controls.

local hud = {}

local BLACK, YELLOW, GREY, SLATE = 0, 4, 13, 15

---The width of a text in pixels, found by printing it off the screen.
---@param text string
---@param small? boolean
---@return integer
function hud.width(text, small)
  return print(text, 0, -8, 0, false, 1, small) - 1
end

---Text in the narrow face.
---@param text string
---@param x number
---@param y number
---@param colour integer
---@return integer width
function hud.small(text, x, y, colour)
  return print(text, x, y, colour, false, 1, true) --[[@as integer]]
end

---Text in the narrow face that ends at `x`.
---@param text string
---@param x number
---@param y number
---@param colour integer
function hud.right(text, x, y, colour)
  hud.small(text, x - hud.width(text, true), y, colour)
end

---Text centred on `x`, outlined so that it can be read on any background.
---@param text string
---@param x number
---@param y number
---@param colour integer
---@param scale? integer
function hud.label(text, x, y, colour, scale)
  scale = scale or 1
  x = x - hud.width(text) * scale // 2
  for dy = -1, 1 do
    for dx = -1, 1 do
      print(text, x + dx, y + dy, BLACK, false, scale)
    end
  end
  print(text, x, y, colour, false, scale)
end

---A dark box with a frame.
---@param x number
---@param y number
---@param width number
---@param height number
function hud.panel(x, y, width, height)
  rect(x, y, width, height, BLACK)
  rectb(x + 1, y + 1, width - 2, height - 2, SLATE)
end

---A square sprite at any size, which `spr` can only multiply by whole numbers.
---@param sprite integer
---@param tiles integer how many it has along a side
---@param x number of its centre
---@param y number
---@param radius number half of its side on the screen
---@param key integer the transparent colour
function hud.stretched(sprite, tiles, x, y, radius, key)
  radius = math.floor(radius + 0.5)
  local left, top, u, v = x // 1 - radius, y // 1 - radius, sprite % 16 * 8, sprite // 16 * 8
  local right, bottom, side = left + 2 * radius, top + 2 * radius, tiles * 8
  ttri(left, top, right, top, left, bottom, u, v, u + side, v, u, v + side, 0, key)
  ttri(right, bottom, right, top, left, bottom, u + side, v + side, u + side, v, u, v + side, 0, key)
end

---The bottom row of the screen. `[Z] jump  [X] run` shows Z and X as keys.
---@param text string
function hud.controls(text)
  rect(0, 128, 240, 8, BLACK)
  local x = (240 - hud.width((text:gsub("[][]", "")), true)) // 2
  for keys, meaning in text:gmatch("%[(.-)%]([^[]*)") do
    x = x + hud.small(keys, x, 130, YELLOW)
    x = x + hud.small(meaning, x, 130, GREY)
  end
end

return hud
