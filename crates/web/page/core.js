// The module, whose other side is crates/web/src/exports.rs. This file uses nothing of the page.

export const WIDTH = 256;
export const HEIGHT = 144;
export const RATE = 44100;
const SAMPLES = 735 * 2;

const TOPICS = /** @type {const} */ (["trace", "warning", "error", "note", "saved", "tape", "digest", "menuEntry"]);
const COMMANDS = /** @type {const} */ ([
  "pause", "slow", "holdBack", "letGoBack", "holdForward", "letGoForward",
  "suspend", "goOn", "pick", "reset", "takeOver", "keepTape", "seek",
]);
const MOTIONS = /** @type {const} */ (["playing", "paused", "rewinding", "fast", "catchingUp"]);
const POINTERS = /** @type {const} */ (["default", "pointer", "text", "none", "captured"]);

/** @typedef {(typeof COMMANDS)[number]} Command */
/** @typedef {Exclude<(typeof TOPICS)[number], "saved">} TextTopic */
/** @typedef {Partial<Record<TextTopic, (text: string) => void>> & {saved?: (slots: number[]) => void}} Listeners */
/** @typedef {ReturnType<Core["look"]>} Status */

/**
 * @typedef {object} Start
 * @property {string} file Its extension gives the cart's format.
 * @property {string} name
 * @property {Uint8Array} cart
 * @property {Uint8Array} tape
 * @property {{seed: number, epoch: number, saved: number[], keyMap?: number[]}} [live] Without this it starts as a headless
 *   run does.
 * @property {number} [stopAt]
 * @property {boolean} [isDev]
 */

/** @param {Uint8Array<ArrayBuffer>} gzipped */
export async function compileModule(gzipped) {
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

/** One play of one cart. Once a call has thrown, it must not be used again. */
export class Core {
  /**
   * @param {WebAssembly.Module} module
   * @param {Start} start
   * @param {Listeners} listeners They must not call the core.
   * @returns {Promise<Core | undefined>} Nothing if the cart does not load, which `listeners.error` hears.
   */
  static async open(module, { file, name, cart, tape, live, stopAt = -1, isDev = false }, listeners) {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    /** @type {(topic: number, at: number, length: number) => void} */
    const hear = (topic, at, length) => {
      const [heard, bytes] = [TOPICS[topic], core.bytes(at, length)];
      if (heard === "saved") listeners.saved?.([...new Uint32Array(bytes.slice().buffer)]);
      else listeners[heard]?.(decoder.decode(bytes));
    };
    const page = { hear, milliseconds: () => performance.now() };
    const core = new Core(await WebAssembly.instantiate(module, { page }));
    const saved = new Uint8Array(Uint32Array.from(live?.saved ?? []).buffer);
    const names = [file, name].map((text) => new TextEncoder().encode(text));
    core.post(0, [...names, cart, tape, saved, live?.keyMap ?? []]);
    return core.call.open_cart(+!!live, live?.seed ?? 0, live?.epoch ?? 0, stopAt, +isDev) ? core : undefined;
  }

  /** @param {WebAssembly.Instance} instance */
  constructor({ exports }) {
    this.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    this.call = /** @type {Record<string, (...numbers: (number | bigint)[]) => number>} */ (exports);
  }

  /**
   * A view that holds until the next call. Addresses over 2 GB arrive as negative numbers.
   * @param {number} at
   * @param {number} length
   */
  bytes(at, length) {
    return new Uint8Array(this.memory.buffer, at >>> 0, length);
  }

  /**
   * Puts byte strings in the module's inbox, for the next call to read.
   * @param {number} first The place of the first.
   * @param {ArrayLike<number>[]} parts
   */
  post(first, parts) {
    parts.forEach((bytes, index) => this.bytes(this.call.inbox(first + index, bytes.length), bytes.length).set(bytes));
  }

  /** The milliseconds between beats: 0 for as fast as can be, and below 0 while the game stands still. */
  period() {
    return this.call.period();
  }

  /** Moves time on, or back. Gives the samples to be heard, if there are any. */
  beat() {
    return this.call.beat() ? this.samples() : undefined;
  }

  /** Runs a frame as a headless run does, for `listeners.digest`. False once there can be no more. */
  checkFrame() {
    return !!this.call.check_frame();
  }

  tapeLength() {
    return this.call.tape_length();
  }

  /** A copy of the last frame's samples, left first. */
  samples() {
    const at = this.call.samples() >>> 0;
    return new Int16Array(this.memory.buffer, at, SAMPLES).slice();
  }

  /**
   * @param {Command} command
   * @param {number} number For "pick", the place in the cart's own menu; for "seek", the frame.
   */
  obey(command, number = 0) {
    this.call.obey(COMMANDS.indexOf(command), number);
  }

  /** How the game stands. It also brings `picture` up to date. */
  look() {
    const at = this.call.look() >>> 0;
    const [frame, earliest, latest, motion, slowness, pointer, playsTape, hasFailed, hasEnded, buttonsRead, ...keyWords] =
      new Float64Array(this.memory.buffer, at, 13);
    return {
      frame, earliest, latest, slowness,
      /** Bit n is set if the cart has asked about the button with id n. */
      buttonsRead,
      /** The same for the key with code n; bit 0, about any key. */
      keysRead: keyWords.reduceRight((bits, word) => (bits << 32n) | BigInt(word), 0n),
      motion: MOTIONS[motion],
      pointer: POINTERS[pointer],
      playsTape: !!playsTape,
      hasFailed: !!hasFailed,
      hasEnded: !!hasEnded,
    };
  }

  /** RGBA, border included. */
  picture() {
    return this.bytes(this.call.picture(), WIDTH * HEIGHT * 4);
  }

  /**
   * @param {[code: number, button: number][]} keyButtons
   * @param {number[]} keyMap For each button, the code of its first key.
   */
  bindKeys(keyButtons, keyMap) {
    this.post(5, [keyMap, keyButtons.flat()]);
    this.call.bind_keys();
  }

  /** @param {Iterable<number>} codes The keys that are down. */
  setKeys(codes) {
    const bits = [...codes].reduce((all, code) => all | (1n << BigInt(code)), 0n);
    this.call.set_keys(bits, bits >> 64n);
  }

  /** @param {number} buttons Bit n is the button with id n. */
  setButtons(buttons) {
    this.call.set_buttons(buttons);
  }

  /** @param {[number, number]} [at] In the cart's coordinates; nothing outside the picture. */
  point(at) {
    this.call.point(+!!at, ...(at ?? [0, 0]));
  }

  /**
   * @param {number} button 0, 1 or 2: left, middle or right.
   * @param {boolean} isDown
   */
  click(button, isDown) {
    this.call.click(button, +isDown);
  }

  /** @type {(x: number, y: number) => void} */
  addMotion(x, y) {
    this.call.add_motion(x, y);
  }

  /** @type {(x: number, y: number) => void} */
  addScroll(x, y) {
    this.call.add_scroll(x, y);
  }

  /** Forgets all input that is not still held. */
  settleInput() {
    this.call.settle_input();
  }
}
