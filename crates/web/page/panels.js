// What is shown over the picture: notes, and the message that ends a game.

import { byId } from "./elements.js";

/** In milliseconds. A game ends in the midst of its player's presses, and none of those may dismiss the message. */
const CALM_BEFORE_AGAIN = 800;

let noteTimer = 0;
let againTimer = 0;

/**
 * @param {string} text Shown for as long as it takes to read.
 * @param {{label: string, act: () => void}} [offer] A button beside it.
 */
export function note(text, offer) {
  const hide = () => (byId("note").hidden = true);
  byId("note-text").textContent = text;
  Object.assign(byId("note-offer"), { textContent: offer?.label, hidden: !offer, onclick: () => (hide(), offer?.act()) });
  byId("note").hidden = false;
  clearTimeout(noteTimer);
  noteTimer = setTimeout(hide, 3000 + 50 * text.length);
}

/**
 * @param {string} headline
 * @param {string} details
 * @param {() => void} [again] Starts the game anew, if that could help.
 */
export function showMessage(headline, details, again) {
  byId("headline").textContent = headline;
  Object.assign(byId("details"), { textContent: details, hidden: !details });
  Object.assign(byId("again"), { onclick: again ?? null, hidden: !again, disabled: true });
  byId("cover").hidden = byId("menu").hidden = true;
  byId("message").hidden = false;
  awaitCalm();
  // Not the button, or a key that was meant for the game would dismiss the message unread.
  if (document.hasFocus()) byId("message").focus({ preventScroll: true });
}

/** To be called at each press, which puts off the moment from which the game can be started again. */
export function awaitCalm() {
  const button = /** @type {HTMLButtonElement} */ (byId("again"));
  if (!button.disabled) return;
  clearTimeout(againTimer);
  againTimer = setTimeout(() => (button.disabled = false), CALM_BEFORE_AGAIN);
}

export function hideMessage() {
  byId("message").hidden = true;
}

/** The panel that has the player's input, if the game has not. */
export function openPanel() {
  return [byId("menu"), byId("message")].find((panel) => !panel.hidden);
}
