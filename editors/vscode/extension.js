// Starts `xio lsp`, from the path, for ASL and YAML files.
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  const server = { command: "xio", args: ["lsp"] };
  const documentSelector = [{ language: "xio-asl" }, { language: "yaml" }];
  const client = new LanguageClient("xio", server, { documentSelector });
  context.subscriptions.push(client);
  return client.start();
};
