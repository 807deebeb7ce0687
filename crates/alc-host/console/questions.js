// What a paused run asks of a person.

/** @import { Pending } from './types.js' */
import { isOperator, post, runPath } from './api.js';
import { limitsOf, titleOf } from './asking.js';
import { button, h, settle } from './dom.js';
import { time } from './format.js';
import { field, fields, focusFirst, onSubmit } from './forms.js';
import { isRecord, keepsDigits, stringify } from './json.js';
import { schemaOf } from './schemas.js';
import { becomeOperator } from './sign-in.js';
import { table } from './tables.js';
import { block, inert, show } from './values.js';

/**
 * `yes` is each way to agree: its button, and what it sends.
 * @typedef {{body: HTMLElement[], yes: [string, () => object][], more?: HTMLElement,
 *   no?: string}} Choices
 */

/** @param {Extract<Pending, {kind: 'approval'}>} pending @returns {Choices} */
function approval({ args, input, within, broken = [] }) {
  const shown = show(args, true);
  const afresh = () => fields('Arguments', schemaOf(input), 'args', args);
  let editor = afresh();
  const edit = button('Edit', '', () => {
    const isEditing = editor.element.isConnected;
    if (!isEditing) editor = afresh();
    (isEditing ? editor.element : shown).replaceWith(isEditing ? shown : editor.element);
    edit.textContent = isEditing ? 'Edit' : 'Discard edits';
    focusFirst(editor.element);
    if (edit.form) settle(edit.form);
  });
  const changes = () => {
    const edited = editor.element.isConnected ? editor.read() : args;
    if (!isRecord(edited)) return { args: edited };
    const differs = (/** @type {[string, unknown]} */ [name, value]) =>
      stringify(value) !== stringify(args[name] ?? null);
    const changed = Object.entries(edited).filter(differs);
    return changed.length ? { args: Object.fromEntries(changed) } : {};
  };
  const caveat = ' makes this call. Its own checks have run, and will not see an edit.';
  const notes = within ? [h('p', 'muted', h('code', '', inert(within)), caveat)] : [];
  for (const { rule, why } of broken) {
    const named = h('code', '', inert(rule));
    notes.push(h('p', 'problem', 'The rule ', named, ' does not hold: ', inert(why)));
  }
  if (!keepsDigits) notes.push(h('p', 'problem', 'This browser may show long numbers rounded.'));
  return {
    body: [shown, ...notes],
    yes: [['Approve', changes]],
    more: isOperator() ? edit : undefined,
  };
}

/** @param {Extract<Pending, {kind: 'budget'}>} pending @returns {Choices} */
function budget({ limit: budgeted, spent, needed }) {
  const limits = limitsOf(budgeted);
  const rows = limits.map(({ label, write, of, limit }) => [
    label,
    ...[limit, of(spent), of(needed)].map((figure) => write(figure)),
  ]);
  const schemas = limits.map(({ name }) => {
    const type = name === 'usd' ? 'number' : 'integer';
    return [name, { type, description: 'The new limit, in all.' }];
  });
  const offers = limits.map(({ name, unit, of, limit }) => {
    // In dollars, it is rounded up as they are shown.
    const [least, step] = [of(spent) + of(needed), Math.ceil(unit / 1e4)];
    const offer = least > limit ? Math.max(2 * limit, Math.ceil(least / step) * step) : limit;
    return [name, offer / unit];
  });
  const schema = { properties: Object.fromEntries(schemas) };
  const form = fields('Budget', schema, 'budget', Object.fromEntries(offers));
  return {
    body: [table(['', 'Limit', 'Spent', 'The call may need'], rows), form.element],
    yes: [['Raise the budget', () => ({ budget: form.read() })]],
  };
}

