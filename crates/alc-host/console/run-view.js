// One run, live. The trace is the truth; the run's events say when to fetch it again.

/** @import { Draft, Start, Trace } from './types.js' */
import { Refused, follow, get, messageOf, post, runPath } from './api.js';
import { SETTLING_MILLIS, button, fill, h, reconcile, settle } from './dom.js';
import { duration, statusPill, time } from './format.js';
import { graphCard } from './graph.js';
import { meters } from './meters.js';
import { questionCard } from './questions.js';
import { showDrafts, showTimeline } from './timeline.js';
import { block, inert, show } from './values.js';

/** A call that has begun brings no event, so a running run is also asked this often. */
const TICK_MILLIS = 1000;

/** @param {Trace} trace */
function isOver({ status }) {
  return status === 'success' || status === 'failed';
}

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

/** @param {string} id @param {HTMLElement} problem @param {() => void} cancelled */
function cancelButton(id, problem, cancelled) {
  let [isArmed, armedAt] = [false, 0];
  const arm = (/** @type {boolean} */ armed) => {
    [isArmed, armedAt] = [armed, performance.now()];
    element.textContent = armed ? 'Cancel it for good?' : 'Cancel run';
  };
  const element = button('Cancel run', 'danger', async () => {
    // A double click, or a key that is held down, is one act.
    if (isArmed && performance.now() - armedAt < SETTLING_MILLIS) return arm(true);
    arm(!isArmed);
    if (isArmed) return;
    element.textContent = 'Cancelling…';
    await post(`${runPath(id)}/cancel`, { by: 'the console' }).then(cancelled, (error) => {
      problem.textContent = messageOf(error);
    });
    arm(false);
  });
  element.addEventListener('blur', () => arm(false));
  return element;
}

/**
 * Hears a run's events until it is over, and connects again after a break. A hidden tab lets go,
 * because a browser has only six connections to a server.
 * @param {string} id @param {AbortSignal} signal @param {(name: string, data: unknown) => void} hear
 */
async function listen(id, signal, hear) {
  let [last, isOpen] = ['', true];
  while (isOpen && !signal.aborted) {
    const [before, hiding] = [last, new AbortController()];
    const letGo = () => document.hidden && hiding.abort();
    document.addEventListener('visibilitychange', letGo);
    try {
      if (last && document.hidden) hiding.abort();
      isOpen = await follow(
        id,
        last,
        AbortSignal.any([signal, hiding.signal]),
        (name, data, at) => {
          last = at ?? last;
          hear(name, data);
        },
      );
    } catch (error) {
      if (error instanceof Refused && error.code !== 'ERR_STORE' && error.code) return;
    } finally {
      document.removeEventListener('visibilitychange', letGo);
    }
    if (last === before) await new Promise((resolve) => setTimeout(resolve, TICK_MILLIS));
  }
}

/** @param {HTMLElement} view @param {string} id @param {AbortSignal} signal @param {() => void} changed */
export async function showRun(view, id, signal, changed) {
  /** @type {Trace} */
  let trace = await get(runPath(id), signal);
  /** @type {Map<string, string>} */
  const drafts = new Map();
  const status = h('span', { role: 'status' });
  const problem = h('p', { class: 'problem', role: 'alert' });
  const [elapsed, session, usage] = [h('span', ''), h('span', ''), h('dl', 'card meters')];
  const [outcome, timeline] = [h('div', 'stack outcome'), h('ol', 'timeline')];
  const input = h('section', { class: 'card', hidden: true }, h('h2', '', 'Input'));
  const graph = graphCard(trace.agent_name, signal);
  const cancel = cancelButton(id, problem, refresh);
  const again = `#/new/${encodeURIComponent(trace.agent_name)}?like=${encodeURIComponent(id)}`;
  const actions = h(
    'div',
    'actions',
    cancel,
    h('a', { class: 'button', href: again }, 'Run again'),
  );

  let asked = '';
  function render() {
    const pill = statusPill(trace);
    if (pill.textContent !== status.textContent) {
      fill(status, pill);
      document.title = `${pill.textContent} · ${trace.agent_name} · alc`;
      problem.textContent = '';
      changed();
    }
    elapsed.textContent = duration(trace.duration_ms);
    cancel.hidden = isOver(trace);
    fill(usage, ...meters(trace));
    const hadFocus = outcome.contains(document.activeElement);
    const questions = trace.pending.map((pending) => ({
      signature: pending.id,
      render: () => questionCard(id, pending, refresh),
    }));
    const result = { signature: 'result', render: () => resultCard(trace) };
    reconcile(outcome, isOver(trace) ? [result] : questions);
    const asking = questions.map(({ signature }) => signature).join();
    if (asking !== asked) settle(outcome);
    asked = asking;
    if (hadFocus && !outcome.contains(document.activeElement)) view.focus({ preventScroll: true });
    timeline.classList.toggle('live', trace.status === 'pending');
    showTimeline(timeline, trace);
    showDrafts(timeline, drafts);
    graph.update(trace);
  }

  let [isFetching, isStale] = [false, false];
  async function refresh() {
    isStale = true;
    while (isStale && !isFetching && !signal.aborted) {
      [isFetching, isStale] = [true, false];
      trace = await get(runPath(id), signal).catch(() => trace);
      isFetching = false;
      if (!signal.aborted) render();
    }
  }

  /** @param {string} name @param {unknown} data */
  function hear(name, data) {
    if (name === 'start') {
      const start = /** @type {Start} */ (data);
      input.append(show(start.inputs));
      input.hidden = false;
      session.textContent = start.session_id ? `session ${inert(start.session_id)}` : '';
    } else if (name === 'delta') {
      const { path, offset, text } = /** @type {Draft} */ (data);
      if (!drafts.has(path)) refresh();
      drafts.set(path, (offset ? (drafts.get(path) ?? '…') : '') + text);
      showDrafts(timeline, drafts);
    } else if (!isOver(trace)) {
      const stalled = /** @type {Partial<Trace>} */ (data);
      if (stalled.status === 'pending') problem.textContent = stalled.error?.message ?? '';
      refresh();
    }
  }

  const facts = h('p', 'facts', h('code', '', id), time(trace.started_at), elapsed, session);
  const title = h('div', 'title', h('h1', '', trace.agent_name), status);
  const steps = h('section', 'card', h('h2', '', 'Timeline'), timeline);
  fill(
    view,
    h('header', 'line wrap', h('div', 'heading', title, facts), actions),
    problem,
    usage,
    h('div', 'columns', h('div', 'stack', outcome, steps), h('div', 'stack', input, graph.element)),
  );
  view.scrollTo(0, 0);
  render();
  const tick = () => trace.status === 'pending' && !document.hidden && refresh();
  const ticking = setInterval(tick, TICK_MILLIS);
  signal.addEventListener('abort', () => clearInterval(ticking));
  listen(id, signal, hear);
}
