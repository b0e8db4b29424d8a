// Gamepads, in the browser's standard layout. Each becomes the first free player, and stays so.

import { navigate, openPanel } from "./panels.js";

/** The pad's button for each of the console's: the d-pad, then south, east, west and north. */
const PAD_BUTTONS = [12, 13, 14, 15, 0, 1, 2, 3];
const START = 9;
const START_BIT = 1 << 8;

/** @typedef {{index: number, down: number, withheld: number}} Seat */

/**
 * Bit n is set for the console's button n. A direction of the stick goes off nearer the middle than it
 * comes on, so that a resting thumb does not make it chatter.
 * @param {Gamepad} pad
 * @param {number} before
 */
function buttonsOf({ buttons, axes: [x = 0, y = 0] }, before) {
  const reaches = [-y, y, -x, x];
  return [...PAD_BUTTONS, START].reduce((down, button, bit) => {
    const isTilted = reaches[bit] > ((before >> bit) & 1 ? 0.35 : 0.5);
    return down | (Number(!!buttons[button]?.pressed || isTilted) << bit);
  }, 0);
}

function pluggedPads() {
  try {
    return navigator.getGamepads().filter((pad) => pad !== null);
  } catch {
    // The page that embeds this one may forbid them.
    return [];
  }
}

/**
 * Gives the function to call at each refresh, as pads send no events.
 * @param {import("./player.js").Player} player
 * @param {() => void} toggleMenu
 */
export function padReader(player, toggleMenu) {
  /** @type {(Seat | undefined)[]} */
  let seats = Array(4).fill(undefined);
  return () => {
    const pads = pluggedPads();
    seats = seats.map((seat) => (pads.some((pad) => pad.index === seat?.index) ? seat : undefined));
    let buttons = 0;
    for (const pad of pads) {
      const taken = seats.findIndex((seat) => seat?.index === pad.index);
      const number = taken < 0 ? seats.indexOf(undefined) : taken;
      if (number < 0) continue;
      const seat = (seats[number] ??= { index: pad.index, down: 0, withheld: 0 });
      const down = buttonsOf(pad, seat.down);
      const pressed = down & ~seat.down;
      // What was meant for a panel is kept from the cart until it has been let go.
      [seat.down, seat.withheld] = [down, openPanel() ? down : seat.withheld & down];
      if (pressed & START_BIT) toggleMenu();
      else if (pressed && openPanel()) navigate(31 - Math.clz32(pressed));
      buttons |= (down & ~seat.withheld & 0xff) << (8 * number);
    }
    player.holdButtons("pads", buttons);
  };
}
