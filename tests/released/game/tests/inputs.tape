# Every input word, with the default settings.
cart ../main.lua
lib ../../lib
pin trace sound
2 up
4 down
6 left
8 right
10 a
12 b
14 x
16 y
18 p1.down p2.left p3.right p4.a
20 p1.left p2.right p3.a p4.b
22 p1.right p2.a p3.b p4.x
24 p1.a p2.b p3.x p4.y
26 p1.b p2.x p3.y p4.up
28 p1.x p2.y p3.up p4.down
30 p1.y p2.up p3.down p4.left
32 p1.up p2.down p3.left p4.right
34 key.a key.b key.c key.d
36 key.e key.f key.g key.h
38 key.i key.j key.k key.l
40 key.m key.n key.o key.p
42 key.q key.r key.s key.t
44 key.u key.v key.w key.x
46 key.y key.z key.0 key.1
48 key.2 key.3 key.4 key.5
50 key.6 key.7 key.8 key.9
52 key.f1 key.f2 key.f3 key.f4
54 key.f5 key.f6 key.f7 key.f8
56 key.f9 key.f10 key.f11 key.f12
58 key.numpad0 key.numpad1 key.numpad2 key.numpad3
60 key.numpad4 key.numpad5 key.numpad6 key.numpad7
62 key.numpad8 key.numpad9 key.minus key.equals
64 key.leftbracket key.rightbracket key.backslash key.semicolon
66 key.apostrophe key.grave key.comma key.period
68 key.slash key.space key.tab key.return
70 key.backspace key.delete key.insert key.pageup
72 key.pagedown key.home key.end key.up
74 key.down key.left key.right key.capslock
76 key.ctrl key.shift key.alt key.escape
78 key.numpadplus key.numpadminus key.numpadmultiply key.numpaddivide
80 key.numpadenter key.numpadperiod
82 key.1 key.2 key.3 key.4 key.5
84 mouse=120,68
86 mouse.left
88 mouse.middle mouse=-4,139
90 mouse.right mouse=200,50
92 scroll=1,-2
94 menu=0
96
98 menu=1
100 reset
102 right a
104
snap 94 rain
snap 114 after-reset
