// What the pages that list things share: filters that live in the address, and paging.

/** @import { Child } from './dom.js' */
import { messageOf } from './api.js';
import { button, fill, h } from './dom.js';

/** Those that are blank are left out. @param {string} path @param {Record<string, string | null | undefined>} options */
export function withQuery(path, options) {
  const given = Object.entries(options).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** @param {HTMLElement} view @param {string} title @param {string} about @param {Child[]} parts */
export function showPage(view, title, about, ...parts) {
  document.title = `${title} · alc`;
  fill(view, h('header', 'heading', h('h1', '', title), h('p', 'muted', about)), ...parts);
}

/**
 * A text field, or with `choices` a chooser of values by their labels.
 * @typedef {{name: string, label: string, example?: string, choices?: Record<string, string>}} Filter
 */

/** @param {Filter[]} filters @param {URLSearchParams} options What they start with. */
export function filterFields(filters, options = new URLSearchParams()) {
  const controls = filters.map(({ name, example, choices }) => {
    const value = options.get(name) ?? undefined;
    const option = (/** @type {string[]} */ [own, text]) =>
      h('option', { value: own, selected: own === value }, text);
    return choices
      ? h('select', { name }, ...Object.entries(choices).map(option))
      : h('input', { name, value, placeholder: example, autocomplete: 'off' });
  });
  const labelled = filters.map(({ label }, index) =>
    h('label', 'field', h('span', 'label', label), controls[index]),
  );
  /** Those that are not blank. @returns {Record<string, string>} */
  const read = () =>
    Object.fromEntries(controls.filter((it) => it.value).map((it) => [it.name, it.value]));
  return { element: h('div', 'filter-fields', ...labelled), read };
}

/** @param {string} page @param {Filter[]} filters @param {URLSearchParams} options @param {() => void} again */
export function filterForm(page, filters, options, again) {
  const { element, read } = filterFields(filters, options);
  element.append(h('div', 'actions', h('button', 'button primary', 'Show')));
  const form = h('form', 'card', element);
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const address = withQuery(page, read());
    if (address === location.hash) again();
    else location.assign(address);
  });
  return form;
}

/**
 * A card of what `load` gives, a page at a time. A refusal is shown in it, so the filters stay.
 * @template T
 * @param {(cursor: string | null) => Promise<[T[], string | null]>} load
 * @param {(items: T[]) => Child} render @param {string} none
 */
export async function pagedCard(load, render, none) {
  /** @type {T[]} */
  const items = [];
  /** @type {string | null} */
  let cursor = null;
  const [shown, problem] = [h('div', ''), h('p', { class: 'problem', role: 'alert' })];
  const more = button('Show more', 'small', next);
  async function next() {
    [more.disabled, problem.textContent] = [true, ''];
    try {
      const [page, after] = await load(cursor);
      items.push(...page);
      cursor = after;
      fill(shown, items.length ? render(items) : h('p', 'empty', none));
    } catch (error) {
      problem.textContent = messageOf(error);
    }
    [more.disabled, more.hidden] = [false, !cursor];
  }
  await next();
  return h('section', 'card stack found', shown, problem, more);
}