/** @param {Pending} pending @returns {Choices} */
function choicesFor(pending) {
  switch (pending.kind) {
    case 'approval':
      return approval(pending);
    case 'budget':
      return budget(pending);
    case 'input': {
      const form = fields('Answer', schemaOf(pending.output), 'answer');
      const body = [block(inert(pending.question), '', true), form.element];
      return { body, yes: [['Send answer', () => ({ answer: form.read() })]] };
    }
    case 'secret': {
      const secrets = pending.deps.map((name) => [name, { type: 'string', format: 'password' }]);
      const form = fields('Secrets', { properties: Object.fromEntries(secrets) }, 'deps');
      return { body: [form.element], yes: [['Let it go on', () => ({ deps: form.read() })]] };
    }
    case 'stuck': {
      const advice = field('Advice', { type: ['string', 'null'] }, 'answer');
      return {
        body: [block(inert(pending.failure.message), 'code'), advice.element],
        yes: [['Let it go on', () => ({ answer: advice.read() })]],
      };
    }
    case 'outcome': {
      const description = pending.needs_result ? 'If it happened, the run needs this.' : '';
      const schema = { anyOf: [schemaOf(pending.output), { type: 'null' }], description };
      const result = field('What it gave', schema, 'result');
      const key = h('p', '', 'Its idempotency key was ', h('code', 'key', inert(pending.key)), '.');
      return {
        body: [
          h('p', 'muted', inert(pending.reason)),
          show(pending.args, true),
          key,
          result.element,
        ],
        yes: [
          ['It happened', () => ({ outcome: 'happened', result: result.read() })],
          ['It did not: run it again', () => ({ outcome: 'run_again' })],
        ],
        no: 'It did not: skip it',
      };
    }
  }
}

/** A client is not shown the whole of a question, so it is not offered an answer. */
function signInCard() {
  const actions = h('div', 'actions', button('Sign in to answer', 'primary', becomeOperator));
  return h(
    'section',
    'card question stack',
    h('h2', '', 'The run waits for its operator'),
    actions,
  );
}

/** @param {string} run @param {Pending} pending @param {() => void} answered */
export function questionCard(run, pending, answered) {
  if (!isOperator() && pending.by !== 'user') return signInCard();
  const { body, yes, more, no = 'Reject' } = choicesFor(pending);
  /** @param {string} verb @param {object} answer */
  const send = (verb, answer) =>
    post(`${runPath(run)}/${verb}`, { id: pending.id, by: 'the console', ...answer }).then(
      answered,
    );

  /** @param {boolean} isRejecting */
  const turnTo = (isRejecting) => {
    [rejecting.hidden, choices.hidden] = [!isRejecting, isRejecting];
    if (isRejecting) focusFirst(rejecting);
    else reject.focus();
    settle(isRejecting ? rejecting : agreeing);
  };
  const reject = button(`${no}…`, 'danger', () => turnTo(true));
  const agree = yes.map(([label], index) =>
    h('button', { class: index ? 'button' : 'button primary', value: `${index}` }, label),
  );
  const choices = h('div', 'actions', ...agree, more, reject);
  const agreeing = h('form', 'stack', ...body, choices);
  onSubmit(agreeing, (index) => send('approve', yes[Number(index)][1]()));

  const reason = field(
    'Reason',
    { type: ['string', 'null'], description: 'The model sees it.' },
    'reason',
  );
  const back = button('Back', '', () => turnTo(false));
  const actions = h('div', 'actions', h('button', 'button danger', no), back);
  const rejecting = h('form', { class: 'stack', hidden: true }, reason.element, actions);
  onSubmit(rejecting, () => send('reject', { reason: reason.read() }));

  const lapses = pending.deadline ? h('span', 'meta', 'Until ', time(pending.deadline)) : null;
  const whose = isOperator() && pending.by === 'user' && h('span', 'tag', 'for its user');
  const heading = h('div', 'line wrap', h('h2', '', ...titleOf(pending)), whose, lapses);
  return h('section', 'card question stack', heading, agreeing, rejecting);
}
