// Controls for a touch screen, by the cart's `input` tag:
//
//   gamepad    a d-pad and four buttons
//   keyboard   a keyboard
//   mouse      none, as a finger on the picture is the mouse
//   no tag     the d-pad and buttons, and each key that the cart has asked about

import { byId } from "./elements.js";
import { POSITIONS, codeAt } from "./keys.js";

/** @param {string} letters */
const letterKeys = (letters) => [...letters].map((letter) => `Key${letter}`);
const KEYBOARD = [
  [..."1234567890"].map((digit) => `Digit${digit}`),
  letterKeys("QWERTYUIOP"),
  [...letterKeys("ASDFGHJKL"), "Backspace"],
  ["Shift", ...letterKeys("ZXCVBNM"), "Enter"],
  ["Space", "Comma", "Period", "ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"],
];
/** @type {Record<string, string>} */
const CAPS = {
  Minus: "-", Equal: "=", BracketLeft: "[", BracketRight: "]", Backslash: "\\", Semicolon: ";", Quote: "'",
  Backquote: "`", Comma: ",", Period: ".", Slash: "/", Backspace: "⌫", Delete: "Del", Insert: "Ins", PageUp: "PgUp",
  PageDown: "PgDn", ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", CapsLock: "Caps", Control: "Ctrl",
  Escape: "Esc",
};
const KEYS_IN_ROW = 10;

/** @param {string[]} positions */
function rowOfKeys(positions) {
  const row = document.createElement("div");
  for (const position of positions) {
    const key = row.appendChild(document.createElement("i"));
    key.textContent = CAPS[position] ?? position.replace(/^(Key|Digit)/, "");
    key.dataset.key = position;
    key.classList.toggle("wide", key.textContent.length > 3);
  }
  return row;
}

/**
 * The arms of the d-pad that a thumb presses: one, or two on a diagonal. It may slide off the edge.
 * @param {PointerEvent} event
 */
function armsUnder({ clientX, clientY }) {
  const { left, top, width } = byId("dpad").getBoundingClientRect();
  const [x, y] = [clientX - left, clientY - top].map((offset) => (2 * offset) / width - 1);
  const least = Math.max(0.2, Math.hypot(x, y) * 0.45);
  return [...byId("dpad").children].filter((_, arm) => [-y, y, -x, x][arm] > least);
}

export class TouchControls {
  /** What each finger presses. @type {Map<number, Element[]>} */
  fingers = new Map();
  isShown = false;
  /** The keys that are shown for the cart's having asked about them. */
  asked = "";

  /**
   * @param {import("./player.js").Player} player
   * @param {string} input
   */
  constructor(player, input) {
    this.player = player;
    this.input = input;
    [...byId("dpad").children].forEach((arm, button) => arm.setAttribute("data-button", `${button}`));
    for (const id of ["dpad", "face", "keys"]) this.listen(byId(id));
    if (matchMedia("(pointer: coarse)").matches) this.show();
    // Only once the finger is up, as the picture may move to make room.
    addEventListener("pointerup", (event) => event.pointerType === "touch" && !this.isShown && this.show());
  }

  show() {
    this.isShown = true;
    byId("dpad").hidden = byId("face").hidden = ["mouse", "keyboard"].includes(this.input);
    this.showKeys([]);
  }

  /** @param {string[]} asked */
  showKeys(asked) {
    const rows = this.input === "keyboard" ? [...KEYBOARD] : [];
    const more = asked.filter((position) => !rows.flat().includes(position));
    while (more.length > 0) rows.unshift(more.splice(0, KEYS_IN_ROW));
    byId("keys").replaceChildren(...rows.map(rowOfKeys));
    byId("keys").hidden = rows.length === 0;
  }

  /** Adds the keys that the cart has asked about since the last call. */
  update() {
    if (!this.isShown || ["mouse", "gamepad"].includes(this.input) || this.fingers.size > 0) return;
    const reads = (/** @type {string} */ position) => this.player.use((core) => core.readsKey(codeAt(position)));
    const asked = POSITIONS.filter((position) => !/^(F\d|Numpad)/.test(position) && reads(position));
    if (this.asked !== asked.join()) this.showKeys(asked);
    this.asked = asked.join();
  }

  /** @param {HTMLElement} group */
  listen(group) {
    const press = (/** @type {PointerEvent} */ event) => {
      const under = document.elementFromPoint(event.clientX, event.clientY);
      const pressed = under?.matches(`#${group.id} i`) ? [under] : [];
      this.fingers.set(event.pointerId, group.id === "dpad" ? armsUnder(event) : pressed);
      this.passOn();
    };
    const lift = (/** @type {PointerEvent} */ event) => this.fingers.delete(event.pointerId) && this.passOn();
    group.addEventListener("pointerdown", (event) => {
      group.setPointerCapture(event.pointerId);
      press(event);
    });
    group.addEventListener("pointermove", (event) => this.fingers.has(event.pointerId) && press(event));
    group.addEventListener("pointerup", lift);
    group.addEventListener("pointercancel", lift);
    group.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  passOn() {
    const pressed = [...this.fingers.values()].flat();
    let buttons = 0;
    for (const control of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".touch i"))) {
      const { button, key } = control.dataset;
      const isDown = control.classList.toggle("down", pressed.includes(control));
      if (key) this.player.holdKey(`touch ${key}`, isDown ? codeAt(key) : 0);
      else if (isDown) buttons |= 1 << Number(button);
    }
    this.player.holdButtons("touch", buttons);
  }
}
