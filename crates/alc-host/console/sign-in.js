// Asks for a token, and keeps it for as long as the tab is open. A token that the server does not
// take never replaces the one that is kept.

import { button, byId, h } from './dom.js';

const KEY = 'alc-token';

/** @type {Promise<boolean> | undefined} */
let asking;

export function token() {
  return sessionStorage.getItem(KEY) ?? '';
}

function showAccount() {
  byId('account').textContent = token() ? 'Sign out' : 'Sign in';
}

/** @param {string} given @param {boolean} forOperator @returns {Promise<string>} Why it is not kept. */
async function tryToken(given, forOperator) {
  const headers = { authorization: `Bearer ${given}` };
  const response = await fetch('v1/agents', { headers }).catch(() => undefined);
  if (!response || response.status >= 500) return 'The server is out of reach.';
  if (!response.ok) return 'The server does not know that token.';
  if (forOperator && response.headers.get('alc-view') !== 'operator') {
    return 'That is not an operator’s token.';
  }
  sessionStorage.setItem(KEY, given);
  showAccount();
  return '';
}

/** Takes the token from the link that the server printed, and out of the tab's history. */
export async function takeLinkedToken() {
  const linked = /^#token=([!-~]+)$/.exec(location.hash);
  if (!linked) return;
  await tryToken(linked[1], Boolean(token()));
  history.replaceState(null, '', '#/');
}

/** @param {boolean} forOperator @returns {Promise<boolean>} Whether a token was taken. */
export function signIn(forOperator) {
  asking ??= new Promise((resolve) => {
    const first = token() ? 'The server no longer takes your token.' : 'This server needs a token.';
    const input = h('input', { type: 'password', required: true, pattern: '\\s*[!-~]+\\s*' });
    const problem = h('p', { class: 'problem', role: 'alert' });
    const form = h(
      'form',
      { method: 'dialog', class: 'stack' },
      h('h2', { id: 'sign-in' }, 'Sign in'),
      h('p', 'muted', forOperator ? 'This needs the operator’s token.' : first),
      h('label', 'field', h('span', 'label', 'Token'), input),
      problem,
      h(
        'div',
        'actions',
        h('button', 'button primary', 'Sign in'),
        forOperator && button('Not now', '', () => dialog.close()),
      ),
    );
    /** @type {HTMLDialogElement} */
    const dialog = h('dialog', { 'aria-labelledby': 'sign-in' }, form);
    form.addEventListener('submit', async (event) => {
      event.preventDefault();
      problem.textContent = await tryToken(input.value.trim(), forOperator);
      if (problem.textContent) input.select();
      else dialog.close('taken');
    });
    dialog.addEventListener('close', () => {
      dialog.remove();
      asking = undefined;
      resolve(dialog.returnValue === 'taken');
    });
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

/** What was shown is for a client, so the page starts afresh. */
export async function becomeOperator() {
  if (await signIn(true)) location.reload();
}

export function offerAccount() {
  showAccount();
  byId('account').addEventListener('click', () => {
    if (!token()) return becomeOperator();
    sessionStorage.removeItem(KEY);
    location.reload();
  });
}
