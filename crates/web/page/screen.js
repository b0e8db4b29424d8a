// The picture, enlarged by a whole number of the display's own pixels.

import { HEIGHT, WIDTH } from "./core.js";
import { byId, canvas } from "./elements.js";

const BORDER = [8, 4];
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
const image = new ImageData(WIDTH, HEIGHT);

/** @param {Uint8Array} picture */
export function draw(picture) {
  image.data.set(picture);
  context.putImageData(image, 0, 0);
}

function fit() {
  const [room, density] = [byId("stage").getBoundingClientRect(), devicePixelRatio];
  // At a density such as 1.1, a room that is just large enough is reported a hair too small.
  const most = Math.min(room.width / WIDTH, room.height / HEIGHT) * density + 0.001;
  const pixel = (most < 1 ? most : Math.floor(most)) / density;
  const [width, height] = [WIDTH * pixel, HEIGHT * pixel];
  /** @type {(start: number, spare: number) => string} */
  const centred = (start, spare) => `${Math.round((start + spare / 2) * density) / density - start}px`;
  const [left, top] = [centred(room.left, room.width - width), centred(room.top, room.height - height)];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px`, left, top });

  const [picture, button] = [canvas.getBoundingClientRect(), byId("open-menu")];
  button.classList.toggle("covers", picture.right > innerWidth - 46 && picture.top < 46);
}

export function keepFitted() {
  new ResizeObserver(fit).observe(byId("stage"));
  // Moving to another monitor changes the density, and not the size.
  const followDensity = () => {
    fit();
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followDensity, { once: true });
  };
  followDensity();
}

/** The size of one of the console's pixels on the page. */
export function pixelSize() {
  return canvas.getBoundingClientRect().width / WIDTH;
}

/**
 * Where an event is in the cart's coordinates. The border counts, and anything beyond it gives nothing.
 * @param {MouseEvent} event
 * @returns {[number, number] | undefined}
 */
export function screenPosition({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  const [x, y] = [clientX - left, clientY - top].map((offset) => Math.floor(offset / pixelSize()));
  return x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT ? [x - BORDER[0], y - BORDER[1]] : undefined;
}

export function toggleFullscreen() {
  const toggled = document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.();
  toggled?.catch((error) => console.warn(`there is no full screen here: ${error}`));
}
