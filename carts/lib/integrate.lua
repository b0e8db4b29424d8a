-- Three ways to move bodies through one step of time. All are called alike, and change the bodies in place:
--
--   local stone = { position = vmath.vector3(0, 54, 0), velocity = vmath.vector3() }
--   integrate.rk4({ stone }, function() return vmath.vector3(0, -9.81, 0) end, 1 / 60)

local integrate = {}

---@class Body
---@field position vector3 m
---@field velocity vector3 m/s
---@field mass? number kg

---The acceleration of one body in m/s^2, given where it and all the others are.
---@alias Law fun(body: Body, bodies: Body[]): vector3

---@alias Rate {velocity: vector3, acceleration: vector3}

---How fast each body's position and velocity are changing. All are measured before any body moves,
---or the forces between two of them would not be equal and opposite.
---@param bodies Body[]
---@param law Law
---@return Rate[]
local function rates_of(bodies, law)
  local rates = {}
  for i, body in ipairs(bodies) do
    rates[i] = { velocity = body.velocity, acceleration = law(body, bodies) }
  end
  return rates
end

---@param bodies Body[]
---@param rates Rate[]
---@param dt number
---@return Body[] bodies the same ones
local function advance(bodies, rates, dt)
  for i, body in ipairs(bodies) do
    body.position = body.position + rates[i].velocity * dt
    body.velocity = body.velocity + rates[i].acceleration * dt
  end
  return bodies
end

---@param bodies Body[]
---@return Body[]
local function copy(bodies)
  local copies = {}
  for i, body in ipairs(bodies) do
    copies[i] = {}
    for name, value in pairs(body) do
      copies[i][name] = value
    end
  end
  return copies
end

---Euler's method: take it that nothing changes during the step. An orbit gains energy.
---@param bodies Body[]
---@param law Law
---@param dt number s
function integrate.euler(bodies, law, dt)
  advance(bodies, rates_of(bodies, law), dt)
end

---Semi-implicit Euler: change the velocity first, and move by the new one. An orbit's energy wobbles but stays.
---@param bodies Body[]
---@param law Law
---@param dt number s
function integrate.semi_implicit(bodies, law, dt)
  for i, rate in ipairs(rates_of(bodies, law)) do
    local body = bodies[i]
    body.velocity = body.velocity + rate.acceleration * dt
    body.position = body.position + body.velocity * dt
  end
end

---Runge-Kutta 4: try the step four times on copies, and take a weighted mean of what they found.
---@param bodies Body[]
---@param law Law
---@param dt number s
function integrate.rk4(bodies, law, dt)
  local start = rates_of(bodies, law)
  local middle = rates_of(advance(copy(bodies), start, dt / 2), law)
  local better_middle = rates_of(advance(copy(bodies), middle, dt / 2), law)
  local finish = rates_of(advance(copy(bodies), better_middle, dt), law)
  advance(bodies, start, dt / 6)
  advance(bodies, middle, dt / 3)
  advance(bodies, better_middle, dt / 3)
  advance(bodies, finish, dt / 6)
end

return integrate
