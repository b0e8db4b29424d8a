// The keyboard, read by position: which keys go to the cart, to the player's shortcuts, or to the browser.

import { codeAt } from "./keys.js";
import { navigate, openPanel } from "./panels.js";

/** @typedef {{label: string, press: () => void, release?: () => void}} Shortcut */

/** In the order of the console's buttons. */
const PANEL_KEYS = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "KeyZ"];

/**
 * @param {import("./player.js").Player} player
 * @param {Record<string, Shortcut>} shortcuts By position, or as "Alt+Enter".
 */
export function listenToKeyboard(player, shortcuts) {
  /** For each position that is down, what its release must do. @type {Map<string, (() => void) | undefined>} */
  const held = new Map();
  const reads = (/** @type {string} */ position) => !!player.use((core) => core.readsKey(codeAt(position)));

  /** Once a cart has asked about a key, it gets it, and the shortcut needs Shift. @param {KeyboardEvent} event */
  const shortcutFor = ({ code, altKey, ctrlKey, shiftKey }) => {
    if (ctrlKey || altKey) return ctrlKey ? undefined : shortcuts[`Alt+${code}`];
    return shiftKey || openPanel() || !reads(code) ? shortcuts[code] : undefined;
  };

  /** Reloading, leaving by Tab and the like still work, unless the cart wants that key. @param {KeyboardEvent} event */
  const isBrowsers = ({ code, altKey, ctrlKey }) =>
    (ctrlKey && !(reads("Control") && (reads(code) || /^(Arrow|Key[ZXAS])/.test(code)))) ||
    (altKey && !reads("Alt")) ||
    (/^(F\d+|Tab)$/.test(code) && !reads(code));

  const release = (/** @type {string} */ position) => {
    held.get(position)?.();
    held.delete(position);
  };
  const releaseAll = () => [...held.keys()].forEach(release);

  addEventListener("keydown", (event) => {
    const { code: position, repeat } = event;
    if (event.metaKey || !codeAt(position)) return;
    const shortcut = shortcutFor(event);
    if (shortcut) {
      if (!repeat) shortcut.press();
      if (!repeat) held.set(position, shortcut.release);
    } else if (openPanel()) {
      if (!PANEL_KEYS.includes(position)) return;
      if (!repeat || position !== "KeyZ") navigate(PANEL_KEYS.indexOf(position));
    } else {
      if (!repeat) player.holdKey(position, codeAt(position));
      if (!repeat) held.set(position, () => player.holdKey(position, 0));
      if (isBrowsers(event)) return;
    }
    // Or else the arrows and Space would scroll the page that this one is embedded in.
    event.preventDefault();
  });
  // On a Mac, no key's release is reported while Cmd is down.
  addEventListener("keyup", ({ code }) => (code.startsWith("Meta") ? releaseAll() : release(code)));

  const noteFocus = () => document.documentElement.toggleAttribute("data-focused", document.hasFocus());
  addEventListener("focus", noteFocus);
  addEventListener("blur", noteFocus);
  addEventListener("blur", releaseAll);
  noteFocus();
}
