// A question and its answer in words, for the card that asks it and for the timeline.

/** @import { Amount, Budget, Question } from './types.js' */
import { h } from './dom.js';
import { BILLION, count, dollars } from './format.js';
import { isRecord, stringify } from './json.js';
import { block, inert, show } from './values.js';

/** @param {Question} question @returns {(string | Node)[]} */
export function titleOf(question) {
  switch (question.kind) {
    case 'approval':
      return ['Allow the call of ', h('code', '', inert(question.tool)), '?'];
    case 'budget':
      return ['The next model call does not fit the budget'];
    case 'secret':
      return ['The call of ', h('code', '', inert(question.tool)), ' needs its secrets again'];
    case 'stuck':
      return [`${question.agent} is out of retries`];
    case 'outcome':
      return ['Did the call of ', h('code', '', inert(question.tool)), ' happen?'];
    default:
      return ['The run asks'];
  }
}

/**
 * What a budget can limit. `of` reads it from an amount, and `unit` of those make one of what a
 * person types.
 * @type {{name: keyof Budget, label: string, unit: number, of: (amount: Amount) => number,
 *   write: (figure: number) => string}[]}
 */
const MEASURES = [
  {
    name: 'usd',
    label: 'Cost',
    unit: BILLION,
    of: (amount) => Number(amount.usd),
    write: (figure) => dollars(figure / BILLION),
  },
  {
    name: 'tokens',
    label: 'Tokens',
    unit: 1,
    of: (amount) => Number(amount.input_tokens) + Number(amount.output_tokens),
    write: count,
  },
  { name: 'calls', label: 'Model calls', unit: 1, of: (amount) => amount.calls, write: count },
];

/** Those that it sets, each with its `limit`. @param {Budget} budget */
export function limitsOf(budget) {
  const set = MEASURES.filter(({ name }) => (budget[name] ?? null) !== null);
  return set.map((measure) => ({ ...measure, limit: Number(budget[measure.name]) }));
}

/** @param {unknown} value */
function valueView(value) {
  return show(typeof value === 'boolean' ? (value ? 'Yes' : 'No') : value);
}

/** @param {Question | undefined} question @param {unknown} edited */
function changesView(question, edited) {
  if (question?.kind !== 'approval' || !isRecord(edited)) return show(edited);
  const names = Object.keys(edited).filter(
    (name) => stringify(edited[name]) !== stringify(question.args[name]),
  );
  const of = (/** @type {Record<string, unknown>} */ args) =>
    show(Object.fromEntries(names.map((name) => [name, args[name] ?? null])));
  return h(
    'div',
    'change',
    h('span', '', 'From'),
    of(question.args),
    h('span', '', 'To'),
    of(edited),
  );
}

/** @param {Question | undefined} question @param {unknown} answer @returns {[string, Node?]} */
function answerOf(question, answer) {
  const [how, detail] = isRecord(answer) ? Object.entries(answer)[0] : [answer];
  const any = detail === null || detail === undefined || detail === '' ? undefined : show(detail);
  switch (how) {
    case 'approve':
      return [!question || question.kind === 'approval' ? 'Approved' : 'Let go on'];
    case 'edit':
      return ['Edited and approved', changesView(question, detail)];
    case 'reject':
      return question?.kind === 'outcome'
        ? ['Answered', show('It did not: skip it')]
        : ['Rejected', any];
    case 'grant': {
      const limits = limitsOf(/** @type {Budget} */ (detail));
      const rows = limits.map(({ label, write, limit }) => [label, write(limit)]);
      return ['Raised', show(Object.fromEntries(rows))];
    }
    case 'happened':
      return ['Answered', h('div', '', show('It happened'), any)];
    case 'run_again':
      return ['Answered', show('It did not: run it again')];
    default:
      return ['Answered', valueView(detail)];
  }
}

/** @param {Question | undefined} question @param {{answer: unknown, by: string}} [given] */
export function exchangeView(question, given) {
  const [verb, detail] = given ? answerOf(question, given.answer) : [];
  return h(
    'div',
    'note asked',
    question?.kind === 'input'
      ? block(inert(question.question), '')
      : question && h('p', '', ...titleOf(question)),
    h('strong', '', given ? `${verb} by ${inert(given.by)}` : 'Not answered'),
    detail,
  );
}
