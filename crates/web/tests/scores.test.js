// Whole games, played on a phone by touch alone. Each control is found by what it shows.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { PHONES, Tab } from "./browser.js";
import { ROOT, build, runTests, scratch, starter, tutorial } from "./native.js";

const ARROWS = { up: 1, down: 2, left: 3, right: 4 };
const marked = (mark) => `:is(#face b, .touch i):text-is("${mark}"):visible`;
/** For each word of a tape, the control that a game's hints send a player to, and the key that it stands for. */
const CONTROLS = {
  ...Object.fromEntries(Object.entries(ARROWS).map(([name, n]) => [name, [`#dpad i:nth-child(${n})`, `key.${name}`]])),
  a: [marked("Z"), "key.z"],
  b: [marked("X"), "key.x"],
  enter: [marked("Enter"), "key.return"],
};

const inputOf = (file) => fs.readFileSync(path.join(ROOT, file), "utf8").replace(/#.*/g, "").match(/^\d.*/gm);
const FLUTTER = Array.from({ length: 12 }, (_, n) => [`${12 * n + 12} a up`, `${12 * n + 18} a`]).flat();
const EMBER = "tests/games/ember";
const GAMES = {
  starter: [starter(), inputOf("src/templates/game/tests/first-stars.tape"), 180, "game.total - #game.stars == 2"],
  movement: [tutorial("movement"), ["1 b", "2", "3 b", "4", "5 b", "6", "7 up right b", "15 up", "35 right", "106 left", "123 right"], 142, "rings == 1"],
  collision: [tutorial("collision"), inputOf("tests/carts/collision.tape"), 70, "score == 1"],
  gravity: [tutorial("gravity"), ["1 a left", "9 a", ...FLUTTER], 150, "race.next_ring == 2"],
  roguelike: [
    tutorial("roguelike"), ["2 enter", "3 right", "40 up", "100 right", "170", "180 right", "181", "190 right", "191", "200 down", "201"],
    215, 'game.message:find("You hit")',
  ],
  simulation: [tutorial("simulation"), ["100 b", "101", "110 b", "111", "260 right", "261"], 300, "state.balls[3].landed"],
  ember: [path.join(ROOT, EMBER, "main.lua"), inputOf(`${EMBER}/tests/full.tape`), 600, "world.score > 0"],
};
const START = "seed 1\nepoch 1800000000\nwindow\n";

for (const [name, [cart, lines, frames, score]] of Object.entries(GAMES)) {
  const play = ["1", ...lines].map((line) => line.trim().split(/\s+/)).map(([frame, ...held]) => ({ frame: Number(frame), held }))
    .filter(({ frame }, n, all) => frame <= frames && frame !== all[n + 1]?.frame);
  const tape = play.map(({ frame, held }) => `${frame} mouse=247,251 ${held.map((word) => CONTROLS[word][1]).join(" ")}\n`).join("");
  const page = build(cart);

  test(`the play of ${name} scores`, () => {
    assert.match(runTests(scratch("play.tape", `cart ${cart}\n${START}${tape}frames ${frames}\nreach score ${score}\n`)), /1 passed/);
  });

  for (const [way, device] of Object.entries(PHONES)) {
    test(`${name} on a phone that is held ${way}`, async (t) => {
      const tab = await Tab.start(t, page, { device, before: () => (Math.random = () => 2 ** -31) });
      for (const [n, { frame, held }] of play.entries()) {
        await tab.touch(...held.map((word) => CONTROLS[word][0]));
        await tab.refresh((play[n + 1]?.frame ?? frames + 1) - frame);
      }
      await tab.screenshot(`score-${name}-${way}`);
      await tab.assertShows(cart, tape, frames, START);
    });
  }
}
