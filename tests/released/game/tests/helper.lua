return { start = { x = 20, y = 90 } }
