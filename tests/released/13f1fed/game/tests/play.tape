cart ../main.lua
frames 1100
pin trace
pin sound
snap 120 later
