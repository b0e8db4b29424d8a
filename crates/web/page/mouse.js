// The mouse, and a finger or a pen on the picture, which acts as one.

import { byId, canvas } from "./elements.js";
import { isOnPicture, pixelSize, screenPosition } from "./screen.js";

/** The bit of `PointerEvent.buttons` for each of the console's: left, middle and right. */
const MOUSE_BITS = [1, 4, 2];
/** A notch of the wheel, for each `deltaMode`: pixels, lines and pages. */
const NOTCH = [100, 3, 1];

/** @param {import("./player.js").Player} player */
export function listenToMouse(player) {
  const stage = byId("stage");
  const press = (/** @type {number} */ buttons) =>
    player.use((core) => MOUSE_BITS.forEach((bit, button) => core.click(button, (buttons & bit) !== 0)));

  /** The finger or mouse that was pressed on the picture. Other fingers may rest elsewhere. @type {number | undefined} */
  let pressing;

  /** A second button that goes down or up is reported as a move. @param {PointerEvent} event */
  const follow = (event) => {
    const isPressing = event.pointerId === pressing;
    if (!isPressing && (event.pointerType === "touch" || pressing !== undefined)) return;
    player.use((core) => {
      // A drag that leaves the picture stays at its edge.
      core.point(isPressing || isOnPicture(event) ? screenPosition(event) : undefined);
      core.addMotion(event.movementX / pixelSize(), event.movementY / pixelSize());
    });
    if (isPressing) press(event.buttons);
  };

  canvas.addEventListener("pointerdown", (event) => {
    pressing ??= event.pointerId;
    if (event.pointerId !== pressing) return;
    player.notePress();
    follow(event);
    if (document.pointerLockElement) return;
    if (player.status?.pointer === "captured" && event.pointerType === "mouse") {
      canvas.requestPointerLock()?.catch((error) => console.warn(`the pointer cannot be captured: ${error}`));
    } else {
      canvas.setPointerCapture(event.pointerId);
    }
  });
  stage.addEventListener("pointermove", follow);
  const letGo = () => {
    pressing = undefined;
    press(0);
  };
  for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
    addEventListener(end, (event) => event.pointerId === pressing && letGo());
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
  addEventListener("blur", letGo);
}

/** @param {import("./core.js").Status["pointer"]} pointer */
export function showPointer(pointer) {
  canvas.style.cursor = pointer === "captured" ? "default" : pointer;
  if (pointer !== "captured" && document.pointerLockElement) document.exitPointerLock();
}
