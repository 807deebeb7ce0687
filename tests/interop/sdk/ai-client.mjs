// The AI SDK's own chat, as `useChat` makes it. It takes a URL and a token, then one
// `[method, params]` on each line of its input, and prints what the chat holds once it is at rest.
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';

import * as ai from 'ai';

const [api, token] = process.argv.slice(2);
let [requests, responses] = [0, 0];

/** @extends {ai.AbstractChat<ai.UIMessage>} */
class Chat extends ai.AbstractChat {}

const chat = new Chat({
  id: 'help',
  transport: new ai.DefaultChatTransport({
    api,
    headers: token ? { authorization: `Bearer ${token}` } : undefined,
    fetch: (...args) => (requests++, fetch(...args)),
  }),
  sendAutomaticallyWhen: (chat) =>
    ai.lastAssistantMessageIsCompleteWithApprovalResponses(chat) ||
    ai.lastAssistantMessageIsCompleteWithToolCalls(chat),
  onFinish: () => void responses++,
  state: {
    status: 'ready',
    error: undefined,
    messages: [],
    pushMessage(message) {
      this.messages = [...this.messages, message];
    },
    popMessage() {
      this.messages = this.messages.slice(0, -1);
    },
    replaceMessage(index, message) {
      this.messages = this.messages.with(index, structuredClone(message));
    },
    snapshot: (thing) => structuredClone(thing),
  },
});

/** @type {Record<string, (params: any) => unknown>} */
const methods = {
  say: (message) => chat.sendMessage(message),
  approve: (response) => chat.addToolApprovalResponse(response),
  answer: (output) => chat.addToolOutput(output),
  follow: ({ messageId }) => chat.sendMessage(undefined, { body: { run_id: messageId } }),
  regenerate: () => chat.regenerate(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [method, params] = JSON.parse(line);
  const before = requests;
  await methods[method](params);
  // The chat sends an answer by itself, within a turn of the event loop.
  do await setTimeout(5);
  while (responses < requests && requests < before + 5);
  const { messages, error } = chat;
  console.log(JSON.stringify({ messages, error: error?.message, requests: requests - before }));
}
