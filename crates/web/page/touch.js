// Controls for a touch screen. They stand for keys, and are marked as those, since that is what a game's hints name.
//
// `data-touch` on the root element says which are shown: "pads", "keys" or "none". It changes only when the player asks.

import { hasKey, sourcesOf } from "./bindings.js";
import { byId, make } from "./elements.js";
import { armsOfDpad, firstKey, nearestButton } from "./fingers.js";
import { POSITIONS, capOf, codeAt } from "./keys.js";
import { openPanel } from "./panels.js";
import { TURN, keyboardRows, touchKey } from "./touch-keys.js";

const PAD_NAMES = ["up", "down", "left", "right", "A", "B", "X", "Y"];
/** The keys that most games with a pad use beside it. */
const SIDE_KEYS = { "left-keys": ["Escape", "Space"], "right-keys": ["Enter"] };

const touchControls = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".touch i")]);

export class TouchControls {
  /** What each finger presses. @type {Map<number, HTMLElement[]>} */
  fingers = new Map();
  /** The positions of the keys that are held. @type {string[]} */
  heldKeys = [];
  keyboardPage = 0;
  /** What the cart had asked about when the controls were last dimmed to fit. */
  dimmedFor = "";

  /**
   * @param {import("./player.js").Player} player
   * @param {string} input The cart's tag of that name.
   */
  constructor(player, input) {
    this.player = player;
    byId("dpad").append(make("div", {}, ...[0, 1, 2, 3].map((button) => this.padButton(button))));
    byId("face").append(make("div", {}, ...[6, 7, 4, 5].map((button) => this.padButton(button))));
    for (const [id, positions] of Object.entries(SIDE_KEYS)) byId(id).append(...positions.map(touchKey));
    byId("keys").append(...keyboardRows(0));
    const aims = { dpad: armsOfDpad, face: nearestButton, keys: firstKey, "left-keys": firstKey, "right-keys": firstKey };
    for (const [id, aim] of Object.entries(aims)) this.listen(byId(id), aim);

    const root = document.documentElement.dataset;
    const withoutKeys = input === "mouse" ? "none" : "pads";
    const show = () => (root.touch ??= input === "keyboard" ? "keys" : withoutKeys);
    if (matchMedia("(pointer: coarse)").matches) show();
    // Only once the finger is up, as the picture may move to make room.
    addEventListener("pointerup", (event) => event.pointerType === "touch" && show());
    addEventListener("pointerdown", (event) => event.pointerType === "touch" && (player.device = "touch"));
    byId("open-keys").onclick = () => {
      root.touch = root.touch === "keys" ? withoutKeys : "keys";
      this.fingers.clear();
      this.passOn();
    };
  }

  /** The code of the key that the game gives to a button, or 0. @param {number} button */
  gamesKey(button) {
    return sourcesOf(this.player.bindings.game.keys, button)[0] ?? 0;
  }

  /** @param {number} button */
  padButton(button) {
    const [code, action] = [this.gamesKey(button), this.player.bindings.game.actions[button]];
    const control = make("i", {});
    control.dataset.button = `${button}`;
    // Some games name the console's buttons, and not their keys.
    const caption = action || (code ? `pad ${PAD_NAMES[button]}` : "");
    if (button >= 4) control.append(make("b", {}, code ? capOf(code) : PAD_NAMES[button]), make("small", {}, caption));
    return control;
  }

  /** Dims the controls that the cart has shown no use for. They still work. */
  update() {
    const { status, bindings } = this.player;
    const asked = `${status?.buttonsRead} ${status?.keysRead} ${this.keyboardPage}`;
    if (!status || asked === this.dimmedFor) return;
    this.dimmedFor = asked;
    const { actions } = bindings.game;
    const isRead = (/** @type {number} */ code) => code > 0 && hasKey(status.keysRead, code);
    // A bare `btn()` asks about every button, so the game's own word comes first.
    const isUsed = (/** @type {number} */ button) =>
      (actions.some(Boolean) ? !!actions[button] : ((status.buttonsRead >> button) & 1) === 1 || isRead(this.gamesKey(button)));
    const saysNothing = ![4, 5, 6, 7].some(isUsed) && !actions.some(Boolean);
    for (const control of touchControls()) {
      const { button, key } = control.dataset;
      const hasUse = key ? isRead(codeAt(key)) || !!control.closest("#keys") : Number(button) < 4 || saysNothing || isUsed(Number(button));
      control.classList.toggle("unused", !hasUse);
      control.classList.toggle("read", !!key && isRead(codeAt(key)));
    }
    const isAtHand = (/** @type {string} */ position, /** @type {number} */ index) =>
      Object.values(SIDE_KEYS).flat().includes(position) || PAD_NAMES.some((_, button) => this.gamesKey(button) === index + 1);
    byId("open-keys").classList.toggle("read", POSITIONS.some((position, index) => isRead(index + 1) && !isAtHand(position, index)));
  }

  /**
   * @param {HTMLElement} group
   * @param {import("./fingers.js").Aim} aim
   */
  listen(group, aim) {
    const follow = (/** @type {PointerEvent} */ event) => {
      this.fingers.set(event.pointerId, aim(group, event, this.fingers.get(event.pointerId) ?? []));
      this.passOn();
    };
    const lift = (/** @type {PointerEvent} */ { pointerId }) => {
      if (this.fingers.get(pointerId)?.[0]?.dataset.key === TURN) this.turnPage();
      if (this.fingers.delete(pointerId)) this.passOn();
    };
    group.addEventListener("pointerdown", (event) => {
      if (openPanel()) return;
      group.setPointerCapture(event.pointerId);
      follow(event);
    });
    group.addEventListener("pointermove", (event) => this.fingers.has(event.pointerId) && follow(event));
    group.addEventListener("pointerup", lift);
    group.addEventListener("pointercancel", lift);
    group.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  turnPage() {
    this.keyboardPage = 1 - this.keyboardPage;
    byId("keys").replaceChildren(...keyboardRows(this.keyboardPage));
  }

  passOn() {
    const { player } = this;
    const pressed = [...this.fingers.values()].flat();
    touchControls().forEach((control) => control.classList.toggle("down", pressed.includes(control)));
    const buttons = pressed.flatMap(({ dataset }) => (dataset.button ? [Number(dataset.button)] : []));
    // A button's key goes down with it, for a game that waits for any key; unless the player has given that key away.
    const ofButtons = buttons.filter((button) => sourcesOf(player.bindings.keys(), button).includes(this.gamesKey(button)));
    const keys = [
      ...pressed.flatMap(({ dataset }) => dataset.key ?? []),
      ...ofButtons.map((button) => POSITIONS[this.gamesKey(button) - 1]),
    ];
    for (const key of new Set([...this.heldKeys, ...keys])) player.holdKey(`touch ${key}`, keys.includes(key) ? codeAt(key) : 0);
    this.heldKeys = keys;
    player.holdButtons("touch", buttons.reduce((bits, button) => bits | (1 << button), 0));
  }
}
