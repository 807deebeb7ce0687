// The official A2A client. It takes a URL and a token, then one `[method, params]` on each line of
// its input, and prints what the SDK made of each reply.
import { createInterface } from 'node:readline';

import * as a2a from '@a2a-js/sdk';
import * as sdk from '@a2a-js/sdk/client';

const [url, token] = process.argv.slice(2);

/**
 * @param {string | URL | Request} resource
 * @param {RequestInit} [init]
 */
function fetchImpl(resource, init) {
  const headers = new Headers(init?.headers);
  if (token) headers.set('authorization', `Bearer ${token}`);
  return fetch(resource, { ...init, headers });
}

const client = await new sdk.ClientFactory({
  transports: [new sdk.JsonRpcTransportFactory({ fetchImpl })],
  cardResolver: new sdk.DefaultAgentCardResolver({ fetchImpl }),
}).createFromUrl(url);

/** @param {unknown} value */
function print(value) {
  console.log(JSON.stringify(value));
}

/** @param {AsyncIterable<a2a.StreamResponse>} events */
async function printEach(events) {
  for await (const event of events) print(a2a.StreamResponse.toJSON(event));
  return null;
}

/** @type {Record<string, (params: unknown) => Promise<unknown>>} */
const methods = {
  card: async () => a2a.AgentCard.toJSON(await client.getAgentCard()),
  send: async (params) => {
    const reply = await client.sendMessage(a2a.SendMessageRequest.fromJSON(params));
    return 'status' in reply ? a2a.Task.toJSON(reply) : a2a.Message.toJSON(reply);
  },
  stream: (params) => printEach(client.sendMessageStream(a2a.SendMessageRequest.fromJSON(params))),
  subscribe: (params) =>
    printEach(client.resubscribeTask(a2a.SubscribeToTaskRequest.fromJSON(params))),
  get: async (params) => a2a.Task.toJSON(await client.getTask(a2a.GetTaskRequest.fromJSON(params))),
  cancel: async (params) =>
    a2a.Task.toJSON(await client.cancelTask(a2a.CancelTaskRequest.fromJSON(params))),
  list: async (params) =>
    a2a.ListTasksResponse.toJSON(await client.listTasks(a2a.ListTasksRequest.fromJSON(params))),
};

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {[string, unknown]} */
  const [method, params] = JSON.parse(line);
  print(await methods[method](params).catch((error) => ({ error: String(error) })));
}
