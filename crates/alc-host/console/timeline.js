// A run's turns and events, in the order of the program. What a worker, a reviewer or a `:body` did
// is nested in the step that called it.

/** @import { Call, Note, Question, Trace, Turn } from './types.js' */
import { inProgramOrder, nameOf, parentOf } from './addresses.js';
import { exchangeView } from './asking.js';
import { h, reconcile } from './dom.js';
import { count, dollars, duration } from './format.js';
import { stringify } from './json.js';
import { block, inert, show } from './values.js';

/**
 * A step is what happened at one address within a turn: a call, or anything else that has notes or
 * turns of its own. An entry is a line of a timeline.
 * @typedef {Note & {question?: Question}} Remark
 * @typedef {{path: string, call?: Call, notes: Remark[], inner: Entry[]}} Step
 * @typedef {{path: string, turn: Turn, steps: Map<string, Step>}} TurnEntry
 * @typedef {TurnEntry | {path: string, note: Remark}} Entry
 */

/** What a call with no result is doing, by the run's status. */
const OPEN_CALL = {
  pending: 'running',
  human_required: 'waiting',
  success: 'skipped',
  failed: 'skipped',
};

/** Each answer with its question. One that still waits has its card instead. @param {Trace} trace @returns {Remark[]} */
function remarksOf({ events, pending }) {
  const at = (/** @type {string} */ wanted) =>
    new Map(events.filter(({ kind }) => kind === wanted).map(({ path, value }) => [path, value]));
  const [questions, answers] = [at('human_required'), at('answered')];
  const waiting = new Set(pending.map(({ path }) => path));
  return events
    .filter(
      ({ kind, path }) => kind !== 'human_required' || !(answers.has(path) || waiting.has(path)),
    )
    .map((note) => ({ ...note, question: /** @type {Question} */ (questions.get(note.path)) }));
}

/** @param {Trace} trace */
function nest(trace) {
  /** @type {Entry[]} */
  const top = [];
  /** @type {Map<string, TurnEntry>} */
  const turns = new Map();
  /** @param {TurnEntry} entry @param {string} path */
  const stepIn = ({ steps }, path) => {
    const step = steps.get(path) ?? { path, notes: [], inner: [] };
    steps.set(path, step);
    return step;
  };
  /** The step of the nearest turn that holds `path`, from `scope` outwards. @param {string} path @param {string} scope */
  const stepAround = (path, scope) => {
    for (let within = path; scope; [within, scope] = [scope, parentOf(scope)]) {
      const entry = turns.get(scope);
      // A workflow's call is a turn by itself.
      if (entry) return stepIn(entry, entry.turn.agent ? within : scope);
    }
  };
  for (const turn of trace.turns) {
    const entry = { path: turn.path, turn, steps: new Map() };
    turn.calls.forEach((call) => (stepIn(entry, call.path).call = call));
    turns.set(turn.path, entry);
  }
  for (const entry of turns.values()) {
    (stepAround(entry.path, parentOf(entry.path))?.inner ?? top).push(entry);
  }
  for (const note of remarksOf(trace)) {
    const step = stepAround(note.path, note.path);
    const isInner = step?.inner.length && parentOf(note.path).length > step.path.length;
    if (step && !isInner) step.notes.push(note);
    else (step?.inner ?? top).push({ path: note.path, note });
  }
  return top;
}

/** @param {Remark} note */
function noteView({ kind, value, question }) {
  if (kind === 'human_required') return exchangeView(question);
  if (kind === 'answered') {
    return exchangeView(question, /** @type {{answer: unknown, by: string}} */ (value));
  }
  const name = inert(kind.replaceAll('_', ' '));
  return h('details', 'note', h('summary', '', name), show(value));
}

/** @param {Call} call @param {string} state What it is doing, if it has no result. */
function tagOf({ observation, refused, is_error, duration_ms }, state) {
  if (observation === null) return state;
  return refused ? 'not run' : `${is_error ? 'failed · ' : ''}${duration(duration_ms)}`;
}

/** @param {Step} step @param {string} state @param {HTMLElement | undefined} nested */
function stepViews({ path, call, notes }, state, nested) {
  if (!call && !nested) return notes.map(noteView);
  const result = call?.observation ?? null;
  const view = h(
    'div',
    `call${call?.is_error ? ' error' : ''}`,
    h(
      'div',
      'line',
      h('code', 'clip', inert(call?.action ?? nameOf(path))),
      call && h('span', 'meta', tagOf(call, state)),
    ),
    call && show(call.action_input),
    ...notes.map(noteView),
    nested,
    result !== null && block(inert(result) || 'No output', 'code output'),
  );
  return [view];
}

