// Past and present runs, with their search.

/** @import { Listed, Page } from './types.js' */
import { get, messageOf } from './api.js';
import { button, byId, h, reconcile } from './dom.js';
import { STATUS_NAMES, dollars, statusPill, time } from './format.js';
import { inert } from './values.js';

const PAGE = 30;
const REFRESH_MILLIS = 4000;

/** @param {Listed} run */
function row(run) {
  const link = h(
    'a',
    { href: `#/runs/${encodeURIComponent(run.run_id)}`, 'data-run': run.run_id },
    h('span', 'line', h('strong', 'clip', run.agent_name), statusPill(run)),
    h('span', 'clip preview', inert(run.preview.replace(/\s+/g, ' '))),
    h(
      'span',
      'line meta',
      time(run.started_at),
      Number(run.usage.usd) ? dollars(run.usage.usd) : null,
    ),
  );
  return h('li', '', link);
}

export class RunList {
  #search = h('input', {
    type: 'search',
    placeholder: 'Search runs',
    'aria-label': 'Search runs',
    'aria-keyshortcuts': '/',
  });
  #filters = h('div', { class: 'filters', role: 'radiogroup', 'aria-label': 'Status' });
  #rows = h('ul', 'run-rows');
  #note = h('p', { class: 'empty', role: 'status' });
  #more = button('Show older runs', 'small', () => this.#load(this.#cursor));
  /** @type {Listed[]} */
  #runs = [];
  /** @type {string | null} */
  #cursor = null;
  #loading = new AbortController();
  #selected = '';
  #hasPaged = false;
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
      typing = setTimeout(() => this.#load(null), 150);
    });
    this.#search.addEventListener('keydown', (event) => {
      if (event.key === 'Enter' || event.key === 'ArrowDown') {
        event.preventDefault();
        this.#rows.querySelector('a')?.focus();
      }
    });
    this.#filters.addEventListener('change', () => this.#load(null));
    this.#load(null).then(() => this.#poll());
  }

  async #poll() {
    if (!document.hidden) await this.refresh();
    setTimeout(() => this.#poll(), REFRESH_MILLIS);
  }

  /** A search, or a list that was paged through, holds still. */
  async refresh() {
    if (!this.#hasPaged && !this.#search.value) await this.#load(null);
    /** @type {Page | undefined} */
    const page = await get('v1/runs?status=human_required&limit=9').catch(() => undefined);
    if (!page) return;
    byId('waiting').hidden = page.runs.length === 0;
    byId('waiting').textContent = `${page.runs.length}${page.next_cursor ? '+' : ''} waiting`;
  }

  /** @param {string | null} cursor */
  async #load(cursor) {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const status = this.#filters.querySelector(':checked')?.getAttribute('value');
    const q = this.#search.value.trim();
    const given = { ...(q && { q }), ...(status && { status }), ...(cursor && { cursor }) };
    this.#hasPaged = Boolean(cursor);
    try {
      /** @type {Page} */
      const page = await get(`v1/runs?limit=${PAGE}&${new URLSearchParams(given)}`, signal);
      this.#runs = cursor ? [...this.#runs, ...page.runs] : page.runs;
      this.#cursor = page.next_cursor;
      this.#more.hidden = !page.next_cursor;
      const none = q || status ? 'No run matches.' : 'No runs yet.';
      this.#note.textContent = this.#runs.length ? '' : none;
      this.#render();
    } catch (error) {
      if (!signal.aborted) this.#note.textContent = messageOf(error);
    }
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
  step(by) {
    const links = this.#links();
    const next = links[links.findIndex((link) => link.dataset.run === this.#selected) + by];
    this.#isStepping = Boolean(next);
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
