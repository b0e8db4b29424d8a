# Take the first coin, bump into the river, and let the time run out.
cart ../../carts/collision.lua
seed 1
pin sound
2 right
60
frames 1900

reach coin-taken  score == 1
reach river       is_obstacle(player.x + 1, player.y)
reach time-up     over
always            not is_obstacle(player.x, player.y)

snap 1 start
snap coin-taken
snap time-up
