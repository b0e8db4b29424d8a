return function(value, low, high) return math.max(low, math.min(high, value)) end
