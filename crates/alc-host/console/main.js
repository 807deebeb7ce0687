// The console: the address picks the view, and a few keys work everywhere.

import { messageOf } from './api.js';
import { showCosts } from './costs-view.js';
import { button, byId, fill, h } from './dom.js';
import { focusFirst } from './forms.js';
import { showMemory } from './memory-view.js';
import { RunList } from './run-list.js';
import { showRun } from './run-view.js';
import { showSessions } from './sessions-view.js';
import { offerAccount, takeLinkedToken } from './sign-in.js';
import { showStart } from './start-view.js';
import { showUpkeep } from './upkeep-view.js';

/** @import { Visit } from './types.js' */

/** By the first part of the address. @type {Map<string, (visit: Visit) => Promise<void>>} */
const PAGES = new Map([
  ['runs', showRun],
  ['sessions', showSessions],
  ['costs', showCosts],
  ['memory', showMemory],
  ['upkeep', showUpkeep],
]);

offerAccount();
await takeLinkedToken();
const view = byId('view');
const list = new RunList(byId('runs'));
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  try {
    await takeLinkedToken();
    const [path, query] = location.hash.split('?');
    const [, page = '', name = ''] = path.split('/').map(decodeURIComponent);
    const options = new URLSearchParams(query);
    const isList = page === 'runs' && !name;
    document.body.classList.toggle('listing', isList);
    list.select(page === 'runs' ? name : '', isList ? options.get('status') : null);
    for (const link of byId('pages').querySelectorAll('a')) {
      link.ariaCurrent = link.hash.split('/')[1] === page ? 'page' : null;
    }
    if (isList && view.querySelector('.start')) return;
    // Stepping through the list by keyboard keeps the focus there.
    if (!isList && !list.isStepping()) view.focus({ preventScroll: true });
    const show = (!isList && PAGES.get(page)) || showStart;
    await show({ view, name, options, signal, changed: () => list.refresh(), again: route });
    if (show === showStart && !isList && !matchMedia('(pointer: coarse)').matches) focusFirst(view);
  } catch (error) {
    if (signal.aborted) return;
    const problem = h('p', { class: 'problem', role: 'alert' }, messageOf(error));
    const retry = h('div', 'actions', button('Try again', '', route));
    fill(view, h('section', 'card stack', h('h1', '', 'This cannot be shown'), problem, retry));
  }
}

document.addEventListener('keydown', (event) => {
  const isTyping = event.target instanceof Element && event.target.closest('form, input, dialog');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  /** @type {Record<string, (() => unknown) | undefined>} */
  const keys = {
    n: () => location.assign('#/'),
    '/': () => list.focusSearch(),
    j: () => list.step(1),
    k: () => list.step(-1),
  };
  if (keys[event.key]) event.preventDefault();
  keys[event.key]?.();
});
document.addEventListener('click', ({ target }) => {
  // A link to where the page already is changes no address, and on a phone the list may hide that.
  const link = target instanceof Element ? target.closest('a') : null;
  if (link?.href === location.href && !/^#\/runs\/(\?|$)/.test(link.hash)) {
    document.body.classList.remove('listing');
  }
});
byId('skip').addEventListener('click', () => view.focus());
window.addEventListener('hashchange', route);
route();
