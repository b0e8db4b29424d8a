// The benchmark carts in Chromium, beside the native program: see docs/performance.md.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { chromium } from "playwright-core";

import { CARTWHEEL, ROOT, build, casesIn } from "./native.js";

const [FRAMES, RUNS] = [1200, 4];

/** Runs in the page. Gives the milliseconds of the mean frame and of the slowest, after a first one. */
async function timeModule([source, frames]) {
  const { Core, compileModule } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  const embedded = (id) => Uint8Array.from(atob(document.getElementById(id).textContent), (it) => it.charCodeAt(0));
  const start = { file: "game.tic", name: "game", cart: embedded("cart"), tape: new Uint8Array() };
  const core = await Core.open(await compileModule(embedded("module")), start, {});
  core.beat();
  const began = performance.now();
  let [last, slowest] = [began, 0];
  for (let frame = 0; frame < frames; frame++) {
    core.call.beat();
    const now = performance.now();
    [last, slowest] = [now, Math.max(slowest, now - last)];
  }
  if (core.look().frame !== frames + 1) throw new Error("the cart has stopped");
  return [(last - began) / frames, slowest];
}

function timeNative(cart, frames) {
  const began = performance.now();
  execFileSync(CARTWHEEL, ["run", cart, "--headless", "--frames", `${frames}`, "--wav", os.devNull, "--compile", "off"]);
  return performance.now() - began;
}

const browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
const source = fs.readFileSync(path.join(ROOT, "crates/web/page/core.js"), "utf8");
const ratios = [];
console.log("| cart | native, µs a frame | Chromium | ratio | its slowest frame, ms |\n|---|--:|--:|--:|--:|");
for (const { cart } of casesIn(path.join(ROOT, "tools/benchmarks/carts"))) {
  const [file, runs] = [build(cart), []];
  for (let run = 0; run < RUNS; run++) {
    const page = await browser.newPage();
    // The page's own game must not take a turn.
    await page.addInitScript(() => (window.requestAnimationFrame = () => 0));
    await page.goto(`file://${file}`);
    const web = await page.evaluate(timeModule, [source, FRAMES]);
    await page.close();
    runs.push([timeNative(cart, FRAMES + 1), timeNative(cart, 1), ...web]);
  }
  const [whole, startUp, web, slowest] = runs[0].map((_, column) => Math.min(...runs.map((run) => run[column])));
  const native = (whole - startUp) / FRAMES;
  ratios.push(web / native);
  const cells = [path.parse(cart).name, (native * 1000).toFixed(0), (web * 1000).toFixed(0), (web / native).toFixed(2), slowest.toFixed(1)];
  console.log(`| ${cells.join(" | ")} |`);
}
console.log(`\ngeometric mean: ${(ratios.reduce((all, ratio) => all * ratio) ** (1 / ratios.length)).toFixed(2)}`);
await browser.close();
