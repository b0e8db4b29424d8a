# Fly at the first ring, dive to the rock bottom, and climb to the limit of the sky.
cart ../../carts/gravity.lua
seed 1
pin sound
reach diving   ball.zone == "water"
reach bottom   ball.zone == "rock"
reach surface  ball.zone == "air"
reach ceiling  ball.zone == "sky"
1 a
12 a up
30 a
snap 38 air
40 a down
snap 160 water
300 a left
snap 330 rock-bottom
331 up
snap 820 sky
