-- Showing and comparing values: assert_eq and assert_near.

local fail = ...

local ipairs, pairs, rawequal, tonumber, tostring, type = ipairs, pairs, rawequal, tonumber, tostring, type
local abs, concat, sort = math.abs, table.concat, table.sort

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

local function show(value, depth)
  if type(value) == "string" then
    return (("%q"):format(#value > 200 and value:sub(1, 200) .. "..." or value):gsub("\\\n", "\\n"))
  elseif type(value) == "number" and tonumber(tostring(value)) ~= value then
    return ("%.17g"):format(value) -- or 0.1 + 0.2 would look like 0.3
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif depth == 2 then
    return "{...}"
  end
  local parts = {}
  for i, key in ipairs(sorted_keys(value)) do
    if i > 12 then
      parts[i] = "..."
      break
    end
    local label = key == i and "" or (is_name(key) and key or "[" .. show(key, 2) .. "]") .. " = "
    parts[i] = label .. show(value[key], (depth or 0) + 1)
  end
  return "{" .. concat(parts, ", ") .. "}"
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
      if path then return (is_name(key) and "." .. key or "[" .. show(key, 2) .. "]") .. path, a, e end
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
