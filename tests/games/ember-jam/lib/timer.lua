-- Calls functions after a number of frames. The pending calls are a set, keyed by their handles.

---@class TimerHandle
---@field elapsed integer frames since it was set, or since it last fired
---@field limit integer
---@field repeats boolean
---@field action fun()

---@class Timer
---@field handles table<TimerHandle, true>
local Timer = {}
Timer.__index = Timer

---@return Timer
function Timer.new()
  return setmetatable({ handles = {} }, Timer)
end

---@param frames integer
---@param action fun()
---@return TimerHandle
function Timer:after(frames, action)
  local handle = { elapsed = 0, limit = frames, repeats = false, action = action }
  self.handles[handle] = true
  return handle
end

---@param frames integer
---@param action fun()
---@return TimerHandle
function Timer:every(frames, action)
  local handle = self:after(frames, action)
  handle.repeats = true
  return handle
end

---@param handle TimerHandle
function Timer:cancel(handle)
  self.handles[handle] = nil
end

function Timer:update()
  -- An action may set a timer, and a table must not gain keys while it is traversed.
  local due = {}
  for handle in pairs(self.handles) do
    handle.elapsed = handle.elapsed + 1
    if handle.elapsed >= handle.limit then due[#due + 1] = handle end
  end
  for _, handle in ipairs(due) do
    handle.elapsed = 0
    if not handle.repeats then self:cancel(handle) end
    handle.action()
  end
end

return Timer
