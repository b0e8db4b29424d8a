// Keys and pads: other layouts, a second player, a game's own bindings, and rebinding.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Tab, pageOf } from "./browser.js";
import { runHeadless, scratch } from "./native.js";

const BUTTONS = `function TIC()
  local down = {}
  for id = 0, 31 do if btn(id) then down[#down + 1] = id end end
  cls(#down) trace(table.concat(down, " "))
end`;
const HOP = `-- title: Hop\n-- button.a: hop\n-- button.b: brake\n${BUTTONS}`;
const HOP_PAGE = pageOf(HOP);

/** The ids of the buttons that a tap presses. A pair is a position and its mark. */
async function pressedBy(tab, ...keys) {
  const pressed = [];
  for (const key of keys) {
    await (Array.isArray(key) ? tab.pressMarked(...key) : tab.press(key));
    pressed.push((await tab.traces(2))[0]);
  }
  return pressed;
}

async function openControls(tab) {
  await tab.press("Escape");
  await tab.click("#open-controls");
}

test("the key marked Z hops on a German or a French keyboard, and so does the one in its place", async (t) => {
  for (const [marked, inPlace] of [[["KeyY", "z"], ["KeyZ", "y"]], [["KeyW", "z"], ["KeyZ", "w"]]]) {
    const tab = await Tab.start(t, HOP_PAGE);
    assert.deepEqual(await pressedBy(tab, marked, inPlace), ["4", "4"]);
    await tab.press("Escape");
    assert.match(await tab.text("#legend"), /Z hop\s+X brake/);
  }
});

test("where WASD has the place of the key marked Z, the page says which key hops", async (t) => {
  const tab = await Tab.start(t, pageOf(`-- button.up: walk [w]\n${HOP}`));
  assert.deepEqual(await pressedBy(tab, ["KeyZ", "w"], ["KeyW", "z"]), ["4", "0"]);
  assert.equal(await tab.text("#note-text"), "On this keyboard, the game's Z is the key marked W");
  await tab.press("Escape");
  assert.match(await tab.text("#legend"), /Z walk\s+W hop/);
});

test("two play on one keyboard, unless the game has its own use for a key", async (t) => {
  const tab = await Tab.start(t, pageOf(`key(10)\n${BUTTONS}`));
  await tab.refresh(1);
  assert.deepEqual(await pressedBy(tab, ..."IKJLVBFG"), ["8", "9", "", "11", "12", "13", "14", "15"]);
});

test("a game's tags give its keys and its pad's buttons", async (t) => {
  const tab = await Tab.start(t, pageOf(`-- button.a: hop [space, x, pad.l1]\n-- button.p2.a: [q]\n${BUTTONS}`));
  assert.deepEqual(await pressedBy(tab, "Space", "x", "z", "q", "v"), ["4", "4", "", "12", ""]);
  await tab.plug({ down: [4] });
  assert.deepEqual(await tab.traces(), ["4"]);
  assert.match(await tab.text("#note"), /Player 1 has a pad · L1: hop/);
});

test("a key is rebound with the mouse, and kept for this game alone", async (t) => {
  const tab = await Tab.start(t, HOP_PAGE, { host: "server" });
  await openControls(tab);
  await tab.click("#key-4");
  await tab.screenshot("choosing");
  await tab.press("Space");
  assert.equal(await tab.text("#key-4"), "Space");
  await tab.press("Escape", "Escape");
  assert.deepEqual(await pressedBy(tab, "Space", "z"), ["4", ""]);
  assert.deepEqual(await pressedBy(await tab.reload(), "Space", "z"), ["4", ""]);
  await (await tab.visit(pageOf(HOP.replace("Hop", "Skip")), { host: "server" })).ready();
  assert.deepEqual(await pressedBy(tab, "Space", "z"), ["", "4"]);
});

test("with keys alone: a key that is taken is swapped, Esc leaves a binding, and the defaults come back", async (t) => {
  const tab = await Tab.start(t, HOP_PAGE);
  const toHop = ["Escape", "ArrowDown", "ArrowDown", "Enter", ...Array(5).fill("ArrowDown")];
  await tab.press(...toHop, "Enter", "x");
  assert.match(await tab.text("#controls-status"), /brake now has Z/);
  await tab.press("Enter", "Escape", "Enter", "F10");
  assert.match(await tab.text("#controls-status"), /F10 is a shortcut/);
  await tab.press("Escape", "Escape");
  assert.deepEqual(await pressedBy(tab, "x", "z"), ["4", "5"]);
  await tab.press(...toHop.slice(0, 4), "ArrowRight", "ArrowRight", "Enter", "Escape", "Escape");
  assert.deepEqual(await pressedBy(tab, "x", "z"), ["5", "4"]);
});

