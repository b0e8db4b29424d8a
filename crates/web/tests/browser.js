// Pages in real Chromium. A test owns the display's clock, so that what it sees does not depend on the machine's speed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { SCRATCH, pictureDigest, runHeadless, scratch } from "./native.js";

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });

/** A plain static host, with no header but the type. */
const server = http.createServer((request, response) => {
  const file = path.join(SCRATCH, new URL(request.url, "http://localhost").pathname);
  if (fs.existsSync(file)) response.writeHead(200, { "content-type": "text/html" }).end(fs.readFileSync(file));
  else response.writeHead(404).end();
});
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => Promise.all([browser.close(), server.close()]));

const served = (file) => `http://127.0.0.1:${server.address().port}/${path.relative(SCRATCH, file)}`;

/** For each way to put a page before a player, the addresses that are loaded: the outermost first. */
export const HOSTS = {
  file: (file) => [pathToFileURL(file).href],
  server: (file) => [served(file)],
  iframe: (file) => {
    const host = `<!doctype html><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
      <body style="margin: 0; height: 300vh">
      <iframe sandbox="allow-scripts" src="${served(file)}" style="border: 0; width: 100vw; height: 100vh"></iframe>`;
    return [served(scratch("host.html", host)), served(file)];
  },
};

export const DESK = { viewport: { width: 800, height: 480 } };
export const PHONE = { viewport: { width: 390, height: 780 }, deviceScaleFactor: 3, isMobile: true, hasTouch: true };

/** The head of a tape that starts as a page does under `takeClocks`. */
const START = "seed 1073741824\nepoch 1800000000\nwindow\n";

function takeClocks() {
  Math.random = () => 0.5;
  Date.now = () => 1.8e12;
  let now = 0;
  window.waiting = [];
  window.requestAnimationFrame = (callback) => window.waiting.push(callback);
  window.refreshes = (count, rate) => {
    for (let done = 0; done < count; done++) {
      now += 1000 / rate;
      window.waiting.splice(0).forEach((callback) => callback(now));
    }
  };
}

export class Tab {
  /** A tab for the length of the test `t`. `before` runs in each page before its own script. */
  static async blank(t, { device = DESK, before, ownsClocks = true } = {}) {
    const tab = new Tab();
    const context = await browser.newContext(device);
    t.after(() => context.close());
    for (const script of [ownsClocks && takeClocks, before].filter(Boolean)) await context.addInitScript(script);
    tab.page = await context.newPage();
    tab.page.on("request", (request) => tab.requests.push(request.url()));
    tab.page.on("console", (message) => tab.logged[message.type()]?.push(message.text()));
    tab.page.on("pageerror", (error) => tab.logged.error.push(`uncaught: ${error}`));
    return tab;
  }

  static async open(t, file, options) {
    return (await Tab.blank(t, options)).visit(file, options);
  }

  /** As `open`, and then waits until the next refresh will run frame 1. */
  static async start(...args) {
    return (await Tab.open(...args)).ready();
  }

  async visit(file, { host = "file", hash = "" } = {}) {
    Object.assign(this, { addresses: HOSTS[host](file), requests: [], logged: { log: [], warning: [], error: [] } });
    await this.page.goto(this.addresses[0] + hash);
    return this;
  }

  async ready() {
    await this.until(() => window.waiting.length > 0);
    await this.refresh(1);
    return this;
  }

  /** The frame that holds the game. */
  get game() {
    return this.page.frames().at(-1);
  }

  until(condition, argument) {
    return this.game.waitForFunction(condition, argument, { polling: 10, timeout: 120_000 });
  }

  refresh(count, rate = 60) {
    return this.game.evaluate(([count, rate]) => window.refreshes(count, rate), [count, rate]);
  }

  state() {
    return this.game.evaluate(() => document.documentElement.dataset.state);
  }

  text(selector) {
    return this.game.locator(selector).innerText();
  }

  /** The middle of an element, or a place in it given in fractions of its size. */
  async placeOf(selector, [across, down] = [0.5, 0.5]) {
    const { x, y, width, height } = await this.game.locator(selector).boundingBox();
    return { x: x + width * across, y: y + height * down };
  }

  async click(selector, place) {
    const { x, y } = await this.placeOf(selector, place);
    await this.page.mouse.click(x, y);
  }

  /** Lifts all fingers, and puts one on each of the elements. */
  async touch(...selectors) {
    this.devtools ??= await this.page.context().newCDPSession(this.page);
    const send = (type, touchPoints) => this.devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
    if (this.isTouched) await send("touchEnd", []);
    const places = await Promise.all(selectors.map(async (selector, id) => ({ id, ...(await this.placeOf(selector)) })));
    this.isTouched = places.length > 0;
    if (this.isTouched) await send("touchStart", places);
    await this.until((count) => document.querySelectorAll(".down").length === count, selectors.filter((it) => it !== "#screen").length);
  }

  /** The picture on the canvas must be that of the native program after `frames` of `tape`. */
  async assertShows(cart, tape, frames) {
    const pixels = await this.game.evaluate(() => {
      const { data } = document.querySelector("canvas").getContext("2d").getImageData(0, 0, 256, 144);
      return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
    });
    const { digests } = runHeadless({ cart, tape: scratch("play.tape", START + tape), frames });
    assert.equal(`${frames} ${pictureDigest(Buffer.from(pixels, "base64"))}`, digests.at(-1).slice(0, -9));
  }

  assertAskedForNothing() {
    assert.deepEqual(this.requests.filter((url) => !/^(data|blob):/.test(url)), this.addresses);
  }

  /** Into the folder that SCREENSHOTS names, if it does. */
  async screenshot(name) {
    if (process.env.SCREENSHOTS) await this.page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
  }
}
