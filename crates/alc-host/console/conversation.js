// One session, as a conversation: what was said, what the tools did, and what waits.

/** @import { Agent, Round, Session, Start, Trace, Visit } from './types.js' */
import { Refused, get, isUser, remove, runPath } from './api.js';
import { confirmButton } from './confirming.js';
import { fill, h, reconcile, settle } from './dom.js';
import { Drafts } from './drafts.js';
import { runLink, sessionAddress, statusPill, time } from './format.js';
import { onSubmit } from './forms.js';
import { stringify } from './json.js';
import { coalesced, every, listen } from './listening.js';
import { withQuery } from './lookup.js';
import { questionCard } from './questions.js';
import { inputFields, startOf, starter } from './start-view.js';
import { block, inert, show } from './values.js';

const POLL_MILLIS = 2000;

/** @param {Round['calls'][number]} call */
function callView({ tool, args, result, is_error }) {
  const tag = result === null ? 'not finished' : is_error && 'failed';
  return h(
    'details',
    `call${is_error ? ' error' : ''}`,
    h('summary', '', h('code', '', inert(tool)), ' ', tag && h('span', 'meta', tag)),
    args !== null && show(args),
    result && block(inert(result), 'code output'),
  );
}

/** @param {Round} round */
function roundView({ run_id, updated_at, message, calls, answer, status, error }) {
  const ending =
    status !== 'success' && statusPill({ status, error: error ? { code: error } : null });
  return h(
    'li',
    'round',
    block(inert(message), 'bubble theirs'),
    ...calls.map(callView),
    answer && block(inert(answer), 'bubble'),
    h(
      'p',
      'facts',
      ending,
      error,
      updated_at && time(updated_at),
      run_id && runLink(run_id, 'Open the run'),
    ),
  );
}

/**
 * The run that is at work, with its reply so far.
 * @param {string} id @param {boolean} isShown It has paused before, so its message is on the page.
 * @param {AbortSignal} signal @param {() => void} moved
 */
function liveView(id, isShown, signal, moved) {
  const [drafts, draft] = [new Drafts(), h('div', 'text bubble draft')];
  const element = h('li', 'round live', draft, h('p', 'facts', runLink(id, 'Open the run')));
  listen(id, signal, (name, data) => {
    if (name === 'start') {
      const { inputs } = /** @type {Start} */ (data);
      if (!isShown) element.prepend(h('div', 'bubble theirs', show(inputs)));
    } else if (name === 'delta' || name === 'partial') {
      drafts.hear(name, data);
      draft.dataset.path = /** @type {{path: string}} */ (data).path;
      drafts.showIn(element);
    } else if (name !== 'turn') {
      moved();
    }
  });
  return element;
}

/**
 * The next message goes to the agent of the last one, with its deps.
 * @param {Session} session @param {URLSearchParams} options @param {AbortSignal} signal
 * @param {() => void} sent
 */
async function composer({ session_id, exchanges }, options, signal, sent) {
  /** @type {{agents: Agent[]}} */
  const { agents } = await get('v1/agents', signal);
  const run = exchanges.at(-1)?.run_id;
  const last = run ? await startOf(run, signal).catch(() => undefined) : undefined;
  const able = agents.filter((it) => it.takes_sessions);
  const wanted = options.get('agent') ?? last?.agent_name ?? 'main';
  const agent = able.find((it) => it.name === wanted) ?? able[0];
  if (!agent) return h('p', 'muted', 'No agent of this server takes a session.');
  const tabs = able.map(({ name }) => {
    const href = withQuery(sessionAddress(session_id, null), { agent: name });
    return h('a', { href, 'aria-current': name === agent.name && 'page' }, name);
  });
  let given = inputFields(agent, { deps: last?.deps }, 'Message');
  const form = h(
    'form',
    'card stack',
    able.length > 1 && h('nav', { class: 'tabs', 'aria-label': 'Agents' }, ...tabs),
    given.element,
    h('div', 'actions', h('button', 'button primary', 'Send')),
  );
  const start = starter(agent.name);
  onSubmit(form, async () => {
    const body = given.read();
    await start({ ...body, session_id });
    const fresh = inputFields(agent, { deps: body.deps }, 'Message');
    given.element.replaceWith((given = fresh).element);
    fresh.element.querySelector('textarea')?.focus();
    sent();
  });
  return form;
}

