---@meta

-- What a cart has beyond Lua 5.3 and the console's functions, for lua-language-server.

---On a line of its own, as `include "src.enemy"`, this stands for the text of `src/enemy.lua`, so the two files share
---their locals. It is no function: the name must be spelled out, and a file is included only once.
---@param name string
function include(name) end

-- The functions that are kept from Lua 5.2

---The angle of the point `x`, `y` in radians, as `math.atan(y, x)` gives it.
---@param y number
---@param x number
---@return number
---@nodiscard
function math.atan2(y, x) end

---The hyperbolic cosine.
---@param x number
---@return number
---@nodiscard
function math.cosh(x) end

---The hyperbolic sine.
---@param x number
---@return number
---@nodiscard
function math.sinh(x) end

---The hyperbolic tangent.
---@param x number
---@return number
---@nodiscard
function math.tanh(x) end

---`x ^ y`.
---@param x number
---@param y number
---@return number
---@nodiscard
function math.pow(x, y) end

---Splits `x` into `mantissa * 2 ^ exponent`. The size of the mantissa is 0, or at least 0.5 and below 1.
---@param x number
---@return number mantissa
---@return integer exponent
---@nodiscard
function math.frexp(x) end

---`mantissa * 2 ^ exponent`.
---@param mantissa number
---@param exponent integer
---@return number
---@nodiscard
function math.ldexp(mantissa, exponent) end

---The logarithm to base 10.
---@param x number
---@return number
---@nodiscard
function math.log10(x) end
