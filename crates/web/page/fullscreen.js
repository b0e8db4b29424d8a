// Full screen, and what Esc does while the browser keeps that key for itself.

import { byId } from "./elements.js";

let isLeavingOnPurpose = false;

export function toggleFullscreen() {
  isLeavingOnPurpose = !!document.fullscreenElement;
  const toggled = document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.();
  toggled?.catch((error) => console.warn(`there is no full screen here: ${error}`));
}

/**
 * Esc leaves full screen and frees a captured pointer, and the page never sees the key.
 * @param {import("./player.js").Player} player
 * @param {() => void} pause
 */
export function pauseOnEscape(player, pause) {
  Object.assign(byId("fullscreen"), { onclick: toggleFullscreen, hidden: !document.fullscreenEnabled });
  document.addEventListener("fullscreenchange", () => {
    if (!document.fullscreenElement && !isLeavingOnPurpose) pause();
    isLeavingOnPurpose = false;
  });
  document.addEventListener("pointerlockchange", () => {
    const isPlaying = document.documentElement.dataset.state === "playing";
    if (!document.pointerLockElement && isPlaying && player.status?.pointer === "captured") pause();
  });
}
