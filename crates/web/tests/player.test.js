// What the page does around a game: its clock, its picture, the mouse and failures.

import assert from "node:assert/strict";
import { test } from "node:test";

import { COUNTS, Tab, pageOf } from "./browser.js";
import { build, scratch } from "./native.js";

test("by the browser's own clocks, a game starts with no click", async (t) => {
  const tab = await Tab.open(t, pageOf("n = 0 function TIC() n = n + 1 if n == 30 then exit() end end"), { ownsClocks: false });
  await tab.until(() => document.documentElement.dataset.state === "ended");
  assert.equal(await tab.text("#headline"), "The game has ended");
});

test("the title and the label show until the first frame", async (t) => {
  const tab = await Tab.start(t, pageOf(`-- title: Moth\n-- author: The Lamp Club\n${COUNTS}`));
  assert.match(await tab.text("#cover"), /Moth\s+.*The Lamp Club/);
  assert.equal(await tab.game.locator("#cover img").evaluate((image) => image.naturalWidth), 256);
  await tab.screenshot("cover");
  await tab.refresh(1);
  assert.equal(await tab.game.locator("#cover").isVisible(), false);
});

test("a second is 60 frames at 30 Hz and at 144 Hz", async (t) => {
  const tab = await Tab.start(t, pageOf("function TIC() trace(1) end"));
  // On a busy machine a refresh may run out of time for its second frame.
  await tab.game.evaluate(() => (performance.now = () => 0));
  await tab.refresh(1);
  for (const rate of [30, 144]) assert.equal((await tab.traces(rate, rate)).length, 60);
});

test("a pixel is a whole number of the display's, at any size and density", async (t) => {
  const page = pageOf(COUNTS);
  for (const [width, height, deviceScaleFactor, scale] of [[800, 480, 1, 3], [1001, 701, 1.25, 4], [390, 780, 3, 4], [512, 288, 1, 2]]) {
    const tab = await Tab.start(t, page, { device: { viewport: { width, height }, deviceScaleFactor } });
    const box = await tab.game.locator("canvas").boundingBox();
    const inPixels = [box.width, box.height, box.x, box.y].map((length) => length * deviceScaleFactor);
    assert.ok(inPixels.every((length) => Math.abs(length - Math.round(length)) < 0.05), `${inPixels}`);
    assert.deepEqual(inPixels.slice(0, 2).map(Math.round), [256 * scale, 144 * scale]);
  }
});

const MOUSE = "function TIC() local x, y, l, m, r, _, w = mouse() trace(('%d %d %s %s %d'):format(x, y, l, r, w)) end";
const middleOf = (x, y) => [(x + 8.5) / 256, (y + 4.5) / 144];

test("the mouse points, clicks and scrolls, and a click between two frames is seen", async (t) => {
  const tab = await Tab.start(t, pageOf(MOUSE));
  await tab.refresh(1);
  await tab.click("#screen", middleOf(100, 50));
  assert.deepEqual(await tab.traces(2), ["100 50 true false 0", "100 50 false false 0"]);
  await tab.page.mouse.down({ button: "right" });
  await tab.game.evaluate(() => addEventListener("wheel", () => (window.hasScrolled = true)));
  await tab.page.mouse.wheel(0, -100);
  await tab.until(() => window.hasScrolled);
  assert.deepEqual(await tab.traces(), ["100 50 false true 1"]);
});

test("a press beside the picture is none, and a drag that leaves it stays at its edge", async (t) => {
  const tab = await Tab.start(t, pageOf(MOUSE));
  const { mouse } = tab.page;
  const { x, y } = await tab.placeOf("#screen", middleOf(100, 50));
  await mouse.move(3, y);
  await mouse.down();
  assert.deepEqual(await tab.traces(), ["247 251 false false 0"]);
  await mouse.up();
  await mouse.move(x, y);
  await mouse.down();
  await mouse.move(3, y);
  assert.deepEqual(await tab.traces(), ["-8 50 true false 0"]);
});

test("a hidden page stands still, and lets go of its keys", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS));
  const hide = (value) => tab.game.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    dispatchEvent(new Event(value ? "blur" : "focus"));
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);
  await tab.page.keyboard.down("ArrowUp");
  assert.deepEqual(await tab.traces(), ["1 1"]);
  await hide(true);
  assert.deepEqual(await tab.traces(100), []);
  await hide(false);
  assert.deepEqual(await tab.traces(), ["2 0"]);
});

/** The page's time limits pass ten times as soon. */
function hurryClock() {
  const now = performance.now.bind(performance);
  performance.now = () => now() * 10;
}

