import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

import { CARTWHEEL, Editor } from "./client.mjs";

const GAME = {
  "main.lua": `local rules = require "rules"
local hero = { hp = 10, x = 0 }
local t = 0

local function walk(step)
  local to = hero.x + step
  hero.x = to
  return to
end

function TIC()
  t = t + 1
  local x = walk(1)
  if t == 40 or t == 100 then rules.hurt(hero, 3) end
  cls(x % 16)
  trace("frame " .. t)
end
`,
  "rules.lua": `local rules = {}
local function roll(most)
  return most
end
function rules.hurt(who, most)
  who.hp = who.hp - roll(most)
  who.hurt = true
end
return rules
`,
};

test("break on a condition, set a local, step every way, and run back to the line that last changed a field", async (t) => {
  const editor = await Editor.open(t, GAME);
  await editor.breakAt("main.lua", { at: "hero.x = to", condition: "to == 600" });
  const stop = await editor.stopAfter(() => editor.begin());
  assert.deepEqual([stop.reason, stop.names, stop.description], ["breakpoint", ["walk", "TIC"], "Frame 600: breakpoint"]);
  assert.deepEqual(await editor.listing("Locals"), ["step = 1", "to = 600"]);

  const set = await editor.setVariableRequest({ variablesReference: await editor.reference("Locals"), name: "to", value: "to + step * 5" });
  assert.equal(set.body.value, "605");
  assert.equal(await editor.where("next"), "return to");
  assert.equal(await editor.value("hero.x"), "605");
  assert.match(await editor.where("stepOut"), /^if t == 40/);
  assert.equal(await editor.value("x"), "605");
  assert.equal(await editor.where("stepBack"), "local x = walk(1)");
  assert.equal(await editor.value("hero.x"), "599");
  assert.equal(await editor.where("stepIn"), "local to = hero.x + step");

  await editor.breakAt("main.lua");
  await editor.watchData("hp", "Upvalues", "hero");
  const change = await editor.stopAfter("reverseContinue");
  assert.deepEqual([change.reason, change.where, change.names], ["data breakpoint", "who.hp = who.hp - roll(most)", ["rules.hurt", "TIC"]]);
  assert.equal(change.description, "Frame 100: hp changes from 7 to 4");
  assert.equal(await editor.value("who.hp"), "7");
  assert.equal((await editor.stopAfter("reverseContinue")).description, "Frame 40: hp changes from 10 to 7");
  const forward = await editor.stopAfter("continue");
  assert.deepEqual([forward.where, await editor.value("who.hp, main::t")], ["who.hp = who.hp - roll(most)", "7, 40"]);
  assert.equal(await editor.where("next"), "who.hurt = true");
  await editor.stopAfter("reverseContinue");
  const start = await editor.stopAfter("reverseContinue");
  assert.deepEqual([start.reason, start.where], ["entry", 'local rules = require "rules"']);
});

test("steps cross frames both ways, and each trace comes as its line runs", async (t) => {
  const editor = await Editor.open(t, GAME);
  await editor.breakAt("main.lua", { at: "trace(", hitCondition: "2" });
  await editor.stopAfter(() => editor.begin());
  assert.equal(editor.output, "frame 1\n");
  const way = [];
  for (const step of ["next", "next", "next", "stepBack", "stepBack", "stepBack", "stepBack"]) {
    way.push(`${await editor.where(step)} ${await editor.value("t")}`);
  }
  const traces = 'trace("frame " .. t) 2';
  assert.deepEqual(way, ["end 2", "t = t + 1 2", "local x = walk(1) 3", "t = t + 1 2", "end 2", traces, "cls(x % 16) 2"]);
  assert.equal(editor.output, "frame 1\nframe 2\n");
});

test("log points and hit counts stop nothing, and leave the digests alone", async (t) => {
  const editor = await Editor.open(t, GAME);
  await editor.breakAt("main.lua", { at: "cls(", hitCondition: "% 50", logMessage: "{'at'} {t}: {hero} {math.random(1)} {nope.x}" });
  const args = ["--headless", "--frames", "100", "--digest"];
  assert.equal(await editor.exitCodeAfter(() => editor.begin([...args, "debugged"])), 0);
  const logged = editor.output.split("\n").filter((line) => line.startsWith("at"));
  const failure = "(attempt to index a nil value (global 'nope'))";
  assert.deepEqual(logged, [`at 50: {hp = 7, hurt = true, x = 50} 1 ${failure}`, `at 100: {hp = 4, hurt = true, x = 100} 1 ${failure}`]);
  execFileSync(CARTWHEEL, ["main.lua", ...args, "plain"], { cwd: editor.folder });
  assert.deepEqual(fs.readFileSync(editor.path("debugged")), fs.readFileSync(editor.path("plain")));
});

