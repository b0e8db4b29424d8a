// The page on a phone, by emulated touch.

import assert from "node:assert/strict";
import { test } from "node:test";

import { POSITIONS } from "../page/keys.js";
import { COUNTS, PHONE, PHONES, Tab, pageOf } from "./browser.js";
import { build, starter, tutorial } from "./native.js";

const COUNTING = pageOf(COUNTS);
const POLLS = pageOf("function TIC() cls(8) print('NAME?', 9, 9, 12) for code = 1, 94 do if keyp(code) then trace(code) end end end");
const MOUSE = pageOf("function TIC() local x, y, left = mouse() trace(x .. ' ' .. y .. ' ' .. tostring(left)) end");

const boxes = (tab, selector) => tab.game.locator(selector).evaluateAll((all) =>
  all.map((each) => each.getBoundingClientRect().toJSON()).filter(({ width }) => width > 0));
const overlap = (one, other) => one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
const CONTROLS = ".touch i, .tool";

test("the buttons are marked as the games' hints name them", async (t) => {
  const faceOf = async (page) => {
    const tab = await Tab.start(t, page, { device: PHONE });
    await tab.refresh(2);
    return (await tab.game.locator("#face i:not(.unused)").allInnerTexts()).map((text) => text.replace("\n", ": "));
  };
  assert.deepEqual(await faceOf(build(starter())), ["Z: hop"]);
  assert.deepEqual(await faceOf(build(tutorial("gravity"))), ["Z: forward", "X: brake"]);
  assert.deepEqual(await faceOf(pageOf("function TIC() btn(5) end")), ["X: pad B"]);
  assert.deepEqual(await faceOf(pageOf("-- button.a: fire [space]\nfunction TIC() end")), ["Space: fire"]);
});

test("a phone starts with the controls that the input tag asks for, and always has a keyboard", async (t) => {
  const shown = { mouse: [], gamepad: ["left-keys", "right-keys", "dpad", "face"], keyboard: ["keys"] };
  for (const [input, groups] of Object.entries(shown)) {
    const tab = await Tab.start(t, pageOf(`-- input: ${input}\nfunction TIC() cls(8) trace(key(17)) end`), { device: PHONE });
    assert.deepEqual(await tab.traces(), ["false"]);
    assert.deepEqual(await tab.game.locator(".touch:visible").evaluateAll((all) => all.map(({ id }) => id)), groups);
    if (input !== "keyboard") await tab.page.tap("#open-keys");
    await tab.touch("[data-key=KeyQ]");
    assert.deepEqual(await tab.traces(), ["true"]);
  }
});

test("a cart with no tag that waits for any key can be started", async (t) => {
  const tab = await Tab.start(t, pageOf("function TIC() trace(keyp()) end"), { device: PHONE });
  await tab.tap("[data-button='4']");
  assert.deepEqual(await tab.traces(2), ["true", "false"]);
});

test("the keyboard has each of the console's keys", async (t) => {
  const tab = await Tab.start(t, POLLS, { device: PHONE });
  await tab.refresh(1);
  await tab.page.tap("#open-keys");
  for (let page = 0; page < 2; page++) {
    for (const { x, y, width, height } of await boxes(tab, "#keys i:not([data-key=Turn])")) {
      await tab.page.touchscreen.tap(x + width / 2, y + height / 2);
      await tab.refresh(2);
    }
    await tab.screenshot(`keyboard-page-${page}`);
    await tab.tap("[data-key=Turn]");
  }
  assert.deepEqual(tab.logged.log.map(Number).sort((a, b) => a - b), POSITIONS.map((_, index) => index + 1));
});

for (const [way, device] of Object.entries(PHONES)) {
  test(`held ${way}, the picture fills its room with pads and with keys, and nothing covers it`, async (t) => {
    const tab = await Tab.start(t, POLLS, { device });
    for (const controls of ["pads", "keys"]) {
      await tab.refresh(2);
      await tab.screenshot(`${controls}-${way}`);
      const [[picture], [room]] = [await boxes(tab, "#screen"), await boxes(tab, "#stage")];
      assert.ok(picture.width >= 370, `${picture.width} wide`);
      assert.ok(Math.min(room.width - picture.width, room.height - picture.height) <= 1);
      assert.ok((await boxes(tab, CONTROLS)).every((box) => !overlap(box, picture) && box.height >= 28 && box.width >= 28));
      await tab.page.tap("#open-keys");
      await tab.page.waitForTimeout(300);
    }
  });

  test(`held ${way}, the controls and the menu keep clear of a notch`, async (t) => {
    const insets = way === "upright" ? { top: 47, bottom: 34, left: 0, right: 0 } : { top: 0, bottom: 21, left: 47, right: 47 };
    const tab = await Tab.blank(t, { device });
    await tab.devtools.send("Emulation.setSafeAreaInsetsOverride", { insets });
    await (await (await tab.visit(COUNTING)).ready()).refresh(1);
    const { width, height } = device.viewport;
    const isSafe = ({ left, top, right, bottom }) =>
      left >= insets.left && top >= insets.top && right <= width - insets.right && bottom <= height - insets.bottom;
    assert.ok((await boxes(tab, `${CONTROLS}, #screen`)).every(isSafe));
    await tab.page.tap("#open-menu");
    await tab.screenshot(`menu-${way}`);
    assert.deepEqual((await boxes(tab, "#main-page")).map(isSafe), [true]);
    await tab.page.tap("#open-controls");
    await tab.screenshot(`controls-${way}`);
  });

  test(`held ${way}, nothing moves as the roguelike and gravity ask for keys`, async (t) => {
    for (const name of ["roguelike", "gravity"]) {
      const tab = await Tab.start(t, build(tutorial(name)), { device });
      const before = await boxes(tab, `${CONTROLS}, #screen`);
      await tab.refresh(2);
      await tab.tap("#right-keys [data-key=Enter]");
      await tab.refresh(10);
      assert.deepEqual(await boxes(tab, `${CONTROLS}, #screen`), before);
    }
  });

  test(`held ${way}, no tap that was meant for the game dismisses an error`, async (t) => {
    const tab = await Tab.start(t, pageOf("function TIC() assert(not btn(4), 'ouch') end"), { device });
    await tab.tap("[data-button='4']");
    await tab.refresh(1);
    assert.ok(await tab.game.locator("#again").isDisabled());
    await tab.until(() => !document.getElementById("again").disabled);
    const [again] = await boxes(tab, "#again");
    assert.ok((await boxes(tab, ".touch")).every((group) => !overlap(group, again)));
    await tab.tap("[data-button='0']");
    await tab.refresh(5);
    assert.match(await tab.text("#details"), /ouch/);
    await tab.screenshot(`error-${way}`);
  });
}

