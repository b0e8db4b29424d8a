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
 * @property {import("./save-keys.js").Identity} identity
 * @property {import("./bindings.js").GameControls} controls
 * @property {Landmark[]} landmarks
 */

/**
 * A frame of the tape that has a name. A goal that is missed stands at the last frame.
 * @typedef {{frame: number, name: string, kind: "snap" | "goal" | "missed"}} Landmark
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * A button whose text is replaced in the middle of a click can lose it, so the same text is left alone.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Has the browser save a file.
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} id */
export function embedded(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** @returns {Game} */
export function readGame() {
  const { name = "", input = "", saveid = "", identity = "", controls = "", stopAt, dev } = byId("cart").dataset;
  return {
    name,
    input,
    cart: embedded("cart"),
    tape: embedded("tape"),
    stopAt: Number(stopAt || -1),
    isDev: dev === "true",
    saveId: saveid,
    identity: JSON.parse(identity),
    controls: JSON.parse(controls),
    landmarks: JSON.parse(byId("tape").dataset.landmarks ?? ""),
  };
}

/**
 * Says on the root element what the page is doing, for its styles and for programs that drive it.
 * @param {"loading" | "playing" | "paused" | "ended" | "failed"} state
 */
export function setState(state) {
  const root = document.documentElement.dataset;
  if (root.state !== state) root.state = state;
}
