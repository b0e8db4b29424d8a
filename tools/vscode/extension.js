// Tells VS Code that `cartwheel dap` is the debugger for carts.

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

const SETTING = "cartwheel.path";

/** @param {string} file */
function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The program's name or path, as the user has set it. */
function wantedProgram() {
  return vscode.workspace.getConfiguration("cartwheel").get("path", "") || "cartwheel";
}

/**
 * An editor that is started from the desktop often lacks the shell's PATH, so a bare name is also looked for where
 * installers put programs. It is never looked for in the project, which may be a stranger's.
 * @returns {string | undefined}
 */
function findProgram() {
  const home = os.homedir();
  const wanted = wantedProgram().replace(/^~(?=[/\\])/, () => home);
  const folders = [
    ...(process.env.PATH ?? "").split(path.delimiter),
    path.join(process.env.CARGO_HOME ?? path.join(home, ".cargo"), "bin"),
    path.join(home, ".local", "bin"),
  ];
  const places = wanted === path.basename(wanted) ? folders.map((folder) => path.join(folder, wanted)) : [wanted];
  const endings = process.platform === "win32" ? [".exe", ""] : [""];
  return places
    .filter((place) => path.isAbsolute(place))
    .flatMap((place) => endings.map((ending) => place + ending))
    .find(isProgram);
}

function notFound() {
  return `Cannot find the program "${wantedProgram()}". Install cartwheel, or give its full path in the setting ${SETTING}.`;
}

/** Says that the program is missing, and offers the setting that mends that. */
async function tellNotFound() {
  if (await vscode.window.showErrorMessage(notFound(), "Open Setting")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", SETTING);
  }
}

/**
 * The cart that an open file belongs to: itself if it defines TIC, or else the nearest main.lua within the project.
 * @param {import("vscode").TextDocument} document
 * @param {string} project
 */
function cartOf(document, project) {
  const file = document.uri.fsPath;
  if (/^\s*(function\s+TIC\s*\(|TIC\s*=)/m.test(document.getText())) return file;
  for (let folder = path.dirname(file); ; folder = path.dirname(folder)) {
    const main = path.join(folder, "main.lua");
    if (fs.existsSync(main)) return main;
    if (path.relative(project, folder) === "" || folder === path.dirname(folder)) return file;
  }
}

/**
 * What F5 plays with no launch.json. `given` may still say `noDebug`.
 * @param {import("vscode").DebugConfiguration} given
 * @returns {import("vscode").DebugConfiguration}
 */
function withoutLaunchJson(given) {
  const document = vscode.window.activeTextEditor?.document;
  let program = "${workspaceFolder}/main.lua";
  if (document && !document.isUntitled) {
    const project = vscode.workspace.getWorkspaceFolder(document.uri)?.uri.fsPath;
    program = cartOf(document, project ?? path.dirname(document.uri.fsPath));
  }
  return { ...given, type: "cartwheel", request: "launch", name: "Play this cart", program };
}

/** @type {import("vscode").DebugConfigurationProvider} */
const configurations = {
  resolveDebugConfiguration: (_, given) => (given.type ? given : withoutLaunchJson(given)),

  resolveDebugConfigurationWithSubstitutedVariables(folder, given) {
    if (!findProgram()) {
      void tellNotFound();
      return undefined;
    }
    // Recordings and screenshots go to this folder. VS Code would start the adapter in its own.
    const project = folder?.uri.fsPath ?? path.dirname(given.program ?? ".");
    return { ...given, cwd: path.resolve(project, given.cwd ?? ".") };
  },
};

/** @type {import("vscode").DebugAdapterDescriptorFactory} */
const adapters = {
  createDebugAdapterDescriptor() {
    const program = findProgram();
    if (!program) throw new Error(notFound());
    return new vscode.DebugAdapterExecutable(program, ["dap"]);
  },
};

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("cartwheel", adapters),
    vscode.debug.registerDebugConfigurationProvider("cartwheel", configurations),
  );
};
