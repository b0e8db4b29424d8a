local hud = {}

function hud.draw(score, player)
  local width = print(("SCORE %d  BEST %d  BOOTS %d"):format(score, pmem(1), pmem(0)), 4, 4, 12)
  rect(4, 11, width, 1, 3)
  print(("%d ms at %d"):format(time() // 1, tstamp()), 4, 15, 13, true)
  print(tostring(player) .. " " .. tostring(hud.draw), 4, 25, 10, false, 1, true)
end

return hud
