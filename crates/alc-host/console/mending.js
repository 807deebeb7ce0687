// What an operator can do with one run that failed, or that has an older program than the server.

/** @import { Bound, Trace } from './types.js' */
import { Refused, get, post, runPath } from './api.js';
import { fill, h, settle } from './dom.js';
import { counted, dollars } from './format.js';
import { onSubmit } from './forms.js';
import { filterFields } from './lookup.js';
import { block, inert } from './values.js';

export const MODEL = { name: 'model', label: 'Another model', example: 'provider/name' };

/** @param {Bound} bound */
export function boundText({ usd, model_calls }) {
  return `${dollars(usd)}, ${counted(model_calls, 'model call')}`;
}

/** @param {string} id @param {() => void} done */
export function retryCard(id, done) {
  const { element, read } = filterFields([MODEL]);
  element.append(h('div', 'actions', h('button', 'button primary', 'Retry')));
  const about = 'It goes on from the step that failed. Nothing before that step runs again.';
  const form = h('form', 'card stack', h('p', 'muted', about), element);
  onSubmit(form, () => post(`${runPath(id)}/retry`, read()).then(done));
  return form;
}

/**
 * It is empty while the run has the server's program.
 * @param {string} id @param {AbortSignal} signal @param {() => void} done
 */
export function migrationCard(id, signal, done) {
  const element = h('div', 'stack');
  let askedAt = '';

  /** @param {{kept: number, set_aside: number, asked_again: number, bound: Bound}} plan */
  function offer({ kept, set_aside, asked_again, bound }) {
    const effects = [
      `Of its replies and results, a move keeps ${kept} and sets ${set_aside} aside.`,
      asked_again > 0 && `It asks ${counted(asked_again, 'question')} again.`,
      `The run’s bound becomes ${boundText(bound)}.`,
    ];
    const actions = h('div', 'actions', h('button', 'button', 'Move it to that program'));
    const form = h('form', 'stack', h('p', 'muted', effects.filter(Boolean).join(' ')), actions);
    onSubmit(form, () => post(`${runPath(id)}/migrate`, { by: 'the console' }).then(done));
    settle(form);
    return form;
  }

  /** @param {Trace} trace */
  async function update({ status, error, duration_ms }) {
    const canMove = status === 'human_required' || (error && error.code !== 'ERR_CANCELLED');
    const standing = canMove ? `${status} ${duration_ms}` : '';
    if (standing === askedAt) return;
    askedAt = standing;
    fill(element);
    if (!standing) return;
    const body = await get(`${runPath(id)}/migration`, signal).then(
      (plan) => plan.is_needed && offer(plan),
      (why) =>
        why instanceof Refused &&
        why.code === 'ERR_NOT_MIGRATABLE' &&
        h(
          'div',
          'stack',
          h('p', 'muted', 'The run cannot move to it:'),
          block(inert(why.message), 'code'),
        ),
    );
    const heading = h('h2', '', 'The server has another program than this run');
    if (body && standing === askedAt) fill(element, h('section', 'card migration', heading, body));
  }
  return { element, update };
}
