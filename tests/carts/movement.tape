# Fly a curve under acceleration, then follow the mouse into a corner and bounce.
cart ../../carts/movement.lua
seed 1
pin sound
reach mouse-stage  stage == 6
reach ring         rings == 1
reach wall         ship.bounced
always             stage < 4 or vmath.length(ship.velocity) < TOP_SPEED + 0.001
1 a
2
3 a
4 left
40 right
70 right up
snap 100 acceleration
101 a
102
103 a
104
105 a
106 mouse=225,10 mouse.left
snap 298 bounce
