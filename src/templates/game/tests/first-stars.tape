# Each numbered line says what is held from that frame on.
cart ../main.lua

5 right
25 right a       # hop for the first star
27 right
36               # wait to land
66 a             # hop on to the ledge
68 right
108 a            # and up for the second star
110

snap 2 start
snap 116 two-stars
