// A sign of life while a frame takes seconds. No script can run then, but the browser goes on with an animation.

import { byId } from "./elements.js";

/** In milliseconds. */
const [DELAY, LONGEST] = [1000, 120_000];

/** The spinner fades in a second after its animation starts, and that is put back to its start while the page is well. */
export function spinWhenBusy() {
  const shownAt = DELAY / LONGEST;
  const animation = byId("busy").animate([
    { opacity: 0, transform: "rotate(0turn)" },
    { opacity: 0, offset: shownAt },
    { opacity: 1, offset: shownAt * 1.2 },
    { opacity: 1, transform: `rotate(${LONGEST / 1000}turn)` },
  ], LONGEST);
  setInterval(() => {
    animation.currentTime = 0;
    animation.play();
  }, DELAY / 4);
}
