# Take the first coin, bump into the river, and let the time run out.
cart ../../carts/collision.lua
seed 1
pin sound
snap 1 start
2 right
snap 32 coin-taken
60
snap 1900 time-up
