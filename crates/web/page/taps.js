// What a touch screen does by itself that a game has no use for, and what it leaves undone.

export function tameTouches() {
  // A browser makes no click of a tap while another finger is down, as a thumb on the d-pad is.
  let hasCompany = false;
  addEventListener("touchstart", ({ touches }) => (hasCompany = touches.length > 1), { passive: true });
  const clickInCompany = (/** @type {TouchEvent} */ event) => {
    const buttons = [...event.changedTouches].flatMap(({ target, clientX, clientY }) => {
      const button = target instanceof Element && target.closest("button");
      return button && button.contains(document.elementFromPoint(clientX, clientY)) ? [button] : [];
    });
    if (!hasCompany || buttons.length === 0) return;
    if (event.cancelable) event.preventDefault();
    buttons.forEach((button) => button.click());
  };
  addEventListener("touchend", clickInCompany, { passive: false });
  // Safari's own pinch, which `touch-action` does not stop in all its versions.
  addEventListener("gesturestart", (event) => event.preventDefault());
}
