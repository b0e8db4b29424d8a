// The page's elements, and what `cartwheel build` has put in them.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

export const canvas = /** @type {HTMLCanvasElement} */ (byId("screen"));

/**
 * @typedef {object} Game
 * @property {string} name The file that the cart was built from.
 * @property {Uint8Array} cart
 * @property {Uint8Array} tape Empty if there is none.
 * @property {number} stopAt Below 0 if there is none.
 * @property {boolean} isDev
 * @property {string} input The cart's tag of that name.
 * @property {string} saveId The same.
 * @property {import("./saves.js").Identity} identity
 */

/** @param {string} id */
export function embedded(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** @returns {Game} */
export function readGame() {
  const { name = "", input = "", saveid = "", identity = "", stopAt, dev } = byId("cart").dataset;
  const [cart, tape] = [embedded("cart"), embedded("tape")];
  const isDev = dev === "true";
  return { name, cart, tape, stopAt: Number(stopAt || -1), isDev, input, saveId: saveid, identity: JSON.parse(identity) };
}

/**
 * Says on the root element what the page is doing, for its styles and for programs that drive it.
 * @param {"loading" | "playing" | "paused" | "ended" | "failed"} state
 */
export function setState(state) {
  const root = document.documentElement.dataset;
  if (root.state !== state) root.state = state;
}
