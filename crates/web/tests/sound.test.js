import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { HOSTS, Tab } from "./browser.js";
import { build, runHeadless, scratch, starter } from "./native.js";

/** Has the real worklet send back what reaches it, and say when it first gives the device more than silence. */
function overhearWorklet() {
  const spy = `const registerProcessor = (name, Real) => globalThis.registerProcessor(name, class extends Real {
    constructor() {
      super();
      this.port.addEventListener("message", ({ data }) => this.port.postMessage(data));
    }
    process(inputs, outputs) {
      const goesOn = super.process(inputs, outputs);
      if (!this.wasHeard && (this.wasHeard = outputs[0][0].some(Boolean))) this.port.postMessage("heard");
      return goesOn;
    }
  });`;
  const { addModule } = AudioWorklet.prototype;
  AudioWorklet.prototype.addModule = function (url) {
    return addModule.call(this, url.replace(",", `,${encodeURIComponent(spy)}`));
  };
  window.reached = [];
  window.AudioWorkletNode = class extends AudioWorkletNode {
    constructor(...args) {
      super(...args);
      window.worklet = this;
      this.port.onmessage = ({ data }) => (data === "heard" ? (window.wasHeard = true) : window.reached.push([...data]));
    }
  };
}

const [cart, frames] = [starter(), 120];
const tape = scratch("jump.tape", "seed 3\n10 a right\n200\n");

for (const host of Object.keys(HOSTS)) {
  test(`from a ${host}, the first gesture starts a worklet, which gets the samples of --wav`, async (t) => {
    const tab = await Tab.start(t, build(cart, ["--input", tape]), { host, before: overhearWorklet });
    assert.equal(await tab.game.evaluate(() => window.worklet), undefined);
    await tab.click("#screen");
    await tab.until(() => window.worklet?.context.state === "running");
    await tab.refresh(frames);
    await tab.until((frames) => window.reached.length === frames && window.wasHeard, frames);

    const wav = scratch("jump.wav");
    runHeadless({ cart, tape, frames }, ["--wav", wav]);
    const reached = Int16Array.from(await tab.game.evaluate(() => window.reached.flat()));
    assert.ok(Buffer.from(reached.buffer).equals(fs.readFileSync(wav).subarray(44)));
    tab.assertAskedForNothing();
  });
}

test("a host whose policy refuses the worklet still gives sound", async (t) => {
  const before = () => {
    const { createScriptProcessor } = AudioContext.prototype;
    AudioContext.prototype.createScriptProcessor = function (...args) {
      window.processor = createScriptProcessor.apply(this, args);
      const listen = ({ outputBuffer }) => (window.wasHeard ||= outputBuffer.getChannelData(0).some(Boolean));
      // After the page's own listener, which fills the buffer.
      queueMicrotask(() => window.processor.addEventListener("audioprocess", listen));
      return window.processor;
    };
  };
  const hash = `?policy=${encodeURIComponent("script-src 'unsafe-inline' 'unsafe-eval'")}`;
  const tab = await Tab.start(t, build(cart, ["--input", tape]), { host: "server", hash, before });
  await tab.click("#screen");
  await tab.until(() => (window.refreshes(1, 60), window.wasHeard));
});

test("the page asks for the kind of sound that an iPhone's silent switch leaves on", async (t) => {
  const tab = await Tab.start(t, build(cart), { before: () => (navigator.audioSession = { type: "auto" }) });
  await tab.click("#screen");
  assert.equal(await tab.game.evaluate(() => navigator.audioSession.type), "playback");
});
