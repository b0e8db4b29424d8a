-- Writes random programs for stage.lua, whose tools they call as globals.
--
-- A program is grown from templates, in which `<name>` stands for a random choice from the list of that name. Every
-- program ends, because each loop and each named function burns `fuel`.

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do list[#list + 1] = word end
  return list
end

local CONSTANTS = {}
for n = 1, 256 do CONSTANTS[n] = 1000 + n end

---@type table<string, string[]>
local GRAMMAR = {
  arithmetic = words "+ - * / % // ^",
  bitwise = words "& | ~ << >>",
  comparison = words "== ~= < <= > >=",
  operator = words "<arithmetic> <arithmetic> <bitwise> <comparison>",
  unary = { "- ", "~", "not ", "#" },
  small = words "1 2 3 0 (-1) 5",
  integer = words "<small> <small> 7 63 64 (-64) 0x7fffffffffffffff 0x8000000000000000 9007199254740993",
  float = words "0.5 2.0 1.0 0.0 (-2.5) 0.1 3.0 1e308 1e999 9007199254740992.0 9223372036854775808.0",
  numeral = words "<integer> <float>",
  string = words "'x' 'y' '10' '2.5' '' 'longlonglonglonglonglonglonglonglonglonglong'",
  constant = words "<numeral> <numeral> <numeral> <numeral> <string> nil true false",
  field = words "x y z method longlonglonglonglonglonglonglonglonglonglong",
  source = words "number number anything",
  unary_math = words "floor abs sqrt sin cos",
  binary_math = words "min max",

  -- Variables hold numbers (`n`), tables (`t`) or anything (`v`), so that most statements get past their first line.
  n = words "i j i j up count",
  t = words "t u",
  v = words "a b a b held global",
  key = words "<small> <small> <n> <v> <string> <float> true #<t>+1",
  number = {
    "<n>", "<n>", "<numeral>", "number()", "(<number> <arithmetic> <number>)", "(<n> <arithmetic>\n<numeral>)",
    "(<numeral> <arithmetic> <n>)", "(- <n>)", "(<small> <bitwise> #<t>)", "math.<unary_math>(<number>)",
    "math.<binary_math>(<number>, <number>)", "(<test> and <number> or <number>)",
  },
  test = {
    "<v>", "<number> <comparison> <number>", "<n> <comparison> <numeral>", "<v> == <value>", "not (<test>)",
    "(<test> and\n<test>)", "(<test> or <test>)", "o <comparison> <v>", "<n> <comparison> o", "o <comparison> p",
  },
  value = {
    "<v>", "<constant>", "<number>", "<t>", "anything()", "(<test>)", "(<v> or <value>)", "(<v> and <value>)",
    "<t>.<field>", "<t>[<key>]", "#<t>", "(o <operator> <value>)", "(<value> <operator> p)", "(<unary>o)", "(<call>)",
    "<constructor>", "(<string> .. <small> .. o .. <string>)", "(...)", "_ENV[<string>]",
  },
  values = { "<value>", "<value>, <values>", "<value>,\n<values>", "...", "<call>", "table.unpack({ <values> })" },
  call = {
    "f()", "f(<values>)", "g(<values>)", "o(<values>)", "show(<values>)", "disturb(<values>)", "<t>:method(<values>)",
    "select(<small>, 1, 2, <values>)", "math.<binary_math>(<number>, math.<unary_math>(<number>))", "('x'):rep(2)",
    "table.insert(<t>, <value>)", "table.sort({ <values> }, g)", "setmetatable(<constructor>, getmetatable(<t>))",
  },
  ten = { "1, 2.5, 'x', <v>, <n>, nil, true, <numeral>, 9, 10" },
  constructor = {
    "{}", "{ <values> }", "{ x = <value>, [<small>] = <value>, <values> }", "{ y = 1, z = <n>, method = show }",
    "{ <value>, <n>, nil }", "{ <ten>, <ten>, <ten>, <ten>, <ten>, <ten>, <values> }",
  },
  place = words "<v> <v> <t>.<field> <t>[<key>] <t>[<key>] _ENV[<string>] _ENV[<small>]",

  burn = { "fuel = fuel - 1 if fuel < 0 then break end" },
  bound = words "<small> <small> <small> <numeral> <n> <constant> 0x7ffffffffffffffe",
  iterator = {
    "pairs(<t>)", "pairs(<t>)", "ipairs(<t>)", "ipairs(<t>)", "next, <t>, <key>", "steps, 3, 0", "o, 1, 2",
    "('abc'):gmatch('.')", "ipairs(<t>), <t>, <bound>", "next, <v>", "<v>",
    "coroutine.wrap(function() for n = 1, 3 do coroutine.yield(n, disturb(n)) end end)",
  },
  names = { "k", "k, e", "k, e", "k, e, extra" },
  mutation = { "", "", "t[k] = nil", "u[k] = 1", "t[k] = nil t[<key>] = 1", "t[#t] = nil", "t[k] = nil disturb()" },
  parameters = { "...", "a, ...", "a, b, ..." },
  ending = { "", "return", "return <value>", "return <values>", "return <call>", "return <call>" },
  body = { "local i, j, t, u, o, p = number(), <numeral>, t, u, o, p\n<block>\n<ending>" },
  block = { "show(<v>, <n>)", "<statement>", "<statement>\n<statement>", "<statement>\n<statement>\n<block>" },
  statement = {
    "show(<n>)", "show(<values>)", "<n> = <number>", "<place> = <value>", "<place> = <constant>", "<call>",
    "<place>, <place> = <values>", "local a, b = <values>", "local a, b, c show(a, b, c)", "<t> = container()",
    "local a = <v> or <value>", "<t> = <constructor>", "show(<v> .. <n> .. <string>)", "hook()", "hook()", "disturb()",
    "debug.sethook()", "if <test> then\n<block>\nend", "if <test> then\n<block>\nelse\n<block>\nend",
    "if <test> then error(<value>, <small>) end", "try(function(<parameters>)\n<body>\nend, <values>)",
    "drive(function(<parameters>)\n<body>\nend, <values>)",
    "for i = <bound>, <bound> do <burn>\nshow(i)\n<block>\nend",
    "for j = <bound>, <bound>, <bound> do <burn> show(j) end",
    "for <names> in <iterator> do <burn>\nshow(k, e, extra) <mutation>\n<block>\nend",
    "for <names> in <iterator> do <burn> show(k, e, extra) <mutation> end",
    "for k in pairs(t) do <burn>\nfor l, e in pairs(u) do <burn> show(k, l, e) end\nend",
    "while <test> do <burn>\n<block>\nif <test> then break end\nend",
    "repeat <burn>\nlocal c = <value> keep(function() return c end)\n<block>\nuntil <test>",
    "for i = 1, 3 do <burn>\nlocal c = i keep(function() c = c + 1 return c, i end)\nif <test> then break end\nend",
    "for i = 1, 3 do <burn>\ndo local c = <n> keep(function() return c end)\nif <test> then goto skip end\n"
      .. "c = i end\n::skip::\nend",
    "do local left = 3\n::again::\nlocal c = left keep(function() c = { c } return c end)\n"
      .. "left = left - 1\nif left > 0 then goto again end\nend",
    "for k = -2, 9 do <t>[k] = <v> show(t[k], u[k - 1]) end",
    "for _, kept in ipairs(closures) do show(kept()) end",
  },

  -- One instruction, met by many values.
  operands = { "a <operator> b", "a <operator> <constant>", "<constant> <operator> b" },
  probe = {
    "return <operands>", "return <operands>", "return <operands>", "return <operands>", "a = <operands> return a, b",
    "return a <arithmetic> <numeral>, <numeral> <arithmetic> b", "return <constant> <operator> <constant>",
    "return a <comparison> <numeral>, <numeral> <comparison> b", "return <unary>a",
    "if a <comparison> b then\nreturn 1\nend", "return a .. b", "return (math.<unary_math>(a))",
    "return 1, math.<unary_math>(a)", "return 1, math.<binary_math>(a, b)", "return (math.<binary_math>(a, b, 1))",
    "return (math.<unary_math>(table.unpack({ a, b }, 1, <small>)))", "return a.<field>, a[<small>], a[b]",
    "a.<field> = b", "return a:<field>(b)", "return (a(b))",
  },
  access = {
    "return t[k], t.<field>, t[<constant>]", "t[k] = <constant> return t[k]", "t[<constant>] = k return #t",
    "t[k] = t t.<field> = k return t[k], t.<field>", "t.<field> = <constant> return t:<field>(k)",
    "for k, e in next, t, k do show(k, e) end", "local _ENV = t x = k y = 1 return (function() z = x return y end)()",
  },
  callee = words "math.<unary_math> math.<binary_math> math.ceil select f g o disturb coroutine.wrap(show) nil",
  part = {
    "try(function(...)\n<body>\nend, <values>)", "try(function(...)\n<body>\nend, <values>)",
    "drive(function(...)\n<body>\nend, <values>)",
    "sweep(function(a, b) <probe> end, <source>, <source>)", "sweep(function(a, b) <probe> end, <source>, <source>)",
    "sweep(function(a, b) <probe> end, number, number)", "sweep(function(t, k) <access> end, container, anything)",
    "for _, callee in pairs { <callee>, <callee>, <callee> } do\n"
      .. "try(function(a, b) return (callee(a)), callee(a, b) end, number(), number())\nend",
    "do local _ENV = setmetatable({ math = { floor = math.floor } }, { __index = _ENV })\n"
      .. "for _ = 1, 2 do try(function() return (math.floor(<float>)) end) math.floor = _G.math.<unary_math> end\nend",
  },
  -- With this many constants first, the later ones no longer fit in an operand.
  padding = { "", "", "", "local _ = { " .. table.concat(CONSTANTS, ", ") .. " }" },
  program = {
    [[
local fuel, closures, up, held = 0, {}, <numeral>, <constant>
local i, j, a, b, t, u = number(), number(), anything(), anything(), container(), container()
local o, p = objects()
count, global = <numeral>, nil
local function keep(closure) closures[#closures % 4 + 1] = closure end
local f, g
function f(<parameters>)
fuel = fuel - 1 if fuel < 0 then return ... end
<padding>
<body>
end
function g(a, b)
fuel = fuel - 1 if fuel < 0 then return a end
if <n> <comparison> <n> then return g(b, a) end
return f(b), a
end
]] .. ("fuel = 12 pcall(function(...)\n<part>\nend, ...)\n"):rep(16) .. "show 'finished'",
  },
}

-- Programs of tight loops, small functions and short-lived tables. They make few real calls, so compiled code keeps
-- values in registers, inlines and leaves tables unmade, until a type changes or something fails in the middle of it.
local TIGHT = {
  x = words "x y z w x y <outer> G H box.x box.y list[2] it.x it.y",
  outer = words "up down",
  object = words "it it other box kept",
  name = words "x y x y z hp id next k7 extra",
  index = words "n n 1 2 3 0 n%3+1 n+1.0 #list #list+1 x",
  simple = words "<x> <x> <x> n n <small> <small> 0.5 2.0 <numeral> <object>.<axis> <x> <x> list[1]",
  sum = {
    "<simple>", "<x>", "(<sum> + <sum>)", "(<sum> * <simple>)", "(<sum> - <sum>)", "(<sum> <arithmetic> <sum>)",
    "(<sum> % 7)", "(<sum> // 3)", "(n <bitwise> <small>)", "(- <sum>)", "math.<unary_math>(<sum>)", "math.ceil(<sum>)",
    "math.<binary_math>(<sum>, <sum>)", "math.<binary_math>(<x>, <x>, <x>)", "(<check> and <sum> or <sum>)", "#list",
    "clamp(<sum>, <sum>)", "leaf(<sum>, <sum>)", "leaf(<sum>)", "relay(<sum>, <sum>)", "(<vector>).<axis>", "#text",
    "(<vector>):dot(<vector>)", "total(<sum>, <sum>)", "total(both(<sum>))", "(text:byte(<index>) or 0)", "bump()",
    "(select(n % 2 + 1, <x>, <x>))", "select('#', both(n))", "(<object>.<name> or 1)", "(list[<index>] or 2)",
    "({ <sum>, <sum> })[2]", "mine()", "math.atan(<sum>, <x>)", "assert(<sum>, <x>)",
    "tonumber(text:sub(2, 2), n + 10)",
  },
  axis = words "x y",
  vector = {
    "it", "other", "vec(<sum>, <sum>)", "vec(<sum>, <sum>)", "(<vector> + <vector>)", "(<vector> * <simple>)",
    "(<simple> * <vector>)", "(- <vector>)", "(<vector>):scaled(<sum>)", "new(<sum>)", "(<check> and it or <vector>)",
    "V(<sum>, <sum>)", "V(both(<sum>))", "copy(<vector>)",
  },
  check = {
    "n > 3", "n % 2 == 0", "n == 5", "<sum> <comparison> <sum>", "<x> <comparison> <x>", "<object>.<name>",
    "it == other", "not (<check>)", "(<check> and <check>)", "type(<simple>) == 'number'", "text:sub(n, n) == 'l'",
    "flag", "flag == true", "getmetatable(<object>) == V", "getmetatable(<vector>)", "string.char(n + 100) == 'e'",
  },
  table = {
    "{ x = <sum>, y = <sum> }", "{ x = n, y = 1, <name> = <sum>, <name> = <simple>, <name> = it }", "<vector>",
    "<vector>", "{ <sum>, <simple>, x = 1, y = <sum> }", "{ x = 1, y = 2, next = { x = n, y = <vector> }, both(n) }",
  },
  step = {
    "<x> = <sum>", "<x> = <sum>", "<x> = <sum>", "<x>, <x> = <sum>, <sum>", "x, y = y, x", "x, y, z = both(<sum>)",
    "it = <vector>", "other = <vector>", "local it = <table>", "local other = <table> other.<name> = <sum>",
    "it, other = other, it", "local it = <table> it.next = it it.hp = other", "kept = <table>",
    "local x, y = <sum>, <sum>", "local flag = <check>", "<object>.<name> = <sum>", "box.<rare> = nil",
    "box[<key_of>] = <sum>", "list[<index>] = <sum>", "table.insert(list, <sum>)", "list[#list] = nil",
    "_G['g' .. n] = n", "_ENV[n % 2 == 0 and 'G' or 'H'] = <sum>", "bump()", "poke(<object>, <sum>)",
    "if <check> then\n<steps>\nend", "if <check> then\n<steps>\nelse\n<steps>\nend", "if <check> then <x> = <sum> end",
    "if n == 5 then <x> = number() end", "if n == 6 then <surprise> end", "if n == 6 then <surprise> end",
    "dump(<object>)", "for n = <small>, 3 do\n<steps>\nend", "for n = 2, 1, -0.5 do <x> = <sum> end",
    "for n = 1, 2.5 do <x> = <sum> end", "for n, z in ipairs { <sum>, <sum> } do\n<steps>\nend",
    "for _, z in pairs(<table>) do w = z end w = 1", "do local n = 0 while n < 3 do n = n + 1\n<steps>\nend end",
    "setmetatable(box, n % 2 == 0 and V or nil)",
    "local it = setmetatable({}, V) it.x = <sum> it.y = n it.<name> = 1 it.<name> = 2 it.<name> = 3",
  },
  rare = words "z hp id",
  key_of = { "n % 2 == 0 and 'x' or 'z'", "text:sub(n, n)", "n + 0.5" },
  surprise = {
    "<x> = anything()", "hook()", "disturb()", "locals()", "spoil()", "leaf = clamp", "V.__add = V.__sub",
    "other = container()", "V.scaled = function(a) return show(a) end",
    "math = setmetatable({ floor = math.abs }, { __index = math })",
    "V.__newindex = function(t, k, v) rawset(t, k, v) show(k) end", "text = 'yellow'", "it.x = objects()",
    "collectgarbage()", "getmetatable(V).__call = show", "V.__metatable = box",
  },
  steps = { "<step>", "<step>\n<step>", "<step>\n<step>\n<steps>" },
  twist = {
    "", "", "", "if a == 3 then a = 2.5 end", "if b == 4 then show(a) end", "if a == 5 then locals() end",
    "up = b or 1",
  },
  own = {
    "", "", "", "local function mine() z = z + 1 return w end", "local function mine() x, it = 0.5, other return y end",
  },
  -- Makes a function hot, and so has its busiest paths compiled while the others still leave to the interpreter.
  warm_up = { "", "", "for _ = 1, 4000 do end" },
  loop = {
    [[
run(function(x, y, ...)
local z, w, it, other, flag = <numeral>, 1, vec(1, 2), vec(0.5, <small>), false
<own> <warm_up>
for n = 1, 8 do
<steps>
<step>
end
show(x, y, z, w, ...) dump(it) dump(other)
end)]],
  },
  tight_program = {
    [[
local up, down, box, list, text, kept, fuel
local V = {}
V.__index = V
-- Vectors of vectors can double with each operation.
local function vec(x, y) fuel = fuel - 1 return fuel > 0 and setmetatable({ x = x, y = y }, V) or fuel() end
local function new(x) local self = setmetatable({}, V) self.id = x self.x = x self.y = 1 return self end
setmetatable(V, { __call = function(class, ...) return class.new(...) end })
V.new = vec
local function copy(a) assert(getmetatable(a) == V or a.x, 'no vector') return V(a.x, a.y) end
function V.__add(a, b) return vec(a.x + b.x, a.y + b.y) end
function V.__sub(a, b) local x = a.x - b.x if x > 2 then x = 0 end return vec(x, a.y - b.y) end
function V.__unm(a) return a * -1 end
function V.__mul(a, b) if type(a) == 'number' then return b:scaled(a) end return (a:scaled(b)) end
function V:scaled(k) return vec(self.x * k, self.y * k) end
function V.dot(a, b) return a.x * b.x + a.y * b.y end
local function clamp(a, b) if a < (b or 0) then return b or 0 elseif a > 9 then return 9 end return a end
local function leaf(a, b) <twist> return a <arithmetic> (b or 2) end
local function relay(a, b) <twist> return leaf(b, a) end
local function both(a, ...) if a == 4 then return end return a, 1.5, ... end
local function total(...) local sum = 0 for n = 1, select('#', ...) do sum = sum + select(n, ...) end return sum end
local function bump() down = down + 1 G = G + 1 return down end
local function poke(t, v) t.x = v end
local function mine() return 1 end
local function dump(t)
  local words = {}
  for k, v in next, t do words[#words + 1], words[#words + 2] = k, v end
  show(t, getmetatable(t) == V, table.unpack(words))
end
local function locals() for n = 1, 12 do show(debug.getlocal(2, n)) end show(debug.traceback()) end
local function spoil() debug.setlocal(2, 3, 0.25) end
local function failed(message) locals() return message end
local function run(body)
  for round = 1, 4 do
    up, down, G, H, box, list, text = 1, 0, 2, 0.5, { x = 1, y = 2.5, z = 3, hp = 4 }, { 1, 2, 3 }, 'hello world'
    kept, fuel = { x = 1, y = 2 }, 5000
    show(xpcall(body, failed, round < 3 and 1 or number(), round < 4 and 2.5 or number(), round))
    debug.sethook()
    show(up, down, G, H, {}) dump(box) dump(list) dump(kept)
  end
end
]] .. ("pcall(function() <loop> end)\n"):rep(6) .. "show 'finished'",
  },
}
for name, choices in pairs(TIGHT) do GRAMMAR[name] = choices end

local SLOT = "<([%l_]+)>"
local DEPTH_LIMIT = 7
-- The lists that can lead back to themselves. Past the depth limit only their first choice is taken, which does not.
local RECURSIVE = {}
for _, name in ipairs(words "number test value values call constructor block statement sum vector check step steps") do
  RECURSIVE[name] = true
end

---@class Choice
---@field name string the list that it was made from
---@field depth integer
---@field index integer
---@field inner Choice[] one for each `<name>` in its template

---@alias Roll fun(count: integer): integer a number from 1 to `count`

---@param name string
---@param depth integer
---@return integer
local function count_choices(name, depth) return depth > DEPTH_LIMIT and RECURSIVE[name] and 1 or #GRAMMAR[name] end

---@param roll Roll
---@param name string
---@param depth integer
---@param index? integer
---@return Choice
local function grow(roll, name, depth, index)
  local count = count_choices(name, depth)
  local choice = { name = name, depth = depth, index = index or count > 1 and roll(count) or 1, inner = {} }
  for inner in GRAMMAR[name][choice.index]:gmatch(SLOT) do
    choice.inner[#choice.inner + 1] = grow(roll, inner, depth + 1)
  end
  return choice
end

---@param choice Choice
---@param open Choice[] gets each choice that could have been another
---@return string
local function spell(choice, open)
  if count_choices(choice.name, choice.depth) > 1 then open[#open + 1] = choice end
  local slot = 0
  return (GRAMMAR[choice.name][choice.index]:gsub(SLOT, function()
    slot = slot + 1
    return spell(choice.inner[slot], open)
  end))
end

---@param roll Roll
---@param is_tight boolean
---@return string source
---@return fun(roll: Roll): string edit changes one choice, keeps all that is not part of it, and gives the new source
return function(roll, is_tight)
  local root, open = grow(roll, is_tight and "tight_program" or "program", 0), {}
  local function edit(roll_again)
    local old = open[roll_again(#open)]
    local count = count_choices(old.name, old.depth)
    local new = grow(roll_again, old.name, old.depth, (old.index + roll_again(count - 1) - 1) % count + 1)
    old.index, old.inner, open = new.index, new.inner, {}
    return spell(root, open)
  end
  return spell(root, open), edit
end
