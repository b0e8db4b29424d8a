// The time controls of a page that was built with `--dev`.

import { byId, make, setText } from "./elements.js";

/** @typedef {import("./keyboard.js").Shortcut} Shortcut */

const LANDMARK_KINDS = { snap: "snap", goal: "goal", missed: "missed goal" };

export class TimeBar {
  slider = /** @type {HTMLInputElement} */ (byId("history"));
  /** A drag asks for more frames than can be shown, so only the last is sought. @type {number | undefined} */
  wanted = undefined;
  isDragged = false;
  /** The last frame on the bar. */
  end = 1;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    const order = (/** @type {import("./core.js").Command} */ command) => () => player.obey(command);
    const back = { label: "rewind, step back", press: order("holdBack"), release: order("letGoBack") };
    const forward = { label: "fast forward, step on", press: order("holdForward"), release: order("letGoForward") };
    const pause = { label: "pause", press: order("pause"), release: () => {} };
    for (const [id, { press, release }] of Object.entries({ back, forward, pause })) {
      const button = byId(id);
      button.addEventListener("pointerdown", (event) => {
        button.setPointerCapture(event.pointerId);
        press();
      });
      button.addEventListener("lostpointercapture", release);
      button.addEventListener("contextmenu", (event) => event.preventDefault());
    }
    byId("keep-tape").onclick = order("keepTape");
    /** The keys that do the same. @type {Record<string, Shortcut>} */
    this.shortcuts = {
      F2: { label: "keep the play as a tape", press: order("keepTape") },
      F4: { label: "slow motion", press: order("slow") },
      F6: pause,
      F7: back,
      F8: forward,
    };
    this.listenToSlider();
    byId("landmarks").append(...player.game.landmarks.map((landmark) => this.markOf(landmark)));
    byId("timebar").hidden = false;
  }

  listenToSlider() {
    this.slider.oninput = () => (this.wanted = this.slider.valueAsNumber);
    this.slider.onpointerdown = () => (this.isDragged = true);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (this.isDragged = false));
  }

  /** @param {import("./elements.js").Landmark} landmark */
  markOf({ frame, name, kind }) {
    const title = `${LANDMARK_KINDS[kind]} ${name}, frame ${frame}`;
    const mark = make("button", { title, ariaLabel: title, className: kind, tabIndex: -1, onclick: () => (this.wanted = frame) });
    mark.style.setProperty("--frame", `${frame}`);
    return mark;
  }

  /** To be called before the game's beats. */
  seek() {
    if (this.wanted !== undefined) this.player.obey("seek", this.wanted);
    this.wanted = undefined;
  }

  /** To be called after them. */
  show() {
    const { status, tapeLength, hasTakenOver, game } = this.player;
    if (!status) return;
    const { frame, earliest, latest, motion, slowness, hasFailed } = status;
    // A game that idles past the tape's end would squeeze the tape into a corner of the bar.
    if (!this.isDragged) this.end = Math.max(1, tapeLength, hasTakenOver || game.tape.length === 0 ? latest : 0);
    const first = Math.max(1, earliest);
    if (!this.isDragged) Object.assign(this.slider, { min: first, max: this.end, value: frame });
    Object.entries({ first, end: this.end }).forEach(([name, value]) => byId("track").style.setProperty(`--${name}`, `${value}`));

    setText("pause", motion === "paused" || hasFailed ? "Play" : "Pause");
    const here = game.landmarks.filter((landmark) => landmark.frame === frame);
    const remarks = [...here.map(({ kind, name }) => `${LANDMARK_KINDS[kind]} ${name}`), ...(slowness > 1 ? [`1/${slowness} speed`] : [])];
    setText("frame", [frame <= this.end && tapeLength > 0 ? `frame ${frame} of ${this.end}` : `frame ${frame}`, ...remarks].join(", "));
  }
}
