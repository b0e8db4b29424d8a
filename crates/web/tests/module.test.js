// The module without a page. `.ci/web` runs this on the one that ships and on one built from today's sources, so
// either fails once it does something other than the native program does.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { gunzipSync } from "node:zlib";

import { Core, compileModule } from "../page/core.js";
import { POSITIONS, codeAt } from "../page/keys.js";
import { ROOT, TUTORIALS, build, casesIn, conformanceAndProbes, pictureDigest, runHeadless, scratch, tutorial } from "./native.js";

const SHIPPED = path.join(ROOT, "crates/web/module.wasm.gz");
const MODULES = { "the module that ships (`.ci/web-module` renews it)": SHIPPED };
if (process.env.FRESH_MODULE) MODULES["a fresh module"] = process.env.FRESH_MODULE;

const tutorials = TUTORIALS.map((name) => {
  const tape = path.join(ROOT, "tests/carts", `${name}.tape`);
  return { name, cart: build(tutorial(name), [], "game.tic"), tape, frames: 600 };
});
const cases = [...conformanceAndProbes(), ...casesIn(path.join(ROOT, "tools/benchmarks/carts")), ...tutorials];
const expected = cases.map((each) => runHeadless(each));

function open(module, { cart, tape }, more, listeners) {
  const [name, bytes] = [path.basename(cart), fs.readFileSync(cart)];
  const start = { file: name, name, cart: bytes, tape: tape ? fs.readFileSync(tape) : new Uint8Array(), ...more };
  return Core.open(module, start, listeners);
}

async function check(module, each) {
  const got = { digests: [], traced: "", hasFailed: false };
  const core = await open(module, each, {}, {
    digest: (line) => got.digests.push(line),
    trace: (text) => (got.traced += `${text}\n`),
    error: () => (got.hasFailed = true),
  });
  while (got.digests.length < each.frames && core.checkFrame());
  return got;
}

const LIVE = { live: { seed: 7, epoch: 1234, saved: [5] } };
const cartOf = (code) => ({ cart: scratch("main.lua", code) });

for (const [which, file] of Object.entries(MODULES)) {
  const module = await compileModule(fs.readFileSync(file));

  describe(which, () => {
    test("plays each case as the native program does", async () => {
      for (const [n, each] of cases.entries()) assert.deepEqual(await check(module, each), expected[n], each.name);
    });

    test("asks the page for a clock and an ear, and nothing else", () => {
      assert.deepEqual(WebAssembly.Module.imports(module).map(({ name }) => name).sort(), ["hear", "milliseconds"]);
    });

    test("names no folder of the machine that built it", () => {
      assert.doesNotMatch(gunzipSync(fs.readFileSync(file)).toString("latin1"), /\/(home|root|Users|tmp|\.cargo|registry)\//);
    });

    test("knows each key by the name that tapes give it", async () => {
      let tape;
      const core = await open(module, cartOf("function TIC() end"), { ...LIVE, isDev: true }, { tape: (text) => (tape = text) });
      for (const position of POSITIONS) {
        core.setKeys([codeAt(position)]);
        core.beat();
      }
      core.obey("keepTape");
      const renamed = { equal: "equals", bracketleft: "leftbracket", bracketright: "rightbracket", quote: "apostrophe",
        backquote: "grave", enter: "return", control: "ctrl", numpadadd: "numpadplus", numpadsubtract: "numpadminus",
        numpaddecimal: "numpadperiod" };
      const names = POSITIONS.map((position) => position.replace(/^(Key|Digit|Arrow)/, "").toLowerCase());
      assert.deepEqual(tape.match(/(?<=key\.)\w+/g), names.map((name) => renamed[name] ?? name));
    });

    test("keeps a play with a rewind, a reset and a menu pick in it as a tape that gives the same picture", async () => {
      const cart = cartOf(`-- menu: one two
        local x = math.random(100) + pmem(0) + tstamp() % 7
        function MENU(n) x = x + 20 * n end
        function TIC()
          local mx, my, left, _, _, _, wheel = mouse()
          x = x + (btn(3) and 1 or 0) + wheel
          pmem(1, pmem(1) + 1)
          circ(x, pmem(1), 4, left and 3 or 5) pix(mx, my, 12)
        end`);
      const heard = { entries: [] };
      const core = await open(module, cart, { ...LIVE, isDev: true }, {
        tape: (text) => (heard.tape = text),
        saved: (slots) => (heard.saved = slots),
        menuEntry: (entry) => heard.entries.push(entry),
      });
      const beats = (count) => Array.from({ length: count }, () => core.beat());
      const acts = [
        () => core.setButtons(1 << 3), () => core.obey("reset"), () => core.point([30, 40]), () => core.click(0, true),
        () => core.obey("holdBack"), () => core.obey("letGoBack"), () => core.addScroll(0, 3), () => core.obey("pick", 1),
      ];
      for (const act of acts) {
        act();
        beats(act === acts[4] ? 3 : 10);
      }
      const { frame } = core.look();
      core.obey("keepTape");
      assert.ok(frame > 40 && frame < 73, `frame ${frame}`);
      assert.deepEqual([heard.entries, heard.saved.slice(0, 2)], [["one", "two"], [5, frame]]);
      const { digests } = runHeadless({ ...cart, tape: scratch("play.tape", heard.tape), frames: frame });
      assert.equal(pictureDigest(core.picture()), digests.at(-1).split(" ")[1]);
    });

    test("has the stack for all that Lua allows", async () => {
      const deep = {
        pcall: "local function f() return pcall(f) end trace(select(-1, f()))",
        gsub: "local function f() return (('x'):gsub('x', f)) end trace(select(2, pcall(f)))",
        coroutines: "local function f() return coroutine.wrap(f)() end trace(#select(2, pcall(f)))",
        calls: "local function f() return 1 + f() end trace(select(2, pcall(f)))",
        parser: "trace(select(2, load('return ' .. ('('):rep(300) .. '1' .. (')'):rep(300), 'x')))",
        pattern: "trace(select(2, pcall(string.match, ('a'):rep(300), ('a?'):rep(300))))",
        remap: "local function f() map(0, 0, 1, 1, 0, 0, -1, 1, f) end trace(select(2, pcall(f)))",
      };
      for (const [name, code] of Object.entries(deep)) {
        const each = { ...cartOf(`function TIC() ${code} end`), frames: 2 };
        assert.deepEqual(await check(module, each), runHeadless(each), name);
      }
    });
  });
}
