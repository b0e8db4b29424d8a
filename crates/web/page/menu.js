// The pause menu: opening and closing it, its first page, and the way to its others.

import { ControlsPage } from "./controls-page.js";
import { byId, make } from "./elements.js";
import { pauseOnEscape, toggleFullscreen } from "./fullscreen.js";
import { SavesPage } from "./saves-page.js";
import { addVolumeControls } from "./volume.js";

/** @typedef {import("./keyboard.js").Shortcut} Shortcut */

const MENU_PAGES = /** @type {const} */ (["main", "controls", "saves", "licences"]);

export class Menu {
  /** @type {(typeof MENU_PAGES)[number]} */
  page = "main";

  /**
   * @param {import("./player.js").Player} player
   * @param {import("./keyboard.js").Keyboard} keyboard
   * @param {import("./pads.js").Pads} pads
   */
  constructor(player, keyboard, pads) {
    this.player = player;
    this.keyboard = keyboard;
    this.controls = new ControlsPage(player, keyboard, pads);
    this.saves = new SavesPage(player, { open: () => this.open("saves"), close: () => this.close() });
    this.toggleMute = addVolumeControls(player.speaker);
    pauseOnEscape(player, () => byId("menu").hidden && this.open());
    pads.onStart = byId("open-menu").onclick = () => (byId("menu").hidden ? this.open() : this.close());
    byId("resume").onclick = () => this.close();
    byId("menu").addEventListener("click", ({ target }) => target === byId("menu") && this.close());
    byId("take-over").onclick = () => this.choose("takeOver");
    byId("reset").onclick = () => this.choose("reset");
    for (const page of MENU_PAGES.slice(1)) {
      byId(`open-${page}`).onclick = () => this.open(page);
      byId(`${page}-back`).onclick = () => this.goBack();
    }
    // A tape's play is never saved.
    byId("open-saves").hidden = player.game.tape.length > 0;
    byId("watch-again").hidden = player.game.tape.length === 0;
    byId("watch-again").onclick = () => {
      this.close();
      player.start();
    };
  }

  /**
   * Gives the keyboard every player's shortcuts with `more`, all of which the menu then lists.
   * @param {Record<string, Shortcut>} more
   */
  addShortcuts(more) {
    const menu = { label: "this menu", press: () => (byId("menu").hidden ? this.open() : this.goBack()) };
    const others = {
      ...more,
      F10: { label: "mute", press: this.toggleMute },
      "Alt+Enter": { label: "full screen", press: toggleFullscreen },
    };
    const lines = Object.entries({ "Esc, F1": menu, ...others }).map(([keys, { label }]) => `${keys}: ${label}`);
    byId("shortcuts").replaceChildren(...lines.map((line) => make("span", {}, line)));
    this.keyboard.shortcuts = { Escape: menu, F1: menu, ...others };
  }

  /** It opens over a game's last message too, as its save may still be wanted. @param {Menu["page"]} page */
  open(page = "main") {
    const { player } = this;
    this.page = page;
    this.controls.stopChoosing();
    MENU_PAGES.forEach((each) => (byId(`${each}-page`).hidden = each !== page));
    byId("menu").hidden = false;
    player.updateSuspension();
    if (page === "controls") this.controls.show();
    if (page === "saves") this.saves.show();
    const isOver = !byId("message").hidden;
    const entry = (/** @type {string} */ label, /** @type {number} */ index) =>
      make("button", { onclick: () => this.choose("pick", index) }, label);
    byId("entries").replaceChildren(...player.entries.slice(0, isOver ? 0 : 256).map(entry));
    byId("legend").replaceChildren(...this.controls.legend());
    byId("shortcuts").hidden = player.device !== "keys";
    byId("take-over").hidden = isOver || !player.status?.playsTape;
    byId("reset").hidden = isOver;
    byId(page === "main" ? "resume" : `${page}-back`).focus({ preventScroll: true });
    byId("menu").scrollTop = 0;
  }

  goBack() {
    const left = this.page;
    if (left === "main") return this.close();
    this.open();
    byId(`open-${left}`).focus();
  }

  close() {
    this.controls.stopChoosing();
    byId("menu").hidden = true;
    this.player.updateSuspension();
  }

  /**
   * @param {import("./core.js").Command} command
   * @param {number} [entry]
   */
  choose(command, entry) {
    this.close();
    this.player.obey(command, entry);
  }
}
