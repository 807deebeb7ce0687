// Asks for a token, and keeps it for as long as the tab is open.

import { button, h } from './dom.js';

const KEY = 'alc-token';

/** @type {Promise<boolean> | undefined} */
let asking;

/** Takes the token from the link that the server printed, and out of the tab's history. */
export function takeLinkedToken() {
  const linked = /^#token=([!-~]+)$/.exec(location.hash);
  if (!linked) return;
  sessionStorage.setItem(KEY, linked[1]);
  history.replaceState(null, '', '#/');
}

export function token() {
  return sessionStorage.getItem(KEY) ?? '';
}

/** @param {boolean} toApprove @returns {Promise<boolean>} Whether a token was given. */
export function signIn(toApprove) {
  asking ??= new Promise((resolve) => {
    const first = token() ? 'The server does not know that token.' : 'This server needs a token.';
    const why = toApprove ? 'This needs the operator’s token.' : first;
    const input = h('input', { type: 'password', required: true, pattern: '\\s*[!-~]+\\s*' });
    const form = h(
      'form',
      { method: 'dialog', class: 'stack' },
      h('h2', { id: 'sign-in' }, 'Sign in'),
      h('p', 'muted', why),
      h('label', 'field', h('span', 'label', 'Token'), input),
      h(
        'div',
        'actions',
        h('button', 'button primary', 'Sign in'),
        toApprove && button('Not now', '', () => dialog.close()),
      ),
    );
    /** @type {HTMLDialogElement} */
    const dialog = h('dialog', { 'aria-labelledby': 'sign-in' }, form);
    form.addEventListener('submit', (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, input.value.trim());
      dialog.close('given');
    });
    dialog.addEventListener('close', () => {
      dialog.remove();
      asking = undefined;
      resolve(dialog.returnValue === 'given');
    });
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