test("at a scale that is not whole, a stripe is blended only at its edges", async (t) => {
  const stripes = "function TIC() cls(0) for x = 0, 238, 2 do line(x, 0, x, 135, 12) end end";
  const tab = await Tab.start(t, pageOf(stripes), { device: PHONES.sideways });
  await tab.refresh(1);
  const shot = (await tab.game.locator("#screen").screenshot()).toString("base64");
  const reds = await tab.game.evaluate(async (shot) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(shot), (byte) => byte.charCodeAt(0))]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    return [...context.getImageData(100, 100, 600, 1).data].filter((_, at) => at % 4 === 0);
  }, shot);
  const [dark, light] = [Math.min(...reds), Math.max(...reds)];
  const isBlended = (red) => red > dark + 8 && red < light - 8;
  assert.ok(light - dark > 200 && reds.some(isBlended));
  assert.ok(reds.every((red, x) => !isBlended(red) || !isBlended(reds[x + 1])));
});

test("the menu opens and works while a thumb rests on a control", async (t) => {
  const tab = await Tab.start(t, COUNTING, { device: PHONE });
  await tab.put("[data-button='3']");
  assert.deepEqual(await tab.traces(), ["1 8"]);
  await tab.tap("#open-menu");
  assert.deepEqual([await tab.traces(), await tab.state()], [[], "paused"]);
  await tab.tap("#resume");
  assert.deepEqual(await tab.traces(), ["2 8"]);
});

test("a tap between two keys gives the nearer, and a wobble gives one key once", async (t) => {
  const tab = await Tab.start(t, POLLS, { device: PHONE });
  await tab.page.tap("#open-keys");
  const { x, y, width } = await tab.boxOf("[data-key=KeyQ]");
  await tab.tap({ x: x + width + 1, y: y + 20 });
  assert.deepEqual(await tab.traces(2), ["17"]);
  for (const across of [0.9, 1.7, 0.2, 1.7]) {
    await tab.put("wobbling", { x: x + width * across, y: y + 20 });
    await tab.refresh(2);
  }
  assert.deepEqual(tab.logged.log, ["17", "17"]);
});

test("a thumb wobbles on a button without pressing again, slides to the next, and makes a diagonal", async (t) => {
  const tab = await Tab.start(t, COUNTING, { device: PHONE });
  const held = [];
  const moves = [["4", 0.7, 0.5], ["4", 1.08, 0.5], ["4", 0.5, 1.3], ["5", 0.5, 0.5]];
  for (const [button, ...place] of [...moves, ["0", 1.3, 0.7]]) {
    if (button === "0") await tab.lift("thumb");
    await tab.put("thumb", await tab.placeOf(`[data-button='${button}']`, place));
    held.push((await tab.traces())[0].split(" ")[1]);
  }
  assert.deepEqual(held, ["16", "16", "16", "32", "9"]);
});

test("a pinch beside the pads does not zoom", async (t) => {
  const tab = await Tab.start(t, COUNTING, { device: PHONE });
  await tab.refresh(1);
  for (const y of [26, 100, 385, 655]) {
    await tab.devtools.send("Input.synthesizePinchGesture", { x: 187, y, scaleFactor: 2, gestureSourceType: "touch" });
    assert.equal(await tab.game.evaluate(() => visualViewport.scale), 1, `at ${y}`);
  }
});

test("a tap on the picture counts while a thumb rests on the margin", async (t) => {
  const tab = await Tab.start(t, MOUSE, { device: PHONE });
  await tab.refresh(1);
  await tab.put("resting", await tab.placeOf("#stage", [0.5, 0.02]));
  assert.deepEqual(await tab.traces(), ["247 251 false"]);
  await tab.tap(await tab.placeOf("#screen", [108.5 / 256, 54.5 / 144]));
  assert.deepEqual(await tab.traces(2), ["100 50 true", "100 50 false"]);
});
