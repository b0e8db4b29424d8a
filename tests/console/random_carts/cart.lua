-- The cart round a random program. play.rs puts the oracle's stage and the program before it.

local stage, program = ...
local frame = 0
local lasting ---@type thread? a second play of the program, which stays suspended through restores and edits

---@param globals table the stage's tools
---@return thread
local function start_lasting(globals)
  local own, thread = setmetatable({}, { __index = globals }), nil
  function own.show(...)
    if coroutine.running() == thread and coroutine.isyieldable() then coroutine.yield() end
    return globals.show(...)
  end
  thread = coroutine.create(program(own))
  return thread
end

---@param globals table
---@return function
local function both_plays(globals)
  local play = program(globals)
  return function(...)
    if not lasting or coroutine.status(lasting) == "dead" then lasting = start_lasting(globals) end
    for _ = 1, 12 do globals.show(coroutine.resume(lasting)) end
    return play(...)
  end
end

function TIC()
  frame = frame + 1
  trace(stage(both_plays, frame))
end