test("a start that takes longer than any other frame may is waited for", async (t) => {
  // Each look at the clock takes 10 ms, so the loop's length in the page's time does not depend on the machine.
  const before = () => (window.ticks = 0, (performance.now = () => (window.ticks += 10)));
  const slow = "for i = 1, 1.7e6 do x = i end";
  const booting = await Tab.start(t, pageOf(`function BOOT() ${slow} end function TIC() trace('fine') end`), { before });
  assert.deepEqual(await booting.traces(), ["fine"]);
  const playing = await Tab.start(t, pageOf(`function TIC() if btn(4) then ${slow} end end`), { before });
  await playing.refresh(1);
  await playing.press("KeyZ");
  await playing.refresh(1);
  assert.match(await playing.text("#details"), /past the time limit of 20 s/);
});

test("while a frame takes seconds, the display shows a sign of life", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS));
  const frames = [];
  tab.devtools.on("Page.screencastFrame", ({ data, metadata, sessionId }) => {
    frames.push({ data, time: metadata.timestamp * 1000 });
    tab.devtools.send("Page.screencastFrameAck", { sessionId }).catch(() => {});
  });
  await tab.devtools.send("Page.startScreencast", { format: "png" });
  await tab.page.waitForTimeout(1000);
  const [start, end] = await tab.game.evaluate(() => {
    const start = performance.now();
    while (performance.now() < start + 5000);
    return [start, performance.now()].map((time) => time + performance.timeOrigin);
  });
  await tab.page.waitForTimeout(1000);
  const whileBusy = frames.filter(({ time }) => time > start + 1000 && time < end);
  assert.ok(new Set(whileBusy.map(({ data }) => data)).size >= 2, `${whileBusy.length} pictures`);
  assert.equal(await tab.game.locator("#busy").evaluate((busy) => getComputedStyle(busy).opacity), "0");
});

const FAILURES = {
  "an error": ["local ship\nship.x = 1", /main.lua:3: attempt to index a nil value/],
  "an endless loop": ["while true do pcall(function() while true do end end) end", /past the time limit of 20 s/],
  "endless calls": ["local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(99)", /past the time limit of 20 s/],
  "endless tail calls": ["local function f() return f() end f()", /past the time limit of 20 s/],
  "an endless pattern": ["(('a'):rep(60)):match(('a*'):rep(30) .. 'b')", /past the time limit of 20 s/],
  "endless drawing": ["while true do circ(120, 68, 200, 1) end", /past the time limit of 20 s/],
  "running out of memory": ["local s = 'x' while true do s = s .. s end", /main.lua:2: .*memory/],
};
for (const [name, [code, cause]] of Object.entries(FAILURES)) {
  test(`${name} shows a message, and the game can start again`, async (t) => {
    const tab = await Tab.start(t, pageOf(`function TIC() cls(8) trace('fine') if btn(4) then\n${code}\nend end`), { before: hurryClock });
    await tab.refresh(2);
    await tab.page.keyboard.press("KeyZ");
    await tab.refresh(1);
    assert.equal(await tab.state(), "failed");
    assert.match(await tab.text("#details"), cause);
    assert.match(tab.logged.error.join(), cause);
    await tab.screenshot(name);
    await tab.until(() => !document.getElementById("again").disabled);
    await tab.click("#again");
    await tab.until(() => (window.refreshes(1, 60), document.documentElement.dataset.state === "playing"));
    assert.deepEqual(await tab.traces(), ["fine"]);
  });
}

test("a browser that cannot run the module is told so", async (t) => {
  const lacks = [() => delete window.WebAssembly, () => (WebAssembly.compile = () => Promise.reject(new WebAssembly.CompileError("SIMD")))];
  for (const before of lacks) {
    const tab = await Tab.open(t, pageOf(COUNTS), { before });
    await tab.until(() => document.documentElement.dataset.state === "failed");
    assert.match(await tab.text("#message"), /cannot play the game[^]*vector instructions/);
  }
});

test("a cart's text stays text", async (t) => {
  const markup = `</title></script><b id="bold" onclick='x'>&amp;{{script}}<!--`;
  const tags = ["title", "author", "desc", "saveid", "input", "menu"].map((tag) => `-- ${tag}: ${markup}\n`).join("") +
    `-- button.a: "><b>'</script>\n`;
  const tab = await Tab.start(t, build(scratch(`a"><b>.lua`, `${tags}function TIC() if btn(4) then error([[${markup}]]) end end`)));
  assert.equal(await tab.page.title(), markup);
  await tab.refresh(1);
  await tab.page.keyboard.press("Escape");
  assert.match(await tab.text("#choices"), /<\/script><b/);
  assert.match(await tab.text("#legend"), /Z "><b>'<\/script>/);
  await tab.page.keyboard.press("Escape");
  await tab.page.keyboard.press("KeyZ");
  await tab.refresh(1);
  assert.ok((await tab.text("#details")).includes(markup));
  assert.equal(await tab.game.locator("b:not(#face b), #face b b").count(), 0);
});
