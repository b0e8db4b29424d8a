// What a page with a tape says of it, so that nobody takes a replay for a game that ignores them, or has frozen.

import { byId, setText } from "./elements.js";
import { note, openPanel } from "./panels.js";

export class ReplayHints {
  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    const takeOver = () => player.obey("takeOver");
    byId("replay-take-over").onclick = takeOver;
    player.onPress = () => {
      if (this.isReplaying()) note("A recording is playing, so the game does not get your input", { label: "Take over", act: takeOver });
    };
  }

  /** Once the tape has ended, a press takes over by itself. */
  isReplaying() {
    const { status, tapeLength } = this.player;
    return !!status?.playsTape && (status.frame < tapeLength || status.frame < status.latest);
  }

  show() {
    const { status, game } = this.player;
    const isStopped = status?.motion === "paused" && !game.isDev;
    byId("replay").hidden = !(this.isReplaying() || isStopped) || (!game.isDev && !!openPanel());
    setText("replay-text", isStopped ? `Replay, paused at frame ${status.frame}: press anything to play on` : "Replay");
  }
}
