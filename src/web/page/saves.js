// Saved games and the volume, in the browser's storage. Where that is denied, as in a sandboxed
// iframe, they last until the page is closed.

/** One cart's 256 `pmem` slots, as a JSON list. */
export class SavedGame {
  /** What this page's game last had. */
  slots = /** @type {number[]} */ (Array(256).fill(0));
  isStored = true;

  /**
   * Many games may share one storage, as all on itch.io do, and many carts one title.
   * @param {string} saveId
   * @param {string} title
   * @param {(text: string) => void} warn
   */
  constructor(saveId, title, warn) {
    const place = location.pathname.replace(/index\.html$/, "");
    this.key = saveId ? `cartwheel:saveid:${saveId}` : `cartwheel:page:${place}:${title}`;
    this.warn = warn;
  }

  /** @returns {number[]} */
  stored() {
    const slots = JSON.parse(localStorage.getItem(this.key) ?? "null") ?? Array(256).fill(0);
    const isWhole = Array.isArray(slots) && slots.length === 256 && slots.every((slot) => slot >>> 0 === slot);
    if (!isWhole) throw new SyntaxError("it is not 256 numbers");
    return slots;
  }

  load() {
    try {
      if (this.isStored) this.slots = this.stored();
    } catch {
      // A cart that never saves need not hear of it. For one that does, `update` fails in the same way.
    }
    return this.slots;
  }

  /**
   * Stores only the slots that have changed, as another tab may be playing too. What cannot be read is
   * never overwritten.
   * @param {number[]} slots
   */
  update(slots) {
    const before = this.slots;
    this.slots = slots;
    if (!this.isStored || slots.every((slot, n) => slot === before[n])) return;
    try {
      const merged = this.stored().map((slot, n) => (slots[n] === before[n] ? slot : slots[n]));
      localStorage.setItem(this.key, JSON.stringify(merged));
    } catch (error) {
      this.isStored = false;
      const cause = error instanceof SyntaxError ? "The saved game cannot be read" : "The browser stores nothing for this page";
      this.warn(`${cause}, so progress lasts only until the page is closed`);
    }
  }
}

const VOLUME_KEY = "cartwheel:volume";

/** In percent. */
export function storedVolume() {
  try {
    return localStorage.getItem(VOLUME_KEY) ?? "100";
  } catch {
    return "100";
  }
}

/** @param {string} percent */
export function storeVolume(percent) {
  try {
    localStorage.setItem(VOLUME_KEY, percent);
  } catch {
    // It holds for this visit all the same.
  }
}
