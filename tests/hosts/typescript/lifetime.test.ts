// The host is stopped or dies; or its engine does.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';

import {
  charge,
  enginesOf,
  freshStore,
  here,
  isRunning,
  refused,
  shop,
  Till,
  tillWith,
  unknownBecause,
  until,
} from './till.js';

/** It has a process group of its own, as a terminal's job has. */
function host(code: string) {
  const prelude = `import { charge, shop, tillWith } from ${JSON.stringify(here('till.js'))};`;
  const args = ['--input-type=module', '--eval', prelude + code];
  return spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'], detached: true });
}

test("the host's death ends its engine, and leaves the outcome unknown", async () => {
  const [store, till] = [freshStore(), new Till()];
  const dying = host(`
    const pay = () => new Promise(() => console.log('paying'));
    await shop(tillWith({ pay }), { store: ${JSON.stringify(store)} }).charge(charge, { runId: 'r' });`);
  await once(dying.stdout, 'data');
  const [engine] = enginesOf(dying.pid);
  assert(isRunning(engine));
  dying.kill('SIGKILL');
  await until(() => !isRunning(engine));
  await using agents = shop(till, { store });
  unknownBecause(await agents.resume('r'));
  assert.deepEqual(till.paid, []);
});

test('a host that hears Ctrl-C can let a side effect end on record', async () => {
  const [store, till] = [freshStore(), new Till()];
  const stopping = host(`
    const pay = (input) => new Promise((done) => {
      process.on('SIGINT', () => (agents.close(), setTimeout(done, 300, input)));
      console.log('paying');
    });
    const agents = shop(tillWith({ pay }), { store: ${JSON.stringify(store)} });
    await agents.charge(charge, { runId: 'r' });`);
  await once(stopping.stdout, 'data');
  process.kill(-Number(stopping.pid), 'SIGINT');
  assert.deepEqual(await once(stopping, 'exit'), [0, null]);
  await using agents = shop(till, { store });
  assert.deepEqual([(await agents.resume('r')).answer, till.paid], [charge, []]);
});

test('a script that never closes its client still ends', async () => {
  const script = host(`await shop(tillWith({ dawdle: () => new Promise(() => {}) })).stall();`);
  assert.deepEqual(await once(script, 'exit'), [0, null]);
});

test('an aborted run stops at a safe point', async () => {
  const [controller, store] = [new AbortController(), freshStore()];
  const agents = shop(tillWith({ pay: (input) => (controller.abort(), input) }), { store });
  await assert.rejects(agents.charge(charge, { runId: 'r', signal: controller.signal }), {
    name: 'AbortError',
  });
  await assert.rejects(agents.ask({ signal: controller.signal }), { name: 'AbortError' });
  await agents.close();
  const till = new Till();
  await using next = shop(till, { store });
  assert.deepEqual(
    (await next.runs()).runs.map((run) => run.status),
    ['pending'],
  );
  assert.deepEqual([(await next.resume('r')).answer, till.paid], [charge, []]);
});

test('an engine that dies is an error, and is replaced', async () => {
  const pay = () =>
    new Promise(() => enginesOf(process.pid).forEach((it) => process.kill(it, 'SIGKILL')));
  await using agents = shop(tillWith({ pay }));
  await refused('ERR_IO', 'can be resumed', () => agents.charge(charge, { runId: 'r' }));
  unknownBecause(await agents.resume('r'));
});

test('a missing command is named', async (context) => {
  const command = process.env.ALC_BINARY;
  context.after(() => void (process.env.ALC_BINARY = command));
  process.env.ALC_BINARY = './no-such-alc';
  await using agents = shop();
  await refused('ERR_MISSING_PROGRAM', 'no-such-alc', () => agents.ask());
});
