cart ../main.lua
lib ../../lib
seed 715628395
epoch 1798217632
window
keymap b=key.c y=none p2.up=key.i
frames 248
1 mouse=120,68
49 right key.right
67
69 a key.space
70
80 a key.z
81
92 p2.up key.i
93
107 mouse=158,62
112 mouse.left
113
125 scroll=0,1
126
snap 141 frame-141
159 a key.z
160
171 mouse=-8,-4
173 menu=0
200 reset
223 down key.down
236
snap 236 frame-236
