// What an editor shows at a stop: names, variables, completions and stacks.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Editor } from "./client.mjs";

/** An editor that has stopped at the line of `file` with the comment `here`. */
async function stopped(t, files, file = "main.lua", abilities = {}) {
  const editor = await Editor.open(t, files, abilities);
  await editor.breakAt(file, "-- here");
  await editor.stopAfter(() => editor.begin());
  return editor;
}

const animal = (speed, more = "") => `local SPEED, UNUSED = ${speed}, 1
local it = { x = 0 }
function it.move() it.x = it.x + SPEED end
function it.draw()
  pix(it.x, 0, 12) -- here
end
${more}
return it`;

const ANIMALS = {
  "ant.lua": animal(2),
  "hare.lua": animal(9, "local SPEED, later = 99, 'local'\nfunction it.dash() return SPEED, later end"),
  "main.lua": `local all, name = { (require "ant"), (require "hare") }, "the cart's"
_G.name, later = "global", "global"
function TIC()
  for _, it in ipairs(all) do it.move() it.draw() end
  return name
end`,
};

test("a name means what it would at the line, and with no frame what it does between frames", async (t) => {
  const editor = await stopped(t, ANIMALS, "hare.lua");
  assert.equal(await editor.value("SPEED, later, name, all", { context: "hover" }), '9, "global", "global", nil');
  assert.equal(await editor.value("name, ant::SPEED", { frameId: 2 }), `"the cart's", 2`);
  assert.equal(await editor.value("name", { frameId: undefined }), `"the cart's"`);
  await assert.rejects(editor.value("SPEED", { frameId: undefined }), /\(ant.lua, hare.lua\).*ant::SPEED, hare::SPEED/);
  await assert.rejects(editor.value("UNUSED"), /has not kept it/);
  const top = await editor.listing("Top-level locals");
  assert.deepEqual(top.filter((row) => row.includes("SPEED")), ["ant::SPEED = 2", "hare::SPEED = 99"]);

  await editor.value("SPEED = 5");
  await editor.breakAt("hare.lua", { at: "-- here", condition: "SPEED == 5 and ant::it.x == 6" });
  await editor.stopAfter("continue");
  assert.equal(await editor.value("it.x, ant::SPEED"), "19, 2");
  assert.match(await editor.value(":when it.x"), /^frame 1: 9 {2}at .*hare.lua:3\nframe 2: 14/);
  await assert.rejects(editor.value(":watch it.x", { frameId: 2 }), /`it` is a local of a call/);
});

test("names keep their meaning through a save", async (t) => {
  const editor = await stopped(t, ANIMALS, "hare.lua");
  await editor.breakAt("hare.lua", { at: "-- here", condition: "it.x > 20" });
  await editor.stopAfter("continue");
  await editor.stopAfter(() => editor.write("hare.lua", `local first = 0\n${ANIMALS["hare.lua"].replace("= 9,", "= 8,")}`));
  assert.equal(await editor.value("SPEED, hare::SPEED, ant::SPEED, later"), '8, 99, 2, "global"');
});

test("a top level that is still running has all its locals, and a file's own _ENV holds", async (t) => {
  const editor = await stopped(t, {
    "main.lua": "local plain = 4\nlocal _ENV = { x = 7, _G = _G }\nfunction f() return x end\nlocal function g()\n return -- here\nend\ng()",
  });
  assert.equal(await editor.value("plain, x"), "4, 7");
});

test("an outer function's local is that of the call which made the inner one, and else is refused", async (t) => {
  const editor = await stopped(t, {
    "main.lua": `secret = "global"
local function outer(secret, earlier)
  local count = 0
  local function inner()
    count = count + 1 -- here
  end
  ;(earlier or inner)()
  return inner
end
function TIC() outer("second", outer("first")) end`,
  });
  assert.equal(await editor.value("secret"), '"first"');
  await editor.stopAfter("continue");
  await assert.rejects(editor.value("secret"), /local of an outer function/);
});

