// The speaker. Browsers let a page make sound only after a gesture, so until then samples are dropped.

import { RATE } from "./core.js";
import { SampleQueue } from "./queue.js";

const WORKLET = `${SampleQueue}
registerProcessor("console", class extends AudioWorkletProcessor {
  queue = new SampleQueue();
  constructor() {
    super();
    this.port.onmessage = ({ data }) => this.queue.push(data);
  }
  process(_, [sides]) {
    this.queue.pull(sides);
    return true;
  }
});`;

/** @typedef {{node: AudioNode, push: (samples: Int16Array) => void}} Source */

/** @type {(context: AudioContext) => Promise<Source>} */
async function workletSource(context) {
  // A `blob:` address would be refused in a page that comes from a file.
  await context.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(WORKLET)}`);
  const node = new AudioWorkletNode(context, "console", { numberOfInputs: 0, outputChannelCount: [2] });
  return { node, push: (samples) => node.port.postMessage(samples) };
}

/**
 * A page on plain HTTP, as when an author tries it on a phone, has no worklet, and a host's policy may refuse one.
 * @type {(context: AudioContext) => Promise<Source>}
 */
async function mainThreadSource(context) {
  const [node, queue] = [context.createScriptProcessor(1024, 0, 2), new SampleQueue()];
  node.onaudioprocess = ({ outputBuffer }) => queue.pull([0, 1].map((side) => outputBuffer.getChannelData(side)));
  return { node, push: (samples) => queue.push(samples) };
}

export class Speaker {
  /** @type {AudioContext | undefined} */
  context = undefined;
  /** @type {GainNode | undefined} */
  gain = undefined;
  /** @type {Source | undefined} */
  source = undefined;
  /** From 0 to 1. */
  volume = 1;
  isMuted = false;

  constructor() {
    const wake = () => this.wake().catch((error) => console.warn(`the game has no sound: ${error}`));
    for (const gesture of ["keydown", "mousedown", "touchend", "gamepadconnected"]) {
      addEventListener(gesture, wake, { capture: true });
    }
    document.addEventListener("visibilitychange", () => this.context?.[document.hidden ? "suspend" : "resume"]());
  }

  async wake() {
    if (this.context) return this.context.resume();
    // Or else an iPhone's silent switch would mute the game, as it does a ring tone.
    if ("audioSession" in navigator) Object.assign(/** @type {object} */ (navigator.audioSession), { type: "playback" });
    // The browser converts from the console's rate to the device's.
    const context = (this.context = new AudioContext({ sampleRate: RATE, latencyHint: "interactive" }));
    this.gain = new GainNode(context, { gain: this.level() });
    this.source = await workletSource(context).catch(() => mainThreadSource(context));
    this.source.node.connect(this.gain).connect(context.destination);
  }

  /** @param {Int16Array} samples */
  play(samples) {
    if (this.context?.state === "running") this.source?.push(samples);
  }

  /** @type {(volume: number, isMuted: boolean) => void} */
  setVolume(volume, isMuted) {
    [this.volume, this.isMuted] = [volume, isMuted];
    this.gain?.gain.setTargetAtTime(this.level(), this.gain.context.currentTime, 0.01);
  }

  /** Loudness is heard roughly as the square root of the level. */
  level() {
    return this.isMuted ? 0 : this.volume ** 2;
  }
}
