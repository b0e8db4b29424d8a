-- luacheck's settings: Lua 5.3 as the console has it, and the globals of carts, tests and the Defold adapter.

stds.console = {
  read_globals = {
    "btn", "btnp", "circ", "circb", "clip", "cls", "elli", "ellib", "exit", "fft", "ffts", "fget", "font", "fset",
    "key", "keyp", "line", "map", "memcpy", "memset", "mget", "mouse", "mset", "music", "paint", "peek", "peek1",
    "peek2", "peek4", "pix", "pmem", "poke", "poke1", "poke2", "poke4", "print", "rect", "rectb", "reset", "sfx",
    "spr", "sync", "textri", "time", "trace", "tri", "trib", "tstamp", "ttri", "vbank",
  },
  globals = { "BOOT", "TIC", "OVR", "BDR", "SCN", "MENU" },
}

std = "lua53+console"
not_globals = { "io", "os", "utf8" }
max_line_length = 120
max_comment_line_length = false -- a cart's data rows are comments

-- These probe the console's corners on purpose.
exclude_files = {
  "tests/conformance", "tests/probes", "tools/benchmarks/carts", "target", "tools/fuzz", "**/node_modules",
}
-- Games are test data, and stay as their authors left them.
table.insert(exclude_files, "tests/games/ember")
-- These can never be edited.
table.insert(exclude_files, "tests/released")

files["crates/runtime/src/cart/libraries/defold.lua"] = { globals = { "go", "hash", "msg", "print", "vmath" } }
files["crates/runtime/src/cart/libraries/cartwheel/flips.lua"] = { globals = { "map", "mset", "sync" } }
files["src/templates/definitions"] = { allow_defined_top = true, unused_args = false, ignore = { "12", "13", "241" } }
files["src/templates/definitions/language.lua"] = { globals = { "math" } }
files["**/*_test.lua"] = { read_globals = { "assert_eq", "assert_near", "boot", "test" } }
