// Starting, answering and following runs, here and on a server.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';

import * as alc from 'alc';

import { Shop } from './shop.js';
import {
  charge,
  freshStore,
  here,
  order,
  refused,
  script,
  shop,
  Till,
  tillWith,
  withDeps,
} from './till.js';

function hereAndRemotely(
  name: string,
  body: (agents: Shop, till: Till, store: string) => Promise<void>,
): void {
  for (const place of ['here', 'remotely']) {
    test(`${name}, ${place}`, async () => {
      const [till, store] = [new Till(), freshStore()];
      await using local = shop(till, { script, store });
      if (place === 'here') return await body(local, till, store);
      const server = await local.serve({ port: 0 });
      await using remote = Shop.remote(server.url, server.token ?? undefined);
      await body(remote, till, store);
      await server.stop();
    });
  }
}

async function stored(events: AsyncIterable<alc.Event>): Promise<string[]> {
  const kinds = [];
  for await (const event of events) if (event.id) kinds.push(event.kind);
  return kinds;
}

hereAndRemotely('a session is listed, shown and deleted', async (agents) => {
  await (await agents.clerk(order, { ...withDeps, session: 'a/b' })).approve();
  assert.equal((await agents.sessions()).sessions[0]?.session_id, 'a/b');
  assert.equal((await agents.getSession('a/b')).exchanges[0]?.calls.at(-1)?.tool, 'pay');
  await agents.deleteSession('a/b');
  await refused('ERR_UNKNOWN_SESSION', 'a/b', () => agents.getSession('a/b'));
  const history = [{ role: 'user' }] as const;
  await refused('ERR_INVALID_INPUT', 'history', () =>
    agents.clerk(order, { ...withDeps, history }),
  );
});

hereAndRemotely('a call waits for its approval', async (agents, till) => {
  const run = await agents.clerk(order, { ...withDeps, session: 'ann' });
  assert(run.pending[0]?.kind === 'approval');
  assert.deepEqual([run.pending[0].args.amount, till.paid], ['90.10', []]);
  await refused('ERR_PAUSED', run.id, () => run.answer);
  assert.equal((await (await agents.get(run.id)).approve()).answer, 'Refunded.');
  assert.deepEqual([till.paid, till.calls[0]?.deps], [['90.10'], withDeps.deps]);
  await refused('ERR_NOT_PENDING', '', () => run.approve());
});

hereAndRemotely('a call can be edited or rejected', async (agents, till) => {
  const [first, second] = [
    await agents.clerk(order, withDeps),
    await agents.clerk(order, withDeps),
  ];
  await first.approve(first.pending[0], { args: { amount: '0.10' } });
  const rejected = await second.reject(second.pending[0], { reason: 'no photo' });
  assert.match(rejected.trace.turns[0]?.calls[0]?.observation ?? '', /no photo/);
  assert.deepEqual(till.paid, ['0.10']);
});

hereAndRemotely("a person's answer has its type", async (agents) => {
  const run = await agents.ask();
  await refused('ERR_INVALID_INPUT', 'cannot hold', () =>
    run.approve(undefined, { answer: 2 ** 53 }),
  );
  assert.equal((await run.approve(undefined, { answer: 3 })).answer, 3);
});

hereAndRemotely('a run can be followed from its start', async (agents) => {
  const run = await agents.clerk(order, { ...withDeps, wait: false });
  const first = await stored(run.events());
  assert.deepEqual([first[0], first.at(-1)], ['start', 'human_required']);
  const approved = await (await run.wait()).approve(undefined, { wait: false });
  assert.equal((await stored(approved.events({ after: first.length }))).at(-1), 'done');
  assert.equal((await approved.wait()).answer, 'Refunded.');
});

hereAndRemotely('a failed run goes on from the step that failed', async (agents, till, store) => {
  const look = ({ what }: { what: string }) => {
    if (what === 'after') throw new alc.ToolError('the shelf is locked');
    return '';
  };
  await using failing = shop(tillWith({ look }), { store });
  const run = await failing.charge(charge);
  await refused('ERR_TOOL_FAILED', 'the shelf is locked', () => run.answer);
  assert.deepEqual([(await agents.retry(run.id)).answer, till.paid], [charge, []]);
});

