// The time controls of a page that was built with `--dev`.

import { byId } from "./elements.js";

/**
 * Shows the bar, and gives the keys that do the same.
 * @param {import("./player.js").Player} player
 * @returns {Record<string, import("./keyboard.js").Shortcut>}
 */
export function addTimeControls(player) {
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
  byId("timebar").hidden = false;
  return {
    F2: { label: "keep the play as a tape", press: order("keepTape") },
    F4: { label: "slow motion", press: order("slow") },
    F6: pause,
    F7: back,
    F8: forward,
  };
}

/** @param {import("./core.js").Status} status */
export function showTime({ frame, earliest, latest, motion, slowness, hasFailed }) {
  const isPaused = motion === "paused" || hasFailed;
  const [label, speed] = [isPaused ? "Play" : "Pause", slowness > 1 ? `, 1/${slowness} speed` : ""];
  // A button whose text is replaced in the middle of a click can lose it.
  if (byId("pause").textContent !== label) byId("pause").textContent = label;
  byId("frame").textContent = `frame ${frame}${speed}`;
  Object.assign(byId("history"), { max: Math.max(1, latest - earliest), value: frame - earliest });
}

/** @param {string} text A tape, which the browser saves as a file. */
export function downloadTape(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: "play.tape" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
