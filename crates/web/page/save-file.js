// A saved game as a line of JSON, which a player can keep or take to another browser.

import { SLOT_COUNT, areSlots } from "./saves.js";

const FORMAT = "cartwheel save";
const VERSION = 1;
/** In bytes: far more than any save has. */
export const SAVE_FILE_LIMIT = 1 << 16;

/** @typedef {{game: string, title: string, slots: number[]}} SaveFile */

/** The zeros at the end are left out, so that it is short enough to copy. @param {SaveFile} save */
export function writeSave({ game, title, slots }) {
  const length = slots.reduce((last, slot, n) => (slot ? n + 1 : last), 0);
  return `${JSON.stringify({ format: FORMAT, version: VERSION, game, title, slots: slots.slice(0, length) })}\n`;
}

/**
 * Throws the cause, in words for the player, if the text is no save.
 * @param {string} text
 * @returns {SaveFile}
 */
export function readSave(text) {
  let save;
  try {
    save = JSON.parse(text.trim());
  } catch {
    throw new Error(text.includes(FORMAT) ? "This saved game is cut short or damaged." : "This is not a saved game.");
  }
  if (save?.format !== FORMAT) throw new Error("This is not a saved game.");
  if (save.version !== VERSION) throw new Error("This saved game is from a newer version of the page.");
  const zeros = Array(Math.max(0, SLOT_COUNT - save.slots?.length || 0)).fill(0);
  const slots = Array.isArray(save.slots) && [...save.slots, ...zeros];
  if (!areSlots(slots)) throw new Error("This saved game is damaged: its slots are not up to 256 whole numbers.");
  return { game: String(save.game), title: String(save.title), slots };
}
