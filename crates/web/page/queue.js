// The queue between the game, which makes samples by the display's clock, and the sound device, which
// takes them by its own. While the two keep in step, samples pass through unchanged. When they drift,
// the queue is read up to 1% faster or slower, so that it neither runs dry nor grows.

/** Its text is sent to the audio thread, so it may name nothing outside itself. Lengths are in pairs. */
export class SampleQueue {
  /** The length to aim for: three frames, as a browser's refreshes come less evenly than a timer's. */
  target = 3 * 735;
  /** Past this, as after a stall, the surplus is skipped at once. It bounds the delay. */
  limit = 8 * 735;
  ring = new Int16Array(2 * 8192);
  written = 0;
  /** The read position, which may lie between two pairs. */
  read = 0;
  /** How much longer than the target the queue has lately been. */
  error = 0;
  isPlaying = false;
  /** For each side, the last output, and the part of a jump in the signal that has yet to fade. */
  last = [0, 0];
  jump = [0, 0];
  hasJumped = false;

  /** @param {Int16Array} samples Left first. */
  push(samples) {
    samples.forEach((sample, at) => (this.ring[(2 * this.written + at) % this.ring.length] = sample));
    this.written += samples.length / 2;
    if (this.written - this.read > this.limit) {
      [this.read, this.error, this.hasJumped] = [this.written - this.target, 0, true];
    }
  }

  /** @param {Float32Array[]} sides To fill; with silence, if there is nothing to play. */
  pull(sides) {
    const [count, length] = [sides[0].length, this.written - this.read];
    if (!this.isPlaying && length >= this.target) {
      [this.isPlaying, this.error, this.hasJumped] = [true, 0, true];
    }
    // Averaged over half a second, so that jitter does not bend the pitch.
    if (this.isPlaying) this.error += (length - this.target - this.error) * (count / 22050);
    const excess = Math.sign(this.error) * Math.max(0, Math.abs(this.error) - 450);
    const step = 1 + Math.max(-0.01, Math.min(0.01, excess * 3e-5));

    for (let at = 0; at < count; at++) {
      if (this.isPlaying && this.read + 2 >= this.written) {
        [this.isPlaying, this.hasJumped, this.read] = [false, true, this.written];
      }
      for (let side = 0; side < 2; side++) {
        const sample = this.isPlaying ? this.between(side) / 32768 : 0;
        // A jump would click, so it is spread over some milliseconds.
        const jump = this.hasJumped ? this.last[side] - sample : this.jump[side];
        this.jump[side] = Math.abs(jump) < 1e-6 ? 0 : jump * 0.98;
        sides[side][at] = this.last[side] = sample + this.jump[side];
      }
      this.hasJumped = false;
      if (this.isPlaying) this.read += step;
    }
  }

  /**
   * The signal at the read position, by Catmull-Rom interpolation.
   * @param {number} side
   */
  between(side) {
    const { ring, read } = this;
    const t = read % 1;
    const at = 2 * (read - t) + side + ring.length;
    const a = ring[(at - 2) % ring.length];
    const b = ring[at % ring.length];
    const c = ring[(at + 2) % ring.length];
    const d = ring[(at + 4) % ring.length];
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
  }
}
