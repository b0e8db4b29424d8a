// What the page does around a game: input, the menu, tapes, saves and failures.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { PHONE, Tab } from "./browser.js";
import { ROOT, build, scratch } from "./native.js";

const pageOf = (code, flags) => build(scratch("main.lua", code), flags);
const COUNTS = "n = 0 function TIC() n = n + 1 cls(1) print(n, 9, 9, 12) trace(n .. ' ' .. btn()) end";

/** What the cart traces in the next refreshes. */
async function traces(tab, count = 1, rate = 60) {
  const before = tab.logged.log.length;
  await tab.refresh(count, rate);
  return tab.logged.log.slice(before);
}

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
  for (const rate of [30, 144]) assert.equal((await traces(tab, rate, rate)).length, 60);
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
  assert.deepEqual(await traces(tab, 2), ["100 50 true false 0", "100 50 false false 0"]);
  await tab.page.mouse.down({ button: "right" });
  await tab.game.evaluate(() => addEventListener("wheel", () => (window.hasScrolled = true)));
  await tab.page.mouse.wheel(0, -100);
  await tab.until(() => window.hasScrolled);
  assert.deepEqual(await traces(tab), ["100 50 false true 1"]);
});

test("a phone gets the controls that the input tag asks for", async (t) => {
  const shown = { mouse: [], gamepad: ["dpad", "face"], keyboard: ["keys"] };
  for (const [input, groups] of Object.entries(shown)) {
    const tab = await Tab.start(t, pageOf(`-- input: ${input}\nfunction TIC() cls(8) trace(key(17) or select(3, mouse())) end`), { device: PHONE });
    assert.deepEqual(await traces(tab), ["false"]);
    assert.deepEqual(await tab.game.locator(".touch:visible").evaluateAll((all) => all.map(({ id }) => id)), groups);
    if (input === "gamepad") continue;
    await tab.touch(input === "mouse" ? "#screen" : "[data-key=KeyQ]");
    assert.deepEqual(await traces(tab), ["true"]);
    await tab.screenshot(`input-${input}`);
    await tab.page.setViewportSize({ width: 780, height: 390 });
    await tab.screenshot(`input-${input}-wide`);
  }
});

test("each gamepad is a player, and Start opens the menu", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS));
  const plug = (pads) => tab.game.evaluate((pads) => {
    const buttons = (down) => Array.from({ length: 17 }, (_, button) => ({ pressed: down.includes(button) }));
    navigator.getGamepads = () => pads.map((pad, index) => pad && { index, axes: pad.axes ?? [0, 0], buttons: buttons(pad.down) });
  }, pads);
  await plug([{ down: [0] }, { down: [12], axes: [0.9, 0] }]);
  assert.deepEqual(await traces(tab), [`1 ${(1 << 4) | (0b1001 << 8)}`]);
  await plug([null, { down: [1] }]);
  assert.deepEqual(await traces(tab), [`2 ${1 << 13}`]);
  await plug([null, { down: [9] }]);
  assert.deepEqual([await traces(tab), await tab.state()], [[], "paused"]);
});

test("the menu pauses, holds the cart's entries, and resets", async (t) => {
  const tab = await Tab.start(t, pageOf(`-- menu: easy hard\nfunction MENU(n) trace('menu ' .. n) end ${COUNTS}`));
  await tab.refresh(5);
  await tab.page.keyboard.press("Escape");
  assert.deepEqual(await traces(tab, 5), []);
  await tab.screenshot("menu");
  for (const key of ["ArrowDown", "ArrowDown", "KeyZ"]) await tab.page.keyboard.press(key);
  assert.deepEqual((await traces(tab)).sort(), ["6 0", "menu 1"]);
  await tab.page.keyboard.press("Escape");
  await tab.click("#reset");
  assert.equal((await traces(tab, 2)).at(-1).startsWith("8"), false);
});

