// Loads the module and puts the page's parts together.

import { spinWhenBusy } from "./busy.js";
import { compileModule } from "./core.js";
import { logDigests } from "./digest.js";
import { byId, embedded, readGame, setState } from "./elements.js";
import { Keyboard } from "./keyboard.js";
import { Menu } from "./menu.js";
import { listenToMouse } from "./mouse.js";
import { Pads } from "./pads.js";
import { awaitCalm, showMessage } from "./panels.js";
import { Player, causeOfTrap } from "./player.js";
import { ReplayHints } from "./replay.js";
import { keepFitted } from "./screen.js";
import { tameTouches } from "./taps.js";
import { TimeBar } from "./timebar.js";
import { TouchControls } from "./touch.js";

const NEEDS = "It needs WebAssembly with vector instructions and exceptions, as Chrome 95, Firefox 113 and " +
  "Safari 16.4 and all later versions have, unless it is turned off.";

/** @type {(headline: string, details: string) => void} */
function giveUp(headline, details) {
  console.error(details);
  showMessage(headline, details);
  setState("failed");
}

/** @type {(module: WebAssembly.Module, game: import("./elements.js").Game) => Promise<void>} */
async function play(module, game) {
  const player = new Player(module, game);
  const [keyboard, pads, touch] = [new Keyboard(player), new Pads(player), new TouchControls(player, game.input)];
  const timeBar = game.isDev ? new TimeBar(player) : undefined;
  const replayHints = new ReplayHints(player);
  new Menu(player, keyboard, pads).addShortcuts(timeBar?.shortcuts ?? {});
  listenToMouse(player);
  tameTouches();
  addEventListener("pointerdown", awaitCalm);
  // With a time bar, the badge need not cover the picture.
  if (timeBar) byId("frame").after(byId("replay"));
  // A click on one of these must give the page the keyboard, and leave no button to be pressed by Space.
  for (const id of ["timebar", "open-menu", "open-keys", "note", "replay"]) {
    byId(id).addEventListener("mousedown", (event) => {
      if (event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      window.focus();
    });
  }
  await player.start();

  const refresh = (/** @type {number} */ now) => {
    requestAnimationFrame(refresh);
    pads.read();
    timeBar?.seek();
    player.refresh(now);
    timeBar?.show();
    replayHints.show();
    touch.update();
  };
  // A refresh later, so that the title has been painted before a first frame that may take seconds.
  requestAnimationFrame(() => requestAnimationFrame(refresh));
}

async function main() {
  keepFitted();
  spinWhenBusy();
  const module = await compileModule(embedded("module")).catch((error) => {
    giveUp("This browser cannot play the game", `${NEEDS}\n\n${error}`);
  });
  if (!module) return;
  const digest = /^#digest(?:=(\d+))?$/.exec(location.hash);
  if (!digest) return play(module, readGame());
  await logDigests(module, readGame(), digest[1] ? Number(digest[1]) : undefined).catch((error) => {
    giveUp("The check has stopped", typeof error === "string" ? error : causeOfTrap(error));
  });
}

// Adding `#digest` to the address of an open page would otherwise do nothing.
addEventListener("hashchange", () => location.reload());
main();
