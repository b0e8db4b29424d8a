// The pause menu.

import { byId } from "./elements.js";
import { note } from "./panels.js";
import { storeVolume, storedVolume } from "./saves.js";
import { toggleFullscreen } from "./screen.js";

/** @typedef {import("./keyboard.js").Shortcut} Shortcut */

export class Menu {
  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    byId("open-menu").onclick = byId("resume").onclick = () => this.toggle();
    byId("menu").onclick = (event) => event.target === byId("menu") && this.toggle();
    byId("take-over").onclick = () => this.choose("takeOver");
    byId("reset").onclick = () => this.choose("reset");
    Object.assign(byId("fullscreen"), { onclick: toggleFullscreen, hidden: !document.fullscreenEnabled });

    const volume = /** @type {HTMLInputElement} */ (byId("volume"));
    volume.value = storedVolume();
    player.speaker.setVolume(volume.valueAsNumber / 100, false);
    volume.oninput = () => {
      player.speaker.setVolume(volume.valueAsNumber / 100, false);
      storeVolume(volume.value);
    };
  }

  /**
   * Every player's shortcuts with `more`, all of which the menu then lists.
   * @param {Record<string, Shortcut>} more
   * @returns {Record<string, Shortcut>}
   */
  shortcutsWith(more) {
    const { speaker } = this.player;
    const mute = () => {
      speaker.setVolume(speaker.volume, !speaker.isMuted);
      note(speaker.isMuted ? "Sound off" : "Sound on");
    };
    const menu = { label: "this menu", press: () => this.toggle() };
    const others = { ...more, F10: { label: "mute", press: mute }, "Alt+Enter": { label: "full screen", press: toggleFullscreen } };
    const lines = Object.entries({ "Esc, F1": menu, ...others }).map(([keys, { label }]) => `${keys}: ${label}`);
    byId("shortcuts").textContent = ["Arrows: the d-pad", "Z, X, A, S: buttons A, B, X, Y", ...lines].join("\n");
    return { Escape: menu, F1: menu, ...others };
  }

  toggle() {
    const { player } = this;
    const opens = byId("menu").hidden && byId("message").hidden && !!player.status;
    byId("menu").hidden = !opens;
    player.updateSuspension();
    if (!opens) return;
    const entry = (/** @type {string} */ textContent, /** @type {number} */ index) =>
      Object.assign(document.createElement("button"), { textContent, onclick: () => this.choose("pick", index) });
    byId("entries").replaceChildren(...player.entries.slice(0, 256).map(entry));
    byId("take-over").hidden = !player.status?.playsTape;
    byId("resume").focus({ preventScroll: true });
  }

  /**
   * @param {import("./core.js").Command} command
   * @param {number} [entry]
   */
  choose(command, entry) {
    this.toggle();
    this.player.obey(command, entry);
  }
}