test("`...` is the call's own, and is listed", async (t) => {
  const editor = await stopped(t, {
    "main.lua": "function emit(event, ...)\n trace(select(2, ...)) -- here\nend\nfunction TIC() emit('got', 7, 'gem', nil) end",
  });
  assert.equal(await editor.value("select('#', ...), ...", { context: "watch" }), '3, 7, "gem", nil');
  assert.deepEqual(await editor.listing("Locals"), ['event = "got"', "...[1] = 7", '...[2] = "gem"', "...[3] = nil"]);
  await assert.rejects(editor.value("...", { frameId: 2 }), /outside a vararg function/);
  await editor.setVariableRequest({ variablesReference: await editor.reference("Locals"), name: "...[2]", value: "'key'" });
  await editor.stopAfter("next");
  assert.equal(editor.output, "key\n");
});

test("every variable that an expression can reach says how", async (t) => {
  const editor = await stopped(t, {
    "part.lua": "local hidden = { 'part' } return function() return hidden end",
    "main.lua": `local hidden, part = { "main" }, require "part"
odd = setmetatable({ 1, [0] = 2, [-3] = 3, [1.5] = 4, [true] = 5, [false] = 6, ["end"] = 7, ["a b"] = { 8 }, ['"\\n\\255é'] = 9,
  [1 / 0] = 10, [("k "):rep(50)] = 11, [math.mininteger] = 12 }, { __index = { 13 } })
_G.hidden, _G["two words"], debugging = { "global" }, 14, true
local function f(...)
  local before = hidden
  local hidden = { "local" }
  return part -- here
end
function TIC() f({ 15 }) end`,
  });
  const seen = [];
  const check = async (reference, depth) => {
    for (const { name, value, evaluateName, variablesReference } of await editor.variables(reference)) {
      assert.ok(evaluateName, name);
      const again = await editor.evaluateRequest({ expression: evaluateName, frameId: 1, context: "watch" });
      if (!variablesReference) assert.equal(again.body.result, value, evaluateName);
      else if (depth < 3) await check(variablesReference, depth + 1);
      seen.push(evaluateName);
    }
  };
  for (const scope of ["Locals", "Upvalues", "Top-level locals", "Globals"]) await check(await editor.reference(scope), 0);
  for (const expression of ["hidden[1]", "main::hidden[1]", "part::hidden[1]", "_G.hidden[1]", 'odd["a b"][1]', "(select(1, ...))[1]"]) {
    assert.ok(seen.includes(expression), expression);
  }
  assert.equal(await editor.value("{ [0] = 'a', [2] = 'b' }"), '{[0] = "a", [2] = "b"}');
});

test("keys that look alike are told apart, and a watch can be set", async (t) => {
  const editor = await stopped(t, { "main.lua": "a, b = {}, {}\nset = { [a] = 1, [b] = 2 } debug = true\nfunction TIC()\n cls() -- here\nend" });
  const variablesReference = await editor.reference("Globals", "set");
  const [, second] = await editor.variables(variablesReference);
  await editor.setVariableRequest({ variablesReference, name: second.name, value: "20" });
  assert.equal((await editor.setExpressionRequest({ expression: "set[a]", value: "set[a] + 9", frameId: 1 })).body.value, "10");
  assert.equal(await editor.value("set[a], set[b]"), "10, 20");
  assert.ok((await editor.listing("Globals")).includes("debug = true"));
});

test("a value is copied whole, and one that is made at the console can be opened", async (t) => {
  const editor = await stopped(t, {
    "main.lua": `text, list, deep = ("ab"):rep(9000) .. "END", {}, { { { { { { { "deep" } } } } } } }
for n = 1, 3000 do list[n] = { n } end
function TIC()
  cls() -- here
end`,
  });
  const copy = (expression) => editor.value(expression, { context: "clipboard" });
  assert.equal(await copy("text"), `"${"ab".repeat(9000)}END"`);
  assert.match(await copy("list"), /\{2999\},\s+\{3000\},\s+\}$/);
  assert.equal(await copy("deep"), '{{{{{{{"deep"}}}}}}}');
  assert.equal(await copy("table.remove(list)[1]"), await copy("#list"));
  const made = await editor.evaluateRequest({ expression: "{ 5, table.pack(6) }", frameId: 1, context: "repl" });
  const [, inner] = await editor.variables(made.body.variablesReference);
  assert.deepEqual((await editor.variables(inner.variablesReference)).map(({ value }) => value), ["6", "1"]);
});

