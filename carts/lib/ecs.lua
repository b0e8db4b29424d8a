-- Entities, components and systems.
--
--   local world = ecs.world()
--   world:spawn { position = { x = 1, y = 1 }, movement = true }
--   world:add_system(0, function()
--     for entity in world:each("position", "movement") do entity.position.x = entity.position.x + 1 end
--   end)
--   world:run()
--
-- An entity is a table and its components are its fields, so assigning adds one and nil removes it.
-- A flag is a component with nothing to say but `true`.

local ecs = {}

---@alias Entity table<string, any>

---@class World
---@field entities Entity[] oldest first
---@field systems {priority: number, run: fun(world: World)}[] in the order in which they run
local World = {}
World.__index = World

---@return World
function ecs.world()
  return setmetatable({ entities = {}, systems = {} }, World)
end

---@param entity Entity
---@param ... string names of components
---@return boolean
function ecs.has(entity, ...)
  for i = 1, select("#", ...) do
    if not entity[select(i, ...)] then return false end
  end
  return true
end

---@param entity Entity
---@return Entity entity the same one
function World:spawn(entity)
  table.insert(self.entities, entity)
  return entity
end

---Takes an entity out of the world. That is safe in the middle of `each`, which will then pass it over.
---@param entity Entity
function World:remove(entity)
  for i, other in ipairs(self.entities) do
    if other == entity then
      table.remove(self.entities, i)
      return
    end
  end
end

---@param entity Entity
---@return boolean
function World:contains(entity)
  for _, other in ipairs(self.entities) do
    if other == entity then return true end
  end
  return false
end

---Iterates over the entities that have all of these components, oldest first.
---@param ... string names of components
---@return fun(): Entity?
function World:each(...)
  local names, waiting, i = { ... }, table.move(self.entities, 1, #self.entities, 1, {}), 0
  return function()
    while i < #waiting do
      i = i + 1
      if ecs.has(waiting[i], table.unpack(names)) and self:contains(waiting[i]) then return waiting[i] end
    end
  end
end

---Systems with lower priorities run first; those with equal ones, in the order in which they were added.
---@param priority number
---@param run fun(world: World)
function World:add_system(priority, run)
  local place = #self.systems + 1
  while place > 1 and self.systems[place - 1].priority > priority do
    place = place - 1
  end
  table.insert(self.systems, place, { priority = priority, run = run })
end

---Runs every system once.
function World:run()
  for _, system in ipairs(self.systems) do
    system.run(self)
  end
end

return ecs