test("a chosen key keeps its mark, and player 2 can rebind too", async (t) => {
  const tab = await Tab.start(t, HOP_PAGE, { before: () => delete Navigator.prototype.keyboard });
  await openControls(tab);
  await tab.click("#next-player");
  await tab.click("#key-12");
  await tab.pressMarked("Semicolon", "ö");
  assert.deepEqual(await pressedBy(await tab.reload(), "v"), [""]);
  await openControls(tab);
  await tab.click("#next-player");
  assert.equal(await tab.text("#key-12"), "Ö");
  await tab.press("Escape", "Escape");
  assert.deepEqual(await pressedBy(tab, ["Semicolon", "ö"]), ["12"]);
});

test("a play with rebinding and a second player in it is kept as a tape that repeats it", async (t) => {
  const cart = scratch("main.lua", HOP);
  const tab = await Tab.start(t, pageOf(HOP, ["--dev"]));
  await pressedBy(tab, "z", "j");
  await openControls(tab);
  await tab.click("#key-4");
  await tab.press("x", "Escape", "Escape");
  await pressedBy(tab, "z", "x");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.press("F2")]);
  const tape = scratch("play.tape", fs.readFileSync(await download.path()));
  assert.equal(runHeadless({ cart, tape, frames: 8 }).traced, "4\n\n10\n\n5\n\n4\n\n");
  assert.deepEqual(tab.logged.log, ["4", "", "10", "", "5", "", "4", ""]);
});

test("stored choices that are spoilt are passed over", async (t) => {
  const stored = '{"keys": {"4": [999], "5": [17], "77": [1]}, "pad": 3, "marks": null}';
  const tab = await Tab.start(t, pageOf(`-- saveid: hop\n${HOP}`), { before: `localStorage["cartwheel:controls:saveid:hop"] = '${stored}'` });
  assert.deepEqual(await pressedBy(tab, "z", "q"), ["4", "5"]);
});

test("each gamepad is a player, and Start opens the menu", async (t) => {
  const tab = await Tab.start(t, HOP_PAGE);
  await tab.plug({ down: [0] }, { down: [12], axes: [0.9, 0] });
  assert.deepEqual(await tab.traces(), ["4 8 11"]);
  await tab.plug(null, { down: [1] });
  assert.deepEqual(await tab.traces(), ["13"]);
  await tab.plug(null, { down: [9] });
  assert.deepEqual([await tab.traces(), await tab.state()], [[], "paused"]);
});

test("labels name the buttons of the pad in hand", async (t) => {
  const pads = {
    "Wireless Controller (STANDARD GAMEPAD Vendor: 054c Product: 09cc)": /✕ hop\s+○ brake/,
    "Pro Controller (STANDARD GAMEPAD Vendor: 057e Product: 2009)": /B hop\s+A brake/,
    "Xbox 360 Controller (XInput STANDARD GAMEPAD)": /A hop\s+B brake/,
  };
  for (const [id, legend] of Object.entries(pads)) {
    const tab = await Tab.start(t, HOP_PAGE);
    await tab.plug({ id, down: [9] });
    await tab.refresh(1);
    assert.match(await tab.text("#legend"), legend);
  }
});

test("a pad alone rebinds its own buttons, and they are kept", async (t) => {
  const [south, east, r1, start, down, right] = [0, 1, 5, 9, 13, 15];
  const tab = await Tab.start(t, HOP_PAGE);
  await tab.pressOnPad(start, down, down, south, down, down, down, down, down, right, south, r1);
  assert.equal(await tab.text("#pad-4"), "R1");
  await tab.screenshot("controls");
  await tab.pressOnPad(east, east);
  assert.deepEqual(tab.logged.log.filter(Boolean), [], "no press that was meant for the menu reaches the game");
  await (await tab.reload()).pressOnPad(south, r1);
  assert.deepEqual(tab.logged.log.filter(Boolean), ["4"]);
});

const UNMAPPED = {
  "as its last two axes": { rest: [0, 0, -1, 0, 0, -1, 0, 0], up: { 7: -1 }, downRight: { 6: 1, 7: 1 } },
  "as its only axes": { rest: [0.004, 0.004], up: { 1: -1 }, downRight: { 0: 1, 1: 1 } },
  "as one axis": { rest: [0, 0, 0, 0, 0, 0, 0, 0, 0, 1.286], up: { 9: -1 }, downRight: { 9: -0.143 } },
};
for (const [how, { rest, up, downRight }] of Object.entries(UNMAPPED)) {
  test(`a pad with no standard mapping has its d-pad ${how}`, async (t) => {
    const tab = await Tab.start(t, HOP_PAGE);
    const pressed = [];
    for (const moved of [{}, up, downRight, {}]) {
      await tab.plug({ mapping: "", axes: Object.assign([...rest], moved) });
      pressed.push(...(await tab.traces()));
    }
    assert.deepEqual(pressed, ["", "0", "1 3", ""]);
  });
}

test("a device whose axes rest at an end presses nothing, and is not player 1", async (t) => {
  const tab = await Tab.start(t, HOP_PAGE);
  const pedals = { id: "pedals", mapping: "", axes: [-1, -1, -1, -1] };
  await tab.plug(pedals);
  assert.deepEqual(await tab.traces(), [""]);
  await tab.plug(pedals, { down: [0] });
  assert.deepEqual(await tab.traces(), ["4"]);
});
