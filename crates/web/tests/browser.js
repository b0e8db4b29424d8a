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

import { SCRATCH, build, pictureDigest, runHeadless, scratch } from "./native.js";

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });

/** A plain static host, with no header but the type; and the content security policy that the address asks for. */
function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  const file = path.join(SCRATCH, pathname);
  if (searchParams.has("policy")) response.setHeader("content-security-policy", searchParams.get("policy"));
  if (fs.existsSync(file)) response.writeHead(200, { "content-type": "text/html" }).end(fs.readFileSync(file));
  else response.writeHead(404).end();
}
const servers = [http.createServer(serve), http.createServer(serve)];
await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
after(() => Promise.all([browser, ...servers].map((each) => each.close())));

const served = (file, server = servers[0]) => `http://127.0.0.1:${server.address().port}/${path.relative(SCRATCH, file)}`;

/** For each way to put a page before a player, the addresses that are loaded: the outermost first. */
export const HOSTS = {
  file: (file) => [pathToFileURL(file).href],
  server: (file) => [served(file)],
  iframe: (file) => framed(served(file), 'sandbox="allow-scripts"'),
};

/** As on itch.io: a frame from another server, which may store things. */
export const ANOTHER_SITE = (file) => framed(served(file, servers[1]), "");

function framed(address, attributes) {
  const host = `<!doctype html><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
    <body style="margin: 0; height: 300vh">
    <iframe ${attributes} src="${address}" style="border: 0; width: 100vw; height: 100vh"></iframe>`;
  return [served(scratch("host.html", host)), address];
}

export const DESK = { viewport: { width: 800, height: 480 } };
export const PHONE = { viewport: { width: 375, height: 667 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };
export const PHONES = { upright: PHONE, sideways: { ...PHONE, viewport: { width: 667, height: 375 } } };

export const pageOf = (code, flags) => build(scratch("main.lua", code), flags);
export const COUNTS = "n = 0 function TIC() n = n + 1 cls(1) print(n, 9, 9, 12) trace(n .. ' ' .. btn()) end";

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
    return tab.openIn(context);
  }

  async openIn(context) {
    this.page = await context.newPage();
    this.devtools = await context.newCDPSession(this.page);
    this.fingers = new Map();
    this.page.on("request", (request) => this.requests.push(request.url()));
    this.page.on("console", (message) => this.logged[message.type()]?.push(message.text()));
    this.page.on("pageerror", (error) => this.logged.error.push(`uncaught: ${error}`));
    return this;
  }

  /** Another tab of the same browser. */
  sibling() {
    return new Tab().openIn(this.page.context());
  }

  static async open(t, file, options) {
    return (await Tab.blank(t, options)).visit(file, options);
  }

  /** As `open`, and then waits until the next refresh will run frame 1. */
  static async start(...args) {
    return (await Tab.open(...args)).ready();
  }

  async visit(file, { host = "file", hash = "" } = {}) {
    Object.assign(this, { addresses: (HOSTS[host] ?? host)(file), requests: [], logged: { log: [], warning: [], error: [] } });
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

  /** What the cart traces in the next refreshes. */
  async traces(count = 1, rate = 60) {
    const before = this.logged.log.length;
    await this.refresh(count, rate);
    return this.logged.log.slice(before);
  }

  /** Refreshes until a game that is starting again has traced something, and gives that. */
  async firstTrace() {
    for (;;) {
      const [line] = await this.traces();
      if (line !== undefined) return line;
    }
  }

  async reload() {
    await this.page.reload();
    return this.ready();
  }

  isVisible(selector) {
    return this.game.locator(selector).isVisible();
  }

  boxOf(selector) {
    return this.game.locator(selector).boundingBox();
  }

  /** A frame from another site gets the keyboard a moment after it asks. */
  async focus() {
    await this.game.evaluate(() => window.focus());
    await this.until(() => "focused" in document.documentElement.dataset);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Taps the key at a position of a keyboard on which it writes `key`. */
  async pressMarked(code, key) {
    for (const type of ["keyDown", "keyUp"]) await this.devtools.send("Input.dispatchKeyEvent", { type, code, key });
  }

  /** Each is null or has the numbers of the buttons that are `down`. No real pad can be had here. */
  plug(...pads) {
    return this.game.evaluate((pads) => {
      const buttons = (down = []) => Array.from({ length: 17 }, (_, button) => ({ pressed: down.includes(button) }));
      const usual = { id: "a pad", mapping: "standard", axes: [0, 0] };
      navigator.getGamepads = () => pads.map((pad, index) => pad && { ...usual, index, ...pad, buttons: buttons(pad.down) });
    }, pads);
  }

  /** Presses and releases each button of one pad in turn. */
  async pressOnPad(...buttons) {
    for (const down of buttons.flatMap((button) => [[button], []])) {
      await this.plug({ down });
      await this.refresh(1);
    }
  }

  state() {
    return this.game.evaluate(() => document.documentElement.dataset.state);
  }

  text(selector) {
    return this.game.locator(selector).innerText();
  }

  /** The middle of an element, or a place in it given in fractions of its size. */
  async placeOf(selector, [across, down] = [0.5, 0.5]) {
    const { x, y, width, height } = await this.boxOf(selector);
    return { x: x + width * across, y: y + height * down };
  }

  async click(selector, place) {
    await this.game.locator(selector).evaluate((element) => element.scrollIntoView({ block: "nearest" }));
    const { x, y } = await this.placeOf(selector, place);
    await this.page.mouse.click(x, y);
  }

  /** Puts a finger on a place or an element, or moves it there. `name` is for lifting it. */
  async put(name, where = name) {
    const place = typeof where === "string" ? await this.placeOf(where) : where;
    const known = this.fingers.get(name);
    const id = known?.id ?? [0, 1, 2, 3, 4].find((free) => ![...this.fingers.values()].some((it) => it.id === free));
    this.fingers.set(name, { id, ...place });
    await this.sendTouch(known ? "touchMove" : "touchStart", [...this.fingers.values()]);
  }

  async lift(name) {
    await this.sendTouch("touchEnd", [this.fingers.get(name)]);
    this.fingers.delete(name);
  }

  async tap(where) {
    await this.put("tapping", where);
    await this.lift("tapping");
  }

  /** Leaves a finger on each of the elements, and on nothing else. */
  async touch(...selectors) {
    for (const name of [...this.fingers.keys()]) if (!selectors.includes(name)) await this.lift(name);
    for (const selector of selectors) if (!this.fingers.has(selector)) await this.put(selector);
  }

  /** Waits until the page has had the event. */
  async sendTouch(type, touchPoints) {
    const heard = { touchStart: "pointerdown", touchMove: "pointermove", touchEnd: "pointerup" }[type];
    await this.game.evaluate((heard) => {
      window.touched = new Promise((resolve) => addEventListener(heard, () => resolve(), { once: true }));
    }, heard);
    await this.devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
    await this.game.evaluate(() => window.touched);
  }

  /** The picture on the canvas must be that of the native program after `frames` of `tape`. */
  async assertShows(cart, tape, frames, start = START) {
    const pixels = await this.game.evaluate(() => {
      const unscaled = new OffscreenCanvas(256, 144).getContext("2d");
      unscaled.imageSmoothingEnabled = false;
      unscaled.drawImage(document.querySelector("canvas"), 0, 0, 256, 144);
      const { data } = unscaled.getImageData(0, 0, 256, 144);
      return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
    });
    const { digests } = runHeadless({ cart, tape: scratch("play.tape", start + tape), frames });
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
