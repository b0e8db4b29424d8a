// What a gamepad's buttons and axes are called. This file uses nothing of the page.

const DPAD = ["dpad.up", "dpad.down", "dpad.left", "dpad.right"];
/** In the browser's standard order. A pad that it does not know mostly begins the same way. */
const STANDARD_BUTTONS = ["south", "east", "west", "north", "l1", "r1", "l2", "r2", "select", "start", "l3", "r3", ...DPAD];
/** The two ends of each axis. */
const STICK_AXES = ["leftstick", "rightstick"].flatMap((stick) =>
  [[`${stick}.left`, `${stick}.right`], [`${stick}.up`, `${stick}.down`]]);
const HAT_AXES = [DPAD.slice(2), DPAD.slice(0, 2)];
/** The d-pad in each of the eight steps of a hat that is one axis, from -1 to 1. */
const HAT_STEPS = [[0], [0, 3], [3], [1, 3], [1], [1, 2], [2], [0, 2]].map((arms) => arms.map((arm) => DPAD[arm]));

/** The face buttons from the south one, as each maker marks them. */
const FACES = [
  { maker: /054c|playstation|dual(shock|sense)/i, marks: ["✕", "○", "□", "△"] },
  { maker: /057e|nintendo|joy-con|pro controller/i, marks: ["B", "A", "Y", "X"] },
  { maker: /^/, marks: ["A", "B", "X", "Y"] },
];
/** @type {Record<string, string>} */
const PARTS = { dpad: "D-pad", leftstick: "Stick", rightstick: "Right stick", up: "↑", down: "↓", left: "←", right: "→" };

/**
 * What a control is called on a pad.
 * @param {string} control
 * @param {{id: string, mapping: string}} [pad]
 */
export function padLabel(control, pad = { id: "", mapping: "standard" }) {
  const index = STANDARD_BUTTONS.indexOf(control);
  if (pad.mapping !== "standard" && index >= 0 && !DPAD.includes(control)) return `Button ${index + 1}`;
  const face = FACES.find(({ maker }) => maker.test(pad.id))?.marks[index];
  return face ?? control.split(".").map((part) => PARTS[part] ?? part[0].toUpperCase() + part.slice(1)).join(" ");
}

/** One pad. Where the browser has no mapping for it, its axes are told apart by how they have behaved. */
export class PadControls {
  /** The names of the controls that are on. @type {Set<string>} */
  down = new Set();
  /** The axes that have been seen in the middle. Pedals and triggers rest at an end. @type {Set<number>} */
  centred = new Set();
  /** Those that have been seen part of the way, as a d-pad never is. @type {Set<number>} */
  analog = new Set();
  /** Those that rest beyond 1, as a hat does that is one axis. @type {Set<number>} */
  hats = new Set();

  /**
   * Gives the controls that have come on.
   * @param {Pick<Gamepad, "axes" | "buttons" | "mapping">} pad
   */
  read({ axes, buttons, mapping }) {
    const ofButtons = buttons.flatMap(({ pressed }, index) => (pressed ? [STANDARD_BUTTONS[index] ?? `button.${index + 1}`] : []));
    const ofAxes = axes.flatMap((position, axis) =>
      (mapping === "standard" ? this.tilt(STICK_AXES[axis] ?? [], position) : this.readUnmapped(axis, axes)));
    const before = this.down;
    this.down = new Set([...ofButtons, ...ofAxes]);
    return [...this.down].filter((control) => !before.has(control));
  }

  /** @type {(axis: number, axes: readonly number[]) => string[]} */
  readUnmapped(axis, axes) {
    const [position, reach] = [axes[axis], Math.abs(axes[axis])];
    if (position > 1.05) this.hats.add(axis);
    if (this.hats.has(axis)) return HAT_STEPS[Math.round((position + 1) * 3.5)] ?? [];
    if (reach < 0.3) this.centred.add(axis);
    if (reach > 0.05 && reach < 0.95) this.analog.add(axis);
    if (!this.centred.has(axis)) return [];
    // On Linux a hat is the last two axes.
    const ofHat = axis >= 2 && !this.analog.has(axis) ? HAT_AXES[axis - (axes.length - 2)] : undefined;
    return this.tilt(ofHat ?? STICK_AXES[axis] ?? [`axis.${axis + 1}.-`, `axis.${axis + 1}.+`], position);
  }

  /**
   * An end goes off nearer the middle than it comes on, so that a resting thumb does not make it chatter.
   * @param {string[]} ends
   * @param {number} position
   */
  tilt(ends, position) {
    return ends.filter((end, side) => (side ? position : -position) > (this.down.has(end) ? 0.35 : 0.5));
  }
}
