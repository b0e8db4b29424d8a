// Which keys and pad controls press the console's buttons, and what the player's own keyboard calls those keys.
// The rules are those of `ButtonMap` in crates/machine/src/bindings. This file uses nothing of the page.

import { LAST_WRITING_KEY, POSITIONS, capOf, codeMarked } from "./keys.js";

/**
 * @template Source
 * @typedef {[source: Source, button: number][]} Pairs
 */

/**
 * The game's own choices, from its `button` tags. Keys go by their codes, and pad controls by their names.
 * @typedef {object} GameControls
 * @property {string[]} actions For each button, its name in this game, or "".
 * @property {Pairs<number>} keys
 * @property {Pairs<number>} spareKeys Player 2's, which give way to any other use.
 * @property {Pairs<string>} pad
 */

/**
 * What the player has chosen, as it is stored: for each button that has been changed, all that presses it.
 * @typedef {object} Choices
 * @property {Record<number, number[]>} keys
 * @property {Record<number, string[]>} pad
 * @property {Record<number, string>} marks What the chosen keys show, as a page cannot always ask.
 */

const BUTTON_NAMES = ["Up", "Down", "Left", "Right", "Button A", "Button B", "Button X", "Button Y"];
const LETTERS = (1n << 27n) - 2n;

/** @type {(bits: bigint, code: number) => boolean} */
export const hasKey = (bits, code) => ((bits >> BigInt(code)) & 1n) === 1n;

/** @param {number} button */
export const playerOf = (button) => button >> 3;

/** @type {<Source>(pairs: Pairs<Source>, button: number) => Source[]} */
export const sourcesOf = (pairs, button) => pairs.filter(([, bound]) => bound === button).map(([source]) => source);

/**
 * @template Source
 * @param {Pairs<Source>} defaults
 * @param {Record<number, Source[]>} chosen
 * @param {(one: number, other: number) => boolean} share Whether two buttons are pressed from the same device.
 * @returns {Pairs<Source>}
 */
function overridden(defaults, chosen, share) {
  const own = Object.entries(chosen).flatMap(([button, sources]) =>
    sources.map((source) => /** @type {[Source, number]} */ ([source, Number(button)])));
  const isTaken = (/** @type {[Source, number]} */ [source, button]) =>
    button in chosen || own.some(([its, other]) => its === source && share(button, other));
  return [...own, ...defaults.filter((pair) => !isTaken(pair))];
}

/**
 * Gives `source` to `button` alone, and returns the buttons that lost it. One that would be left with nothing gets what
 * `button` had.
 * @template Source
 * @param {Record<number, Source[]>} chosen The player's choices, which this changes.
 * @param {Pairs<Source>} pairs Those of the device that `source` is on.
 * @param {number} button
 * @param {Source} source
 */
function swap(chosen, pairs, button, source) {
  const without = (/** @type {number} */ its) => sourcesOf(pairs, its).filter((other) => other !== source);
  const losers = pairs.filter(([other, its]) => other === source && its !== button).map(([, its]) => its);
  for (const loser of losers) chosen[loser] = without(loser).length > 0 ? without(loser) : without(button);
  chosen[button] = [source];
  return losers;
}

/**
 * @param {any} stored Anything may have been put in the storage.
 * @returns {Choices}
 */
function choicesIn(stored) {
  /** @type {(table: unknown, isSource: (source: any) => boolean) => Record<number, any[]>} */
  const lists = (table, isSource) => Object.fromEntries(Object.entries(table ?? {}).filter(([button, sources]) =>
    /^\d+$/.test(button) && Number(button) < 32 && Array.isArray(sources) && sources.every(isSource)));
  return {
    keys: lists(stored?.keys, (code) => Number.isInteger(code) && code >= 1 && code <= POSITIONS.length),
    pad: lists(stored?.pad, (name) => typeof name === "string"),
    marks: Object.fromEntries(Object.entries(stored?.marks ?? {}).map(([code, mark]) => [code, String(mark)])),
  };
}

