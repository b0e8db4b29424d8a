// `cartwheel dap` under Microsoft's test client.

import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { DebugClient } from "@vscode/debugadapter-testsupport";

export const CARTWHEEL = process.env.CARTWHEEL ?? path.resolve(import.meta.dirname, "../../../target/debug/cartwheel");

export class Editor extends DebugClient {
  output = "";
  defaultTimeout = 60_000;

  /** A project of these files, and an adapter, for the length of the test `t`. */
  static async open(t, files, abilities = {}) {
    const editor = new Editor("", "", "cartwheel");
    editor.folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "cartwheel-dap-")));
    Object.entries(files).forEach(([name, text]) => editor.write(name, text));
    const env = { ...process.env, XDG_DATA_HOME: editor.folder, XDG_CONFIG_HOME: editor.folder };
    editor.process = spawn(CARTWHEEL, ["dap"], { cwd: editor.folder, env, stdio: ["pipe", "pipe", "inherit"] });
    editor.exit = new Promise((resolve) => editor.process.on("exit", resolve));
    t.after(async () => {
      editor.process.stdin.end();
      await editor.exit;
      fs.rmSync(editor.folder, { recursive: true });
    });
    editor.connect(editor.process.stdout, editor.process.stdin);
    editor.on("output", ({ body }) => (editor.output += body.output));
    await Promise.all([editor.waitForEvent("initialized"), editor.initializeRequest({ adapterID: "cartwheel", supportsVariableType: true, ...abilities })]);
    return editor;
  }

  path(name) {
    return path.join(this.folder, name);
  }

  write(name, text) {
    fs.writeFileSync(this.path(name), text);
  }

  /** The number of the first line of a file that has `text`. */
  lineOf(name, text) {
    return fs.readFileSync(this.path(name), "utf8").split("\n").findIndex((line) => line.includes(text)) + 1;
  }

  /** Each breakpoint is a line's text, or has that as `at`. */
  async breakAt(name, ...wanted) {
    const breakpoints = wanted.map((it) => (typeof it === "string" ? { at: it } : it)).map(({ at, ...rest }) => ({ line: this.lineOf(name, at), ...rest }));
    return (await this.setBreakpointsRequest({ source: { path: this.path(name) }, breakpoints })).body.breakpoints;
  }

  async begin(args = ["--headless"], more = {}) {
    await this.launchRequest({ program: this.path("main.lua"), args, ...more });
    await this.configurationDoneRequest();
  }

  /** Does something, and gives the stop that follows, with its stack. `where` has the text of the innermost line. */
  async stopAfter(act) {
    const [{ body }] = await Promise.all([this.waitForEvent("stopped"), typeof act === "string" ? this.send(act, { threadId: 1 }) : act()]);
    const stack = (await this.stackTraceRequest({ threadId: 1 })).body.stackFrames;
    const [{ source, line }] = stack;
    const text = source.path ? fs.readFileSync(source.path, "utf8") : (await this.sourceRequest(source)).body.content;
    return { ...body, stack, names: stack.map(({ name }) => name), where: text.split("\n")[line - 1].trim() };
  }

  async where(act) {
    return (await this.stopAfter(act)).where;
  }

  async exitCodeAfter(act) {
    const [{ body }] = await Promise.all([this.waitForEvent("exited"), this.waitForEvent("terminated"), act()]);
    return body.exitCode;
  }

  async value(expression, more = {}) {
    return (await this.evaluateRequest({ expression, frameId: 1, context: "repl", ...more })).body.result;
  }

  setExpressionRequest(args) {
    return this.send("setExpression", args);
  }

  async variables(variablesReference) {
    return (await this.variablesRequest({ variablesReference })).body.variables;
  }

  /** The reference of a scope, or of what a row of names leads to in it. */
  async reference(scope, ...names) {
    let found = (await this.scopesRequest({ frameId: 1 })).body.scopes.find(({ name }) => name === scope);
    for (const name of names) found = (await this.variables(found.variablesReference)).find((it) => it.name === name);
    return found.variablesReference;
  }

  async listing(...way) {
    return (await this.variables(await this.reference(...way))).map(({ name, value }) => `${name} = ${value}`);
  }

  async watchData(name, ...way) {
    const { dataId } = (await this.dataBreakpointInfoRequest({ variablesReference: await this.reference(...way), name })).body;
    await this.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
  }
}
