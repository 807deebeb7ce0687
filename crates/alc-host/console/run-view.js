// One run, live. The trace is the truth; the run's events say when to fetch it again.

/** @import { Start, Trace, Visit } from './types.js' */
import { get, isOperator, isUser, now, post, runPath } from './api.js';
import { confirmButton } from './confirming.js';
import { fill, h, reconcile, settle } from './dom.js';
import { Drafts } from './drafts.js';
import { duration, isOver, sessionAddress, statusPill, time } from './format.js';
import { graphCard } from './graph.js';
import { isRecord } from './json.js';
import { coalesced, every, listen } from './listening.js';
import { withQuery } from './lookup.js';
import { migrationCard, retryCard } from './mending.js';
import { meters } from './meters.js';
import { questionCard } from './questions.js';
import { showRequest } from './request.js';
import { showTimeline } from './timeline.js';
import { block, inert, show } from './values.js';

/** A call that has begun brings no event, so a running run is also asked this often. */
const TICK_MILLIS = 1000;
const CLOCK_MILLIS = 100;

/** @param {Trace} trace */
function resultCard({ error, final_answer, unverified }) {
  if (error) {
    const heading = h('h2', '', h('code', '', error.code));
    return h('section', 'card result failed', heading, block(inert(error.message), ''));
  }
  const warning = unverified && h('p', 'problem', 'Unverified: a check did not pass this answer.');
  return h(
    'section',
    'card result success',
    h('h2', '', 'Answer'),
    show(final_answer, true),
    warning,
  );
}

/** @param {Start} start */
function givenCards({ inputs, deps }) {
  const hasDeps = isRecord(deps) && Object.keys(deps).length > 0;
  return [
    h('section', 'card', h('h2', '', 'Input'), show(inputs)),
    hasDeps && h('section', 'card deps', h('h2', '', 'Deps'), show(deps)),
  ];
}

/** @param {Start} start */
function ownerLinks({ user, session_id }) {
  const link = (/** @type {string} */ href, /** @type {string} */ text) =>
    h('a', { class: 'link', href }, inert(text));
  return [
    user && isOperator() && link(withQuery('#/costs', { user }), `user ${user}`),
    session_id && link(sessionAddress(session_id, user), `session ${session_id}`),
  ];
}

/** The trace's own duration ends at the run's last record. @param {Trace} trace */
function elapsedIn(trace) {
  const live = isOver(trace) ? 0 : Math.round(now() - Date.parse(trace.started_at));
  return duration(Math.max(live, trace.duration_ms));
}

/** @param {Visit} visit */
export async function showRun({ view, name: id, signal, changed, again }) {
  /** @type {Trace} */
  let trace = await get(runPath(id), signal);
  const refresh = coalesced(async () => {
    trace = await get(runPath(id), signal).catch(() => trace);
    if (!signal.aborted) render();
  });
  const drafts = new Drafts();
  const status = h('span', { role: 'status' });
  const problem = h('p', { class: 'problem', role: 'alert' });
  const [clock, owner, usage] = [h('span', 'clock'), h('span', 'facts'), h('dl', 'card meters')];
  const [outcome, timeline] = [h('div', 'stack outcome'), h('ol', 'timeline')];
  const [given, migration] = [h('div', 'stack'), migrationCard(id, signal, again)];
  usage.hidden = isUser();
  timeline.addEventListener('click', ({ target }) => {
    const path = target instanceof HTMLElement && target.dataset.request;
    const turn = trace.turns.findIndex((it) => it.path === path);
    if (turn >= 0) showRequest(id, turn, signal);
  });
  const graph = graphCard(trace.agent_name, signal);
  const cancel = confirmButton('Cancel run', 'Cancel it for good?', problem, () =>
    post(`${runPath(id)}/cancel`, { by: 'the console' }).then(refresh),
  );
  const like = `#/new/${encodeURIComponent(trace.agent_name)}?like=${encodeURIComponent(id)}`;
  const actions = h('div', 'actions', cancel, h('a', { class: 'button', href: like }, 'Run again'));

  let asked = '';
  function render() {
    const pill = statusPill(trace);
    if (pill.textContent !== status.textContent) {
      fill(status, pill);
      document.title = `${pill.textContent} · ${trace.agent_name} · alc`;
      problem.textContent = '';
      changed();
    }
    clock.textContent = elapsedIn(trace);
    cancel.hidden = isOver(trace);
    fill(usage, ...meters(trace));
    const hadFocus = outcome.contains(document.activeElement);
    const questions = trace.pending.map((pending) => ({
      signature: pending.id,
      render: () => questionCard(id, pending, refresh),
    }));
    const result = { signature: 'result', render: () => resultCard(trace) };
    const retry = { signature: 'retry', render: () => retryCard(id, again) };
    const ending = trace.retryable && isOperator() ? [result, retry] : [result];
    reconcile(outcome, isOver(trace) ? ending : questions);
    if (isOperator()) migration.update(trace);
    const asking = questions.map(({ signature }) => signature).join();
    if (asking !== asked) settle(outcome);
    asked = asking;
    if (hadFocus && !outcome.contains(document.activeElement)) view.focus({ preventScroll: true });
    timeline.classList.toggle('live', trace.status === 'pending');
    showTimeline(timeline, trace);
    drafts.showIn(timeline);
    graph.update(trace);
  }

  /** @param {string} name @param {unknown} data */
  function hear(name, data) {
    if (name === 'start') {
      const start = /** @type {Start} */ (data);
      fill(given, ...givenCards(start));
      fill(owner, ...ownerLinks(start));
    } else if (name === 'delta' || name === 'partial') {
      if (drafts.hear(name, data)) refresh();
      drafts.showIn(timeline);
    } else if (!isOver(trace)) {
      const stalled = /** @type {Partial<Trace>} */ (data);
      if (stalled.status === 'pending') problem.textContent = stalled.error?.message ?? '';
      refresh();
    }
  }

  const facts = h('p', 'facts', h('code', '', id), time(trace.started_at), clock, owner);
  const title = h('div', 'title', h('h1', '', trace.agent_name), status);
  const steps = h('section', 'card', h('h2', '', 'Timeline'), timeline);
  fill(
    view,
    h('header', 'line wrap', h('div', 'heading', title, facts), actions),
    problem,
    usage,
    h(
      'div',
      'columns',
      h('div', 'stack', outcome, migration.element, steps),
      h('div', 'stack', given, graph.element),
    ),
  );
  view.scrollTo(0, 0);
  render();
  every(TICK_MILLIS, signal, () => trace.status === 'pending' && refresh());
  every(CLOCK_MILLIS, signal, () => {
    const elapsed = elapsedIn(trace);
    if (elapsed !== clock.textContent) clock.textContent = elapsed;
  });
  listen(id, signal, hear);
}
