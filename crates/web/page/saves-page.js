// The menu's page for the saved game: how safe it is, exporting, importing, and the spares.

import { byId, download, make } from "./elements.js";
import { note } from "./panels.js";
import { SAVE_FILE_LIMIT, readSave, writeSave } from "./save-file.js";
import { isInAnotherSitesFrame } from "./saves.js";

/** @type {Record<import("./saves.js").Trouble, string>} */
const TROUBLES = {
  denied: "The browser stores nothing for this page, so progress lasts only until it is closed.",
  unreadable: "The saved game cannot be read, so progress lasts only until the page is closed.",
  otherTab: "Another tab has saved this game too. Its save stays, and this tab's is kept as a spare.",
  shortLived: "This browser forgets the saved game when it quits, or sooner. Export it to keep it.",
};

export class SavesPage {
  /**
   * @param {import("./player.js").Player} player
   * @param {{open: () => void, close: () => void}} menu
   */
  constructor(player, menu) {
    this.player = player;
    this.menu = menu;
    this.savedGame = player.savedGame;
    this.savedGame.onTrouble = (trouble) => {
      console.warn(TROUBLES[trouble]);
      note(TROUBLES[trouble], { label: "Saved game", act: menu.open });
      this.showTrouble();
    };
    this.text = /** @type {HTMLTextAreaElement} */ (byId("save-text"));
    const picker = /** @type {HTMLInputElement} */ (byId("save-picker"));
    byId("export").onclick = () => this.export();
    byId("import").onclick = () => picker.click();
    byId("import-text").onclick = () => this.import(this.text.value);
    picker.onchange = async () => {
      const [file] = picker.files ?? [];
      if (file) this.import(file.size > SAVE_FILE_LIMIT ? "" : await file.text());
      picker.value = "";
    };
    byId("keep-this-tab").onclick = () => {
      this.savedGame.replace(this.savedGame.slots);
      this.show();
      byId("export").focus();
    };
  }

  /** A note passes, so the menu and its button go on showing it. */
  showTrouble() {
    const { trouble } = this.savedGame;
    Object.assign(byId("save-trouble"), { textContent: trouble && TROUBLES[trouble], hidden: !trouble });
    byId("open-menu").classList.toggle("warns", !!trouble);
    byId("keep-this-tab").hidden = trouble !== "otherTab";
  }

  show() {
    const { trouble, spareId } = this.savedGame;
    this.showTrouble();
    const place = isInAnotherSitesFrame() ? "this browser, for this site only" : "this browser";
    this.tell(trouble ? TROUBLES[trouble] :
      `It is kept in ${place}. A private window, clearing the browser's data, or in Safari a week away, erases it.`);
    this.text.value = "";
    byId("spares").replaceChildren(...this.savedGame.spares().filter(({ id }) => id !== spareId).map(({ origin, time, slots }) =>
      make("button", { onclick: () => this.playFrom(slots) }, `Play from a spare: ${origin}, ${new Date(time).toLocaleString()}`)));
  }

  /**
   * @param {string} text
   * @param {() => void} [insist] What to do if the player wants it all the same.
   */
  tell(text, insist) {
    byId("save-status").textContent = text;
    Object.assign(byId("import-anyway"), { hidden: !insist, onclick: insist ?? null });
  }

  /** A sandboxed frame drops a download without a word, so the text is shown too. */
  export() {
    const { keys, slots } = this.savedGame;
    this.text.value = writeSave({ game: keys.game, title: keys.heading, slots });
    download(`${keys.heading.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "") || "game"}-save.json`, this.text.value);
    this.tell("If no file was saved, copy the text below and keep that.");
  }

  /** @param {string} text */
  import(text) {
    try {
      const { game, title, slots } = readSave(text);
      const { keys } = this.savedGame;
      if ([keys.key, keys.gameKey].includes(`cartwheel:${game}`)) this.playFrom(slots);
      else this.tell(`This save is from another game, or another version of it: ${title}.`, () => this.playFrom(slots));
    } catch (error) {
      this.tell(`${/** @type {Error} */ (error).message} Nothing has changed.`);
    }
  }

  /** A game reads its save as it starts, so it must start again. @param {number[]} slots */
  playFrom(slots) {
    this.savedGame.replace(slots);
    this.showTrouble();
    this.menu.close();
    this.player.start();
    note("The game has started again from that save");
  }
}
