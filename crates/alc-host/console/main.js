// The console: the address picks the view, and a few keys work everywhere.

/** @import { Agent } from './types.js' */
import { get, messageOf } from './api.js';
import { button, byId, fill, h } from './dom.js';
import { focusFirst } from './forms.js';
import { RunList } from './run-list.js';
import { showRun } from './run-view.js';
import { takeLinkedToken } from './sign-in.js';
import { showStart } from './start-view.js';

takeLinkedToken();
const view = byId('view');
const list = new RunList(byId('runs'));
let leaving = new AbortController();

async function route() {
  takeLinkedToken();
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  try {
    const [path, query] = location.hash.split('?');
    const [, page, name = ''] = path.split('/').map(decodeURIComponent);
    const options = new URLSearchParams(query);
    const isList = page === 'runs' && !name;
    document.body.classList.toggle('listing', isList);
    list.select(page === 'runs' ? name : '', isList ? options.get('status') : null);
    if (isList && view.querySelector('.start')) return;
    // Stepping through the list by keyboard keeps the focus there.
    if (!isList && !list.isStepping()) view.focus({ preventScroll: true });
    if (page === 'runs' && name) {
      await showRun(view, name, signal, () => list.refresh());
    } else {
      /** @type {{agents: Agent[]}} */
      const { agents } = await get('v1/agents', signal);
      await showStart(view, agents, name, options.get('like'), signal);
      if (!isList && !matchMedia('(pointer: coarse)').matches) focusFirst(view);
    }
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
byId('skip').addEventListener('click', () => view.focus());
window.addEventListener('hashchange', route);
route();
