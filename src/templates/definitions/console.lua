---@meta

-- The console's functions, and the callbacks that a cart may define, for lua-language-server.
-- A default applies only to an argument that is left out: an explicit nil counts as 0 or false.

---@alias Colour number 0 to 15
---@alias ColourKey number|number[] the colour or colours that are not drawn; -1 for none

---@alias Flip number
---| 0 # as it is
---| 1 # left to right
---| 2 # top to bottom
---| 3 # both

---@alias ButtonId integer Player 2 has 8 to 15, and so on up to 31.
---| 0 # up
---| 1 # down
---| 2 # left
---| 3 # right
---| 4 # A (the Z key)
---| 5 # B (the X key)
---| 6 # X (the A key)
---| 7 # Y (the S key)

---1-26 A to Z, 27-36 the digits 0 to 9, 48 space, 49 tab, 50 return, 51 backspace, 58-61 up, down, left and right,
---63 ctrl, 64 shift, 65 alt, 66 escape, 67-78 F1 to F12, 79-88 the keypad's digits.
---@alias KeyCode integer

-- Callbacks

---Runs once, after the cart's top level and before the first `TIC`.
---@type fun()?
BOOT = nil

---Runs every frame, 60 times a second. Every cart must define it.
---@type fun()
TIC = nil

---Runs after `TIC`, and draws on video bank 1, which is cleared first.
---@type fun()?
OVR = nil

---Runs before each row of the picture, 0 to 143, border included. Change the palette or the screen's offset here.
---@type fun(row: integer)?
BDR = nil

---Like `BDR`, for the rows of the screen, 0 to 135.
---@type fun(row: integer)?
SCN = nil

---Runs when the player picks one of the labels in the `-- menu:` tag, which count from 0.
---@type fun(index: integer)?
MENU = nil

-- Drawing

---Fills the screen, or the clip rectangle.
---@param colour? Colour default 0
function cls(colour) end

---Limits all drawing to a rectangle. With no arguments, lifts the limit.
---@param x number
---@param y number
---@param width number
---@param height number
---@overload fun()
function clip(x, y, width, height) end

---Paints a pixel. Without a colour, reads it.
---@param x number
---@param y number
---@param colour Colour
---@overload fun(x: number, y: number): integer
function pix(x, y, colour) end

---Draws a line.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param colour Colour
function line(x1, y1, x2, y2, colour) end

---Draws a filled rectangle.
---@param x number
---@param y number
---@param width number
---@param height number
---@param colour Colour
function rect(x, y, width, height, colour) end

---Draws the outline of a rectangle.
---@param x number
---@param y number
---@param width number
---@param height number
---@param colour Colour
function rectb(x, y, width, height, colour) end

---Draws a filled circle around x, y.
---@param x number
---@param y number
---@param radius number
---@param colour Colour
function circ(x, y, radius, colour) end

---Draws the outline of a circle around x, y.
---@param x number
---@param y number
---@param radius number
---@param colour Colour
function circb(x, y, radius, colour) end

---Draws a filled ellipse around x, y.
---@param x number
---@param y number
---@param radius_x number
---@param radius_y number
---@param colour Colour
function elli(x, y, radius_x, radius_y, colour) end

---Draws the outline of an ellipse around x, y.
---@param x number
---@param y number
---@param radius_x number
---@param radius_y number
---@param colour Colour
function ellib(x, y, radius_x, radius_y, colour) end

---Draws a filled triangle.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param x3 number
---@param y3 number
---@param colour Colour
function tri(x1, y1, x2, y2, x3, y3, colour) end

---Draws the outline of a triangle.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param x3 number
---@param y3 number
---@param colour Colour
function trib(x1, y1, x2, y2, x3, y3, colour) end

