// An agent on the official A2A SDK, in 1.0 or 0.3 as its argument says. It shouts what it is told,
// as a message if that starts with "briefly", and as a task that fails if it starts with "fail".
import * as a2a from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { UserBuilder, agentCardHandler, jsonRpcHandler } from '@a2a-js/sdk/server/express';
import express from 'express';

const protocolVersion = process.argv[2];

/** @type {import('@a2a-js/sdk/server').AgentExecutor} */
const shouter = {
  async execute({ taskId, contextId, userMessage }, bus) {
    const said = String(userMessage.parts[0].content?.value);
    const parts = [{ text: said.toUpperCase() }];
    const message = { messageId: crypto.randomUUID(), contextId, role: 'ROLE_AGENT', parts };
    if (said.startsWith('briefly')) {
      bus.publish(AgentEvent.message(a2a.Message.fromJSON(message)));
    } else {
      const task = { id: taskId, contextId, status: { state: 'TASK_STATE_WORKING' } };
      const artifact = { artifactId: 'shout', parts };
      const status = said.startsWith('fail')
        ? { state: 'TASK_STATE_FAILED', message }
        : { state: 'TASK_STATE_COMPLETED' };
      const update = { taskId, contextId, artifact, status };
      bus.publish(AgentEvent.task(a2a.Task.fromJSON(task)));
      bus.publish(AgentEvent.artifactUpdate(a2a.TaskArtifactUpdateEvent.fromJSON(update)));
      bus.publish(AgentEvent.statusUpdate(a2a.TaskStatusUpdateEvent.fromJSON(update)));
    }
    bus.finished();
  },
  async cancelTask() {},
};

const app = express();
const server = app.listen(0, '127.0.0.1', () => {
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const url = `http://127.0.0.1:${port}`;
  const card = a2a.AgentCard.fromJSON({
    name: 'shouter',
    description: 'Shouts.',
    version: '1',
    supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: 'JSONRPC', protocolVersion }],
    capabilities: {},
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), shouter);
  const legacyCompat = { enabled: protocolVersion === '0.3' };
  const userBuilder = UserBuilder.noAuthentication;
  const cards = agentCardHandler({ agentCardProvider: requestHandler, legacyCompat });
  app.use(`/${a2a.AGENT_CARD_PATH}`, cards);
  app.use('/rpc', jsonRpcHandler({ requestHandler, userBuilder, legacyCompat }));
  console.error(`serving at ${url}`);
});
