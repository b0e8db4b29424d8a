# Leave the title, find the second room with arrows and vi keys, strike its gargoyle, and go back to the title.
cart ../../carts/roguelike.lua
seed 1
pin sound
reach playing  screen == "game"
reach strike   game.message:find("You hit the gargoyle")
reach back     screen == "title"
always         not game.player.dead
snap 1 title
2 key.return
3 right
40 key.k
100 key.l
170
snap 174 second-room
180 right
181
190 right
191
200 down
201
snap 215 fight
220 key.escape
221
snap 230 paused
