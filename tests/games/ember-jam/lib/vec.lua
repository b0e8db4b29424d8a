-- Vectors in the plane.

---@class Vec
---@field x number
---@field y number
local Vec = {}
Vec.__index = Vec

---@return number
function Vec:length()
  return math.sqrt(self.x * self.x + self.y * self.y)
end

---@param x number
---@param y number
---@return Vec
return function(x, y)
  return setmetatable({ x = x, y = y }, Vec)
end
