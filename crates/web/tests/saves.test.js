// Saved games in the browser's storage.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { ANOTHER_SITE, Tab, pageOf } from "./browser.js";
import { ROOT, build, scratch } from "./native.js";

const SAVES = "function TIC() pmem(0, pmem(0) + 1) trace(pmem(0)) end";

/** Visits each page in turn, plays a frame, and gives the number that each has found in its save. */
async function foundBy(tab, pages) {
  const found = [];
  for (const makePage of pages) {
    await tab.visit(makePage(), { host: "server" });
    found.push((await (await tab.ready()).traces())[0] - 1);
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
  const pages = [[named], [`${named}\nx = 1`], [SAVES], [named, ["--input", scratch("bug.tape", "1 up\n")]], [named]];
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
    assert.equal((await (await tab.ready()).traces())[0], `saved ${first} ${0xdeadbeef}`);
  }
});

test("where storage is denied or its contents are spoilt, the game plays on and says so", async (t) => {
  const page = pageOf(`-- saveid: moth\n${SAVES}`);
  const denied = await Tab.start(t, page, { host: "iframe" });
  assert.deepEqual(await denied.traces(2), ["1", "2"]);
  assert.match(await denied.text("#note"), /stores nothing/);
  const spoilt = await Tab.start(t, page, { before: () => localStorage.setItem("cartwheel:saveid:moth", "[1, 2") });
  assert.deepEqual(await spoilt.traces(2), ["1", "2"]);
  assert.match(await spoilt.text("#note"), /cannot be read/);
  assert.equal(await spoilt.game.evaluate(() => localStorage.getItem("cartwheel:saveid:moth")), "[1, 2");
});

/** As most games do, it reads its best score once. */
const scoring = (id) => pageOf(`-- title: ${id}\n-- saveid: ${id}
  best, score = pmem(0), 0
  function TIC()
    if btnp(4) then score = score + 1 end
    if btnp(5) then pmem(1, 7) end
    if score > best then best = score pmem(0, best) end
    trace(best)
  end`);
const SCORING = scoring("moth");

async function score(tab, points) {
  for (let point = 0; point < points; point++) {
    await tab.page.keyboard.down("KeyZ");
    await tab.firstTrace();
    await tab.page.keyboard.up("KeyZ");
    await tab.refresh(1);
  }
}

async function twoTabs(t) {
  const first = await Tab.start(t, SCORING, { host: "server" });
  const second = await (await (await first.sibling()).visit(SCORING, { host: "server" })).ready();
  await Promise.all([first.refresh(1), second.refresh(1)]);
  return [first, second];
}

const hasStored = (tab, slot, value) =>
  tab.until(([slot, value]) => JSON.parse(localStorage["cartwheel:saveid:moth"] ?? "[]")[slot] === value, [slot, value]);

async function openSaves(tab) {
  await tab.press("Escape");
  await tab.click("#open-saves");
}

for (const points of [[3, 1], [1, 3]]) {
  test(`after ${points.join(" in one tab and then ")} in another, the best is 3`, async (t) => {
    const [first, second] = await twoTabs(t);
    await score(first, points[0]);
    await hasStored(second, 0, points[0]);
    await score(second, points[1]);
    await hasStored(first, 0, 3);
    assert.equal(await (await second.reload()).firstTrace(), "3");
  });
}

test("when both tabs have been played, neither's save is lost, and the player is told", async (t) => {
  const [first, second] = await twoTabs(t);
  await second.press("KeyX");
  await second.refresh(1);
  await hasStored(first, 1, 7);
  await score(first, 3);
  await hasStored(second, 0, 3);
  await score(second, 1);
  assert.match(await second.text("#note"), /Another tab has saved/);
  assert.equal(await (await second.reload()).firstTrace(), "3");
  for (const best of ["1", "3"]) {
    await openSaves(second);
    await second.screenshot("spares");
    await second.click("#spares button >> nth=0");
    assert.equal(await second.firstTrace(), best);
  }
});

