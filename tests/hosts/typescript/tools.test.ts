// Tools that behave, and tools that do not.

import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { test } from 'node:test';

import * as alc from 'alc';

import { charge, refused, shop, tillWith, unknownBecause } from './till.js';

const peek = { what: 'a' };

test('an exception fails a read, and leaves a side effect unknown', async (context) => {
  const log = context.mock.method(console, 'error', () => {});
  const look = () => {
    throw new RangeError('hunter2');
  };
  await using reading = shop(tillWith({ look }));
  const read = await reading.peek(peek);
  await refused('ERR_TOOL_FAILED', 'RangeError', () => read.answer);
  await using writing = shop(tillWith({ pay: () => Promise.reject('hunter2') }));
  const write = await writing.charge(charge);
  assert.match(unknownBecause(write), /`pay` threw/);
  assert.deepEqual(
    (await write.approve(undefined, { outcome: 'happened', result: charge })).answer,
    charge,
  );
  assert.equal(
    log.mock.calls.filter((call) => String(call.arguments).includes('hunter2')).length,
    2,
  );
  assert.doesNotMatch(JSON.stringify([read.trace, write.trace]), /hunter2/);
});

test('a tool can say how its call ended', async () => {
  await using failing = shop(
    tillWith({ pay: () => Promise.reject(new alc.ToolError('no \ud800 funds')) }),
  );
  assert.equal((await failing.charge(charge)).error?.code, 'ERR_TOOL_FAILED');
  await using unsure = shop(
    tillWith({ pay: () => Promise.reject(new alc.UnknownOutcome('no reply')) }),
  );
  assert.equal(unknownBecause(await unsure.charge(charge)), 'no reply');
});

test('a result of the wrong type is an error, and one that is not JSON is an unknown outcome', async () => {
  let result: unknown;
  await using agents = shop(tillWith({ pay: () => result }));
  assert.equal((await agents.charge(charge)).error?.code, 'ERR_VALUE_TYPE');
  const cycle: unknown[] = [];
  cycle.push(cycle);
  for (result of [NaN, 1n, new Map(), cycle, '\ud800']) {
    assert.match(unknownBecause(await agents.charge(charge)), /not JSON/);
  }
});

test('a tool may print', async () => {
  await using agents = shop(
    tillWith({ look: () => (console.log('{"op": "close", "id": 1}'), 'printed') }),
  );
  assert.equal((await agents.peek(peek)).answer, 'printed');
});

test('a tool that hangs is told that nothing waits for it', async () => {
  let signal: AbortSignal | undefined;
  await using agents = shop(
    tillWith({ dawdle: (_, call) => new Promise(() => (signal = call.signal)) }),
  );
  assert.match(unknownBecause(await agents.stall()), /no result within/);
  assert(signal?.aborted);
});

test("many runs are in one tool at once, each in its caller's context", async () => {
  const [user, waiting] = [new AsyncLocalStorage<string>(), [] as (() => void)[]];
  const look = async () => {
    await new Promise<void>((wake) => waiting.push(wake) === 100 && waiting.forEach((it) => it()));
    return user.getStore();
  };
  await using agents = shop(tillWith({ look }), { store: 'memory' });
  const names = Array.from({ length: 100 }, (_, number) => `user ${number}`);
  const runs = await Promise.all(names.map((name) => user.run(name, () => agents.peek(peek))));
  assert.deepEqual(
    runs.map((run) => run.answer),
    names,
  );
});