export class Bindings {
  choices = choicesIn(undefined);
  /** What the key at each position shows, as far as that is known. @type {Map<number, string>} */
  marks = new Map();
  /** The keys that the cart has asked about. */
  keysRead = 0n;

  /** @param {GameControls} game */
  constructor(game) {
    this.game = game;
  }

  /** @param {unknown} stored */
  load(stored) {
    this.choices = choicesIn(stored);
    for (const [code, mark] of Object.entries(this.choices.marks)) {
      if (!this.marks.has(Number(code))) this.marks.set(Number(code), mark);
    }
  }

  /** The keys that the game or the player has chosen. */
  firmKeys() {
    return overridden(this.game.keys, this.choices.keys, () => true);
  }

  /** All the keys in force. A cart that reads every letter has no use for any in particular. */
  keys() {
    const firm = this.firmKeys();
    const ownKeys = (this.keysRead & LETTERS) === LETTERS ? 0n : this.keysRead;
    const isFree = (/** @type {[number, number]} */ [code, button]) =>
      !(button in this.choices.keys) && !hasKey(ownKeys, code) && !firm.some(([other]) => other === code);
    return [...firm, ...this.game.spareKeys.filter(isFree)];
  }

  /** The console's own mapping, which has room for one key for each button. */
  keyMap() {
    const firm = this.firmKeys();
    return this.game.actions.map((_, button) => sourcesOf(firm, button)[0] ?? 0);
  }

  pad() {
    return overridden(this.game.pad, this.choices.pad, (one, other) => playerOf(one) === playerOf(other));
  }

  /** Returns the buttons that lost the key. @type {(button: number, code: number) => number[]} */
  chooseKey(button, code) {
    const losers = swap(this.choices.keys, this.keys(), button, code);
    for (const chosen of Object.values(this.choices.keys).flat()) {
      const mark = this.marks.get(chosen);
      if (mark) this.choices.marks[chosen] = mark;
    }
    return losers;
  }

  /** The same for a pad. @type {(button: number, control: string) => number[]} */
  choosePadControl(button, control) {
    const ofPlayer = this.pad().filter(([, other]) => playerOf(other) === playerOf(button));
    return swap(this.choices.pad, ofPlayer, button, control);
  }

  /**
   * @param {number} position A key's code.
   * @param {string} character What it writes, or the name of a key that writes nothing.
   */
  learnMark(position, character) {
    // The capital of ß is two letters.
    const mark = character.toUpperCase().length === 1 ? character.toUpperCase() : character;
    if (position <= LAST_WRITING_KEY && mark.length === 1) this.marks.set(position, mark);
  }

  /**
   * The console's key for the one at `position`. Keys go by position, so that WASD keeps its shape. But a game says
   * "Z" and means the cap, so the mark counts where the game has more use for it.
   * @param {number} position
   */
  keyMeant(position) {
    const marked = codeMarked(this.marks.get(position) ?? "");
    if (!marked || this.needs(position)) return position;
    const isSpare = (/** @type {number} */ code) =>
      this.game.spareKeys.some(([spare, button]) => spare === code && !(button in this.choices.keys));
    return this.needs(marked) || (isSpare(marked) && !isSpare(position)) ? marked : position;
  }

  /** @param {number} code */
  needs(code) {
    return hasKey(this.keysRead, code) || this.firmKeys().some(([bound]) => bound === code);
  }

  /** What the player's keyboard shows on a key that gives this one of the console's. @param {number} code */
  keyLabel(code) {
    const isChosen = Object.values(this.choices.keys).flat().includes(code);
    const [position] = [...this.marks].find(([, mark]) => mark === capOf(code)) ?? [];
    const goesByMark = !isChosen && (position === undefined ? !this.marks.has(code) : this.keyMeant(position) === code);
    return (!goesByMark && this.marks.get(code)) || capOf(code);
  }

  /** @param {number} button */
  nameOf(button) {
    return this.game.actions[button] || BUTTON_NAMES[button % 8];
  }
}
