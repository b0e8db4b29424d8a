# Watch each of the three experiments.
cart ../../carts/simulation.lua
seed 1
pin sound
snap 190 falling
snap 240 landed
241 right
242
snap 1340 orbits
1341 right
1342
snap 1465 crash
