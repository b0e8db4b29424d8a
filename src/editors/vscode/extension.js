// Tells VS Code that `cartwheel dap` is the debugger for carts.

const vscode = require("vscode");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  const program = () => vscode.workspace.getConfiguration("cartwheel").get("path", "cartwheel");
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("cartwheel", {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(program(), ["dap"]),
    }),
    vscode.debug.registerDebugConfigurationProvider("cartwheel", {
      // With no launch.json, F5 plays the file that is open.
      resolveDebugConfiguration: (_, given) =>
        given.type ? given : { type: "cartwheel", request: "launch", name: "Play this cart", program: "${file}" },
    }),
  );
};
