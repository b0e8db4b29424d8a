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
