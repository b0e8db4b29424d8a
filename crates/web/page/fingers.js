// Which of a group of touch controls a finger presses.

/** How far a finger may stray from its control, in CSS pixels, before a nearer one takes over. */
const STRAY = 10;

/** @type {(control: Element, at: {clientX: number, clientY: number}) => number} */
function distanceTo(control, { clientX, clientY }) {
  const { left, top, right, bottom } = control.getBoundingClientRect();
  return Math.hypot(Math.max(left - clientX, 0, clientX - right), Math.max(top - clientY, 0, clientY - bottom));
}

/** @typedef {(group: HTMLElement, event: PointerEvent, held: HTMLElement[]) => HTMLElement[]} Aim */

/** A thumb may slide from one button to the next. @type {Aim} */
export function nearestButton(group, event, held) {
  if (held.some((control) => distanceTo(control, event) < STRAY)) return held;
  const controls = [...group.querySelectorAll("i")];
  return [controls.reduce((best, next) => (distanceTo(next, event) < distanceTo(best, event) ? next : best))];
}

/** A finger keeps its key until it is lifted, or it would type each key that it brushes. @type {Aim} */
export function firstKey(group, event, held) {
  return held.length > 0 ? held : nearestButton(group, event, held);
}

/** One arm of the d-pad, or two on a diagonal. An arm goes off later than it comes on. @type {Aim} */
export function armsOfDpad(group, { clientX, clientY }, held) {
  const { left, top, width } = group.children[0].getBoundingClientRect();
  const [x, y] = [clientX - left, clientY - top].map((offset) => (2 * offset) / width - 1);
  const least = Math.max(0.2, Math.hypot(x, y) * 0.5);
  return [...group.querySelectorAll("i")].filter((arm, index) => [-y, y, -x, x][index] > (held.includes(arm) ? 0.7 : 1) * least);
}
