# Every setting.
cart ../main.lua
tiles "../../other art/tiles.png"
sprites ../../other art/sprites.png   # a path may hold spaces
map ../../other art/level.tmx
font ../art/font.png
lib ../../more-lib
lib ../../lib
seed 4000000000
epoch 1234567890
pmem 0=41 1=15 7=-1
window
keymap a=key.space b=none p2.up=key.i
timeout 30.5
memory 64
frames 90
pin trace
pin sound
3 left
40 key.space
44 key.z key.x
48 key.i key.space
52
snap 1 first
snap 70 last
