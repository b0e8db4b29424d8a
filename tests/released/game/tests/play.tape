# Also the input for the built carts.
cart ../main.lua
lib ../../lib
seed 7
pmem 1=5
pin trace sound
10 right
30 right a mouse=200,60
32 up menu=0
50 a
52 reset
60 left down
snap 45 walking
snap 80 after-reset
