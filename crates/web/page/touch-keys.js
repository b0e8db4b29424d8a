// The keyboard of a touch screen. Its two pages have all of the console's keys, in rows that never change.

import { make } from "./elements.js";
import { capOf, codeAt } from "./keys.js";

/** @param {string} letters */
const letterKeys = (letters) => [...letters].map((letter) => `Key${letter}`);
const DIGITS = [..."1234567890"];

/** The key that turns to the other page. */
export const TURN = "Turn";

export const KEYBOARD_PAGES = [
  [
    DIGITS.map((digit) => `Digit${digit}`),
    letterKeys("QWERTYUIOP"),
    [...letterKeys("ASDFGHJKL"), "Backspace"],
    ["Shift", ...letterKeys("ZXCVBNM"), "Enter"],
    [TURN, "Escape", "Space", "ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"],
  ],
  [
    DIGITS.map((_, index) => `F${index + 1}`),
    ["F11", "F12", "Insert", "Delete", "Home", "End", "PageUp", "PageDown", "CapsLock", "Tab"],
    ["Minus", "Equal", "BracketLeft", "BracketRight", "Backslash", "Semicolon", "Quote", "Backquote", "Comma", "Period", "Slash"],
    DIGITS.map((digit) => `Numpad${digit}`),
    [TURN, "Control", "Alt", "NumpadAdd", "NumpadSubtract", "NumpadMultiply", "NumpadDivide", "NumpadDecimal", "NumpadEnter"],
  ],
];

/** @param {string} position */
export function touchKey(position) {
  const textContent = position === TURN ? "more" : capOf(codeAt(position));
  const key = make("i", { textContent, className: textContent.length > 2 ? "word" : "" });
  key.dataset.key = position;
  return key;
}

/** @param {number} page */
export function keyboardRows(page) {
  return KEYBOARD_PAGES[page].map((positions) => make("div", {}, ...positions.map(touchKey)));
}
