// Past and present runs, with their search.

/** @import { Listed, Page } from './types.js' */
import { get, messageOf } from './api.js';
import { button, byId, h, reconcile } from './dom.js';
import { STATUS_NAMES, dollars, runAddress, statusPill, time } from './format.js';
import { inert } from './values.js';

const PAGE = 30;
const LARGEST_PAGE = 200;
const REFRESH_MILLIS = 4000;
/** A slow search is repeated less often, so that it takes no more than this share of the time. */
const BUSY_SHARE = 0.1;

/** @param {Listed} run */
function row(run) {
  const link = h(
    'a',
    { href: runAddress(run.run_id), 'data-run': run.run_id },
    h('span', 'line', h('strong', 'clip', run.agent_name), statusPill(run)),
    h('span', 'clip preview', inert(run.preview.replace(/\s+/g, ' '))),
    h(
      'span',
      'line meta',
      time(run.started_at),
      // While it runs, the figure holds the worst case of a call under way.
      run.status !== 'pending' && Number(run.usage.usd) ? dollars(run.usage.usd) : null,
    ),
  );
  return h('li', '', link);
}

export class RunList {
  #search = h('input', {
    type: 'search',
    name: 'q',
    placeholder: 'Search runs',
    'aria-label': 'Search runs',
    'aria-keyshortcuts': '/',
  });
  #filters = h('div', { class: 'filters', role: 'radiogroup', 'aria-label': 'Status' });
  #rows = h('ul', 'run-rows');
  #note = h('p', { class: 'empty', role: 'status' });
  #more = button('Show older runs', 'small', () => this.#showOlder());
  /** @type {Listed[]} */
  #runs = [];
  /** @type {string | null} */
  #cursor = null;
  #loading = new AbortController();
  #lastLoad = Promise.resolve();
  #isRefreshDue = false;
  #selected = '';
  #isStepping = false;

  /** @param {HTMLElement} root */
  constructor(root) {
    for (const [value, name] of [['', 'All'], ...Object.entries(STATUS_NAMES)]) {
      const radio = h('input', { type: 'radio', name: 'status', value, checked: !value });
      this.#filters.append(h('label', '', radio, h('span', '', name)));
    }
    const keys = [
      ['n', 'new'],
      ['/', 'search'],
      ['j', 'next'],
      ['k', 'previous'],
    ];
    const help = keys.map(([key, does]) => h('span', '', h('kbd', '', key), ` ${does}`));
    root.append(
      h('div', 'finder', this.#search, this.#filters),
      h('div', 'scroller', this.#rows, this.#note, this.#more),
      h('p', 'keys', ...help),
    );
    this.#more.hidden = true;
    let typing = 0;
    this.#search.addEventListener('input', () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.#startOver(), 150);
    });
    this.#search.addEventListener('keydown', (event) => {
      if (event.key === 'Enter' || event.key === 'ArrowDown') {
        event.preventDefault();
        this.#rows.querySelector('a')?.focus();
      }
    });
    this.#filters.addEventListener('change', () => this.#startOver());
    this.#poll();
  }

  async #poll() {
    const began = performance.now();
    if (!document.hidden || !this.#runs.length) await this.refresh();
    const pause = Math.max(REFRESH_MILLIS, (performance.now() - began) / BUSY_SHARE);
    setTimeout(() => this.#poll(), Math.min(pause, 15 * REFRESH_MILLIS));
  }

  /** Reads again all that is shown, however it was searched or paged. */
  async refresh() {
    if (this.#isRefreshDue) return;
    this.#isRefreshDue = true;
    await this.#inTurn(
      async (signal) => {
        const shown = new Set(this.#runs.map((run) => run.run_id));
        const page = await this.#read(Math.max(PAGE, shown.size), null, signal);
        // The runs that are new push out none that someone has paged to.
        const fresh = page.runs.filter((run) => !shown.has(run.run_id)).length;
        if (shown.size <= PAGE || !page.next_cursor || !fresh) return page;
        const rest = await this.#read(fresh, page.next_cursor, signal);
        return { ...rest, runs: [...page.runs, ...rest.runs] };
      },
      () => (this.#isRefreshDue = false),
    );
    /** @type {Page | undefined} */
    const page = await get('v1/runs?status=human_required&limit=9').catch(() => undefined);
    if (!page) return;
    byId('waiting').hidden = page.runs.length === 0;
    byId('waiting').textContent = `${page.runs.length}${page.next_cursor ? '+' : ''} waiting`;
  }

  #startOver() {
    this.#loading.abort();
    this.#loading = new AbortController();
    return this.#inTurn((signal) => this.#read(PAGE, null, signal));
  }

  #showOlder() {
    return this.#inTurn(async (signal) => {
      const older = await this.#read(this.#cursor ? PAGE : 0, this.#cursor, signal);
      return { ...older, runs: [...this.#runs, ...older.runs] };
    });
  }

  /** @param {number} wanted @param {string | null} cursor @param {AbortSignal} signal @returns {Promise<Page>} */
  async #read(wanted, cursor, signal) {
    const [status, q] = [this.#status(), this.#search.value.trim()];
    /** @type {Listed[]} */
    const runs = [];
    while (runs.length < wanted) {
      const limit = `${Math.min(LARGEST_PAGE, wanted - runs.length)}`;
      const given = {
        limit,
        ...(q && { q }),
        ...(status && { status }),
        ...(cursor && { cursor }),
      };
      /** @type {Page} */
      const page = await get(`v1/runs?${new URLSearchParams(given)}`, signal);
      runs.push(...page.runs);
      cursor = page.next_cursor;
      if (!cursor) break;
    }
    return { runs, next_cursor: cursor };
  }

  #status() {
    return this.#filters.querySelector(':checked')?.getAttribute('value');
  }

  /**
   * Each load builds on what the one before it left. A new search ends them all.
   * @param {(signal: AbortSignal) => Promise<Page>} load @param {() => void} [begin]
   */
  #inTurn(load, begin) {
    const { signal } = this.#loading;
    const show = async () => {
      begin?.();
      try {
        const page = await load(signal);
        signal.throwIfAborted();
        [this.#runs, this.#cursor] = [page.runs, page.next_cursor];
        this.#more.hidden = !page.next_cursor;
        const isFiltered = this.#search.value.trim() || this.#status();
        const none = isFiltered ? 'No run matches.' : 'No runs yet.';
        this.#note.textContent = this.#runs.length ? '' : none;
        this.#render();
      } catch (error) {
        if (!signal.aborted) this.#note.textContent = messageOf(error);
      }
    };
    return (this.#lastLoad = this.#lastLoad.then(show));
  }

  #render() {
    const focused = this.#links().find((link) => link === document.activeElement)?.dataset.run;
    const signature = (/** @type {Listed} */ run) => `${run.run_id} ${run.status} ${run.usage.usd}`;
    const items = this.#runs.map((run) => ({ signature: signature(run), render: () => row(run) }));
    reconcile(this.#rows, items);
    for (const link of this.#links()) {
      link.ariaCurrent = link.dataset.run === this.#selected ? 'page' : null;
      if (link.dataset.run === focused) link.focus({ preventScroll: true });
    }
  }

  #links() {
    return [...this.#rows.querySelectorAll('a')];
  }

  /** @param {string} id @param {string | null} status */
  select(id, status) {
    this.#selected = id;
    this.#render();
    [...this.#filters.querySelectorAll('input')].find((radio) => radio.value === status)?.click();
  }

  focusSearch() {
    document.body.classList.add('listing');
    this.#search.focus();
  }

  /** @param {number} by */
  async step(by) {
    if (by > 0 && this.#runs.at(-1)?.run_id === this.#selected) await this.#showOlder();
    const links = this.#links();
    const next = links[links.findIndex((link) => link.dataset.run === this.#selected) + by];
    this.#isStepping = Boolean(next);
    // The address changes later, and the key may come again before that.
    this.#selected = next?.dataset.run ?? this.#selected;
    next?.focus();
    next?.click();
  }

  /** Whether the view is changing because of `step`. It answers true once. */
  isStepping() {
    const was = this.#isStepping;
    this.#isStepping = false;
    return was;
  }
}
