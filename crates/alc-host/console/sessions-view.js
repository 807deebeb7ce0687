// The store's sessions.

/** @import { ListedSession, Visit } from './types.js' */
import { get } from './api.js';
import { showConversation } from './conversation.js';
import { button, h } from './dom.js';
import { sessionAddress, time } from './format.js';
import { filterForm, pagedCard, showPage, withQuery } from './lookup.js';
import { freshKey } from './start-view.js';
import { table } from './tables.js';
import { inert } from './values.js';

/** @param {ListedSession[]} sessions */
function sessionsTable(sessions) {
  const rows = sessions.map(({ session_id, user, agent_name, updated_at, preview }) => [
    h(
      'div',
      'subject',
      h('a', { class: 'link', href: sessionAddress(session_id, user) }, inert(session_id)),
      h('span', 'clip', inert(preview)),
    ),
    inert(user ?? ''),
    agent_name,
    updated_at && time(updated_at),
  ]);
  return table(['Session', 'User', 'Agent', 'Last message'], rows, 3);
}

/** @param {Visit} visit */
export async function showSessions(visit) {
  if (visit.name) return showConversation(visit);
  const { view, options, signal, again } = visit;
  /** @param {string | null} cursor @returns {Promise<[ListedSession[], string | null]>} */
  const load = async (cursor) => {
    /** @type {{sessions: ListedSession[], next_cursor: string | null}} */
    const page = await get(withQuery('v1/sessions', { user: options.get('user'), cursor }), signal);
    return [page.sessions, page.next_cursor];
  };
  const found = await pagedCard(load, sessionsTable, 'No sessions.');
  signal.throwIfAborted();
  const filters = filterForm('#/sessions', [{ name: 'user', label: 'User' }], options, again);
  const begin = () => location.assign(sessionAddress(`console-${freshKey().slice(0, 8)}`, null));
  filters.querySelector('.actions')?.append(button('New conversation', '', begin));
  showPage(view, 'Sessions', 'Each carries a conversation from run to run.', filters, found);
}
