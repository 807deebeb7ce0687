const vscode = require('vscode');
const { LanguageClient } = require('vscode-languageclient/node');

/** @param {vscode.ExtensionContext} context */
exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration('alc').get('path', 'alc');
  const documentSelector = [{ language: 'alc' }];
  const client = new LanguageClient('alc', { command, args: ['lsp'] }, { documentSelector });
  context.subscriptions.push(client);
  await client.start();
};
