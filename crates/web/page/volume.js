// The volume and muting, which all games on a site share.

import { byId, setText } from "./elements.js";
import { note } from "./panels.js";
import { storeSetting, storedSetting } from "./settings.js";

/**
 * Gives the function that mutes or unmutes.
 * @param {import("./sound.js").Speaker} speaker
 */
export function addVolumeControls(speaker) {
  const slider = /** @type {HTMLInputElement} */ (byId("volume"));
  const apply = (/** @type {boolean} */ isMuted) => {
    speaker.setVolume(slider.valueAsNumber / 100, isMuted);
    setText("mute", isMuted ? "Sound: off" : "Sound: on");
  };
  const change = (/** @type {boolean} */ isMuted) => {
    apply(isMuted);
    storeSetting("volume", slider.valueAsNumber);
    storeSetting("muted", isMuted);
  };
  const toggle = () => {
    change(!speaker.isMuted);
    if (byId("menu").hidden) note(speaker.isMuted ? "Sound off" : "Sound on");
  };
  slider.value = `${storedSetting("volume") ?? 100}`;
  apply(storedSetting("muted") === true);
  if (speaker.isMuted) note("The sound is off", { label: "Turn it on", act: () => change(false) });
  slider.oninput = () => change(false);
  byId("mute").onclick = toggle;
  return toggle;
}