---Draws a textured triangle. u and v are in pixels of the source. With all three z above 0 it is drawn in
---perspective, and tested against the depth buffer, which `cls` clears.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param x3 number
---@param y3 number
---@param u1 number
---@param v1 number
---@param u2 number
---@param v2 number
---@param u3 number
---@param v3 number
---@param source? integer|boolean 0 the sheet (default), 1 the map, 2 the other video bank
---@param key? ColourKey
---@param z1? number
---@param z2? number
---@param z3? number
function ttri(x1, y1, x2, y2, x3, y3, u1, v1, u2, v2, u3, v3, source, key, z1, z2, z3) end

---The older textured triangle, without perspective. Prefer `ttri`.
---@param x1 number
---@param y1 number
---@param x2 number
---@param y2 number
---@param x3 number
---@param y3 number
---@param u1 number
---@param v1 number
---@param u2 number
---@param v2 number
---@param u3 number
---@param v3 number
---@param from_map? boolean
---@param key? ColourKey
function textri(x1, y1, x2, y2, x3, y3, u1, v1, u2, v2, u3, v3, from_map, key) end

---Flood-fills from x, y: over pixels of the same colour, or up to those of the `wall` colour.
---@param x number
---@param y number
---@param colour Colour
---@param wall? Colour
function paint(x, y, colour, wall) end

---Draws a sprite of 8x8 pixels, or a block of them.
---@param id number 0 to 255 are the tiles, 256 to 511 the sprites
---@param x? number
---@param y? number
---@param key? ColourKey
---@param scale? number default 1
---@param flip? Flip
---@param rotate? number quarter turns clockwise
---@param width? number in sprites, default 1
---@param height? number in sprites; give both or neither
function spr(id, x, y, key, scale, flip, rotate, width, height) end

---Draws text in the system font. To write to the terminal, use `trace`.
---@param text any
---@param x? number
---@param y? number
---@param colour? Colour default 15
---@param fixed? boolean every character is equally wide
---@param scale? number default 1
---@param small? boolean use the small face
---@return integer width in pixels
function print(text, x, y, colour, fixed, scale, small) end

---Draws text with sprites for letters: the character with code n is sprite 256 + n.
---@param text any
---@param x? number
---@param y? number
---@param key? Colour the colour that is not drawn, default 0
---@param width? number of a character, default 8
---@param height? number of a line, default 8
---@param fixed? boolean every character is equally wide
---@param scale? number default 1
---@param alt? boolean use the sprites 128 further on
---@return integer width in pixels
function font(text, x, y, key, width, height, fixed, scale, alt) end

---Selects the video bank that drawing goes to. Bank 1 lies over bank 0, and has a palette of its own.
---@param bank? integer 0 or 1; leave it out to ask
---@return integer previous
function vbank(bank) end

-- The map and flags

---Draws a part of the map, which is 240x136 cells.
---@param x? number the first column, default 0
---@param y? number the first row
---@param width? number in cells, default 30
---@param height? number in cells, default 17
---@param screen_x? number
---@param screen_y? number
---@param key? ColourKey
---@param scale? number default 1
---@param remap? fun(tile: integer, x: integer, y: integer): number, Flip?, number? gives tile, flip, rotation
function map(x, y, width, height, screen_x, screen_y, key, scale, remap) end

---Reads a cell of the map. Outside the map it gives 0.
---@param x number
---@param y number
---@return integer tile
---@nodiscard
function mget(x, y) end

---Writes a cell of the map.
---@param x number
---@param y number
---@param tile number 0 to 255
function mset(x, y, tile) end

---Reads one of a sprite's flags.
---@param id number 0 to 511
---@param flag number 0 to 7
---@return boolean
---@nodiscard
function fget(id, flag) end

---Sets or clears one of a sprite's flags.
---@param id number 0 to 511
---@param flag number 0 to 7
---@param on boolean
function fset(id, flag, on) end

-- Input

---Whether a button is down. With no argument, a bit for each button.
---@param id ButtonId
---@return boolean
---@overload fun(): integer
---@nodiscard
function btn(id) end

---Whether a button went down in this frame. With no argument, a bit for each button.
---@param id ButtonId
---@param hold? integer frames before it starts to repeat
---@param period? integer frames between repeats; give both or neither
---@return boolean
---@overload fun(): integer
---@nodiscard
function btnp(id, hold, period) end

