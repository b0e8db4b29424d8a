# The game can be won. `cartwheel solve` found this input, and after an edit `cartwheel test --repair` finds it anew.
cart ../main.lua
reach every-star  #game.stars == 0

2 right
22 right a
32
51 right
71 left a
79 left
83
93 right
103
112 a
114 right
204 right a
239 left
294 left a
315 left
323 right a
331 right
359 right a
361
365 left
366
367 right
388 right a
396
426 left
436 left a
485 left
489 left a
522 left
536 left a
frames 563
