// `#digest` after the page's address: plays the tape at full speed, as a headless run does, and logs
// the lines of `--digest`. `#digest=N` plays N frames, with a tape or without.

import { Core } from "./core.js";
import { byId, setState } from "./elements.js";
import { showMessage } from "./panels.js";
import { LOGGING } from "./player.js";
import { draw } from "./screen.js";

/** Lets the browser have its turn. A timer would be slowed down in a hidden tab. */
function breathe() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  return new Promise((resolve) => (port1.onmessage = resolve));
}

/**
 * Throws the report of an error, as text.
 * @param {WebAssembly.Module} module
 * @param {import("./elements.js").Game} game
 * @param {number} [length]
 */
export async function logDigests(module, { name, cart, tape }, length) {
  let [report, played] = ["", 0];
  const core = await Core.open(module, { file: "game.tic", name, cart, tape }, {
    ...LOGGING,
    error: (text) => (report = text),
    digest: (line) => {
      console.log(line);
      played++;
    },
  });
  if (!core) throw report;
  const frames = length ?? (core.tapeLength() || undefined);
  if (frames === undefined) throw "The page has no tape to give a length. Name one, as in #digest=600";
  byId("cover").hidden = true;
  setState("playing");
  for (let goesOn = frames > 0; goesOn; await breathe()) {
    const deadline = performance.now() + 50;
    while (goesOn && performance.now() < deadline) goesOn = core.checkFrame() && played < frames;
    core.look();
    draw(core.picture());
  }
  if (report) throw report;
  showMessage(`Played ${played} frames`, "Their digests are in the browser's console.");
  setState("ended");
}