---Whether a key is down. With no argument, whether any is.
---@param code? KeyCode
---@return boolean
---@nodiscard
function key(code) end

---Whether a key went down in this frame. With no argument, whether any did.
---@param code? KeyCode
---@param hold? integer frames before it starts to repeat
---@param period? integer frames between repeats; give both or neither
---@return boolean
---@nodiscard
function keyp(code, hold, period) end

---The pointer's position on the screen, its buttons, and how far the wheel moved.
---@return integer x, integer y
---@return boolean left, boolean middle, boolean right
---@return integer wheel_x, integer wheel_y
---@nodiscard
function mouse() end

-- Sound

---Plays a sound effect.
---@param id number 0 to 63; -1 stops the channel
---@param note? integer|string 0 to 95, or a name such as "C#4" or "A-5"; default the effect's own
---@param duration? number in frames; default -1, without end
---@param channel? number 0 (default) to 3
---@param volume? number 0 to 15 (default)
---@param speed? number -4 to 3; default the effect's own
function sfx(id, note, duration, channel, volume, speed) end

---Plays a track. With no arguments, stops the music.
---@param track? number 0 to 7
---@param block? number where to start, 0 to 15
---@param row? number where to start, 0 to 63
---@param loop? boolean default true
---@param sustain? boolean notes carry on from one block to the next
---@param tempo? number default -1, the track's own
---@param speed? number default -1, the track's own
function music(track, block, row, loop, sustain, tempo, speed) end

---The level of captured sound in a band of frequencies. Cartwheel captures none, so it is 0.
---@param first number
---@param last? number
---@return number
function fft(first, last) end

---Like `fft`, smoothed over time.
---@param first number
---@param last? number
---@return number
function ffts(first, last) end

-- Memory

---Reads RAM as an array of cells.
---@param address number in cells
---@param bits? integer the width of a cell: 1, 2, 4 or 8 (default)
---@return integer
---@nodiscard
function peek(address, bits) end

---Writes RAM as an array of cells.
---@param address number in cells
---@param value number
---@param bits? integer the width of a cell: 1, 2, 4 or 8 (default)
function poke(address, value, bits) end

---Reads one bit.
---@param address number in bits
---@return integer
---@nodiscard
function peek1(address) end

---Writes one bit.
---@param address number in bits
---@param value number
function poke1(address, value) end

---Reads two bits.
---@param address number in pairs of bits
---@return integer
---@nodiscard
function peek2(address) end

---Writes two bits.
---@param address number in pairs of bits
---@param value number
function poke2(address, value) end

---Reads half a byte.
---@param address number in half bytes
---@return integer
---@nodiscard
function peek4(address) end

---Writes half a byte.
---@param address number in half bytes
---@param value number
function poke4(address, value) end

---Copies bytes within RAM. The two ranges may overlap.
---@param to number
---@param from number
---@param size number
function memcpy(to, from, size) end

---Fills bytes of RAM.
---@param to number
---@param value number
---@param size number
function memset(to, value, size) end

---Reads, and with a value writes, one of 256 numbers that last from one run to the next.
---@param index integer 0 to 255
---@param value? integer 32 bits
---@return integer previous
function pmem(index, value) end

---Copies sections from one of the cart's banks to RAM. Each moves at most once a frame. The mask adds up 1 tiles, 2
---sprites, 4 map, 8 effects, 16 music, 32 palettes, 64 flags and 128 screen.
---@param mask? integer default 0, everything
---@param bank? integer 0 (default) to 7
---@param to_cart? boolean copy from RAM to the bank instead
function sync(mask, bank, to_cart) end

-- The system

---Writes a line to the terminal.
---@param value any
---@param colour? Colour used only by TIC-80
function trace(value, colour) end

---Milliseconds since the cart started.
---@return number
---@nodiscard
function time() end

---Whole seconds of Unix time.
---@return number
---@nodiscard
function tstamp() end

---Ends the run once this frame is complete.
function exit() end

---Starts the cart anew in the next frame.
function reset() end
