// How many beats are due at each refresh of the display, whatever its rate.

/** The most beats that run back to back to make up for a stall. The rest of it is forgiven. */
const CATCH_UP = 4;

export class Pace {
  /** @type {number | undefined} */
  last = undefined;
  /** In beats. It is below 0 when one has run early. */
  owed = 0;

  /** Forgets the time since the last refresh, as after a pause. */
  restart() {
    this.last = undefined;
    this.owed = 0;
  }

  /**
   * @param {number} now The time of this refresh, in milliseconds.
   * @param {number} period The milliseconds between beats.
   */
  beats(now, period) {
    const passed = this.last === undefined ? 1 : Math.min((now - this.last) / period, CATCH_UP);
    this.last = now;
    this.owed += passed;
    // On a display of about 60 Hz, plain rounding would swing between none and two whenever the
    // two clocks are half a frame apart. So one beat a refresh is kept for as long as it nearly fits.
    const isInStep = Math.abs(passed - 1) < 0.2 && Math.abs(this.owed - 1) < 0.8;
    const beats = isInStep ? 1 : Math.max(0, Math.round(this.owed));
    this.owed -= beats;
    return beats;
  }
}
