// Gamepads. Each becomes the first free player when it is first used, and stays so.

import { playerOf, sourcesOf } from "./bindings.js";
import { navigate } from "./navigation.js";
import { PadControls, padLabel } from "./pad-layouts.js";
import { note, openPanel } from "./panels.js";

/**
 * @typedef {object} Pad
 * @property {Gamepad} device
 * @property {PadControls} controls
 * @property {string[]} withheld What was meant for a panel, and is kept from the cart until it has been let go.
 */

/** The controls that work a panel whatever is bound, each with the console's button for it. @type {Record<string, number>} */
const PANEL_CONTROLS = {
  "dpad.up": 0, "dpad.down": 1, "dpad.left": 2, "dpad.right": 3,
  "leftstick.up": 0, "leftstick.down": 1, "leftstick.left": 2, "leftstick.right": 3,
  south: 4, east: 5,
};

function pluggedPads() {
  try {
    return navigator.getGamepads().filter((pad) => pad !== null);
  } catch {
    // The page that embeds this one may forbid them.
    return [];
  }
}

export class Pads {
  /** By the browser's index. @type {Map<number, Pad>} */
  plugged = new Map();
  /** @type {(Pad | undefined)[]} */
  seats = Array(4).fill(undefined);
  onStart = () => {};
  /** While a binding is being chosen, it gets the next press. @type {((control: string) => void) | undefined} */
  catcher = undefined;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
  }

  /**
   * What a player's pad calls the control for a button, if one is bound.
   * @param {number} button
   */
  labels(button) {
    const pad = this.seats[playerOf(button)] ?? this.seats.find(Boolean);
    return sourcesOf(this.player.bindings.pad(), button).map((control) => padLabel(control, pad?.device));
  }

  /** To be called at each refresh, as pads send no events. */
  read() {
    const devices = pluggedPads();
    if (devices.length + this.plugged.size === 0) return;
    this.plugged = new Map(devices.map((device) => {
      const known = this.plugged.get(device.index);
      const pad = known?.device.id === device.id ? known : undefined;
      return [device.index, Object.assign(pad ?? { controls: new PadControls(), withheld: [] }, { device })];
    }));
    this.seats = this.seats.map((pad) => (pad && this.plugged.get(pad.device.index) === pad ? pad : undefined));
    for (const pad of this.plugged.values()) {
      const wasForPanel = !!openPanel();
      pad.controls.read(pad.device).forEach((control) => this.press(pad, control));
      pad.withheld = [...pad.controls.down].filter((control) => wasForPanel || openPanel() || pad.withheld.includes(control));
    }
    const held = this.player.bindings.pad().filter(([control, button]) => {
      const pad = this.seats[playerOf(button)];
      return pad?.controls.down.has(control) && !pad.withheld.includes(control);
    });
    this.player.holdButtons("pads", held.reduce((bits, [, button]) => bits | (1 << button), 0));
  }

  /** @type {(pad: Pad, control: string) => void} */
  press(pad, control) {
    this.player.device = "pad";
    if (!this.seats.includes(pad)) this.seat(pad);
    if (this.catcher) this.catcher(control);
    else if (control === "start") this.onStart();
    else if (openPanel() && control in PANEL_CONTROLS) navigate(PANEL_CONTROLS[control]);
  }

  /** A game's own hints name keys, so the pad's buttons for them are told. @param {Pad} pad */
  seat(pad) {
    const seat = this.seats.indexOf(undefined);
    if (seat < 0) return;
    this.seats[seat] = pad;
    const { bindings } = this.player;
    const faces = [4, 5, 6, 7].map((face) => 8 * seat + face).filter((button) => bindings.game.actions[button]);
    const legend = faces.map((button) => `${this.labels(button)[0] ?? "nothing"}: ${bindings.nameOf(button)}`);
    note([`Player ${seat + 1} has a pad`, ...legend, `${padLabel("start", pad.device)}: menu`].join(" · "));
  }
}