hereAndRemotely('runs are filtered, summed and erased', async (agents) => {
  const run = await agents.ask();
  assert.equal((await agents.runs({ since: '1h', sort: 'cost' })).runs[0]?.run_id, run.id);
  assert.deepEqual((await agents.runs({ deps: { shop: 0 } })).runs, []);
  const [group] = await agents.sums('agent', { since: '1h' });
  assert.deepEqual([group?.key, group?.runs], ['ask', 1]);
  assert.equal((await agents.erase({ user: 'nobody' })).runs, 0);
});

hereAndRemotely('failed runs are retried together', async (agents, till, store) => {
  const look = () => {
    throw new alc.ToolError('the shelf is locked');
  };
  await using failing = shop(tillWith({ look }), { store });
  const { id } = await failing.charge(charge);
  assert.equal((await agents.retryFailed({ dryRun: true }))[0]?.run_id, id);
  assert.equal((await agents.retryFailed({ since: '2h' }))[0]?.status, 'success');
  assert.equal(till.paid.length, 1);
});

hereAndRemotely("runs move to the client's program", async (agents, _, store) => {
  writeFileSync(`${store}.al`, '(define-workflow ask () -> int (ask-human "Hm?" :output int))');
  await using old = await alc.load(`${store}.al`, { store });
  const [first, second] = [await old.run('ask'), await old.run('ask')];
  assert.match(JSON.stringify((await agents.migrate(first.id)).pending), /How many/);
  assert.equal((await agents.migrateAll({ agent: 'ask' }))[0]?.run_id, second.id);
});

hereAndRemotely('a request is shown', async (agents) => {
  const run = await agents.clerk(order, withDeps);
  assert.match((await agents.request(run.id, 0)).body, /A-1/);
});

hereAndRemotely('runs are listed and cancelled', async (agents) => {
  const run = await agents.ask();
  assert.equal((await agents.runs({ status: 'human_required' })).runs[0]?.run_id, run.id);
  assert.equal((await agents.cancel(run.id)).error?.code, 'ERR_CANCELLED');
});

test("a rollback, a batch and an evaluation use the host's tools", async () => {
  const till = new Till();
  await using agents = shop(till, { programDir: here('.') });
  await agents.rollback((await agents.charge(charge)).id);
  assert.deepEqual([till.calls.length, till.paid], [1, []]);
  const tally = await agents.batch(here('rows.jsonl'), here('out.jsonl'), {
    entry: 'peek',
    retryFailed: true,
  });
  assert.equal(tally.succeeded, 3);
  assert.match(readFileSync(here('out.jsonl'), 'utf8'), /saw c/);
  assert.equal((await agents.evaluate()).programs[0]?.passed, 1);
});

test('a source loads with no generated module', async () => {
  const tools = { look: ({ what }: { what: string }) => what + what };
  await using agents = await alc.load(here('shop.al'), { tools, store: 'memory' });
  assert.equal((await agents.run('peek', { what: 'a' })).answer, 'aa');
  await refused('ERR_UNBOUND_TOOL', '`count`', () => agents.run('double', { n: 1 }));
  writeFileSync(here('bad.al'), '(define-agent a (:tools bash))');
  await refused('ERR_UNGUARDED_TOOL_EXECUTION', 'bad.al:1', () => alc.load(here('bad.al')));
});

test('bad options and a closed client are refused', async () => {
  await using agents = shop(new Till(), { modle: 'mock' } as alc.Options);
  await refused('ERR_USAGE', 'modle', () => agents.ready());
  await refused('ERR_USAGE', 'modle', () => agents.ask());
  await agents.close();
  await refused('ERR_USAGE', 'closed', () => agents.ask());
});

test('a module that is newer than the package says so', async () => {
  const text = readFileSync(here('shop.js'), 'utf8');
  writeFileSync(
    here('newer.js'),
    text.replace(/requireApi\(\d+/, `requireApi(${alc.API_VERSION + 1}`),
  );
  await refused('ERR_NEWER_FORMAT', 'upgrade', () => import(here('newer.js')));
});

hereAndRemotely('a run has a user, and memory is listed and deleted', async (agents) => {
  const run = await agents.clerk(order, { ...withDeps, user: 'ann' });
  const [hers, his] = [await agents.runs({ user: 'ann' }), await agents.runs({ user: 'bob' })];
  assert.deepEqual([hers.runs.map((it) => it.run_id), his.runs], [[run.id], []]);
  assert.deepEqual(await agents.memory({ user: 'ann' }), { entries: [], next_cursor: null });
  assert.equal(await agents.deleteMemory({ user: 'ann' }), 0);
  await refused('ERR_INVALID_INPUT', 'what to delete', () => agents.deleteMemory({}));
});
