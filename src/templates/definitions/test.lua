---@meta

-- What a test script sees, for lua-language-server. A cart has none of this.

---Declares a test. Its body runs later, and fails by raising an error.
---@param name string what the test shows
---@param body fun()
function test(name, body) end

---@class BootOptions
---@field seed? integer the seed of `math.random`, default 1
---@field epoch? integer what `tstamp()` gives in frame 1
---@field pmem? table<integer, integer> saved data by slot, from 0
---@field data? string a cart whose art and sound replace this cart's
---@field palette? string a palette, in place of the cart's
---@field tiles? string a sheet, in place of the cart's
---@field sprites? string a sheet, in place of the cart's
---@field flags? string sprite flags, in place of the cart's
---@field map? string a map, in place of the cart's; `map1` to `map7` fill the other banks, and so for all these
---@field sound? string effects and music, in place of the cart's
---@field font? string a sheet, in place of the system font
---@field lib? string|string[] more folders for `require` to search

---Starts a cart and plays its first frame.
---@param path string relative to the test's file
---@param options? BootOptions
---@return Game
function boot(path, options) end

---Fails unless the two are equal. Tables are compared by what they hold.
---@param actual any
---@param expected any
---@param message? string
function assert_eq(actual, expected, message) end

---Like `assert_eq`, but numbers may differ by the tolerance.
---@param actual any
---@param expected any
---@param tolerance number
---@param message? string
function assert_near(actual, expected, tolerance, message) end

---What is held, in the words of a tape, such as "right a", "key.space" or "mouse=120,68 mouse.left".
---@alias HeldInput string

---A running cart.
---@class Game
---@field vars table<string, any> the cart's globals and top-level locals, live: read, write or call them; `vars["bullets::list"]` picks one file's
---@field traces string[] what the cart has passed to `trace`
---@field frame integer how many frames have finished
---@field exited boolean whether the cart has called `exit`
local Game = {}

---Plays with nothing held.
---@param frames? integer default 1
function Game:run(frames) end

---Plays with something held.
---@param input HeldInput
---@param frames integer
function Game:hold(input, frames) end

---Holds for one frame, and lets go for another.
---@param input HeldInput
function Game:press(input) end

---Plays with something held until the condition is true, and fails if that takes too long.
---@param input HeldInput
---@param condition fun(): any
---@param limit? integer in frames, default 3600
---@return integer frames how many it took
function Game:hold_until(input, condition, limit) end

---Plays with nothing held until the condition is true, and fails if that takes too long.
---@param condition fun(): any
---@param limit? integer in frames, default 3600
---@return integer frames how many it took
function Game:run_until(condition, limit) end

---Plays a tape's input from the next frame on, by its frame numbers, to its end.
---@param tape string a path, relative to the test's file
---@param last_frame? integer stops after this frame
function Game:play(tape, last_frame) end

---Gives the text of a tape of the play so far.
---@param file? string a `.tape`, relative to the test's file, which `cartwheel test --bless` keeps equal to that text
---@return string
function Game:tape(file) end

---Compares the screen with the golden picture of this name. `cartwheel test --bless` writes it.
---@param name string
function Game:snap(name) end

---Reads a byte of the console's RAM.
---@param address integer
---@return integer
function Game:peek(address) end

---Writes a byte of the console's RAM.
---@param address integer
---@param value integer
function Game:poke(address, value) end
