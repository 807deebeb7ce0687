// Runs by their user, session, deps or age, with what each cost; or the sums of those.

/** @import { Cost, Group, Listed, Page, Visit } from './types.js' */
/** @import { Filter } from './lookup.js' */
import { get } from './api.js';
import { h } from './dom.js';
import { STATUS_NAMES, count, dollars, runLink, statusPill, time } from './format.js';
import { stringify } from './json.js';
import { filterForm, pagedCard, showPage, withQuery } from './lookup.js';
import { table } from './tables.js';
import { inert } from './values.js';

const PAGE = '#/costs';
/** @type {Record<string, string>} */
const GROUPS = { agent: 'Agent', user: 'User', model: 'Model', day: 'Day' };
const FIGURES = ['Cost', 'Model calls', 'Tokens'];

/** @type {Filter[]} */
const FILTERS = [
  { name: 'agent', label: 'Agent' },
  { name: 'user', label: 'User' },
  { name: 'session', label: 'Session' },
  { name: 'dep', label: 'Dep', example: 'name=value' },
  { name: 'since', label: 'Since', example: '7d, or 2027-01-31' },
  { name: 'status', label: 'Status', choices: { '': 'Any', ...STATUS_NAMES } },
  {
    name: 'show',
    label: 'Show',
    choices: {
      '': 'Newest runs',
      cost: 'Dearest runs',
      ...Object.fromEntries(Object.keys(GROUPS).map((name) => [name, `Sums by ${name}`])),
    },
  },
];

/** @param {Cost} cost */
function figuresOf({ usd, unpriced_calls, calls, input_tokens, output_tokens }) {
  const unpriced = unpriced_calls ? ` + ${count(unpriced_calls)} unpriced` : '';
  return [dollars(usd) + unpriced, count(calls), count(input_tokens + output_tokens)];
}

/** @param {Listed[]} runs */
function runsTable(runs) {
  const rows = runs.map((run) => [
    h('div', 'subject', runLink(run.run_id, run.agent_name), h('span', 'clip', inert(run.preview))),
    ...figuresOf(
      run.cost ?? { usd: 0, unpriced_calls: 0, calls: 0, input_tokens: 0, output_tokens: 0 },
    ),
    inert(run.user ?? ''),
    statusPill(run),
    time(run.started_at),
  ]);
  return table(['Run', ...FIGURES, 'User', 'Status', 'Started'], rows);
}

/** @param {Group[]} groups @param {string} by @param {Record<string, string>} chosen */
function sumsTable(groups, by, chosen) {
  const nameOf = (/** @type {string | null} */ key) => {
    if (key === null) return h('span', 'muted', `No ${by}`);
    if (by !== 'agent' && by !== 'user') return inert(key);
    const href = withQuery(PAGE, { ...chosen, [by]: key, show: 'cost' });
    return h('a', { class: 'link', href }, inert(key));
  };
  const rows = groups.map(({ key, runs, cost }) => [nameOf(key), ...figuresOf(cost), count(runs)]);
  const sum = (/** @type {keyof Cost} */ name) =>
    groups.reduce((total, { cost }) => total + Number(cost[name]), 0);
  const total = figuresOf({
    usd: sum('usd'),
    unpriced_calls: sum('unpriced_calls'),
    calls: sum('calls'),
    input_tokens: sum('input_tokens'),
    output_tokens: sum('output_tokens'),
  });
  // A run that used two models is in two groups.
  const runs = by === 'model' ? '' : count(groups.reduce((all, it) => all + it.runs, 0));
  const last = ['In all', ...total, runs].map((text) => h('strong', '', text));
  return table([GROUPS[by], ...FIGURES, 'Runs'], [...rows, last]);
}

/** @param {string | undefined} dep */
function depsOf(dep) {
  if (!dep) return undefined;
  const [name, ...value] = dep.split('=');
  if (!name || value.length === 0) throw new Error('Give the dep as name=value.');
  return stringify({ [name]: value.join('=') });
}

/** @param {Visit} visit */
export async function showCosts({ view, options, signal, again }) {
  const chosen = Object.fromEntries(options);
  const { agent, user, session, since, status, dep, show } = chosen;
  const query = () => ({ agent, user, session, since, status, deps: depsOf(dep) });
  /** @returns {Promise<[Group[], null]>} */
  const loadSums = async () => {
    /** @type {{groups: Group[]}} */
    const { groups } = await get(withQuery('v1/sums', { ...query(), group_by: show }), signal);
    return [groups, null];
  };
  /** @param {string | null} cursor @returns {Promise<[Listed[], string | null]>} */
  const loadRuns = async (cursor) => {
    /** @type {Page} */
    const page = await get(withQuery('v1/runs', { ...query(), sort: show, cursor }), signal);
    return [page.runs, page.next_cursor];
  };
  const none = 'No run matches.';
  const found = Object.hasOwn(GROUPS, show)
    ? await pagedCard(loadSums, (groups) => sumsTable(groups, show, chosen), none)
    : await pagedCard(loadRuns, runsTable, none);
  signal.throwIfAborted();
  const about = 'What each run had cost when it last paused or ended. Days are in UTC.';
  showPage(view, 'Costs', about, filterForm(PAGE, FILTERS, options, again), found);
}