test("all of a large table can be reached, by pages or without", async (t) => {
  const editor = await stopped(t, {
    "main.lua": "cells = setmetatable({ width = 240 }, {})\nfor n = 0, 100004 do cells[n] = n * 2 end\nfunction TIC()\n cls() -- here\nend",
  });
  const { variablesReference, ...cells } = (await editor.variables(await editor.reference("Globals"))).find(({ name }) => name === "cells");
  assert.deepEqual([cells.indexedVariables, cells.namedVariables], [100005, 2]);
  const page = async (more) => (await editor.variablesRequest({ variablesReference, ...more })).body.variables.map(({ name }) => name);
  assert.deepEqual(await page({ filter: "indexed", start: 100003, count: 9 }), ["[100003]", "[100004]"]);
  assert.deepEqual(await page({ filter: "named" }), ["width", "(metatable)"]);
  assert.deepEqual(await page({ start: 100004, count: 2 }), ["[100004]", "width"]);
  const rest = await editor.variables((await editor.variables(variablesReference)).at(-1).variablesReference);
  assert.deepEqual([rest.length, rest[0].value], [7, "200000"]);
  const set = await editor.setVariableRequest({ variablesReference, name: "[100004]", value: "{ 1 }" });
  assert.deepEqual([set.body.value, set.body.indexedVariables], ["{1}", 1]);
});

test("a completion replaces what has been typed of it, on any line and after any character", async (t) => {
  const editor = await stopped(t, {
    "main.lua": "local top = setmetatable({}, { __index = { move = 1 } })\nfunction TIC()\n local position = top\n cls() -- here\nend",
  });
  const complete = async (text, more) =>
    (await editor.completionsRequest({ text, column: text.length + 1, frameId: 1, ...more })).body.targets;
  assert.deepEqual(await complete("'😀é' .. posi"), [{ label: "position", length: 4 }]);
  assert.deepEqual(await complete("1 +\ntop:mo + 2", { line: 2, column: 7 }), [{ label: "move", length: 2 }]);
  assert.deepEqual(await complete(":wh"), [{ label: ":when", length: 3 }]);
  assert.deepEqual(await complete("main::t"), [{ label: "top", length: 1 }]);
  assert.deepEqual(await complete("posi", { frameId: undefined }), []);
});

test("all of a deep stack can be paged through", async (t) => {
  const editor = await stopped(t, {
    "main.lua": "function down(n)\n if n > 0 then return 1 + down(n - 1) end\n return 0 -- here\nend\nfunction TIC() down(1000) end",
  });
  const { stackFrames, totalFrames } = (await editor.stackTraceRequest({ threadId: 1, startFrame: 1000, levels: 20 })).body;
  assert.deepEqual([totalFrames, stackFrames.map(({ name }) => name)], [1002, ["down", "TIC"]]);
  assert.equal(await editor.value("n", { frameId: stackFrames[0].id }), "1000");
});

test("a stack that has overflowed can be followed to its root", async (t) => {
  const editor = await Editor.open(t, { "main.lua": "function down(n) return 1 + down(n + 1) end\nfunction TIC() down(1) end" });
  await editor.stopAfter(() => editor.begin());
  const { totalFrames } = (await editor.stackTraceRequest({ threadId: 1, levels: 1 })).body;
  const { stackFrames } = (await editor.stackTraceRequest({ threadId: 1, startFrame: totalFrames - 1 })).body;
  assert.deepEqual([totalFrames > 100000, stackFrames.map(({ name }) => name)], [true, ["TIC"]]);
});

