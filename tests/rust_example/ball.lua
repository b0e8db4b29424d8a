-- The cart of the example in docs/testing.md: a ball that rolls while right is held.

local x = 60

function TIC()
  if btn(3) then x = x + 2 end
  cls(8)
  rect(0, 100, 240, 36, 6)
  circ(x, 91, 8, 4)
end
