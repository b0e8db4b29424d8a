// The native program, which builds the pages and says what they must do.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { crc32 } from "node:zlib";

export const ROOT = path.resolve(import.meta.dirname, "../../..");
export const CARTWHEEL = process.env.CARTWHEEL ?? path.join(ROOT, "target/debug/cartwheel");
export const SCRATCH = fs.mkdtempSync(path.join(os.tmpdir(), "cartwheel-web-"));
process.on("exit", () => fs.rmSync(SCRATCH, { recursive: true }));

const env = { ...process.env, XDG_CACHE_HOME: SCRATCH };
let files = 0;

/** A new path in the scratch folder; with `text`, a file that holds it. */
export function scratch(name, text) {
  const file = path.join(SCRATCH, `${++files}`, name);
  fs.mkdirSync(path.dirname(file));
  if (text !== undefined) fs.writeFileSync(file, text);
  return file;
}

/** Runs in the cart's folder, so that errors call the cart by its bare name, as a page does. */
function cartwheel(command, cart, flags) {
  const options = { cwd: path.dirname(cart), encoding: "utf8", maxBuffer: 1 << 28, env };
  const outcome = spawnSync(CARTWHEEL, [command, path.basename(cart), ...flags], options);
  assert.ifError(outcome.error);
  return outcome;
}

/** Gives the path of what it has built. */
export function build(cart, flags = [], name = "index.html") {
  const built = scratch(name);
  const { status, stderr } = cartwheel("build", cart, ["-o", built, ...flags]);
  assert.equal(status, 0, stderr);
  return built;
}

/** Gives what `cartwheel test` prints, which must pass. */
export function runTests(tape, flags = []) {
  const { status, stdout, stderr } = cartwheel("test", tape, flags);
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

export function starter() {
  const folder = scratch("game");
  assert.equal(cartwheel("new", folder, []).status, 0);
  return path.join(folder, "main.lua");
}

export const lines = (text) => text.split("\n").slice(0, -1);

/** As the second word of a line of `--digest`. */
export const pictureDigest = (rgba) => crc32(rgba.filter((_, at) => at % 4 < 3)).toString(16).padStart(8, "0");

export function runHeadless({ cart, tape, frames }, flags = []) {
  const digest = scratch("digest");
  const input = tape ? ["--input", tape] : [];
  const ran = cartwheel("run", cart, ["--headless", "--frames", `${frames}`, "--digest", digest, ...input, ...flags]);
  assert.ok([0, 1].includes(ran.status), ran.stderr);
  const digests = fs.existsSync(digest) ? lines(fs.readFileSync(digest, "utf8")) : [];
  return { digests, traced: ran.stdout, hasFailed: ran.status === 1 };
}

/** The cases of a folder of tests/conformance, or of one that is laid out like it. */
export function casesIn(folder) {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith(".digest"));
  return names.map((name) => {
    const beside = (extension) => [path.join(folder, name.replace(/digest$/, extension))].find(fs.existsSync);
    const frames = lines(fs.readFileSync(beside("digest"), "utf8")).length + Number(!!(beside("error") ?? beside("exits")));
    return { name: `${path.basename(folder)}/${name}`, cart: ["lua", "tic", "png"].map(beside).find(Boolean), tape: beside("tape"), frames };
  });
}

export function conformanceAndProbes() {
  const inFolder = (folder) => fs.readdirSync(path.join(ROOT, folder)).map((name) => path.join(ROOT, folder, name));
  const probes = inFolder("tests/probes").filter((file) => file.endsWith(".lua"));
  const cases = [
    ...inFolder("tests/conformance").flatMap(casesIn),
    ...probes.map((cart) => ({ name: `probes/${path.basename(cart)}`, cart, frames: 1 })),
  ];
  assert.equal(cases.length, 134 + 6);
  return cases;
}

export const TUTORIALS = ["movement", "collision", "gravity", "roguelike", "simulation"];
export const tutorial = (name) => path.join(ROOT, "carts", `${name}.lua`);
