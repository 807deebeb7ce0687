// `timing.js CALLS RUNS`: prints the milliseconds that the bench `hosts` reports, as JSON.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { Payroll, type Tools } from './payroll.js';

const [calls, runs] = [Number(process.argv[2]), Number(process.argv[3])];

const client = (next: Tools['next']) => new Payroll({ tools: { next, pay() {} }, store: 'memory' });

async function oneCall(next: Tools['next']): Promise<number | undefined> {
  await using agents = client(next);
  const times: number[] = [];
  while (times.length < 5) {
    const began = performance.now();
    assert.equal((await agents.count({ steps: Array(calls).fill(0) })).answer, calls);
    times.push((performance.now() - began) / calls);
  }
  return times.sort((a, b) => a - b)[2];
}

async function crowd(): Promise<number> {
  const waiting: ((connection: number) => void)[] = [];
  await using agents = client(async () => {
    const connection = await new Promise<number>((give) => {
      if (waiting.push(give) === runs) waiting.splice(0, 10).forEach((first, it) => first(it));
    });
    await sleep(1);
    waiting.shift()?.(connection);
    return connection;
  });
  await agents.ready();
  const began = performance.now();
  const all = await Promise.all(Array.from({ length: runs }, () => agents.count({ steps: [0] })));
  assert.equal(new Set(all.map((run) => run.answer)).size, 10);
  return performance.now() - began;
}

const plain = await oneCall(({ n }) => n + 1);
const awaited = await oneCall(async ({ n }) => n + 1);
console.log(JSON.stringify({ plain, async: awaited, crowd: await crowd() }));
