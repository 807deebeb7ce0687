// The tools of `shop.al`, and what the tests share.

import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import * as alc from 'alc';

import { Shop, type Tools } from './shop.js';

export const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
export const freshStore = (): string => mkdtempSync(here('store-'));
export const script = here('shop.json');
export const order = { order: 'A-1' };
export const withDeps = { deps: { limit: '100.00' } };
export const charge = { order: 'A-1', amount: '19.90' };

export class Till implements Tools {
  paid: string[] = [];
  calls: alc.Call[] = [];

  look: Tools['look'] = ({ what }) => `saw ${what}`;
  count: Tools['count'] = async ({ n }) => n;
  weigh: Tools['weigh'] = ({ picture }) => picture;
  takeBack: Tools['takeBack'] = () => void this.paid.pop();
  dawdle: Tools['dawdle'] = () => 'done';

  pay(input: typeof charge, call: alc.Call): typeof charge | Promise<typeof charge> {
    this.paid.push(input.amount);
    this.calls.push(call);
    return input;
  }
}

/** A till with some tools replaced, by any function at all. */
export function tillWith(tools: Record<string, alc.Tool<never, unknown>>): Till {
  return Object.assign(new Till(), tools);
}

export function shop(tools: Tools = new Till(), options: alc.Options = {}): Shop {
  return new Shop({ tools, model: 'mock', store: freshStore(), ...options });
}

export async function refused(code: string, words: string, work: () => unknown): Promise<void> {
  await assert.rejects(
    async () => work(),
    (error) =>
      error instanceof alc.AlcError && error.code === code && error.message.includes(words),
  );
}

export function unknownBecause(run: alc.Run<unknown>): string {
  assert(run.pending[0]?.kind === 'outcome', JSON.stringify(run.trace));
  return run.pending[0].reason;
}

export async function until(holds: () => boolean): Promise<void> {
  for (const deadline = Date.now() + 60_000; !holds(); await sleep(10))
    assert(Date.now() < deadline);
}

export function enginesOf(host: number | undefined): number[] {
  return readFileSync(`/proc/${host}/task/${host}/children`, 'utf8')
    .split(' ')
    .filter(Boolean)
    .map(Number);
}

export function isRunning(process: number | undefined): boolean {
  try {
    return Boolean(readlinkSync(`/proc/${process}/exe`));
  } catch {
    return false;
  }
}
