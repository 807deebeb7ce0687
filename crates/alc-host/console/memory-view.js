// What programs remember, for a user, for a session, or for all runs.

/** @import { Remembered, Visit } from './types.js' */
import { get, remove } from './api.js';
import { confirmButton } from './confirming.js';
import { h } from './dom.js';
import { time } from './format.js';
import { filterForm, pagedCard, showPage, withQuery } from './lookup.js';
import { inert, show } from './values.js';

const FILTERS = [
  { name: 'user', label: 'User' },
  { name: 'session', label: 'Session' },
  { name: 'name', label: 'Memory' },
];

/** @param {Remembered} entry @param {() => void} deleted */
function entryView({ name, user, session_id: session, key, value, expires_at }, deleted) {
  const problem = h('p', { class: 'problem', role: 'alert' });
  const forget = confirmButton('Delete', 'Delete it for good?', problem, () =>
    remove(
      `v1/memory?${new URLSearchParams({ ...(user && { user }), ...(session && { session }), name, key })}`,
    ).then(deleted),
  );
  forget.classList.add('small');
  const facts = h(
    'p',
    'facts',
    h('span', '', `in ${inert(name)}`),
    user && h('span', '', `user ${inert(user)}`),
    session && h('span', '', `session ${inert(session)}`),
    expires_at && h('span', '', 'until ', time(expires_at)),
  );
  const heading = h('div', 'heading', h('strong', 'text', inert(key)), facts);
  return h('li', '', h('div', 'line', heading, forget), show(value), problem);
}

/** @param {Visit} visit */
export async function showMemory({ view, options, signal, again }) {
  const { user, session, name } = Object.fromEntries(options);
  /** @param {string | null} cursor @returns {Promise<[Remembered[], string | null]>} */
  const load = async (cursor) => {
    /** @type {{entries: Remembered[], next_cursor: string | null}} */
    const page = await get(withQuery('v1/memory', { user, session, name, cursor }), signal);
    return [page.entries, page.next_cursor];
  };
  const problem = h('p', { class: 'problem', role: 'alert' });
  const forgetAll = () => remove(withQuery('v1/memory', { user, session, name })).then(again);
  /** @param {Remembered[]} entries */
  const render = (entries) =>
    h(
      'div',
      'stack',
      h('ul', 'entries', ...entries.map((entry) => entryView(entry, again))),
      (user || session || name) &&
        h(
          'div',
          'actions',
          confirmButton('Delete all that match', 'Delete them all for good?', problem, forgetAll),
        ),
      problem,
    );
  const found = await pagedCard(load, render, 'Nothing is remembered here.');
  signal.throwIfAborted();
  const about = 'A user’s, a session’s, or with neither what all runs share.';
  showPage(view, 'Memory', about, filterForm('#/memory', FILTERS, options, again), found);
}