test("breakpoints work in BOOT, included files, coroutines and row callbacks, beside the cart's own hook", async (t) => {
  const editor = await Editor.open(t, {
    "part.lua": "-- a part\nfunction from_part()\n  return 'part'\nend\n",
    "main.lua": `include "part"
hooked = 0 function hook() hooked = hooked + 1 end
function BOOT()
  debug.sethook(hook, "l")
end
local count = coroutine.wrap(function()
  for n = 1, 9 do
    coroutine.yield(n)
  end
end)
function TIC()
  from_part() count() trace(hooked)
end
function SCN(row)
  poke(0x3FC0, row)
end`,
  });
  const [heading] = await editor.breakAt("main.lua", "function BOOT", "yield", { at: "poke", condition: "row == 77" });
  assert.equal(heading.line, 4);
  await editor.breakAt("part.lua", "-- a part");
  const args = ["--headless", "--frames", "2"];
  const stops = [await editor.stopAfter(() => editor.begin(args))];
  while (stops.length < 4) stops.push(await editor.stopAfter("continue"));
  assert.deepEqual(stops.map(({ names, stack }) => `${names} ${stack[0].source.name}:${stack[0].line}`), [
    "BOOT main.lua:4", "from_part,TIC part.lua:3", "function,TIC main.lua:8", "SCN main.lua:15",
  ]);
  assert.deepEqual(await editor.listing("Top-level locals"), ["count = function"]);
  await Promise.all([editor.breakAt("main.lua"), editor.breakAt("part.lua")]);
  await editor.exitCodeAfter(() => editor.continueRequest({ threadId: 1 }));
  assert.equal(editor.output, execFileSync(CARTWHEEL, ["main.lua", ...args], { cwd: editor.folder, encoding: "utf8" }));
});

test("an error stops with its locals, even in a coroutine, and can be stepped back from and mended", async (t) => {
  const editor = await Editor.open(t, {
    "main.lua": `local run = coroutine.wrap(function()
  local ship = { x = 1 }
  coroutine.yield()
  local target = ship.target
  trace(target.x)
  while true do coroutine.yield() end
end)
function TIC() run() end`,
  });
  const stop = await editor.stopAfter(() => editor.begin(["--headless", "--frames", "3"]));
  assert.deepEqual([stop.reason, stop.where, stop.text], ["exception", "trace(target.x)", "attempt to index a nil value (local 'target')"]);
  assert.deepEqual(await editor.listing("Locals"), ["ship = {x = 1}", "target = nil"]);
  await assert.rejects(editor.value("target = ship"), /step back/);
  assert.equal(await editor.where("stepBack"), "trace(target.x)");
  await editor.value("target = ship");
  assert.equal(await editor.exitCodeAfter(() => editor.continueRequest({ threadId: 1 })), 0);
  assert.equal(editor.output, "1\n");
});

test("going on from an error ends the run with it, and so does a cart that does not compile", async (t) => {
  for (const code of ["function TIC()\n  trace('once') error('boom')\nend", "\nx = = 'boom'"]) {
    const editor = await Editor.open(t, { "main.lua": code });
    assert.match(await editor.where(() => editor.begin()), /boom/);
    assert.equal(await editor.exitCodeAfter(() => editor.continueRequest({ threadId: 1 })), 1);
    assert.match(editor.output, /^(once\n)?error: .*main.lua:2: /);
  }
});

