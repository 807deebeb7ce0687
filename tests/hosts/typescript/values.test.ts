// Values cross both ways unchanged, or are refused.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import * as alc from 'alc';

import * as hazards from './hazards.js';
import { here, refused, shop, tillWith, unknownBecause } from './till.js';
import { type FileEntry, Typed } from './typed.js';

test('a decimal is a string, and keeps its digits', async () => {
  const seen: FileEntry[] = [];
  const book = ({ entry }: { entry: FileEntry }) => (seen.push(entry), { entry });
  await using agents = new Typed({ tools: { book }, script: here('typed.json'), store: 'memory' });
  const input = JSON.parse(readFileSync(here('typed-input.json'), 'utf8'));
  const { answer, trace } = await agents.keeper(input, { deps: { limit: '1.10' } });
  assert.deepEqual(seen, [answer]);
  assert(answer.document.kind === 'invoice');
  assert.deepEqual(answer.document.lines, [{ sku: 'AB-1', count: 2, price: '19.90' }]);
  assert.deepEqual(answer.sum, {
    op: 'negated',
    of: { op: 'amount', of: '12345678901234567890.10' },
  });
  assert.deepEqual([answer.note.rate, answer.extra], ['1.0000000000000000000001', 0.5]);
  assert.match(trace.turns[0]?.calls[0]?.observation ?? '', /"vat":0\.12345678901234567890123/);
});

test('an integer that a number cannot hold is refused', async () => {
  const seen: number[] = [];
  await using agents = shop(tillWith({ count: ({ n }: { n: number }) => (seen.push(n), n * 2) }));
  await refused('ERR_INVALID_INPUT', '`input.n`', () => agents.double({ n: 2 ** 53 }));
  assert.match(
    (await agents.double({ n: 2 ** 52 })).error?.message ?? '',
    /`input.n` is an integer/,
  );
  assert.match(
    (await agents.double({ n: 2 ** 51 })).error?.message ?? '',
    /`result` is an integer/,
  );
  assert.deepEqual(seen, [2 ** 52]);
  const huge = await agents.huge();
  await refused('ERR_VALUE_TYPE', '`answer`', () => huge.answer);
  assert.equal(huge.trace.final_answer, '9007199254740993');
});

test("untyped values are JSON's own", async () => {
  const value = { a: [1, 0.1, 1e300, null, true], '\n\u2028😀': '😀'.repeat(100_000) };
  await using agents = shop(tillWith({ pay: () => ({ order: 'A', amount: Infinity }) }));
  assert.deepEqual((await agents.same({ value })).answer, value);
  await refused('ERR_INVALID_INPUT', 'not JSON', () => agents.same({ value: '\ud800' }));
  assert.match(unknownBecause(await agents.charge({ order: 'A', amount: '1' })), /Infinity/);
});

test("a file's content decides its type", async () => {
  const picture = alc.file('a.pdf', Buffer.from('89504e470d0a1a0a'.padEnd(64, '0'), 'hex'));
  await using agents = shop();
  const { $file } = (await agents.show({ picture })).answer;
  assert.deepEqual([$file.media_type, $file.base64], ['image/png', picture.$file.base64]);
});

test('awkward names keep their JSON keys', async () => {
  const field: hazards.Field = JSON.parse(readFileSync(here('field.json'), 'utf8'));
  const tools: hazards.Tools = {
    new: (input) => input.field,
    toString_: () => null,
    tuple: () => [],
    import: () => ({}),
  };
  await using agents = new hazards.Hazards2({ tools, store: 'memory' });
  const { answer } = await agents.remote({ field });
  const defaults = { when: '2027-02-28T09:30:00+01:00', price: '1.50', tags: ["'", '\\'], rate: 1 };
  assert.deepEqual(answer, { ...field, ...defaults, self: null });
});
