-- Showing and comparing values: assert_eq and assert_near.

local fail, show_plain = ...

local ipairs, pairs, rawequal, tostring, type = ipairs, pairs, rawequal, tostring, type
local abs, sort = math.abs, table.sort

local function sorted_keys(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = key end
  sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    return (type(a) == "number" or type(a) == "string") and a < b
  end)
  return keys
end

local function is_name(key)
  return type(key) == "string" and key:find("^[%a_][%w_]*$") ~= nil
end

--- The cart's tables are only stand-ins here, so as much as will be shown is copied first.
local function copy(value, depth)
  if type(value) ~= "table" or depth == 2 then return value end
  local copied = {}
  for key, inside in pairs(value) do copied[key] = copy(inside, depth + 1) end
  return copied
end

local function show(value)
  return show_plain(copy(value, 0))
end

--- The path to the first place where two values differ, and what each has there; or nothing.
local function difference(actual, expected, tolerance, seen)
  if rawequal(actual, expected) then return end
  if type(actual) == "number" and type(expected) == "number" and abs(actual - expected + 0.0) <= tolerance then
    return
  end
  if type(actual) ~= "table" or type(expected) ~= "table" then return "", actual, expected end

  seen[actual] = seen[actual] or {}
  if seen[actual][expected] then return end
  seen[actual][expected] = true
  for _, side in ipairs { expected, actual } do
    for _, key in ipairs(sorted_keys(side)) do
      local path, a, e = difference(actual[key], expected[key], tolerance, seen)
      if path then return (is_name(key) and "." .. key or "[" .. show(key) .. "]") .. path, a, e end
    end
  end
end

local function compare(actual, expected, tolerance, message)
  local path, a, e = difference(actual, expected, tolerance, {})
  if not path then return end
  fail("%s%sexpected %s%s, got %s%s",
    message and tostring(message) .. ": " or "", path ~= "" and "at " .. path .. ": " or "",
    show(e), tolerance > 0 and " within " .. tolerance or "", show(a),
    path ~= "" and "\n  expected: " .. show(expected) .. "\n  actual:   " .. show(actual) or "")
end

function _ENV.assert_eq(actual, expected, message)
  compare(actual, expected, -1, message)
end

function _ENV.assert_near(actual, expected, tolerance, message)
  if type(tolerance) ~= "number" then fail("assert_near needs a tolerance, as in assert_near(x, 1.5, 0.01)") end
  compare(actual, expected, tolerance, message)
end

return show, sorted_keys
