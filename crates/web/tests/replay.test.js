// Pages that carry a tape, and the time bar.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { COUNTS, PHONES, Tab, pageOf } from "./browser.js";
import { build, runTests, scratch, starter } from "./native.js";

const TAPE = scratch("bug.tape", "1 up\n3 down\nframes 4\n");

test("a tape plays, and then hands over", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS, ["--input", TAPE]));
  await tab.page.keyboard.down("KeyZ");
  assert.deepEqual(await tab.traces(5), ["1 1", "2 1", "3 2", "4 2", "5 16"]);
  await tab.page.keyboard.press("F6");
  assert.deepEqual(await tab.traces(), ["6 16"]);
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
  assert.equal(await frameAfter(() => {}), "frame 3 of 4");
  assert.equal(await frameAfter(() => tab.page.keyboard.press("F7")), "frame 2 of 4");
  await tab.assertShows(cart, "", 2);
  await tab.screenshot("dev");
  assert.equal(await frameAfter(() => tab.click("#forward")), "frame 3 of 4");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.page.keyboard.press("F2")]);
  assert.match(fs.readFileSync(await download.path(), "utf8"), /cart main.lua[^]*1 up[^]*3 down/);
  assert.equal(await frameAfter(() => tab.click("#pause")), "frame 8");
});

/** It paints a trail, so that a picture shows all the input so far. */
const TRAIL = scratch("main.lua", "n, y = 0, 9 function TIC() n = n + 1 y = y + (btn(1) and 1 or 0) pix(n, y, 1 + btn() % 15) end");
const LINES = "20 down\n50\n90 down\n100\n";
const BUG = scratch("bug.tape", `${LINES}frames 116\nsnap 30 early\nreach low y == 44\nreach never y > 99\n`);
const BUG_PAGE = build(TRAIL, ["--input", BUG, "--stop-at", "60", "--dev"]);

/** Lets a seek finish, and gives the frame. */
async function frameOf(tab) {
  await tab.refresh(30);
  return Number(/\d+/.exec(await tab.text("#frame"))[0]);
}

test("the time bar spans the whole tape, and a click or a drag seeks", async (t) => {
  const tab = await Tab.start(t, BUG_PAGE);
  assert.equal(await frameOf(tab), 60);
  assert.deepEqual(await tab.game.locator("#history").evaluate(({ min, value, max }) => [min, value, max]), ["1", "60", "116"]);
  await tab.screenshot("time-bar");
  await tab.click("#history", [0.9, 0.5]);
  const clicked = await frameOf(tab);
  assert.ok(Math.abs(clicked - 105) <= 2, `${clicked}`);
  await tab.assertShows(TRAIL, LINES, clicked);

  await tab.page.mouse.down();
  for (const [across, frame] of [[0, 1], [1.2, 116], [0.5, 59]]) {
    const { x, y } = await tab.placeOf("#history", [across, 0.5]);
    await tab.page.mouse.move(Math.min(x, 799), y);
    assert.ok(Math.abs((await frameOf(tab)) - frame) <= across % 1 * 2);
    await tab.assertShows(TRAIL, LINES, await frameOf(tab));
  }
});

for (const [way, device] of Object.entries(PHONES)) {
  test(`a finger drags the time bar of a phone that is held ${way}`, async (t) => {
    const tab = await Tab.start(t, BUG_PAGE, { device });
    await tab.refresh(30);
    await tab.put("thumb", await tab.placeOf("#history", [0.51, 0.5]));
    for (const across of [0.4, 0.2, 0]) await tab.put("thumb", await tab.placeOf("#history", [across, 0.5]));
    await tab.lift("thumb");
    assert.equal(await frameOf(tab), 1);
    await tab.screenshot(`time-bar-${way}`);
  });
}

test("snaps and goals are marked where they are, and lead there", async (t) => {
  const tab = await Tab.start(t, BUG_PAGE);
  await tab.refresh(30);
  const titles = await tab.game.locator("#landmarks button").evaluateAll((marks) => marks.map(({ title }) => title));
  assert.deepEqual(titles, ["snap early, frame 30", "goal low, frame 94", "missed goal never, frame 116"]);
  await tab.click("#landmarks .goal");
  await tab.refresh(30);
  assert.equal(await tab.text("#frame"), "frame 94 of 116, goal low");
  await tab.page.mouse.click((await tab.placeOf("#landmarks .snap")).x, (await tab.placeOf("#history")).y);
  assert.equal(await frameOf(tab), 30);
});

test("no press erases the recording, and after taking over it can be watched again", async (t) => {
  const tab = await Tab.start(t, BUG_PAGE);
  await tab.refresh(30);
  await tab.press("F6");
  await tab.refresh(60);
  await tab.press("KeyZ");
  await tab.refresh(10);
  await tab.click("#landmarks .snap");
  assert.equal(await frameOf(tab), 30);
  await tab.press("F6");
  await tab.page.keyboard.down("ArrowDown");
  await tab.refresh(100);
  await tab.page.keyboard.up("ArrowDown");
  await tab.assertShows(TRAIL, `${LINES}121 a\n122\n`, 130);

  await tab.click("#landmarks .snap");
  await tab.refresh(1);
  await tab.click("#replay-take-over");
  await tab.refresh(70);
  await tab.assertShows(TRAIL, "20 down\n31\n", 100);
  await tab.press("Escape");
  await tab.click("#watch-again");
  await tab.until(() => (window.refreshes(1, 60), document.getElementById("frame").textContent === "frame 60 of 116"));
  await tab.assertShows(TRAIL, LINES, 60);
});

test("a replay says that it is one, and how to take over", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS, ["--input", scratch("long.tape", "1 up\nframes 99\n")]));
  await tab.refresh(1);
  assert.match(await tab.text("#replay"), /Replay\s+Take over/);
  await tab.page.keyboard.down("ArrowDown");
  assert.match(await tab.text("#note"), /recording is playing[^]*Take over/);
  assert.deepEqual(await tab.traces(), ["2 1"]);
  await tab.screenshot("replay");
  await tab.click("#note-offer");
  assert.deepEqual([await tab.traces(), await tab.isVisible("#replay")], [["3 2"], false]);
});

test("a replay that has stopped at its frame says so for as long as it stands", async (t) => {
  const tab = await Tab.start(t, pageOf(COUNTS, ["--input", TAPE, "--stop-at", "2"]));
  await tab.refresh(600);
  assert.match(await tab.text("#replay"), /paused at frame 2: press anything/);
  await tab.press("KeyX");
  assert.deepEqual(await tab.traces(), ["3 2"]);
});

test("a tape from the page runs in the project's tests", async (t) => {
  const cart = starter();
  const tab = await Tab.start(t, build(cart, ["--dev"]));
  await tab.page.keyboard.down("ArrowRight");
  await tab.refresh(40);
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click("#keep-tape")]);
  const tape = path.join(path.dirname(cart), "tests", download.suggestedFilename());
  await download.saveAs(tape);
  runTests(tape, ["--bless"]);
  assert.match(runTests(tape), /1 passed/);
});
