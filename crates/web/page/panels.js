// What is shown over the picture: notes and messages, and moving about in a panel without a mouse.

import { byId } from "./elements.js";

let noteTimer = 0;

/** @param {string} text Shown for a few seconds. */
export function note(text) {
  const shown = Object.assign(byId("note"), { textContent: text, hidden: false });
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => (shown.hidden = true), 4000);
}

/**
 * @param {string} headline
 * @param {string} details
 * @param {() => void} [again] Starts the game anew, if that could help.
 */
export function showMessage(headline, details, again) {
  byId("headline").textContent = headline;
  Object.assign(byId("details"), { textContent: details, hidden: !details });
  Object.assign(byId("again"), { onclick: again ?? null, hidden: !again });
  byId("cover").hidden = byId("menu").hidden = true;
  byId("message").hidden = false;
  // Not the button, or a key that was meant for the game would dismiss the message unread.
  if (document.hasFocus()) byId("message").focus({ preventScroll: true });
}

export function hideMessage() {
  byId("message").hidden = true;
}

/** The panel that has the player's input, if the game has not. */
export function openPanel() {
  return [byId("menu"), byId("message")].find((panel) => !panel.hidden);
}

/**
 * Works the open panel with one of the console's buttons.
 * @param {number} button 0 to 3 are up, down, left and right, and 4 is A.
 */
export function navigate(button) {
  const all = /** @type {HTMLElement[]} */ ([...(openPanel()?.querySelectorAll("button, input") ?? [])]);
  const controls = all.filter((control) => !control.hidden);
  const at = controls.findIndex((control) => control === document.activeElement);
  const chosen = controls[at];
  if (button < 2) {
    controls.at(button === 0 ? Math.max(at, 0) - 1 : (at + 1) % controls.length)?.focus();
  } else if (button < 4 && chosen instanceof HTMLInputElement) {
    chosen.stepUp(button === 2 ? -1 : 1);
    chosen.dispatchEvent(new Event("input"));
  } else if (button === 4) {
    chosen?.click();
  }
}
