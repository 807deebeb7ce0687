// The official MCP client. It takes a protocol revision, and a server's command or else its URL and
// the headers for it. Then it takes one `[method, params]` on each line of its input, and prints
// what the SDK made of each reply.
import { createInterface } from 'node:readline';

import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [revision, command, ...args] = process.argv.slice(2);
const mode = revision < '2026' ? 'legacy' : { pin: revision };
const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
await client.connect(
  command.startsWith('http://')
    ? new StreamableHTTPClientTransport(new URL(command), {
        requestInit: { headers: JSON.parse(args[0]) },
      })
    : new StdioClientTransport({ command, args }),
);

const abandoned = new AbortController();

/** @typedef {import('@modelcontextprotocol/client').CallToolRequestParams} Call */

/** @type {Record<string, (params: Call) => Promise<unknown>>} */
const methods = {
  revision: async () => client.getNegotiatedProtocolVersion(),
  list: () => client.listTools(),
  call: (params) => client.callTool(params),
  // It gives the call's first news of progress, and leaves it running.
  begin: (params) =>
    new Promise((onprogress, fail) => {
      client.callTool(params, { signal: abandoned.signal, onprogress }).then(fail, fail);
    }),
  abandon: async () => abandoned.abort() ?? null,
};

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {[string, Call]} */
  const [method, params] = JSON.parse(line);
  const reply = await methods[method](params).catch((error) => ({ error: String(error) }));
  console.log(JSON.stringify(reply));
}
await client.close();
