// The tutorials and the starter, played from each kind of host with keys and with fingers.

import assert from "node:assert/strict";
import { test } from "node:test";

import { DESK, HOSTS, PHONE, Tab } from "./browser.js";
import { TUTORIALS, build, runHeadless, scratch, starter, tutorial } from "./native.js";

const GAMES = { ...Object.fromEntries(TUTORIALS.map((name) => [name, tutorial(name)])), starter: starter() };

/** Each control's key, its place on a phone, and what a tape calls it. */
const CONTROLS = {
  up: ["ArrowUp", "[data-button='0']", "key.up"],
  down: ["ArrowDown", "[data-button='1']", "key.down"],
  right: ["ArrowRight", "[data-button='3']", "key.right"],
  a: ["KeyZ", "[data-button='4']", "key.z"],
  enter: ["Enter", "#right-keys [data-key=Enter]", "key.return"],
};
const HOLD = 15;
const playOf = (name) => [[], name === "roguelike" ? ["enter"] : ["a"], [], ["right"], ["down"], ["right", "a"], ["up"], []];
const tapeOf = (play) =>
  play.map((held, n) => `${n * HOLD + 1} mouse=247,251 ${held.map((it) => CONTROLS[it][2]).join(" ")}\n`).join("");

const WAYS = {
  keys: {
    device: DESK,
    async hold(tab, held, before) {
      for (const control of before) await tab.page.keyboard.up(CONTROLS[control][0]);
      for (const control of held) await tab.page.keyboard.down(CONTROLS[control][0]);
    },
  },
  touch: { device: PHONE, hold: (tab, held) => tab.touch(...held.map((control) => CONTROLS[control][1])) },
};

for (const [name, cart] of Object.entries(GAMES)) {
  const [page, play] = [build(cart), playOf(name)];
  const frames = play.length * HOLD;

  test(`the play of ${name} is one that shows`, () => {
    const last = (tape) => runHeadless({ cart, tape: scratch("play.tape", tape), frames }).digests.at(-1).split(" ")[1];
    assert.notEqual(last(tapeOf(play)), last("1 mouse=247,251\n"));
  });

  for (const host of Object.keys(HOSTS)) {
    for (const [way, { device, hold }] of Object.entries(WAYS)) {
      test(`${name} from a ${host}, with ${way}`, async (t) => {
        const tab = await Tab.start(t, page, { host, device });
        await tab.focus();
        for (const [n, held] of play.entries()) {
          await hold(tab, held, play[n - 1] ?? []);
          await tab.refresh(HOLD);
          if (n === 5 && host === "iframe") await tab.screenshot(`${name}-${way}`);
        }
        await tab.assertShows(cart, tapeOf(play), frames);
        assert.equal(await tab.page.evaluate(() => scrollY), 0);
        assert.deepEqual(tab.logged.error, []);
        tab.assertAskedForNothing();
      });
    }
  }
}

for (const host of ["file", "server"]) {
  test(`a best score survives a reload from a ${host}`, async (t) => {
    const tab = await Tab.start(t, build(GAMES.collision), { host });
    await tab.page.keyboard.down("ArrowRight");
    await tab.refresh(60);
    await tab.page.keyboard.up("ArrowRight");
    await tab.refresh(1900);
    await tab.page.reload();
    await tab.ready();
    await tab.refresh(1);
    await tab.assertShows(GAMES.collision, "pmem 0=1\n1 mouse=247,251\n", 1);
    await assert.rejects(tab.assertShows(GAMES.collision, "1 mouse=247,251\n", 1));
  });
}
