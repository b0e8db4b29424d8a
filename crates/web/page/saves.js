// One game's save in the browser's storage: its 256 `pmem` slots, as a JSON list.
//
// No save is ever just overwritten by another. One that loses to another tab's, or that the player replaces, becomes a
// spare, which the menu can bring back.

import { storeSetting, storedSetting } from "./settings.js";

/** @typedef {{id: string, origin: string, time: number, slots: number[]}} Spare */
/** @typedef {"denied" | "unreadable" | "otherTab" | "shortLived"} Trouble */

export const SLOT_COUNT = 256;
const MOST_SPARES = 8;

/** @type {(slots: unknown) => slots is number[]} */
export const areSlots = (slots) => Array.isArray(slots) && slots.length === SLOT_COUNT && slots.every((slot) => slot >>> 0 === slot);

/** @type {(one: number[], other: number[]) => boolean} */
const areSame = (one, other) => one.every((slot, n) => slot === other[n]);

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export function isInAnotherSitesFrame() {
  try {
    return window.top?.location.origin !== location.origin;
  } catch {
    return true;
  }
}

/** Safari, every browser on an iPhone, and Brave forget what a page stored in another site's frame by the time that they quit. */
function isShortLived() {
  return isInAnotherSitesFrame() && (navigator.vendor === "Apple Computer, Inc." || "brave" in navigator);
}

export class SavedGame {
  /** What this page's game last had. */
  slots = /** @type {number[]} */ (Array(SLOT_COUNT).fill(0));
  /** Why the player's progress is not safe, once there is any. @type {Trouble | undefined} */
  trouble = undefined;
  /** The spare that this tab saves to, while its game and the stored one have parted. */
  spareId = newId();
  /** @type {(trouble: Trouble) => void} */
  onTrouble = () => {};

  /** @param {import("./save-keys.js").SaveKeys} keys */
  constructor(keys) {
    this.keys = keys;
  }

  /** Whether the storage is of no use, so that the save lives in this page alone. */
  isAdrift() {
    return this.trouble === "denied" || this.trouble === "unreadable";
  }

  /** @returns {number[]} */
  stored() {
    const slots = JSON.parse(localStorage.getItem(this.keys.key) ?? "null") ?? Array(SLOT_COUNT).fill(0);
    if (!areSlots(slots)) throw new SyntaxError("it is not 256 numbers");
    return slots;
  }

  /** The slots to start a game with. A tab that has parted from the stored save carries on with its own. */
  load() {
    try {
      if (this.isAdrift() || this.trouble === "otherTab") return this.slots;
      this.keys.carryOver();
      this.slots = this.stored();
    } catch {
      // A cart that never saves need not hear of it. For one that does, `update` fails in the same way.
    }
    return this.slots;
  }

  /** Whether another tab has saved since this one's game read the save. */
  isOutdated() {
    try {
      return !this.isAdrift() && !areSame(this.stored(), this.slots);
    } catch {
      return false;
    }
  }

  /**
   * Stores the slots that have changed. If another tab has changed one of them too, there is no telling which value is
   * the better, so that tab's save stays.
   * @param {number[]} slots
   * @param {boolean} wasPlayed If not, this tab has nothing that is worth a spare.
   */
  update(slots, wasPlayed) {
    const before = this.slots;
    this.slots = slots;
    if (this.isAdrift() || areSame(slots, before)) return;
    this.attempt(() => {
      const stored = this.stored();
      const clashes = slots.some((slot, n) => slot !== before[n] && stored[n] !== before[n] && stored[n] !== slot);
      if (clashes && !wasPlayed) {
        // The next change is then to clash as well.
        this.slots = before;
      } else if (clashes || this.trouble === "otherTab") {
        this.addSpare({ id: this.spareId, origin: "A second tab's", time: Date.now(), slots });
        this.meet("otherTab");
      } else {
        this.store(stored.map((slot, n) => (slots[n] === before[n] ? slot : slots[n])));
      }
    });
  }

  /**
   * Makes `slots` the save, and keeps the one that was as a spare.
   * @param {number[]} slots
   */
  replace(slots) {
    this.slots = slots;
    if (this.trouble === "denied") return;
    this.attempt(() => {
      if (this.trouble === "unreadable") storeSetting(`unreadable:${this.keys.game}`, localStorage.getItem(this.keys.key));
      const replaced = this.trouble === "unreadable" ? slots : this.stored();
      if (replaced.some(Boolean) && !areSame(replaced, slots)) {
        this.addSpare({ id: newId(), origin: "The one replaced", time: Date.now(), slots: replaced });
      }
      [this.trouble, this.spareId] = [undefined, newId()];
      this.store(slots);
    });
  }

  /** The newest first. @returns {Spare[]} */
  spares() {
    const spares = storedSetting(`spares:${this.keys.game}`);
    return Array.isArray(spares) ? spares.filter((spare) => areSlots(spare?.slots)) : [];
  }

  /** @param {Spare} spare */
  addSpare(spare) {
    const others = this.spares().filter(({ id, slots }) => id !== spare.id && !areSame(slots, spare.slots));
    if (!storeSetting(`spares:${this.keys.game}`, [spare, ...others].slice(0, MOST_SPARES))) throw new Error("not stored");
  }

  /** @param {number[]} slots */
  store(slots) {
    localStorage.setItem(this.keys.key, JSON.stringify(slots));
    this.keys.notePlace();
    if (isShortLived()) this.meet("shortLived");
  }

  /** @param {() => void} work With the storage. */
  attempt(work) {
    try {
      work();
    } catch (error) {
      this.meet(error instanceof SyntaxError ? "unreadable" : "denied");
    }
  }

  /** @param {Trouble} trouble */
  meet(trouble) {
    if (this.trouble === trouble) return;
    this.trouble = trouble;
    this.onTrouble(trouble);
  }
}
