-- game.vars: stand-ins for the cart's tables and functions, which reach here as opaque tokens.

local host, checked, fail, sorted_keys = ...

local ipairs, setmetatable, type, pack, unpack = ipairs, setmetatable, type, table.pack, table.unpack

local OPERATORS = {
  "__add", "__sub", "__mul", "__div", "__idiv", "__mod", "__pow", "__unm", "__concat", "__eq", "__lt", "__le",
}

--- A table whose fields are the variables of the cart that runs in `console`.
return function(console, traces)
  local stand_ins, tokens = {}, {}
  local from_cart

  local function to_cart(value, copies)
    if tokens[value] then return tokens[value] end
    if type(value) == "function" or type(value) == "thread" then
      fail("a %s of the test cannot go into the cart, which has a Lua state of its own", type(value))
    end
    if type(value) ~= "table" then return value end
    copies = copies or {}
    if not copies[value] then
      copies[value] = checked(host.new_table(console))
      for _, key in ipairs(sorted_keys(value)) do
        checked(host.set(console, copies[value], to_cart(key, copies), to_cart(value[key], copies)))
      end
    end
    return copies[value]
  end

  local function call(token, ...)
    local values = pack(...)
    for i = 1, values.n do values[i] = to_cart(values[i]) end
    values = pack(host.call(console, token, unpack(values, 1, values.n)))
    checked(host.take_events(console, traces))
    values = pack(checked(unpack(values, 1, values.n)))
    for i = 1, values.n do values[i] = from_cart(values[i]) end
    return unpack(values, 1, values.n)
  end

  local live_table = {
    __index = function(t, key) return from_cart(checked(host.get(console, tokens[t], to_cart(key)))) end,
    __newindex = function(t, key, value) checked(host.set(console, tokens[t], to_cart(key), to_cart(value))) end,
    __len = function(t) return checked(host.length(console, tokens[t])) end,
    __call = function(t, ...) return call(tokens[t], ...) end,
    __pairs = function(t)
      local entries, i = checked(host.entries(console, tokens[t])), 0
      return function()
        i = i + 2
        return from_cart(entries[i - 1]), from_cart(entries[i])
      end
    end,
  }

  local function metamethod(value, name)
    local metatable = type(value) == "table" and tokens[value] and checked(host.metatable(console, tokens[value]))
    return type(metatable) == "userdata" and checked(host.get(console, metatable, name))
  end

  for _, name in ipairs(OPERATORS) do
    live_table[name] = function(a, b)
      local method = metamethod(a, name) or metamethod(b, name)
      if method then return (call(method, a, b)) end
      return name ~= "__eq" and fail("this table of the cart's has no %s", name)
    end
  end

  function from_cart(value)
    if type(value) ~= "userdata" then return value end
    if not stand_ins[value] then
      local kind = checked(host.kind(console, value))
      stand_ins[value] = kind == "table" and setmetatable({}, live_table)
        or kind == "function" and function(...) return call(value, ...) end
        or value
      tokens[stand_ins[value]] = value
    end
    return stand_ins[value]
  end

  return setmetatable({}, {
    __index = function(_, name) return from_cart(checked(host.variable(console, name))) end,
    __newindex = function(_, name, value) checked(host.set_variable(console, name, to_cart(value))) end,
    __pairs = function() fail("game.vars cannot be listed; the globals are in game.vars._G") end,
  })
end
