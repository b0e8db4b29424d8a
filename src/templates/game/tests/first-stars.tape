# Each numbered line says what is held from that frame on.
cart ../main.lua

5 right
37 a             # hop for the first star
39               # wait to land
95 right
103 right a      # hop on to the ledge, for the second
105 right
134
frames 180

# What the play is for. Each must come true, in this order, and no bless changes that.
reach one-star   game.total - #game.stars >= 1
reach two-stars  game.total - #game.stars >= 2
always           game.frog.x > -8 and game.frog.x < 240   -- the frog stays on the screen

# The pictures to compare: frame 2, and the frame in which a goal is met.
snap 2 start
snap two-stars
