// A run's turns and events, in the order of the program.

/** @import { Call, Note, Trace, Turn } from './types.js' */
import { h, reconcile } from './dom.js';
import { count, dollars, duration } from './format.js';
import { isRecord, stringify } from './json.js';
import { block, inert, show } from './values.js';

/** What a call with no result is doing, by the run's status. */
const OPEN_CALL = {
  pending: 'running',
  human_required: 'waiting',
  success: 'skipped',
  failed: 'skipped',
};

/** @param {string} path @param {string} scope */
function isUnder(path, scope) {
  return path === scope || path.startsWith(`${scope}/`);
}

/** @param {{path: string}} a @param {{path: string}} b */
function inProgramOrder(a, b) {
  const steps = (/** @type {string} */ path) => path.split('/').map((s) => Number(s.split('#')[1]));
  const [first, second] = [steps(a.path), steps(b.path)];
  const index = first.findIndex((step, at) => step !== second[at]);
  return index < 0 || index >= second.length
    ? first.length - second.length
    : first[index] - second[index];
}

/** @param {Note} note */
function noteView({ kind, value }) {
  if (kind === 'answered' && isRecord(value)) {
    const [how, detail] = isRecord(value.answer) ? Object.entries(value.answer)[0] : [value.answer];
    /** @type {Record<string, string>} */
    const verbs = { approve: 'Approved', edit: 'Edited and approved', reject: 'Rejected' };
    const line = h('strong', '', `${verbs[`${how}`] ?? 'Answered'} by ${inert(`${value.by}`)}`);
    return h('div', 'note', line, how !== 'edit' && Boolean(detail) && show(detail));
  }
  const name = inert(kind.replaceAll('_', ' '));
  return h('details', 'note', h('summary', '', name), show(value));
}

/** @param {Call} call @param {string} state What it is doing, if it has no result. */
function callView(call, state) {
  const result = call.observation;
  const tag =
    result === null ? state : `${call.is_error ? 'failed · ' : ''}${duration(call.duration_ms)}`;
  return h(
    'div',
    `call${call.is_error ? ' error' : ''}`,
    h('div', 'line', h('code', 'clip', inert(call.action)), h('span', 'meta', tag)),
    show(call.action_input),
    result !== null && block(inert(result) || 'No output', 'code output'),
  );
}

/** @param {Turn} turn @param {Note[]} notes @param {string} state @param {boolean} isResult */
function turnView(turn, notes, state, isResult) {
  const { usage, calls } = turn;
  const isOpen = calls.some((call) => call.observation === null);
  const hasReply =
    Boolean(turn.thought || calls.length || turn.observation) || turn.answer !== null;
  const cached = usage.cached_tokens ? ` (${count(usage.cached_tokens)} cached)` : '';
  const facts = [
    `${count(usage.input_tokens)} in${cached}`,
    `${count(usage.output_tokens)} out`,
    Number(usage.usd) ? dollars(usage.usd) : '',
    duration(turn.duration_ms),
  ];
  const title = h('span', 'clip', h('strong', '', turn.agent ?? 'Workflow'), ' ');
  title.append(h('span', 'muted', turn.model ?? ''));
  const meta = turn.agent && hasReply && h('span', 'meta', facts.filter(Boolean).join(' · '));
  const answer = isResult ? h('p', 'muted', 'Gave the answer.') : show(turn.answer);
  return h(
    'li',
    `turn ${isOpen || !hasReply ? state : 'ended'}`,
    h('div', 'line wrap', title, meta),
    !hasReply && h('div', { class: 'text draft', 'data-path': turn.path }),
    turn.thought && block(inert(turn.thought), ''),
    ...calls.map((call) => callView(call, state)),
    !calls.length && turn.observation && h('p', 'problem', `Sent back: ${inert(turn.observation)}`),
    turn.answer !== null && answer,
    ...notes.map(noteView),
  );
}

/** @param {HTMLElement} list @param {Trace} trace */
export function showTimeline(list, trace) {
  const state = OPEN_CALL[trace.status];
  const notes = trace.events.filter((note) => note.kind !== 'human_required');
  const turnOf = (/** @type {Note} */ note) =>
    trace.turns.findLast((turn) => isUnder(note.path, turn.path));
  const byTurn = Map.groupBy(notes, turnOf);
  const turns = trace.turns.map((turn) => {
    const own = byTurn.get(turn) ?? [];
    const isResult =
      turn === trace.turns.at(-1) && stringify(turn.answer) === stringify(trace.final_answer);
    const signature = stringify([{ ...turn, index: 0 }, own, state, isResult]);
    return { path: turn.path, signature, render: () => turnView(turn, own, state, isResult) };
  });
  const loose = (byTurn.get(undefined) ?? []).map((note, index) => ({
    path: note.path,
    signature: stringify([note, index]),
    render: () => h('li', 'turn ended', noteView(note)),
  }));
  reconcile(list, [...turns, ...loose].sort(inProgramOrder));
}

/**
 * @param {HTMLElement} list @param {Map<string, string>} drafts By the turn's address.
 */
export function showDrafts(list, drafts) {
  for (const element of list.querySelectorAll('.draft')) {
    element.textContent = inert(drafts.get(element.getAttribute('data-path') ?? '') ?? '');
  }
}
