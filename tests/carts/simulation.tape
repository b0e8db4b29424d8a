# Watch each of the three experiments.
cart ../../carts/simulation.lua
seed 1
pin sound
reach ground  state.balls[3].landed
reach orbit   EXPERIMENTS[chosen].name == "Orbit"
reach impact  state.wagons[1].force.x ~= 0
always        math.abs(state.wagons[1].force.x + state.wagons[2].force.x) < 1e-6   -- Newton's third law
snap 190 falling
snap 240 landed
241 right
242
snap 1340 orbits
1341 right
1342
snap 1465 crash