test("a cart that reads Escape keeps it, and Alt+Enter fills the screen", async (t) => {
  const tab = await Tab.start(t, pageOf("function TIC() trace(key(66)) end"));
  await tab.refresh(1);
  await tab.page.keyboard.press("Escape");
  assert.deepEqual(await traces(tab), ["true"]);
  await tab.page.keyboard.press("Alt+Enter");
  await tab.until(() => document.fullscreenElement !== null);
  await tab.page.keyboard.press("F1");
  assert.deepEqual(await traces(tab), []);
});

test("a hidden page stands still, and lets go of its keys", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS));
  const hide = (value) => tab.game.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    dispatchEvent(new Event(value ? "blur" : "focus"));
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);
  await tab.page.keyboard.down("ArrowUp");
  assert.deepEqual(await traces(tab), ["1 1"]);
  await hide(true);
  assert.deepEqual(await traces(tab, 100), []);
  await hide(false);
  assert.deepEqual(await traces(tab), ["2 0"]);
});

const TAPE = scratch("bug.tape", "1 up\n3 down\nframes 4\n");

test("a tape plays, and then hands over", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS, ["--input", TAPE]));
  await tab.page.keyboard.down("KeyZ");
  assert.deepEqual(await traces(tab, 5), ["1 1", "2 1", "3 2", "4 2", "5 16"]);
  await tab.page.keyboard.press("F6");
  assert.deepEqual(await traces(tab), ["6 16"]);
});

test("#digest plays as long as the tape", async (t) => {
  const tab = await Tab.open(t, pageOf("function TIC() end", ["--input", TAPE]), { hash: "#digest" });
  await tab.until(() => document.documentElement.dataset.state === "ended");
  assert.deepEqual(tab.logged.log.map((line) => line.split(" ")[0]), ["1", "2", "3", "4"]);
});

test("with --dev a replay stops at its frame, steps both ways, and is kept as a tape", async (t) => {
  const cart = scratch("main.lua", COUNTS);
  const tab = await Tab.start(t, build(cart, ["--input", TAPE, "--stop-at", "3", "--dev"]));
  const frameAfter = async (act) => {
    await act();
    await tab.refresh(5);
    return tab.text("#frame");
  };
  assert.equal(await frameAfter(() => {}), "frame 3");
  assert.equal(await frameAfter(() => tab.page.keyboard.press("F7")), "frame 2");
  await tab.assertShows(cart, "", 2);
  await tab.screenshot("dev");
  assert.equal(await frameAfter(() => tab.click("#forward")), "frame 3");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.page.keyboard.press("F2")]);
  assert.match(fs.readFileSync(await download.path(), "utf8"), /cart main.lua[^]*1 up[^]*3 down/);
  assert.equal(await frameAfter(() => tab.click("#pause")), "frame 8");
});

const SAVES = "function TIC() pmem(0, pmem(0) + 1) trace(pmem(0)) end";

/** Visits each page in turn, plays a frame, and gives the number that each has found in its save. */
async function foundBy(tab, pages) {
  const found = [];
  for (const makePage of pages) {
    await tab.visit(makePage(), { host: "server" });
    found.push((await traces(await tab.ready()))[0] - 1);
  }
  return found;
}

/** Puts each cart's page at one address. */
function atOnePlace(carts) {
  const file = scratch("index.html");
  return carts.map((code) => () => (fs.copyFileSync(pageOf(code), file), file));
}

const MOTH = `-- title: Moth\n-- author: Ann\n${SAVES}`;

test("saves belong to the saveid, and a tape leaves them alone", async (t) => {
  const named = `-- saveid: moth\n${SAVES}`;
  const pages = [[named], [`${named}\nx = 1`], [SAVES], [named, ["--input", TAPE]], [named]];
  assert.deepEqual(await foundBy(await Tab.blank(t), pages.map((it) => () => pageOf(...it))), [0, 1, 0, 0, 2]);
});

test("a save follows its game to a new upload, a new version and a saveid", async (t) => {
  const versions = [MOTH, MOTH, `${MOTH}\nx = 1`, `-- saveid: moth\n${MOTH}`];
  assert.deepEqual(await foundBy(await Tab.blank(t), versions.map((code) => () => pageOf(code))), [0, 1, 2, 3]);
});

