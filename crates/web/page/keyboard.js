// The keyboard: which keys go to the cart, to the player's shortcuts, to a panel, or to the browser.

import { sourcesOf } from "./bindings.js";
import { capOf, codeAt, codeMarked } from "./keys.js";
import { navigate } from "./navigation.js";
import { note, openPanel } from "./panels.js";

/** @typedef {{label: string, press: () => void, release?: () => void}} Shortcut */

/** These work a panel whatever is bound, in the order of the console's buttons. The browser sees to Enter and Space. */
const PANEL_KEYS = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

export class Keyboard {
  /** By position, or as "Alt+Enter". @type {Record<string, Shortcut>} */
  shortcuts = {};
  /** While a binding is being chosen, it gets the next press. @type {((code: number) => void) | undefined} */
  catcher = undefined;
  /** For each position that is down, what its release must do. @type {Map<string, (() => void) | undefined>} */
  held = new Map();
  /** The marks that have been explained. @type {Set<number>} */
  explained = new Set();

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    this.bindings = player.bindings;
    addEventListener("keydown", (event) => this.press(event));
    // On a Mac, no key's release is reported while Cmd is down.
    addEventListener("keyup", ({ code }) => (code.startsWith("Meta") ? this.releaseAll() : this.release(code)));

    const noteFocus = () => document.documentElement.toggleAttribute("data-focused", document.hasFocus());
    addEventListener("focus", noteFocus);
    addEventListener("blur", noteFocus);
    addEventListener("blur", () => this.releaseAll());
    noteFocus();
    this.askForLayout();
  }

  /** Only Chromium tells, and not in every frame. Elsewhere the marks are learnt from presses. */
  askForLayout() {
    const { keyboard } = /** @type {{keyboard?: {getLayoutMap: () => Promise<Map<string, string>>}}} */ (navigator);
    const learn = (/** @type {Map<string, string>} */ layout) =>
      layout.forEach((character, position) => codeAt(position) && this.bindings.learnMark(codeAt(position), character));
    keyboard?.getLayoutMap().then(learn, () => {});
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { code: position, repeat } = event;
    const isTyping = event.target instanceof HTMLTextAreaElement && position !== "Escape";
    if (event.metaKey || !codeAt(position) || isTyping) return;
    const isPlain = !event.ctrlKey && !event.altKey && !event.getModifierState("AltGraph");
    if (isPlain && !event.shiftKey) this.bindings.learnMark(codeAt(position), event.key);
    this.player.device = "keys";
    const shortcut = this.shortcutFor(event);
    if (this.catcher) {
      if (!repeat) this.catcher(codeAt(position));
    } else if (shortcut) {
      if (!repeat) shortcut.press();
      if (!repeat) this.held.set(position, shortcut.release);
    } else if (openPanel()) {
      const button = isPlain ? this.panelButton(position) : undefined;
      if (button === undefined) return;
      if (!repeat || button < PANEL_KEYS.length) navigate(button);
    } else {
      if (!repeat) this.giveToCart(position);
      if (this.isBrowsers(event)) return;
    }
    // Or else the arrows and Space would scroll the page that this one is embedded in.
    event.preventDefault();
  }

  /** @param {string} position */
  giveToCart(position) {
    const code = this.bindings.keyMeant(codeAt(position));
    this.explainMark(codeAt(position), code);
    this.player.holdKey(position, code);
    this.held.set(position, () => this.player.holdKey(position, 0));
  }

  /**
   * A game that has a use both for a key's position and for its mark gets the position. Its hints then mislead.
   * @param {number} position
   * @param {number} given
   */
  explainMark(position, given) {
    const { bindings } = this;
    const marked = codeMarked(bindings.marks.get(position) ?? "");
    if (!marked || marked === given || position in bindings.choices.marks || !bindings.needs(marked)) return;
    if (this.explained.has(marked)) return;
    this.explained.add(marked);
    const place = bindings.marks.has(marked) ? `the key marked ${bindings.marks.get(marked)}` : "where a US keyboard has it";
    note(`On this keyboard, the game's ${capOf(marked)} is ${place}`);
  }

  /** @param {string} position */
  panelButton(position) {
    if (PANEL_KEYS.includes(position)) return PANEL_KEYS.indexOf(position);
    if (/^(Enter|NumpadEnter|Space|Tab)$/.test(position)) return undefined;
    const [keys, code] = [this.bindings.keys(), this.bindings.keyMeant(codeAt(position))];
    return [0, 1, 2, 3, 4, 5].find((button) => sourcesOf(keys, button).includes(code));
  }

  /** @param {string} position */
  isWanted(position) {
    return this.bindings.needs(codeAt(position));
  }

  /** Once the game has a use for a key, it gets it, and the shortcut needs Shift. @param {KeyboardEvent} event */
  shortcutFor({ code, altKey, ctrlKey, shiftKey }) {
    if (ctrlKey || altKey) return ctrlKey ? undefined : this.shortcuts[`Alt+${code}`];
    return shiftKey || openPanel() || !this.isWanted(code) ? this.shortcuts[code] : undefined;
  }

  /** Reloading, leaving by Tab and the like still work, unless the game wants that key. @param {KeyboardEvent} event */
  isBrowsers({ code, altKey, ctrlKey }) {
    return (ctrlKey && !(this.isWanted("Control") && this.isWanted(code))) ||
      (altKey && !this.isWanted("Alt")) ||
      (/^(F\d+|Tab)$/.test(code) && !this.isWanted(code));
  }

  /** @param {string} position */
  release(position) {
    this.held.get(position)?.();
    this.held.delete(position);
  }

  releaseAll() {
    [...this.held.keys()].forEach((position) => this.release(position));
  }
}
