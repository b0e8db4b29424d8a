package.path = "lib/?.lua;" .. package.path
package.preload["own"] = function() return require [[own]] end
-- <3
local text = [==[
-- <TILES>
-- script: moon ]] ]==] .. "\z
-- <MAP>" --[[
  --<SFX1>
]]
return pcall(require, "a"), xpcall(require, print, "b"), require("c." .. text), require(("d%d"):format(1))
