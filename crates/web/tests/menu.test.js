// The pause menu: the ways in, and its first page.

import assert from "node:assert/strict";
import { test } from "node:test";

import { COUNTS, Tab, pageOf } from "./browser.js";

const PAGE = pageOf(COUNTS);

test("the menu pauses, holds the cart's entries, and resets", async (t) => {
  const tab = await Tab.start(t, pageOf(`-- menu: easy hard\nfunction MENU(n) trace('menu ' .. n) end ${COUNTS}`));
  await tab.refresh(5);
  await tab.page.keyboard.press("Escape");
  assert.deepEqual(await tab.traces(5), []);
  await tab.screenshot("menu");
  for (const key of ["ArrowDown", "ArrowDown", "KeyZ"]) await tab.page.keyboard.press(key);
  assert.deepEqual((await tab.traces()).sort(), ["6 0", "menu 1"]);
  await tab.page.keyboard.press("Escape");
  await tab.click("#reset");
  assert.equal((await tab.traces(2)).at(-1).startsWith("8"), false);
});

test("a cart that reads Escape keeps it, and Alt+Enter fills the screen", async (t) => {
  const tab = await Tab.start(t, pageOf("function TIC() trace(key(66)) end"));
  await tab.refresh(1);
  await tab.page.keyboard.press("Escape");
  assert.deepEqual(await tab.traces(), ["true"]);
  await tab.page.keyboard.press("Alt+Enter");
  await tab.until(() => document.fullscreenElement !== null);
  await tab.page.keyboard.press("F1");
  assert.deepEqual(await tab.traces(), []);
});

for (const [width, height] of [[768, 432], [1280, 720]]) {
  test(`at ${width} by ${height} a mouse finds the menu, whose button covers only the border`, async (t) => {
    const tab = await Tab.start(t, PAGE, { device: { viewport: { width, height } } });
    await tab.refresh(1);
    const opacity = await tab.game.locator("#open-menu").evaluate((button) => Number(getComputedStyle(button).opacity));
    const [button, picture] = [await tab.boxOf("#open-menu"), await tab.boxOf("#screen")];
    assert.ok(opacity > 0.5 && button.width >= 24 && button.x + button.width <= width);
    assert.ok(picture.width === width && button.x >= (width * 248) / 256);
    await tab.screenshot(`desk-${width}`);
    await tab.click("#open-menu");
    assert.deepEqual([await tab.traces(), await tab.isVisible("#menu")], [[], true]);
  });
}

test("the licences open by mouse and by keys, and scroll", async (t) => {
  const tab = await Tab.start(t, PAGE);
  await tab.press("Escape");
  await tab.click("#open-licences");
  assert.match(await tab.text("#menu"), /Lua.org, PUC-Rio/);
  await tab.press("Escape");
  assert.doesNotMatch(await tab.text("#menu"), /Lua.org/);
  await tab.press("Enter", "ArrowDown");
  assert.match(await tab.text("#menu"), /Lua.org, PUC-Rio/);
  assert.ok(await tab.game.locator("#menu").evaluate((menu) => menu.scrollTop > 0));
});

test("each entry can be read while it is selected", async (t) => {
  const tab = await Tab.start(t, PAGE);
  await tab.press("Escape");
  const seen = new Set();
  for (let entry = 0; entry < 8; entry++) {
    const { id, colours } = await tab.game.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.activeElement.closest("label, button"));
      return { id: document.activeElement.id, colours: [color, backgroundColor] };
    });
    const [text, ground] = colours.map((colour) => colour.match(/\d+/g).reduce((sum, part) => sum + Number(part), 0));
    assert.ok(Math.abs(text - ground) > 400, `${id}: ${colours}`);
    if (id === "volume") await tab.screenshot("volume");
    seen.add(id);
    await tab.press("ArrowDown");
  }
  assert.ok(seen.has("volume") && seen.size === 8, [...seen].join());
});

test("muting and the volume are shown, and kept", async (t) => {
  const before = () => {
    window.GainNode = class extends GainNode {
      constructor(context, options) {
        super(context, options);
        window.firstGain = options.gain;
      }
    };
  };
  const tab = await Tab.start(t, PAGE, { before });
  await tab.press("Escape", "ArrowUp", "ArrowUp", "ArrowLeft", "Escape", "F10");
  await tab.reload();
  assert.match(await tab.text("#note"), /sound is off/);
  await tab.press("Escape");
  assert.deepEqual([await tab.text("#mute"), await tab.game.evaluate(() => window.firstGain)], ["Sound: off", 0]);
  await tab.click("#mute");
  await tab.reload();
  await tab.press("Escape");
  assert.deepEqual([await tab.text("#mute"), await tab.game.evaluate(() => window.firstGain)], ["Sound: on", 0.9 ** 2]);
});

test("leaving full screen pauses, unless it was by the page's own key", async (t) => {
  const tab = await Tab.start(t, PAGE);
  await tab.game.evaluate(() => document.addEventListener("fullscreenchange", () => (window.isFull = !!document.fullscreenElement)));
  const isPausedBy = async (leave) => {
    await tab.press("Alt+Enter");
    await tab.until(() => window.isFull);
    await leave();
    await tab.until(() => !window.isFull);
    return (await tab.traces()).length === 0;
  };
  assert.equal(await isPausedBy(() => tab.press("Alt+Enter")), false);
  // This is all that a page sees of Esc there.
  assert.equal(await isPausedBy(() => tab.game.evaluate(() => document.exitFullscreen())), true);
});
