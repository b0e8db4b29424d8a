// The picture: as large as its room allows, with square pixels.

import { HEIGHT, WIDTH } from "./core.js";
import { byId, canvas, make } from "./elements.js";

const BORDER = [8, 4];
/** On a touch screen, a whole scale is kept only if it gives this share of the room's width. */
const GOOD_FIT = 0.97;

const image = new ImageData(WIDTH, HEIGHT);
const unscaled = make("canvas", { width: WIDTH, height: HEIGHT });
const contextOf = (/** @type {HTMLCanvasElement} */ each) =>
  /** @type {CanvasRenderingContext2D} */ (each.getContext("2d", { alpha: false }));

/** @param {Uint8Array} picture */
export function draw(picture) {
  image.data.set(picture);
  paint();
}

function paint() {
  const isScaled = canvas.width > WIDTH;
  contextOf(isScaled ? unscaled : canvas).putImageData(image, 0, 0);
  if (!isScaled) return;
  contextOf(canvas).imageSmoothingEnabled = false;
  contextOf(canvas).drawImage(unscaled, 0, 0, canvas.width, canvas.height);
}

function fit() {
  const [room, density] = [byId("stage").getBoundingClientRect(), devicePixelRatio];
  // At a density such as 1.1, a room that is just large enough is reported a hair too small.
  const most = Math.min(room.width / WIDTH, room.height / HEIGHT) * density + 0.001;
  const isWhole = "touch" in document.documentElement.dataset ? Math.floor(most) >= most * GOOD_FIT : most >= 1;
  const scale = isWhole ? Math.floor(most) : most;
  const [width, height] = [WIDTH, HEIGHT].map((length) => Math.floor(length * scale) / density);
  /** @type {(start: number, spare: number) => string} */
  const centred = (start, spare) => `${Math.round((start + spare / 2) * density) / density - start}px`;
  const [left, top] = [centred(room.left, room.width - width), centred(room.top, room.height - height)];
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px`, left, top });

  // At any other scale, plain enlarging would make some pixels wider than others. So the canvas gets the next whole
  // scale, which the browser shrinks smoothly, and only the line between two pixels is blended.
  const drawn = isWhole ? 1 : Math.max(1, Math.ceil(scale));
  canvas.style.imageRendering = isWhole ? "pixelated" : "auto";
  if (canvas.width !== WIDTH * drawn) Object.assign(canvas, { width: WIDTH * drawn, height: HEIGHT * drawn });
  paint();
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

/** The border counts. @param {MouseEvent} event */
export function isOnPicture({ clientX, clientY }) {
  const { left, top, right, bottom } = canvas.getBoundingClientRect();
  return clientX >= left && clientX < right && clientY >= top && clientY < bottom;
}

/**
 * The point of the picture that is nearest to an event, in the cart's coordinates.
 * @param {MouseEvent} event
 * @returns {[number, number]}
 */
export function screenPosition({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  /** @type {(offset: number, length: number) => number} */
  const pixelAt = (offset, length) => Math.max(0, Math.min(length - 1, Math.floor(offset / pixelSize())));
  return [pixelAt(clientX - left, WIDTH) - BORDER[0], pixelAt(clientY - top, HEIGHT) - BORDER[1]];
}