test("a client may count from 0 and write paths as URIs", async (t) => {
  const abilities = { linesStartAt1: false, columnsStartAt1: false, pathFormat: "uri" };
  const editor = await Editor.open(t, { "my gamé.lua": "function TIC()\n local abc\n cls()\nend" }, abilities);
  const source = { path: pathToFileURL(editor.path("my gamé.lua")).href };
  const [placed] = (await editor.setBreakpointsRequest({ source, breakpoints: [{ line: 2 }] })).body.breakpoints;
  await Promise.all([editor.waitForEvent("stopped"), editor.begin(["--headless"], { program: "my gamé.lua" })]);
  const [top] = (await editor.stackTraceRequest({ threadId: 1 })).body.stackFrames;
  assert.deepEqual([placed.line, top.line, top.column, top.source.path], [2, 2, 0, source.path]);
  const { targets } = (await editor.completionsRequest({ text: "\nabx", line: 1, column: 2, frameId: 1 })).body;
  assert.deepEqual(targets, [{ label: "abc", length: 2 }]);
});

const COUNTER = { "main.lua": "t, bonus = 0, 0\nfunction TIC()\n  t = t + 1 -- here\n  cls()\nend" };

test("a thread is announced, so that a client can pause a game that has never stopped", async (t) => {
  const editor = await Editor.open(t, COUNTER);
  const [{ body }] = await Promise.all([editor.waitForEvent("thread"), editor.begin()]);
  assert.deepEqual(body, { reason: "started", threadId: 1 });
  assert.equal((await editor.stopAfter("pause")).allThreadsStopped, true);
});

test("each of the prompt's commands that stops the game tells the editor where", async (t) => {
  const editor = await stopped(t, COUNTER);
  const after = async (command) => `${await editor.where(() => editor.value(command))}: ${await editor.value("t, bonus")}`;
  await editor.value("bonus = 7");
  assert.equal(await after(":frame 50"), "t = t + 1 -- here: 50, 7");
  assert.equal(await after(":frame -10"), "t = t + 1 -- here: 40, 7");
  assert.equal(await after(":play"), "t = t + 1 -- here: 41, 7");
  await editor.breakAt("main.lua");
  await editor.value(":break t % 100 == 0");
  assert.equal(await after(":frame 150"), "t = t + 1 -- here: 100, 7");
  await editor.stopAfter("continue");
  assert.equal(await editor.value("t"), "200");
  assert.equal(await editor.exitCodeAfter(() => editor.value(":quit")), 0);
});

test("a breakpoint keeps its hits when another is added, and can be removed after its file", async (t) => {
  const editor = await Editor.open(t, { ...COUNTER, "main.lua": `require "part"\n${COUNTER["main.lua"]}`, "part.lua": "function OVR()\n cls()\nend" });
  const fifth = { at: "-- here", hitCondition: "5" };
  await editor.breakAt("main.lua", fifth, { at: "cls(", condition: "t == 3" });
  await editor.stopAfter(() => editor.begin(["--headless", "--frames", "9"]));
  await editor.breakAt("main.lua", fifth);
  await editor.stopAfter("continue");
  assert.equal(await editor.value("t"), "4");
  await editor.breakAt("part.lua", "cls(");
  fs.rmSync(editor.path("part.lua"));
  await editor.setBreakpointsRequest({ source: { path: editor.path("part.lua") }, breakpoints: [] });
  assert.equal(await editor.exitCodeAfter(() => editor.continueRequest({ threadId: 1 })), 0);
});

test("at a stop, :pixel lists the calls so far, and neither it nor :profile moves the game", async (t) => {
  const code = "t = 0\nfunction TIC()\n  t = t + 1 cls(1)\n  rect(0, 0, 9, 9, 6)\n  pix(2, 2, 4) -- here\nend";
  const editor = await stopped(t, { "main.lua": code });
  await editor.stopAfter("continue");
  assert.match(await editor.value(":pixel 2 2"), /frame 2 is colour 6 .*\n.*cls\(1\).*\n.*rect\(0, 0, 9, 9, 6\).*lua:4$/);
  assert.match(await editor.value(":profile"), /^frame \d takes/);
  await editor.stopAfter("next");
  assert.match(await editor.value(":pixel 2 2"), /frame 2 is colour 4 [^]*pix\(2, 2, 4\).*lua:5$/);
  assert.equal(await editor.value("t"), "2");
});