test("at one address, a new version keeps the save and another game has its own", async (t) => {
  const untitled = ["a = 1\nb = 2\nc = 3", "a = 1\nb = 2\nc = 4", "d = 5\ne = 6\nf = 7"].map((code) => `${code}\n${SAVES}`);
  const carts = [MOTH, MOTH.replace("Ann", "Bob"), MOTH, ...untitled];
  assert.deepEqual(await foundBy(await Tab.blank(t), atOnePlace(carts)), [0, 0, 1, 0, 1, 0]);
});

test("what a released page has stored is found, also from a new upload", async (t) => {
  const released = `${ROOT}/tests/released/13f1fed`;
  const stored = fs.readFileSync(`${released}/page-storage.json`, "utf8");
  const tab = await Tab.blank(t, { before: `if (!localStorage.length) Object.assign(localStorage, ${stored})` });
  assert.deepEqual(await foundBy(tab, [() => pageOf(`-- saveid: chime\n${SAVES}`)]), [17]);
  for (const first of [41, 82]) {
    await tab.visit(build(`${released}/game/main.lua`), { host: "server" });
    assert.equal((await traces(await tab.ready()))[0], `saved ${first} ${0xdeadbeef}`);
  }
});

test("where storage is denied or its contents are spoilt, the game plays on and says so", async (t) => {
  const page = pageOf(`-- saveid: moth\n${SAVES}`);
  const denied = await Tab.start(t, page, { host: "iframe" });
  assert.deepEqual(await traces(denied, 2), ["1", "2"]);
  assert.match(await denied.text("#note"), /stores nothing/);
  const spoilt = await Tab.start(t, page, { before: () => localStorage.setItem("cartwheel:saveid:moth", "[1, 2") });
  assert.deepEqual(await traces(spoilt, 2), ["1", "2"]);
  assert.match(await spoilt.text("#note"), /cannot be read/);
  assert.equal(await spoilt.game.evaluate(() => localStorage.getItem("cartwheel:saveid:moth")), "[1, 2");
});

const FAILURES = {
  "an error": ["local ship\nship.x = 1", /main.lua:3: attempt to index a nil value/],
  "an endless loop": ["while true do pcall(function() while true do end end) end", /past the time limit/],
  "endless calls": ["local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(99)", /past the time limit/],
  "endless tail calls": ["local function f() return f() end f()", /past the time limit/],
  "an endless pattern": ["(('a'):rep(60)):match(('a*'):rep(30) .. 'b')", /past the time limit/],
  "endless drawing": ["while true do circ(120, 68, 200, 1) end", /past the time limit/],
  "running out of memory": ["local s = 'x' while true do s = s .. s end", /main.lua:2: .*memory/],
};
for (const [name, [code, cause]] of Object.entries(FAILURES)) {
  test(`${name} shows a message, and the game can start again`, async (t) => {
    const tab = await Tab.start(t, pageOf(`function TIC() cls(8) trace('fine') if btn(4) then\n${code}\nend end`));
    await tab.refresh(2);
    await tab.page.keyboard.press("KeyZ");
    await tab.refresh(1);
    assert.equal(await tab.state(), "failed");
    assert.match(await tab.text("#details"), cause);
    assert.match(tab.logged.error.join(), cause);
    await tab.screenshot(name);
    await tab.click("#again");
    await tab.until(() => (window.refreshes(1, 60), document.documentElement.dataset.state === "playing"));
    assert.deepEqual(await traces(tab), ["fine"]);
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
  const tags = ["title", "author", "desc", "saveid", "input", "menu"].map((tag) => `-- ${tag}: ${markup}\n`).join("");
  const tab = await Tab.start(t, build(scratch(`a"><b>.lua`, `${tags}function TIC() if btn(4) then error([[${markup}]]) end end`)));
  assert.equal(await tab.page.title(), markup);
  await tab.refresh(1);
  await tab.page.keyboard.press("Escape");
  assert.match(await tab.text("#entries"), /<\/script><b/);
  await tab.page.keyboard.press("Escape");
  await tab.page.keyboard.press("KeyZ");
  await tab.refresh(1);
  assert.ok((await tab.text("#details")).includes(markup));
  assert.equal(await tab.game.locator("b").count(), 0);
});
