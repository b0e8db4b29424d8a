-- Floats, arrays, calls and short-lived tables, in Lua that 5.1 and 5.3 both run, and with no call of the console.
-- As a cart it does one round a frame. Any other Lua, such as `luajit tools/benchmarks/pure.lua`, does 300.

---@return number
local function escapes()
  local total = 0
  for row = 0, 67 do
    for column = 0, 119 do
      local a, b, x, y, steps = column / 40 - 2, row / 34 - 1, 0.0, 0.0, 0
      while steps < 24 and x * x + y * y < 4 do
        x, y, steps = x * x - y * y + a, 2 * x * y + b, steps + 1
      end
      total = total + steps
    end
  end
  return total
end

local is_product = {} ---@type boolean[]

---@return number
local function primes()
  local count = 0
  for n = 1, 30000 do is_product[n] = false end
  for n = 2, 30000 do
    if not is_product[n] then
      count = count + 1
      for multiple = n + n, 30000, n do is_product[multiple] = true end
    end
  end
  return count
end

---@param n number
---@return number
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end

---@return number
local function sparks()
  local all, sum = {}, 0
  for n = 1, 3000 do all[n] = { x = n, y = n % 7 } end
  for _, spark in ipairs(all) do sum = sum + spark.x * spark.y end
  return sum
end

function TIC() assert(escapes() + primes() + fibonacci(22) + sparks() > 0) end

if not cls then
  for _ = 1, 300 do TIC() end
end
