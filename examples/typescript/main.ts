// A refund, with tools in TypeScript. `script.json` plays the model.

import { ToolError } from 'alc';

import { type Receipt, Support, type Tools } from './support.js';

// These serve every run, as a connection pool would.
const orders = [{ customer: 'ann', id: 'A-1', item: 'kettle', price: '89.90' }];
const receipts = new Map<string, Receipt>();

const tools: Tools = {
  findOrder({ order }, call) {
    // The customer comes from the caller, so the model cannot ask for another's order.
    const found = orders.find((it) => it.id === order && it.customer === call.deps.customer);
    if (!found) throw new ToolError(`this customer has no order ${order}`);
    return { item: found.item, price: found.price };
  },

  async pay({ amount }, call) {
    const receipt = receipts.get(call.key) ?? { number: receipts.size + 1, amount };
    receipts.set(call.key, receipt);
    return receipt;
  },
};

await using agents = new Support({ tools, script: 'script.json' });
const complaint = { message: 'The kettle of order A-1 leaks.' };
let run = await agents.clerk(complaint, { deps: { customer: 'ann' } });
while (run.pending[0]?.kind === 'approval') {
  const question = run.pending[0];
  console.log(`approving ${question.tool} of ${question.args.amount}`);
  run = await run.approve(question);
}
console.log(run.answer);
