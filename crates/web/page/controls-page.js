// The menu's page for rebinding: a row for each of one player's buttons, with its keys and its pad's controls.

import { playerOf, sourcesOf } from "./bindings.js";
import { byId, make, setText } from "./elements.js";
import { capOf, codeAt } from "./keys.js";
import { storeSetting, storedSetting } from "./settings.js";

/** In milliseconds. A player who has only a pad cannot press Esc. */
const CHOOSING_TIME = 6000;

export class ControlsPage {
  /** Counted from 0. */
  shownPlayer = 0;
  timer = 0;

  /**
   * @param {import("./player.js").Player} player
   * @param {import("./keyboard.js").Keyboard} keyboard
   * @param {import("./pads.js").Pads} pads
   */
  constructor(player, keyboard, pads) {
    this.player = player;
    this.bindings = player.bindings;
    this.keyboard = keyboard;
    this.pads = pads;
    this.setting = `controls:${player.savedGame.keys.game}`;
    this.load();
    // Another tab's choices are taken in, or the next one here would erase them.
    addEventListener("storage", ({ key }) => key === `cartwheel:${this.setting}` && this.load());
    byId("next-player").onclick = () => {
      this.shownPlayer = (this.shownPlayer + 1) % 4;
      this.show();
    };
    byId("usual-controls").onclick = () => {
      this.bindings.load(undefined);
      this.keep(["The game's own controls are back."]);
    };
  }

  load() {
    this.bindings.load(storedSetting(this.setting));
    this.player.rebind();
  }

  /** @param {number} button */
  keyLabels(button) {
    return sourcesOf(this.bindings.keys(), button).map((code) => this.bindings.keyLabel(code));
  }

  /** Player 1's controls in brief, for the device in hand. */
  legend() {
    const { bindings, player } = this;
    const onScreen = (/** @type {number} */ button) => sourcesOf(bindings.game.keys, button).slice(0, 1).map(capOf);
    const labels = { keys: this.keyLabels.bind(this), pad: this.pads.labels.bind(this.pads), touch: onScreen };
    const all = [0, 1, 2, 3, 4, 5, 6, 7];
    const named = all.filter((button) => bindings.game.actions[button]);
    /** @type {Map<string, string[]>} */
    const byAction = new Map();
    for (const button of named.length > 0 ? named : all.slice(4)) {
      const action = bindings.nameOf(button);
      byAction.set(action, [...(byAction.get(action) ?? []), labels[player.device](button)[0] ?? "nothing"]);
    }
    return [...byAction].map(([action, sources]) => make("span", {}, make("kbd", {}, sources.join(" ")), ` ${action}`));
  }

  /** @param {string} [news] */
  show(news = "Choose one, and press its new key or button.") {
    this.stopChoosing();
    const focused = document.activeElement?.id;
    setText("next-player", `Player ${this.shownPlayer + 1} of 4`);
    byId("controls-status").textContent = news;
    const buttons = Array.from({ length: 8 }, (_, index) => 8 * this.shownPlayer + index);
    byId("bindings").replaceChildren(...buttons.flatMap((button) => [
      make("span", {}, this.rowName(button)),
      this.cell(`key-${button}`, this.keyLabels(button), () => this.chooseKey(button)),
      this.cell(`pad-${button}`, this.pads.labels(button), () => this.choosePadControl(button)),
    ]));
    if (focused) byId(focused)?.focus({ preventScroll: true });
  }

  /** Two directions often have one action, such as "walk". @param {number} button */
  rowName(button) {
    const action = this.bindings.game.actions[button];
    return action && button % 8 < 4 ? `${action} ${"↑↓←→"[button % 8]}` : this.bindings.nameOf(button);
  }

  /** @type {(id: string, labels: string[], onclick: () => void) => HTMLElement} */
  cell(id, labels, onclick) {
    return make("button", { id, onclick }, labels.join(", ") || "none");
  }

  /** @param {number} button */
  chooseKey(button) {
    this.startChoosing(`key-${button}`, `Press a key for ${this.rowName(button)}, or Esc to leave it.`);
    this.keyboard.catcher = (code) => {
      if (code === codeAt("Escape")) return this.show();
      if (Object.keys(this.keyboard.shortcuts).some((position) => codeAt(position) === code)) {
        return this.show(`${capOf(code)} is a shortcut, so nothing has changed.`);
      }
      const losers = this.bindings.chooseKey(button, code);
      this.keep(losers.map((loser) => this.newsOf(loser, this.keyLabels(loser))));
    };
  }

  /** @param {number} button */
  choosePadControl(button) {
    this.startChoosing(`pad-${button}`, `Press a pad's button for ${this.rowName(button)}, or wait to leave it.`);
    this.pads.catcher = (control) => {
      if (control === "start") return this.show("That button opens this menu, so nothing has changed.");
      const losers = this.bindings.choosePadControl(button, control);
      this.keep(losers.map((loser) => this.newsOf(loser, this.pads.labels(loser))));
    };
  }

  /** What has become of a button that has lost a binding. @type {(button: number, labels: string[]) => string} */
  newsOf(button, labels) {
    const whose = playerOf(button) === this.shownPlayer ? "" : `Player ${playerOf(button) + 1}'s `;
    return `${whose}${this.rowName(button)} now has ${labels.join(", ") || "nothing"}.`;
  }

  /** Any press of the other device leaves it too. @type {(id: string, prompt: string) => void} */
  startChoosing(id, prompt) {
    this.show(prompt);
    Object.assign(byId(id), { textContent: "press…", className: "choosing" }).focus({ preventScroll: true });
    this.keyboard.catcher = this.pads.catcher = () => this.show();
    this.timer = setTimeout(() => this.show(), CHOOSING_TIME);
  }

  stopChoosing() {
    clearTimeout(this.timer);
    this.keyboard.catcher = this.pads.catcher = undefined;
  }

  /** Puts the choices in force, and stores them. @param {string[]} news */
  keep(news) {
    this.player.rebind();
    const isKept = storeSetting(this.setting, this.bindings.choices);
    this.show([...news, isKept ? "Kept for next time." : "The browser stores nothing, so this lasts for this visit."].join(" "));
  }
}
