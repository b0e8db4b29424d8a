// The two parts that reconcile clocks: the display's with the game's, and the game's with the sound device's.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Pace } from "../page/pace.js";
import { SampleQueue } from "../page/queue.js";

const PERIOD = 1000 / 60;

function beatsAt(rate, seconds, jitter = 0) {
  const pace = new Pace();
  return Array.from({ length: Math.round(rate * seconds) }, (_, n) => pace.beats((n * 1000) / rate + jitter * Math.sin(n * n), PERIOD));
}

test("a game runs 60 frames a second on any display", () => {
  for (const rate of [24, 30, 50, 59.94, 60, 61, 75, 90, 120, 144, 165, 240, 360]) {
    const beats = beatsAt(rate, 100, 0.5).reduce((sum, count) => sum + count);
    assert.ok(Math.abs(beats - 6000) <= 2, `${beats} at ${rate} Hz`);
  }
});

test("near 60 Hz, jitter costs no more uneven frames than the difference does", () => {
  assert.deepEqual(new Set(beatsAt(60, 100, 1)), new Set([1]));
  assert.ok(beatsAt(59.94, 100, 1).filter((count) => count !== 1).length <= 7);
});

test("a stall is forgiven, not run through", () => {
  const pace = new Pace();
  assert.deepEqual([0, 5000, 5000 + PERIOD].map((now) => pace.beats(now, PERIOD)), [1, 4, 1]);
});

/** Plays a tone for a minute from a game whose clock runs at `speed`. Gives the left side, and the longest queue. */
function listen(speed) {
  const [queue, heard] = [new SampleQueue(), []];
  let [frames, longest] = [0, 0];
  for (let pulled = 0; pulled < 60 * 44100; pulled += 128) {
    for (; frames * 735 <= pulled * speed; frames++) {
      queue.push(Int16Array.from({ length: 1470 }, (_, at) => tone(frames * 735 + (at >> 1))));
    }
    longest = Math.max(longest, queue.written - queue.read);
    const sides = [new Float32Array(128), new Float32Array(128)];
    queue.pull(sides);
    heard.push(...sides[0]);
  }
  return { heard, longest };
}
const tone = (at) => Math.round(16000 * Math.sin(at / 20));

test("while the clocks agree, samples pass unchanged", () => {
  const { heard } = listen(1);
  const start = heard.findIndex((sample) => sample !== 0) - 1;
  assert.ok(heard.slice(start).every((sample, at) => sample * 32768 === tone(at)));
});

test("drift neither clicks nor lets the delay grow", () => {
  for (const speed of [0.995, 1.005]) {
    const { heard, longest } = listen(speed);
    const steps = heard.slice(1).map((sample, at) => Math.abs(sample - heard[at]) * 32768);
    assert.ok(steps.every((step) => step < (16000 / 20) * 1.02), `a click at ${speed}`);
    assert.ok(steps.slice(5000).every((step, at) => step + steps[at + 4999] > 0), `a gap at ${speed}`);
    assert.ok(longest < 5 * 735, `${longest} at ${speed}`);
  }
});

test("a flood of samples is skipped", () => {
  assert.ok(listen(3).longest <= 8 * 735);
});
