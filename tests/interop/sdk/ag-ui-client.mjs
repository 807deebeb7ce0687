// AG-UI's own client. It takes a URL and a token, then one `[method, params]` on each line of its
// input, and prints what the client holds after each.
import { createInterface } from 'node:readline';

import { HttpAgent } from '@ag-ui/client';

const [url, token] = process.argv.slice(2);
/** @type {Record<string, string>} */
const headers = token ? { authorization: `Bearer ${token}` } : {};
const agent = new HttpAgent({ url, headers, threadId: 'help' });

/** @param {import('@ag-ui/client').RunAgentParameters} parameters */
async function run(parameters) {
  /** @type {unknown[]} */
  const events = [];
  /** @type {string[]} */
  const warnings = [];
  console.warn = (warning) => warnings.push(String(warning));
  const { result } = await agent.runAgent(parameters, {
    onEvent: ({ event }) => void events.push(event),
  });
  const { messages, pendingInterrupts: interrupts } = agent;
  return { result, events, warnings, messages, interrupts };
}

for await (const line of createInterface({ input: process.stdin })) {
  const [method, { content, ...parameters }] = JSON.parse(line);
  if (method === 'say') agent.addMessage({ id: crypto.randomUUID(), role: 'user', content });
  const reply = await run(parameters).catch((error) => ({ error: String(error) }));
  console.log(JSON.stringify(reply));
}
