-- Moves the numbers in a table towards targets. The running tweens are a list.

---@type table<string, fun(progress: number): number>
local EASINGS = {
  linear = function(progress) return progress end,
  out = function(progress) return 1 - (1 - progress) ^ 2 end,
}

---@class Tween
---@field subject table
---@field frames integer
---@field elapsed integer
---@field targets table<string, number>
---@field starts? table<string, number> what the subject had at the first update
---@field easing fun(progress: number): number
local Tween = {}
Tween.__index = Tween

---@param name "linear"|"out"
---@return Tween
function Tween:ease(name)
  self.easing = EASINGS[name]
  return self
end

---@return boolean has_ended
function Tween:step()
  if not self.starts then
    self.starts = {}
    for key in pairs(self.targets) do self.starts[key] = self.subject[key] end
  end
  self.elapsed = self.elapsed + 1
  local share = self.easing(math.min(1, self.elapsed / self.frames))
  for key, start in pairs(self.starts) do self.subject[key] = start + (self.targets[key] - start) * share end
  return self.elapsed >= self.frames
end

---@class Tweens
---@field running Tween[]
local Tweens = {}
Tweens.__index = Tweens

---@return Tweens
function Tweens.new()
  return setmetatable({ running = {} }, Tweens)
end

---@param subject table
---@param frames integer
---@param targets table<string, number>
---@return Tween
function Tweens:to(subject, frames, targets)
  local tween = { subject = subject, frames = frames, elapsed = 0, targets = targets, easing = EASINGS.linear }
  table.insert(self.running, setmetatable(tween, Tween))
  return tween
end

function Tweens:update()
  for i = #self.running, 1, -1 do
    if self.running[i]:step() then table.remove(self.running, i) end
  end
end

return Tweens
