// What a model was sent in one turn.

import { get, messageOf, runPath } from './api.js';
import { button, fill, h } from './dom.js';
import { parse, stringify } from './json.js';
import { block, inert, show } from './values.js';

/** @param {{model: string, url: string | null, headers: unknown, body: string}} request */
function requestViews({ model, url, headers, body }) {
  const text = block(inert(body), 'code output', true);
  const indent = h('input', { type: 'checkbox' });
  indent.addEventListener('change', () => {
    text.textContent = inert(indent.checked ? stringify(parse(body), 2) : body);
  });
  if (url === null) return [show({ model }), text];
  return [show({ model, url, headers }), h('label', '', indent, ' Indent it'), text];
}

/** @param {string} run @param {number} turn @param {AbortSignal} signal */
export async function showRequest(run, turn, signal) {
  const body = h('div', 'stack', h('p', 'muted', 'Writing it again from the journal…'));
  const title = h('h2', { id: 'request' }, `The request of turn ${turn}`);
  const top = h(
    'div',
    'line',
    title,
    button('Close', 'small', () => dialog.close()),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    'dialog',
    { class: 'wide', 'aria-labelledby': 'request' },
    h('div', 'stack', top, body),
  );
  dialog.addEventListener('close', () => dialog.remove());
  signal.addEventListener('abort', () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  try {
    fill(body, ...requestViews(await get(`${runPath(run)}/requests/${turn}`, signal)));
  } catch (error) {
    fill(body, h('p', { class: 'problem', role: 'alert' }, inert(messageOf(error))));
  }
}
