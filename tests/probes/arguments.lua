-- Floats that fit no integer, given to the console's calls. The trace is that of x86-64.
local zero = 0.0
local odd = { zero / zero, -(zero / zero), math.huge, -math.huge, 1e30, -1e30, 2 ^ 31, 2 ^ 32 + 5, -2 ^ 32 - 5, 2 ^ 63, -0.9 }
local calls = {
  { "pix", 5, 5, 3 }, { "line", 2, 3, 40, 20, 4 }, { "rect", 2, 3, 20, 10, 5 }, { "rectb", 2, 3, 20, 10, 5 },
  { "circ", 20, 12, 9, 6 }, { "circb", 20, 12, 9, 6 }, { "elli", 20, 12, 9, 5, 7 }, { "ellib", 20, 12, 9, 5, 7 },
  { "tri", 1, 1, 30, 4, 9, 20, 8 }, { "trib", 1, 1, 30, 4, 9, 20, 8 }, { "print", "Ab", 3, 4, 9, false, 2 },
  { "ttri", 1, 1, 30, 4, 9, 20, 0, 0, 16, 0, 0, 16, 0, -1, 1, 2, 3 }, { "textri", 1, 1, 30, 4, 9, 20, 0, 0, 16, 0, 0, 16 },
  { "spr", 1, 3, 4, 0, 2, 1, 1, 1, 1 }, { "map", 0, 0, 3, 2, 1, 1, 0, 1 }, { "poke", 5, 77 }, { "peek", 0x4005 },
  { "memset", 5, 77, 9 }, { "memcpy", 5, 0x4000, 9 }, { "mget", 1, 1 }, { "fget", 1, 1 }, { "pmem", 1, 7 },
}

local function corner()
  local sum = 0
  for row = 0, 23 do
    for at = row * 120, row * 120 + 23 do sum = sum * 31 + peek(at) end
  end
  return sum
end

function TIC()
  for at = 0x4000, 0x4fff do poke(at, at * 37 % 251) end
  for _, call in ipairs(calls) do
    local sum = 0
    for place = 2, #call do
      for _, value in ipairs(odd) do
        local arguments = { table.unpack(call) }
        arguments[place] = value
        cls()
        local _, result = pcall(_G[call[1]], table.unpack(arguments, 2))
        sum = (sum * 31 + corner()) * 31 + (math.tointeger(result) or #tostring(result))
      end
    end
    trace(("%s %016x"):format(call[1], sum))
  end
end
