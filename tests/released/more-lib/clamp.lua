-- Wraps round instead, so a run shows which of two `lib` folders came first.
trace("wrapping")
return function(value, low, high) return low + (value - low) % (high - low + 1) end
