// `wages.js RUN`: takes that run to its end, wherever it stands. It is killed at random.

import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { Payroll, type Tools } from './payroll.js';

const runId = String(process.argv[2]);
const ledger = `${runId}.ledger`;

const tools: Tools = {
  async pay({ to }) {
    await sleep(2);
    appendFileSync(ledger, `${to}\n`);
    await sleep(2);
  },
  next: ({ n }) => n + 1,
};

appendFileSync(ledger, '');
console.log('ready');
await using agents = new Payroll({ tools, script: 'payroll.json' });
let run = await agents.resume(runId).catch((error) => {
  if (error.code !== 'ERR_UNKNOWN_RUN') throw error;
  return agents.wages({ runId });
});
for (let asked; (asked = run.pending[0]);) {
  if (asked.kind === 'outcome') {
    const isPaid = readFileSync(ledger, 'utf8').includes(String(asked.args.to));
    run = await run.approve(asked, { outcome: isPaid ? 'happened' : 'run_again' });
  } else {
    run = await run.approve(asked);
  }
}
console.log(run.answer);
