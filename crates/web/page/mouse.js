// The mouse, and a finger or a pen on the picture, which acts as one.

import { byId, canvas } from "./elements.js";
import { pixelSize, screenPosition } from "./screen.js";

/** The bit of `PointerEvent.buttons` for each of the console's: left, middle and right. */
const MOUSE_BITS = [1, 4, 2];
/** A notch of the wheel, for each `deltaMode`: pixels, lines and pages. */
const NOTCH = [100, 3, 1];

/** @param {import("./player.js").Player} player */
export function listenToMouse(player) {
  const stage = byId("stage");
  const press = (/** @type {number} */ buttons) =>
    player.use((core) => MOUSE_BITS.forEach((bit, button) => core.click(button, (buttons & bit) !== 0)));

  /** A second button that goes down or up is reported as a move. @param {PointerEvent} event */
  const follow = (event) => {
    player.use((core) => {
      core.point(screenPosition(event));
      core.addMotion(event.movementX / pixelSize(), event.movementY / pixelSize());
    });
    press(event.buttons);
  };

  /** The first finger on the picture, while others may be on the touch controls. @type {number | undefined} */
  let finger;
  const isFollowed = (/** @type {PointerEvent} */ event) => event.pointerType !== "touch" || event.pointerId === finger;

  stage.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "touch") finger ??= event.pointerId;
    if (!isFollowed(event)) return;
    player.notePress();
    follow(event);
    if (document.pointerLockElement) return;
    if (player.status?.pointer === "captured" && event.pointerType === "mouse") {
      canvas.requestPointerLock()?.catch((error) => console.warn(`the pointer cannot be captured: ${error}`));
    } else {
      stage.setPointerCapture(event.pointerId);
    }
  });
  stage.addEventListener("pointermove", (event) => isFollowed(event) && follow(event));
  for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
    stage.addEventListener(end, (event) => {
      if (isFollowed(event)) press(0);
      if (event.pointerId === finger) finger = undefined;
    });
  }
  // The pointer stays where a finger was, so that the cart sees where a short tap fell.
  stage.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && player.use((core) => core.point()));
  stage.addEventListener("contextmenu", (event) => event.preventDefault());
  stage.addEventListener("mousedown", (event) => event.button === 1 && event.preventDefault());

  /** Until the game has been clicked, the wheel scrolls the page that it is embedded in. @param {WheelEvent} event */
  const scroll = (event) => {
    if (event.ctrlKey || !document.hasFocus()) return;
    const notch = NOTCH[event.deltaMode];
    player.use((core) => core.addScroll(-event.deltaX / notch, -event.deltaY / notch));
    event.preventDefault();
  };
  stage.addEventListener("wheel", scroll, { passive: false });
  addEventListener("blur", () => press(0));
}

/** @param {import("./core.js").Status["pointer"]} pointer */
export function showPointer(pointer) {
  canvas.style.cursor = pointer === "captured" ? "default" : pointer;
  if (pointer !== "captured" && document.pointerLockElement) document.exitPointerLock();
}
