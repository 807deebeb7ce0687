// What an operator does to many runs at once: retry them, move them, or erase them.

/** @import { Erased, Mended, Visit } from './types.js' */
/** @import { Filter } from './lookup.js' */
import { post } from './api.js';
import { confirmButton } from './confirming.js';
import { fill, h } from './dom.js';
import { counted, runLink, statusPill } from './format.js';
import { onSubmit } from './forms.js';
import { filterFields, showPage } from './lookup.js';
import { MODEL, boundText } from './mending.js';
import { table } from './tables.js';
import { block, inert } from './values.js';

const MOST_ROWS = 200;
const AT_A_TIME = 8;
const SINCE = { name: 'since', label: 'Within the last', example: '2h' };
const AGENT = { name: 'agent', label: 'Agent' };

/** @param {Mended[]} runs */
function mendedViews(runs) {
  // Those that were left as they were come first, since they need someone.
  const sorted = runs.toSorted((a, b) => Number(!a.error) - Number(!b.error));
  const rows = sorted
    .slice(0, MOST_ROWS)
    .map(({ run_id, status, bound, error }) => [
      runLink(run_id, run_id),
      statusPill({ status, error: null }),
      error ? block(inert(error.message), 'problem') : bound && `Bound: ${boundText(bound)}`,
    ]);
  return [
    runs.length > 0 && table(['Run', 'Status', ''], rows, 3),
    runs.length > MOST_ROWS && h('p', 'muted', `And ${runs.length - MOST_ROWS} more.`),
  ];
}

/**
 * It first shows what it would do. Any change to the form takes that offer back.
 * @param {{title: string, about: string, filters: Filter[], path: string, verb: string,
 *   done: string, more?: object}} sweep
 * @param {() => void} changed
 */
function sweepCard({ title, about, filters, path, verb, done, more }, changed) {
  const { element, read } = filterFields(filters);
  element.append(h('div', 'actions', h('button', 'button', 'Find them')));
  const [form, found] = [h('form', 'stack', element), h('div', 'stack')];
  form.addEventListener('input', () => fill(found));
  /** @param {object} body @returns {Promise<[Mended[], string]>} With how many are not left as they were. */
  const ask = async (body) => {
    /** @type {{runs: Mended[]}} */
    const { runs } = await post(path, { ...more, ...body });
    return [runs, counted(runs.filter((run) => !run.error).length, 'run')];
  };
  onSubmit(form, async () => {
    const chosen = read();
    const [runs, number] = await ask({ ...chosen, dry_run: true });
    const problem = h('p', { class: 'problem', role: 'alert' });
    const go = confirmButton(`${verb} ${number}`, 'Let them go on?', problem, async () => {
      const [ended, how] = await ask({ ...chosen, concurrency: AT_A_TIME });
      fill(found, h('p', { role: 'status' }, `${done} ${how}.`), ...mendedViews(ended));
      changed();
    });
    const offer = runs.some((run) => !run.error)
      ? h('div', 'actions', go)
      : h('p', 'muted', `There is no run to ${verb.toLowerCase()}.`);
    fill(found, offer, problem, ...mendedViews(runs));
  });
  const heading = h('div', 'heading', h('h2', '', title), h('p', 'muted', about));
  return h('section', 'card stack', heading, form, found);
}

/** @param {Erased} erased */
function erasedViews({ runs, sessions, memory_entries, stays }) {
  const gone = [
    counted(runs, 'run'),
    counted(sessions, 'session'),
    counted(memory_entries, 'remembered value'),
  ];
  return [
    h('p', '', h('strong', '', `Erased ${gone.join(', ')}.`), ' What stays:'),
    h('ul', 'muted', ...stays.map((what) => h('li', '', inert(what)))),
  ];
}

/** @param {() => void} changed */
function eraseCard(changed) {
  const { element, read } = filterFields([
    { name: 'user', label: 'User' },
    { name: 'session', label: 'Session' },
  ]);
  const [problem, result] = [
    h('p', { class: 'problem', role: 'alert' }),
    h('div', { role: 'status' }),
  ];
  const erase = confirmButton('Erase', 'Erase for good?', problem, async () => {
    fill(result);
    fill(result, ...erasedViews(await post('v1/erase', read())));
    changed();
  });
  element.append(h('div', 'actions', erase));
  const about =
    'Deletes their runs, sessions, files and memory. It is refused while one of the runs is unfinished.';
  const heading = h(
    'div',
    'heading',
    h('h2', '', 'Erase a user or a session'),
    h('p', 'muted', about),
  );
  return h('section', 'card stack erase', heading, element, problem, result);
}

/** @param {Visit} visit */
export async function showUpkeep({ view, changed }) {
  const retry = {
    title: 'Retry failed runs',
    about: 'Each goes on from the step that failed, and pays for nothing twice.',
    filters: [SINCE, AGENT, MODEL],
    path: 'v1/retry',
    verb: 'Retry',
    done: 'Retried',
  };
  const status = { human_required: 'Waiting', failed: 'Failed', '': 'Both' };
  const move = {
    title: 'Move runs to the server’s program',
    about: 'A run is left as it is if a side effect that has run would differ. The others go on.',
    filters: [SINCE, AGENT, { name: 'status', label: 'Status', choices: status }],
    path: 'v1/migrate',
    verb: 'Move',
    done: 'Moved',
    more: { by: 'the console' },
  };
  const cards = [sweepCard(retry, changed), sweepCard(move, changed), eraseCard(changed)];
  showPage(
    view,
    'Upkeep',
    'After an outage, a mended program, or a request to be forgotten.',
    ...cards,
  );
}
