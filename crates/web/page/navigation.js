// Moving about in a panel without a mouse.

import { awaitCalm, openPanel } from "./panels.js";

const [UP, DOWN, LEFT, , CHOOSE, BACK] = [0, 1, 2, 3, 4, 5];
const SCROLL_STEP = 60;

/** The open panel's controls that can be used, line by line. */
function rowsOfControls() {
  /** @type {HTMLElement[][]} */
  const rows = [];
  const controls = /** @type {HTMLElement[]} */ ([...(openPanel()?.querySelectorAll(":is(button, input):enabled") ?? [])]);
  for (const control of controls.filter((each) => each.offsetParent)) {
    const row = rows.at(-1);
    if (row && control.getBoundingClientRect().top < row[0].getBoundingClientRect().bottom - 1) row.push(control);
    else rows.push([control]);
  }
  return rows;
}

/**
 * Works the open panel with one of the console's buttons.
 * @param {number} button The four directions, A to choose, or B to go back.
 */
export function navigate(button) {
  awaitCalm();
  const rows = rowsOfControls();
  const row = rows.findIndex((controls) => controls.some((control) => control === document.activeElement));
  const column = rows[row]?.findIndex((control) => control === document.activeElement) ?? 0;
  const chosen = rows[row]?.[column];
  if (button === CHOOSE) {
    chosen?.click();
  } else if (button === BACK) {
    rows.flat().find((control) => control.classList.contains("back"))?.click();
  } else if (button <= DOWN) {
    // A page that is all text has nothing to choose between.
    if (rows.length === 1 && chosen) return openPanel()?.scrollBy(0, button === UP ? -SCROLL_STEP : SCROLL_STEP);
    const next = rows.at(button === UP ? Math.max(row, 0) - 1 : (row + 1) % rows.length);
    (next?.[column] ?? next?.at(-1))?.focus();
  } else if (button < CHOOSE && chosen instanceof HTMLInputElement) {
    chosen.stepUp(button === LEFT ? -1 : 1);
    chosen.dispatchEvent(new Event("input"));
  } else if (button < CHOOSE) {
    rows[row]?.[column + (button === LEFT ? -1 : 1)]?.focus();
  }
}