test("a save at a stop reloads, and the breakpoint follows its line", async (t) => {
  const editor = await Editor.open(t, GAME);
  const [{ id }] = await editor.breakAt("main.lua", { at: "cls(", condition: "t >= 5" });
  await editor.stopAfter(() => editor.begin());
  const moved = editor.waitForEvent("breakpoint");
  const stop = await editor.stopAfter(() => editor.write("main.lua", `-- two\n-- more\n${GAME["main.lua"].replace("walk(1)", "walk(10)")}`));
  assert.deepEqual((await moved).body.breakpoint, { id, verified: true, line: editor.lineOf("main.lua", "cls(") });
  assert.deepEqual([stop.where, await editor.value("t, x")], ["cls(x % 16)", "5, 14"]);
  assert.deepEqual([await editor.where("continue"), await editor.value("t, x")], ["cls(x % 16)", "6, 24"]);

  // The past has the old code, shown at the lines that it has now.
  await editor.breakAt("main.lua", { at: "cls(", condition: "t == 2" });
  assert.deepEqual([await editor.where("reverseContinue"), await editor.value("x")], ["cls(x % 16)", "2"]);
});

test("data breakpoints see globals, top-level locals, locals and the library's writes", async (t) => {
  const code = `score, list = 0, {}
local lives, t = 3, 0
function TIC()
  t = t + 1
  local n = 0
  if t == 3 then score = 5 end
  if t == 5 then lives = lives - 1 end
  if t == 7 then n = 1 end
  if t == 9 then table.insert(list, "x") end
end`;
  const editor = await Editor.open(t, { "main.lua": code });
  await editor.breakAt("main.lua", { at: "score = 5", hitCondition: "1" });
  await editor.stopAfter(() => editor.begin());
  for (const [name, line] of [["score", "t == 3"], ["lives", "t == 5"], ["n", "t == 7"], ["list[1]", "t == 9"]]) {
    const { dataId } = (await editor.dataBreakpointInfoRequest({ name, frameId: 1 })).body;
    await editor.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
    assert.ok((await editor.where("continue")).includes(line), name);
  }
});

test("a hover changes nothing, a value made on the spot can be opened, and the console has the prompt's commands", async (t) => {
  const editor = await Editor.open(t, GAME);
  await editor.breakAt("main.lua", { at: "cls(", condition: "t == 200" });
  await editor.stopAfter(() => editor.begin());
  assert.equal(await editor.value("walk(50)", { context: "hover" }), "250");
  const made = await editor.evaluateRequest({ expression: "{ hero, { x } }", frameId: 1, context: "watch" });
  assert.deepEqual(Object.keys(made.body).sort(), ["indexedVariables", "namedVariables", "result", "type", "variablesReference"]);
  const [, inner] = await editor.variables(made.body.variablesReference);
  assert.equal((await editor.variables(inner.variablesReference))[0].value, "200");
  assert.equal(await editor.value("hero.x"), "200");
  assert.match(await editor.value(":when hero.hp"), /frame 100: 4 {2}at .*rules.lua:6$/);
  const { targets } = (await editor.completionsRequest({ text: "1 + hero.h", column: 11, frameId: 1 })).body;
  assert.deepEqual(targets.map(({ label }) => label), ["hp", "hurt"]);
  assert.deepEqual(await editor.listing("Globals"), [`TIC = function (${editor.path("main.lua")}:11)`]);
});

test("time at a stop is free, an endless expression costs a message, and pause finds an endless loop", async (t) => {
  const editor = await Editor.open(t, { "main.lua": "n = 0\nfunction TIC()\n  local a = 1\n  while true do\n    n = n + 1\n  end\nend" });
  const entry = await editor.stopAfter(() => editor.begin(["--headless", "--timeout", "2"], { stopOnEntry: true }));
  assert.deepEqual([entry.reason, entry.where], ["entry", "n = 0"]);
  await assert.rejects(editor.value("while true do end"), /past the time limit of 2 s/);
  assert.equal(await editor.where("next"), "function TIC()");
  await editor.continueRequest({ threadId: 1 });
  await new Promise((resolve) => setTimeout(resolve, 200));
  const stop = await editor.stopAfter("pause");
  // On a busy machine the time limit may come first, which stops there too.
  assert.deepEqual([stop.names, await editor.value("n > 1000")], [["TIC"], "true"]);
});

test("a built cart's code is handed to the editor", async (t) => {
  const editor = await Editor.open(t, { "main.lua": "x = 1\nfunction TIC()\n  x = x + 1\nend" });
  execFileSync(CARTWHEEL, ["build", "main.lua", "-o", "game.tic"], { cwd: editor.folder });
  const { stack } = await editor.stopAfter(() => editor.begin(["--headless"], { program: "game.tic", stopOnEntry: true }));
  await editor.setBreakpointsRequest({ source: stack[0].source, breakpoints: [{ line: 3 }] });
  assert.equal(await editor.where("continue"), "x = x + 1");
});

