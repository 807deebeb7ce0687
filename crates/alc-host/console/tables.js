// Rows of figures.

/** @import { Child } from './dom.js' */
import { h } from './dom.js';

/**
 * A wide table scrolls by itself, and not the page.
 * @param {string[]} headings @param {Child[][]} rows
 * @param {number} texts How many of the first columns hold text. The rest hold figures.
 */
export function table(headings, rows, texts = 1) {
  /** @param {'th' | 'td'} tag @param {Child[]} cells */
  const row = (tag, cells) =>
    h('tr', '', ...cells.map((cell, index) => h(tag, index < texts ? '' : 'figure', cell)));
  const head = h('thead', '', row('th', headings));
  const body = h('tbody', '', ...rows.map((cells) => row('td', cells)));
  return h('div', 'scrolls', h('table', '', head, body));
}
