// One game on the page: starts it, gives it its beats and its input, and shows what comes back.

import { Bindings } from "./bindings.js";
import { Core } from "./core.js";
import { byId, download, setState } from "./elements.js";
import { showPointer } from "./mouse.js";
import { Pace } from "./pace.js";
import { hideMessage, note, openPanel, showMessage } from "./panels.js";
import { SaveKeys } from "./save-keys.js";
import { SavedGame } from "./saves.js";
import { draw } from "./screen.js";
import { Speaker } from "./sound.js";

/** In milliseconds. A cart that is too slow for its beats then plays slowly, and the page still answers. */
const LONGEST_CATCH_UP = 12;

/** What the console says goes to the browser's console. @type {import("./core.js").Listeners} */
export const LOGGING = {
  trace: (text) => console.log(text),
  warning: (text) => console.warn(text),
};

/** @param {unknown} error What a call of the module has thrown. */
export function causeOfTrap(error) {
  return `The console itself has stopped, most likely for want of memory or stack.\n${error}`;
}

export class Player {
  /** @type {Core | undefined} */
  core = undefined;
  /** As of the last refresh. @type {import("./core.js").Status | undefined} */
  status = undefined;
  /** Those of the cart's own menu. @type {string[]} */
  entries = [];
  /** The report of the last error. */
  report = "";
  /** The code of the key that each source holds, and the buttons that each does. */
  keys = /** @type {Map<string, number>} */ (new Map());
  buttons = { pads: 0, touch: 0 };
  /** What the player last used, which is what labels name. @type {"keys" | "pad" | "touch"} */
  device = matchMedia("(pointer: coarse)").matches ? "touch" : "keys";
  /** Whether anything has been pressed since the page was loaded. */
  wasPlayed = false;
  tapeLength = 0;
  /** Whether the player's own input has followed the tape's. */
  hasTakenOver = false;
  onPress = () => {};
  /** How often the game has been started. */
  starts = 0;
  pace = new Pace();
  speaker = new Speaker();

  /**
   * @param {WebAssembly.Module} module
   * @param {import("./elements.js").Game} game
   */
  constructor(module, game) {
    this.module = module;
    this.game = game;
    this.bindings = new Bindings(game.controls);
    this.savedGame = new SavedGame(new SaveKeys(game.saveId, game.identity, byId("title").textContent));
    document.addEventListener("visibilitychange", () => {
      this.updateSuspension();
      if (!document.hidden) this.catchUpWithOtherTabs();
    });
  }

  /** Starts from the first frame, in a new instance of the module, which gives back the old one's memory. */
  async start() {
    [this.core, this.status, this.entries, this.hasTakenOver] = [undefined, undefined, [], false];
    const start = ++this.starts;
    hideMessage();
    const [seed, epoch] = [Math.floor(Math.random() * 2 ** 31), Math.floor(Date.now() / 1000)];
    const live = { seed, epoch, saved: this.savedGame.load(), keyMap: this.bindings.keyMap() };
    try {
      const core = await Core.open(this.module, { ...this.game, file: "game.tic", live }, {
        ...LOGGING,
        error: (report) => console.error((this.report = report)),
        // The time bar or the replay's badge says where the game has paused.
        note: (text) => text.startsWith("paused") || note(text),
        saved: (slots) => this.savedGame.update(slots, this.wasPlayed),
        tape: (text) => download("play.tape", text),
        menuEntry: (entry) => start === this.starts && this.entries.push(entry),
      });
      if (start !== this.starts) return;
      this.core = core;
      if (!core) this.fail();
    } catch (error) {
      this.stopOn(error);
    }
    this.tapeLength = this.use((core) => core.tapeLength()) ?? 0;
    this.rebind();
    this.passOnInput();
    this.updateSuspension();
  }

  /** A game that has not been played yet loses nothing by starting again, from what another tab has saved meanwhile. */
  catchUpWithOtherTabs() {
    if (!this.wasPlayed && this.game.tape.length === 0 && this.savedGame.isOutdated()) this.start();
  }

  rebind() {
    this.use((core) => core.bindKeys(this.bindings.keys(), this.bindings.keyMap()));
  }

  /**
   * Every call of the core goes through here, so that a trap ends the game with a message.
   * @template T
   * @param {(core: Core) => T} work
   */
  use(work) {
    try {
      return this.core && work(this.core);
    } catch (error) {
      this.stopOn(error);
    }
  }

  /** @param {unknown} error */
  stopOn(error) {
    [this.core, this.status, this.report] = [undefined, undefined, causeOfTrap(error)];
    console.error(this.report);
    this.fail();
  }

  fail() {
    this.end("failed", "The game has stopped on an error", this.report);
  }

  /** @type {(state: "failed" | "ended", headline: string, details: string) => void} */
  end(state, headline, details) {
    setState(state);
    if (byId("message").hidden) showMessage(headline, details, () => this.start());
    showPointer("default");
  }

  /**
   * @param {import("./core.js").Command} command
   * @param {number} [number]
   */
  obey(command, number) {
    this.use((core) => core.obey(command, number));
  }

  updateSuspension() {
    this.obey(document.hidden || !byId("menu").hidden ? "suspend" : "goOn");
    this.pace.restart();
  }

  /**
   * @param {string} source
   * @param {number} code 0 to let go.
   */
  holdKey(source, code) {
    if ((this.keys.get(source) ?? 0) === code) return;
    if (code) this.keys.set(source, code);
    else this.keys.delete(source);
    if (code) this.notePress();
    this.passOnInput();
  }

  /**
   * @param {"pads" | "touch"} source
   * @param {number} buttons
   */
  holdButtons(source, buttons) {
    if (buttons & ~this.buttons[source]) this.notePress();
    this.buttons[source] = buttons;
    this.passOnInput();
  }

  passOnInput() {
    this.use((core) => {
      core.setKeys(this.keys.values());
      core.setButtons(this.buttons.pads | this.buttons.touch);
    });
  }

  notePress() {
    this.catchUpWithOtherTabs();
    this.wasPlayed = true;
    // Without the time controls, any press ends the pause of `--stop-at`.
    if (!this.game.isDev && this.use((core) => core.look().motion) === "paused") this.obey("pause");
    this.onPress();
  }

  /** @param {number} now The time of this refresh of the display. */
  refresh(now) {
    this.use((core) => {
      const period = core.period();
      if (period <= 0) {
        // Neither the time nor the taps of a standstill are made up for afterwards.
        this.pace.restart();
        core.settleInput();
      }
      const deadline = performance.now() + LONGEST_CATCH_UP;
      let beats = period > 0 ? this.pace.beats(now, period) : Number(period === 0);
      while (beats-- > 0 && core.period() >= 0) {
        const samples = core.beat();
        if (samples) this.speaker.play(samples);
        if (performance.now() > deadline) break;
      }
      this.show(core);
    });
  }

  /** @param {Core} core */
  show(core) {
    const status = (this.status = core.look());
    draw(core.picture());
    this.hasTakenOver ||= !status.playsTape;
    if (status.keysRead !== this.bindings.keysRead) {
      this.bindings.keysRead = status.keysRead;
      this.rebind();
    }
    if (status.hasFailed) return this.fail();
    if (status.hasEnded) return this.end("ended", "The game has ended", "");
    hideMessage();
    if (status.frame > 0) byId("cover").hidden = true;
    const isStill = !!openPanel() || status.motion === "paused";
    setState(isStill ? "paused" : "playing");
    showPointer(isStill ? "default" : status.pointer);
  }
}