/** @param {Turn} turn */
function factsOf({ usage, duration_ms }) {
  const cached = usage.cached_tokens ? ` (${count(usage.cached_tokens)} cached)` : '';
  const facts = [
    `${count(usage.input_tokens)} in${cached}`,
    `${count(usage.output_tokens)} out`,
    Number(usage.usd) ? dollars(usage.usd) : '',
    duration(duration_ms),
  ];
  return facts.filter(Boolean).join(' · ');
}

/** The nested timelines of a turn's element, by their step. @type {WeakMap<Element, Map<string, HTMLElement>>} */
const nestedIn = new WeakMap();

/** @param {TurnEntry} entry @param {string} state @param {boolean} isResult */
function turnView({ turn, steps }, state, isResult) {
  const { calls } = turn;
  const all = [...steps.values()].sort(inProgramOrder);
  const deep = all.filter((step) => step.inner.length > 0);
  const nested = new Map(deep.map(({ path }) => [path, h('ol', 'timeline')]));
  const views = (/** @type {boolean} */ areOfModel) =>
    all
      .filter((step) => (!step.call && nameOf(step.path) === 'model') === areOfModel)
      .flatMap((step) => stepViews(step, state, nested.get(step.path)));
  const isJudged = turn.answer !== null || (!calls.length && Boolean(turn.observation));
  // A reply that only calls a worker shows in the trace as that worker's turns.
  const hasReply =
    Boolean(turn.thought || calls.length) ||
    isJudged ||
    deep.some(({ path }) => nameOf(path) !== 'hook' && nameOf(path) !== 'summary');
  const isOpen =
    !isJudged &&
    (!calls.length ||
      calls.some((call) => call.observation === null) ||
      deep.some((it) => !it.call));
  const title = h('span', 'clip', h('strong', '', turn.agent ?? 'Workflow'), ' ');
  title.append(h('span', 'muted', turn.model ?? ''));
  const request = { type: 'button', class: 'link for-operators', 'data-request': turn.path };
  const meta =
    turn.model && h('span', 'meta', hasReply && factsOf(turn), h('button', request, 'Request'));
  const answer = isResult ? h('p', 'muted', 'Gave the answer.') : show(turn.answer);
  const element = h(
    'li',
    `turn ${isOpen ? state : 'ended'}`,
    h('div', 'line wrap', title, meta),
    ...views(true),
    !hasReply && h('div', { class: 'text draft', 'data-path': turn.path }),
    turn.thought && block(inert(turn.thought), ''),
    ...views(false),
    !calls.length && turn.observation && h('p', 'problem', `Sent back: ${inert(turn.observation)}`),
    turn.answer !== null && answer,
  );
  nestedIn.set(element, nested);
  return element;
}

/** @param {Element} list @param {Entry[]} entries @param {Trace} trace */
function showEntries(list, entries, trace) {
  const state = OPEN_CALL[trace.status];
  const items = entries.sort(inProgramOrder).map((entry, index) => {
    if ('note' in entry) {
      const render = () => h('li', 'turn ended', noteView(entry.note));
      return { signature: stringify([entry.note, index]), render };
    }
    const { turn } = entry;
    const isResult =
      trace.status === 'success' &&
      !list.closest('.turn') &&
      entry === entries.findLast((it) => 'turn' in it) &&
      stringify(turn.answer) === stringify(trace.final_answer);
    const steps = [...entry.steps.values()].map((it) => [it.path, it.notes, it.inner.length > 0]);
    const signature = stringify([{ ...turn, index: 0 }, steps, state, isResult]);
    return { signature, render: () => turnView(entry, state, isResult) };
  });
  reconcile(list, items);
  entries.forEach((entry, index) => {
    for (const [path, nested] of nestedIn.get(list.children[index]) ?? []) {
      if ('steps' in entry) showEntries(nested, entry.steps.get(path)?.inner ?? [], trace);
    }
  });
}

/** @param {HTMLElement} list @param {Trace} trace */
export function showTimeline(list, trace) {
  showEntries(list, nest(trace), trace);
}
