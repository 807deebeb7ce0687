// `timed.js ENTRY`: prints the seconds that one run of `agent.al` on `input.json` takes.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

import { load } from 'alc';

async function timed(entry: string, given: unknown): Promise<number> {
  await using agents = await load('agent.al', { model: 'mock' });
  await agents.runs();
  const began = performance.now();
  assert.ok((await agents.run(entry, given)).answer);
  return (performance.now() - began) / 1e3;
}

console.log(await timed(process.argv[2] ?? '', JSON.parse(readFileSync('input.json', 'utf8'))));