test("tabs that change different slots both save", async (t) => {
  const [first, second] = await twoTabs(t);
  for (const tab of [first, second]) await tab.page.keyboard.down("ArrowUp");
  await score(first, 2);
  await hasStored(second, 0, 2);
  await second.press("KeyX");
  await second.refresh(1);
  await hasStored(first, 1, 7);
  assert.deepEqual([await first.isVisible("#note"), await second.isVisible("#note")], [false, false]);
  assert.equal(await (await second.reload()).firstTrace(), "2");
});

const asSafari = () => Object.defineProperty(navigator, "vendor", { value: "Apple Computer, Inc." });

async function importFile(tab, file) {
  const [chooser] = await Promise.all([tab.page.waitForEvent("filechooser"), tab.click("#import")]);
  await chooser.setFiles(file);
}

test("in Safari in another site's frame the player is told, and takes the save to another browser", async (t) => {
  const [framed, ...unwarned] = [
    await Tab.start(t, SCORING, { host: ANOTHER_SITE, before: asSafari }),
    await Tab.start(t, SCORING, { host: ANOTHER_SITE }),
    await Tab.start(t, SCORING, { host: "server", before: asSafari }),
  ];
  for (const tab of [framed, ...unwarned]) {
    await tab.focus();
    await score(tab, tab === framed ? 2 : 1);
    assert.match(await tab.text("#note-text"), tab === framed ? /forgets the saved game/ : /^$/);
  }
  await framed.press("Escape");
  assert.match(await framed.text("#menu"), /forgets the saved game when it quits/);
  await framed.click("#open-saves");
  const [download] = await Promise.all([framed.page.waitForEvent("download"), framed.click("#export")]);
  await framed.screenshot("export");
  assert.equal(download.suggestedFilename(), "moth-save.json");

  const [other] = unwarned;
  await openSaves(other);
  await importFile(other, await download.path());
  assert.equal(await other.firstTrace(), "2");
  await other.reload();
  assert.equal(await other.firstTrace(), "2");
});

test("where nothing can be stored or downloaded, a save goes out and comes in as text", async (t) => {
  const tab = await Tab.start(t, SCORING, { host: "iframe" });
  await tab.focus();
  await score(tab, 2);
  await openSaves(tab);
  await tab.click("#export");
  const text = await tab.game.locator("#save-text").inputValue();
  await (await tab.reload()).focus();
  assert.equal(await tab.firstTrace(), "0");
  await openSaves(tab);
  await tab.click("#save-text");
  await tab.page.keyboard.type(text);
  await tab.click("#import-text");
  assert.equal(await tab.firstTrace(), "2");
});

test("a file that is no save of this game changes nothing, and is told what it is", async (t) => {
  const save = (more) => JSON.stringify({ format: "cartwheel save", version: 1, game: "saveid:moth", title: "moth", slots: [9], ...more });
  const tab = await Tab.start(t, SCORING, { host: "server" });
  await score(tab, 1);
  await openSaves(tab);
  const refusals = [
    ["", /not a saved game/],
    [save().slice(0, -4), /cut short/],
    [save() + " ".repeat(1 << 20), /not a saved game/],
    [save({ slots: [1.5] }), /damaged/],
    [save({ version: 2 }), /newer version/],
    [save({ slots: Array(257).fill(1) }), /damaged/],
    [save({ game: "saveid:lamp", title: "<b>Lamp" }), /another game.*<b>Lamp/],
  ];
  for (const [text, cause] of refusals) {
    await importFile(tab, scratch("save.json", text));
    await tab.until((cause) => new RegExp(cause).test(document.getElementById("save-status").textContent), cause.source);
    await hasStored(tab, 0, 1);
  }
  await importFile(tab, scratch("save.json", `\ufeff${JSON.stringify(JSON.parse(save()), null, 2).replaceAll("\n", "\r\n")}`));
  assert.equal(await tab.firstTrace(), "9");
});
