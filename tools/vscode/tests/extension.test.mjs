// The extension, with a stand-in for the few parts of VS Code that it uses.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import vm from "node:vm";

const require = createRequire(import.meta.url);

/** Activates the extension in a home folder with these files. `open` is the file in the editor. */
function activate(t, files, { setting = "cartwheel", open, PATH = "" } = {}) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "cartwheel-home-")));
  t.after(() => fs.rmSync(home, { recursive: true }));
  const at = (name) => path.join(home, name);
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), text, { mode: 0o755 });
  }
  const folder = open?.startsWith("game/") ? { uri: { fsPath: at("game") } } : undefined;
  const [errors, registered] = [[], {}];
  const vscode = {
    workspace: { getConfiguration: () => ({ get: () => setting }), getWorkspaceFolder: () => folder },
    window: {
      activeTextEditor: open && { document: { uri: { fsPath: at(open) }, getText: () => files[open] } },
      showErrorMessage: (message) => void errors.push(message),
    },
    debug: {
      registerDebugAdapterDescriptorFactory: (_, factory) => Object.assign(registered, factory),
      registerDebugConfigurationProvider: (_, provider) => Object.assign(registered, provider),
    },
    DebugAdapterExecutable: class {
      constructor(command) {
        this.command = command;
      }
    },
  };
  const [exports, modules] = [{}, { vscode, "node:os": { homedir: () => home } }];
  const process = { platform: "linux", env: { PATH: PATH.replace("~", home) } };
  const source = fs.readFileSync(require.resolve("../extension.js"), "utf8");
  vm.runInNewContext(source, { exports, process, require: (name) => modules[name] ?? require(name) });
  exports.activate({ subscriptions: [] });
  const pressF5 = (given = {}) =>
    registered.resolveDebugConfigurationWithSubstitutedVariables(folder, registered.resolveDebugConfiguration(folder, given));
  return { at, errors, pressF5, program: () => registered.createDebugAdapterDescriptor().command };
}

test("the program is found by the setting, on the PATH, or where cargo has put it", (t) => {
  const files = { ".cargo/bin/cartwheel": "", "bin/cartwheel": "", "my tools/cw": "" };
  for (const [options, found] of [
    [{}, ".cargo/bin/cartwheel"],
    [{ PATH: ".:~/bin" }, "bin/cartwheel"],
    [{ setting: "~/my tools/cw" }, "my tools/cw"],
  ]) {
    const code = activate(t, files, options);
    assert.equal(code.program(), code.at(found));
  }
});

test("F5 says what to do if there is no program, and takes none from the project", (t) => {
  const code = activate(t, { "game/main.lua": "", "game/cartwheel": "" }, { open: "game/main.lua", PATH: "." });
  assert.equal(code.pressF5(), undefined);
  assert.match(code.errors.join(), /Cannot find the program "cartwheel".*cartwheel\.path/);
});

test("with no launch.json F5 plays the open file's cart, in its project's folder", (t) => {
  const files = {
    ".cargo/bin/cartwheel": "",
    "main.lua": "function TIC() end",
    "game/main.lua": "function TIC() end",
    "game/src/hero.lua": "return {}",
    "game/demos/fire.lua": "t = 0\nfunction TIC() end",
    "loose/toy.lua": "",
  };
  for (const [open, program, cwd] of [
    ["game/src/hero.lua", "game/main.lua", "game"],
    ["game/demos/fire.lua", "game/demos/fire.lua", "game"],
    ["loose/toy.lua", "loose/toy.lua", "loose"],
  ]) {
    const code = activate(t, files, { open });
    const launch = code.pressF5({ noDebug: true });
    assert.deepEqual([launch.program, launch.cwd, launch.noDebug], [code.at(program), code.at(cwd), true]);
  }
});

test("a launch.json's folder is kept, and starts from the project's", (t) => {
  const code = activate(t, { ".cargo/bin/cartwheel": "", "game/main.lua": "" }, { open: "game/main.lua" });
  const given = { type: "cartwheel", program: "main.lua" };
  assert.deepEqual([code.pressF5(given).cwd, code.pressF5({ ...given, cwd: "out" }).cwd], [code.at("game"), code.at("game/out")]);
});
