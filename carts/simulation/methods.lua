-- The integrators that the experiments compare, and the colour of each.

local integrate = require "lib.integrate"

return {
  { name = "Euler", step = integrate.euler, colour = 3 },
  { name = "Semi-implicit", step = integrate.semi_implicit, colour = 5 },
  { name = "RK4", step = integrate.rk4, colour = 11 },
}