/** @param {Visit} visit */
export async function showConversation({ view, name: id, options, signal, changed }) {
  const user = options.get('user');
  const path = withQuery(`v1/sessions/${encodeURIComponent(id)}`, { user });
  /** @returns {Promise<Session>} */
  const load = () =>
    get(path, signal).catch((error) => {
      if (!(error instanceof Refused && error.code === 'ERR_UNKNOWN_SESSION')) throw error;
      return { session_id: id, active_run: null, waiting_runs: [], summary: null, exchanges: [] };
    });
  const [rounds, questions] = [h('ol', 'rounds'), h('div', 'stack')];
  const problem = h('p', { class: 'problem', role: 'alert' });
  const forget = confirmButton('Delete session', 'Delete it for good?', problem, async () => {
    await remove(path);
    location.assign(withQuery('#/sessions', { user }));
  });
  let [following, asked, isEmpty] = [new AbortController(), '', true];

  /** @param {Session} session */
  async function render({ active_run, waiting_runs, summary, exchanges }) {
    /** @type {Trace[]} */
    const waiting = await Promise.all(waiting_runs.map((run) => get(runPath(run), signal)));
    const running = active_run && !waiting_runs.includes(active_run) ? active_run : null;
    const items = exchanges.map((round, index) => ({
      signature: stringify([index, round]),
      render: () => roundView(round),
    }));
    if (summary) {
      const earlier = () => h('li', 'round muted', 'Earlier: ', block(inert(summary), ''));
      items.unshift({ signature: 'summary', render: earlier });
    }
    if (running) {
      const live = () => {
        following.abort();
        following = new AbortController();
        const until = AbortSignal.any([signal, following.signal]);
        return liveView(
          running,
          exchanges.some((it) => it.run_id === running),
          until,
          refresh,
        );
      };
      items.push({ signature: `live ${running}`, render: live });
    } else {
      following.abort();
    }
    const isAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
    reconcile(rounds, items);
    const cards = waiting.flatMap(({ run_id, pending }) =>
      pending.map((it) => ({
        signature: `${run_id} ${it.id}`,
        render: () => questionCard(run_id, it, moved),
      })),
    );
    reconcile(questions, cards);
    // A card moves when anything is added above it.
    const asking = [...items, ...cards].map(({ signature }) => signature).join();
    if (asking !== asked) settle(questions);
    if (asking !== asked && isAtEnd) view.scrollTo(0, view.scrollHeight);
    [asked, isEmpty, forget.hidden] = [asking, items.length === 0, items.length === 0];
  }
  const refresh = coalesced(() =>
    load()
      .then(render)
      .catch(() => undefined),
  );
  function moved() {
    refresh();
    changed();
  }

  const session = await load();
  // The operator reads a user's conversation, and does not write in their name.
  const form = (!user || isUser()) && (await composer(session, options, signal, moved));
  await render(session);
  signal.throwIfAborted();
  document.title = `${inert(id)} · alc`;
  const facts = h('p', 'facts', user ? `A session of ${inert(user)}` : 'A session');
  const heading = h('div', 'heading', h('h1', '', inert(id)), facts);
  const talk = h('div', 'stack conversation', rounds, questions, form);
  fill(view, h('header', 'line wrap', heading, forget), problem, talk);
  view.scrollTo(0, view.scrollHeight);
  every(POLL_MILLIS, signal, () => isEmpty || refresh());
}