test("code that was given to load can be paused in", async (t) => {
  const editor = await Editor.open(t, { "main.lua": "TIC = load 'local n = 7\\nn = n'" });
  await editor.stopAfter(() => editor.begin(["--headless"], { stopOnEntry: true }));
  for (const step of ["stepIn", "next"]) await Promise.all([editor.waitForEvent("stopped"), editor.send(step, { threadId: 1 })]);
  assert.deepEqual(await editor.listing("Locals"), ["n = 7"]);
});

test("bad requests get errors, and the game goes on", async (t) => {
  const editor = await Editor.open(t, GAME);
  await assert.rejects(editor.stackTraceRequest({ threadId: 1 }), /no game is running/);
  await assert.rejects(editor.launchRequest({}), /`program` is missing/);
  await assert.rejects(editor.launchRequest({ program: "mian.lua", args: ["--headless"] }), /did you mean main.lua/);
  await assert.rejects(editor.launchRequest({ program: "main.lua", args: ["--hedless"] }), /--headless/);
  const refused = await editor.breakAt("main.lua", { at: "cls(", condition: "t = 1" }, { at: "cls(", hitCondition: "often" }, { at: "", line: 99 });
  assert.deepEqual(refused.map(({ verified, message }) => !verified && /near '='|no hit count|no code/.test(message)), [true, true, true]);
  await editor.breakAt("main.lua", { at: "cls(", condition: "x.y" });
  assert.match((await editor.stopAfter(() => editor.begin())).text, /the condition fails: attempt to index a number/);

  const old = await editor.reference("Locals");
  await editor.stopAfter("next");
  editor.process.stdin.write("Content-Length: 3\r\n\r\n{no");
  await assert.rejects(editor.variables(old), /no such reference/);
  await assert.rejects(editor.scopesRequest({ frameId: 9 }), /no such stack frame/);
  await assert.rejects(editor.send("goto", {}), /not supported/);
  await assert.rejects(editor.value("hero."), /<name> expected/);
  await assert.rejects(editor.setVariableRequest({ variablesReference: await editor.reference("Locals"), name: "x", value: "=" }), /unexpected/);
  assert.equal(await editor.value("x"), "1");
});

test("a client that goes away ends the process, even in an endless frame, and so does one that speaks no DAP", async (t) => {
  const gone = await Editor.open(t, { "main.lua": "function TIC() while true do end end" });
  await gone.begin(["--headless", "--timeout", "0"]);
  gone.process.stdin.end();
  assert.equal(await gone.exit, 0);
  const confused = await Editor.open(t, {});
  confused.process.stdin.write("help\n");
  assert.equal(await confused.exit, 2);
});

test("--stop-at is a stop for the editor too", async (t) => {
  const editor = await Editor.open(t, GAME);
  const stop = await editor.stopAfter(() => editor.begin(["--renderer", "software", "--scale", "1", "--stop-at", "30"]));
  assert.deepEqual([stop.where, await editor.value("t")], ["t = t + 1", "30"]);
});

test("in a window the game stops, steps, reloads and ends", async (t) => {
  const editor = await Editor.open(t, GAME);
  await editor.breakAt("main.lua", { at: "trace(", condition: "t == 12" });
  await editor.stopAfter(() => editor.begin(["--renderer", "software", "--scale", "1"]));
  const middle = () => execFileSync("import", ["-window", "main.lua", "-format", "%[hex:p{128,60}]", "-depth", "8", "info:"], { encoding: "utf8" });
  const showsSoon = async (colour) => {
    for (let tries = 0; tries < 300 && !middle().startsWith(colour); tries++) await new Promise((resolve) => setTimeout(resolve, 100));
    assert.equal(middle().slice(0, 6), colour);
  };
  await showsSoon("F4F4F4");
  assert.equal(await editor.where("stepBack"), "cls(x % 16)");
  await showsSoon("73EFF7");
  await editor.stopAfter(() => editor.write("main.lua", GAME["main.lua"].replace("x % 16", "2")));
  await showsSoon("B13E53");
  assert.equal(await editor.exitCodeAfter(() => editor.terminateRequest({})), 0);
});
