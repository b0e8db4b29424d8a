// `#digest` in Chromium, against the native program.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Tab } from "./browser.js";
import { build, casesIn, conformanceAndProbes, runHeadless } from "./native.js";

const DIGEST = /^\d+ [0-9a-f]{8} [0-9a-f]{8}$/;

// CARTWHEEL_CASES names a folder of other carts to check, laid out as those of tests/conformance are.
const { CARTWHEEL_CASES } = process.env;
const cases = CARTWHEEL_CASES ? casesIn(CARTWHEEL_CASES) : conformanceAndProbes();

test("each case gives the digests and traces of the native program", async (t) => {
  const tab = await Tab.blank(t);
  for (const each of cases) {
    await t.test(each.name, async () => {
      // Some cases are meant to fail.
      const page = build(each.cart, ["--force", ...(each.tape ? ["--input", each.tape] : [])]);
      await tab.visit(page, { hash: `#digest=${each.frames}` });
      await tab.until(() => ["ended", "failed"].includes(document.documentElement.dataset.state));
      const got = {
        digests: tab.logged.log.filter((line) => DIGEST.test(line)),
        traced: tab.logged.log.filter((line) => !DIGEST.test(line)).map((line) => `${line}\n`).join(""),
        hasFailed: (await tab.state()) === "failed",
      };
      assert.deepEqual(got, runHeadless(each));
    });
  }
});
