// Shows what a model, a tool or a caller wrote. It stays text, and none of it is hidden.

import { h } from './dom.js';
import { isRecord, stringify } from './json.js';

const FOLDED_CHARS = 900;
const FOLDED_LINES = 12;

/**
 * Writes out the characters that are invisible, or that would reorder the text around them.
 * @param {string} text
 */
export function inert(text) {
  const steering = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff\u{e0000}-\u{e007f}]/gu;
  const escape = (/** @type {string} */ char) =>
    `\\u${char.codePointAt(0)?.toString(16).padStart(4, '0')}`;
  return text.replaceAll('\r\n', '\n').replace(steering, escape);
}

/** @param {unknown} value */
function fileName(value) {
  return isRecord(value) && isRecord(value.$file) ? `${value.$file.name}` : undefined;
}

/** @param {unknown} value */
function textOf(value) {
  if (typeof value === 'string') return inert(value);
  const short = stringify(value) ?? 'null';
  return inert(short.length <= 60 ? short : stringify(value, 2));
}

/** @param {string} text @param {string} style @param {boolean} whole */
export function block(text, style, whole = false) {
  const start = text.slice(0, FOLDED_CHARS).split('\n').slice(0, FOLDED_LINES).join('\n');
  if (whole || text.length - start.length < 200) return h('div', `text ${style}`, text);
  const more = h('button', { type: 'button', class: 'link' }, 'Show all');
  const element = h('div', { class: `text ${style}`, tabindex: '-1' }, `${start}… `, more);
  more.addEventListener('click', () => {
    element.textContent = text;
    element.focus();
  });
  return element;
}

/**
 * A record is a list of its fields.
 * @param {unknown} value
 * @param {boolean} whole Never fold it, because a person decides on it.
 */
export function show(value, whole = false) {
  const one = (/** @type {unknown} */ part) =>
    block(textOf(fileName(part) ?? part), typeof part === 'string' ? '' : 'code', whole);
  if (!isRecord(value) || fileName(value)) return one(value);
  const fields = Object.entries(value);
  if (fields.length === 0) return h('div', 'muted', 'No fields');
  const rows = fields.flatMap(([name, part]) => [h('dt', '', inert(name)), h('dd', '', one(part))]);
  return h('dl', 'fields', ...rows);
}
