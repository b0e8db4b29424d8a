-- Reads the text in which cartwheel stores a map's cells. It serves the other libraries, and has no stable API.

---A rectangle of cells. From `start` on, `bytes` has three for each in reading order. An empty cell is all zeros.
---@class cartwheel.Plane
---@field left integer
---@field top integer
---@field width integer
---@field height integer
---@field bytes string
---@field start integer

local byte, pack, unpack, rep, concat = string.byte, string.pack, string.unpack, string.rep, table.concat

local HEADER = "<i8i8i4i4"

local cells = {}

---Gives a string and no tables, so that a reload has nothing to merge in one that is kept.
---@param text string
---@return string planes
function cells.decode(text)
  local at = 1
  -- `a` to `z` are leading digits of base 26, and the last digit is of base 52.
  local function number()
    local high, digit = 0, byte(text, at)
    while digit >= 97 do
      high, at = high * 26 + digit - 97, at + 1
      digit = byte(text, at)
    end
    at = at + 1
    return high * 52 + digit - 40
  end
  local function signed()
    local doubled = number()
    return doubled >> 1 ~ -(doubled & 1)
  end

  local pieces = {}
  while at <= #text do
    local left, top, width, height = signed(), signed(), number(), number()
    pieces[#pieces + 1] = pack(HEADER, left, top, width, height)
    local values, cell = { "\0\0\0" }, ""
    for code = 2, number() + 1 do
      values[code] = pack("<I3", number())
    end
    local remaining = width * height
    while remaining > 0 do
      local code, count = number(), 1
      if code == 0 then
        count = number()
      else
        cell = values[code]
      end
      pieces[#pieces + 1] = count == 1 and cell or rep(cell, count)
      remaining = remaining - count
    end
  end
  return concat(pieces)
end

---An iterator over what `decode` gives, from the bottom up.
---@param planes string
---@param previous cartwheel.Plane?
---@return cartwheel.Plane?
function cells.next_plane(planes, previous)
  local at = previous and previous.start + previous.width * previous.height * 3 or 1
  if at > #planes then return nil end
  local left, top, width, height, start = unpack(HEADER, planes, at)
  return { left = left, top = top, width = width, height = height, bytes = planes, start = start }
end

return cells
