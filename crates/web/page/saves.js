// Saved games and the volume, in the browser's storage. Where that is denied, as in a sandboxed
// iframe, they last until the page is closed.

/**
 * Which game a cart is, when it has no `saveid`. See `Identity` in the crate.
 * @typedef {object} Identity
 * @property {string} title Empty if it has none.
 * @property {string} key The same for all copies of the game.
 * @property {number[]} sample Checksums of some of its lines, which two versions mostly share.
 */

/** One cart's 256 `pmem` slots, as a JSON list. */
export class SavedGame {
  /** What this page's game last had. */
  slots = /** @type {number[]} */ (Array(256).fill(0));
  isStored = true;
  place = location.pathname.replace(/index\.html$/, "");

  /**
   * Many games may share one storage, as all on itch.io do, and a game's path there changes with each upload.
   * @param {string} saveId
   * @param {Identity} identity
   * @param {string} heading The page's, which is a file's name if the cart has no title.
   * @param {(text: string) => void} warn
   */
  constructor(saveId, identity, heading, warn) {
    this.gameKey = `cartwheel:game:${identity.key}`;
    this.key = saveId ? `cartwheel:saveid:${saveId}` : this.gameKey;
    this.identity = identity;
    this.heading = heading;
    this.warn = warn;
  }

  /** The keys under which an earlier version of this game may have been saved, the likeliest first. */
  earlierKeys() {
    const keys = [this.gameKey];
    if (!this.identity.title) {
      /** @type {{key: string, sample: number[]} | null} */
      const last = JSON.parse(localStorage.getItem(`cartwheel:place:${this.place}`) ?? "null");
      const sample = this.identity.sample;
      const shared = sample.filter((line) => last?.sample.includes(line)).length;
      if (last && 2 * shared > Math.min(sample.length, last.sample.length)) keys.push(last.key);
    }
    // Earlier releases had the path and the title in the key. itch.io numbers its uploads, so the highest is the last.
    const isOfTitle = (/** @type {string} */ key) => /^cartwheel:page:[^:]*:(.*)$/s.exec(key)?.[1] === this.heading;
    const elsewhere = this.identity.title ? Object.keys(localStorage).filter(isOfTitle) : [];
    elsewhere.sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
    return [...keys, `cartwheel:page:${this.place}:${this.heading}`, ...elsewhere];
  }

  /** If the game has no save yet, copies an earlier one that no other game has taken. */
  carryOver() {
    if (localStorage.getItem(this.key) !== null) return;
    for (const key of this.earlierKeys()) {
      // An old key may be another author's with the same title, who must still find it at its own place.
      const takenKey = key === this.gameKey ? `cartwheel:taken:${key}` : `cartwheel:taken:${this.place}:${key}`;
      const slots = localStorage.getItem(key);
      if (slots === null || localStorage.getItem(takenKey) !== null) continue;
      localStorage.setItem(this.key, slots);
      localStorage.setItem(takenKey, this.key);
      return this.notePlace();
    }
  }

  /** A new version of a game with no title is known only by its place, and by the lines that it has kept. */
  notePlace() {
    if (this.identity.title || this.key !== this.gameKey) return;
    localStorage.setItem(`cartwheel:place:${this.place}`, JSON.stringify({ key: this.key, sample: this.identity.sample }));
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
      if (!this.isStored) return this.slots;
      this.carryOver();
      this.slots = this.stored();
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
      this.notePlace();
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
