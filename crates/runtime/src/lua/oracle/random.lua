-- A seeded generator of its own, as `math.random` differs between platforms and is shared by all states.

---@param seed integer
---@return fun(count: integer): integer roll a number from 1 to `count`
return function(seed)
  local state = seed * 0x9E3779B97F4A7C15
  return function(count)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % count + 1
  end
end
