// The controls that each take one value.

/** @import { Schema } from './types.js' */
import { h } from './dom.js';
import { isRecord, parse, stringify } from './json.js';

/** Texts of one line. A browser's own picker for a time has no offset. */
const FORMATS = new Map([
  ['password', { type: 'password' }],
  ['date', { type: 'date', max: '9999-12-31' }],
  ['date-time', { placeholder: '2027-02-28T09:30:00+01:00' }],
]);

const LARGEST_FILE = 20 << 20;

/** @param {File} chosen */
export function describeFile({ name, size }) {
  return `${name} (${(Math.ceil((size / 2 ** 20) * 10) / 10).toFixed(1)} MiB)`;
}

/** @param {[string, unknown][]} options @param {boolean} optional @param {unknown} initial */
export function choice(options, optional, initial) {
  const items = options.map(([label, value]) =>
    h('option', { selected: value === initial }, label),
  );
  const blank = h('option', { value: '' }, optional ? 'None' : 'Choose…');
  const element = h('select', { required: !optional }, blank, ...items);
  return { element, read: () => options[element.selectedIndex - 1]?.[1] };
}

/** @param {boolean} optional @param {unknown} initial */
export function file(optional, initial) {
  const kept = isRecord(initial) ? initial : undefined;
  const accept = 'image/png,image/jpeg,image/gif,image/webp,application/pdf';
  const element = h('input', { type: 'file', accept, required: !optional && !kept });
  /** @type {unknown} */
  let value = kept;
  const below = h('span', { class: 'problem', role: 'alert' });
  const refuse = (/** @type {string} */ why) =>
    element.setCustomValidity((below.textContent = why));
  element.addEventListener('change', () => {
    const [chosen, reader] = [element.files?.[0], new FileReader()];
    value = kept;
    refuse('');
    if (!chosen) return;
    if (chosen.size > LARGEST_FILE) return refuse(`${describeFile(chosen)} is larger than 20 MiB.`);
    reader.addEventListener('error', () => refuse(`${chosen.name} cannot be read.`));
    element.setCustomValidity('The file is still being read.');
    reader.addEventListener('load', () => {
      const base64 = `${reader.result}`.split(',').pop();
      value = { $file: { name: chosen.name, media_type: chosen.type, base64 } };
      element.setCustomValidity('');
    });
    reader.readAsDataURL(chosen);
  });
  return { element, below, read: () => value };
}

/** @param {string} text */
function isJson(text) {
  try {
    parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * For a value of any type. What is typed is text, unless the person says that it is JSON.
 * @param {boolean} optional @param {unknown} initial
 */
export function anything(optional, initial) {
  const wasJson = initial !== undefined && typeof initial !== 'string';
  const shown = wasJson && (initial !== null || !optional) ? stringify(initial, 2) : initial;
  const { element, read } = typed({ type: 'string' }, optional, shown ?? undefined);
  const asJson = h('input', { type: 'checkbox', checked: shown !== initial });
  const below = h('label', 'hint', asJson, ' Send it as JSON, and not as text');
  const update = () => {
    const fits = isJson(element.value);
    below.hidden = !fits && !asJson.checked;
    element.classList.toggle('code', asJson.checked);
    element.setCustomValidity(asJson.checked && !fits ? 'This is not JSON.' : '');
  };
  [element, asJson].forEach((input) => input.addEventListener('input', update));
  update();
  return { element, below, read: () => (asJson.checked ? parse(element.value) : read()) };
}

/** @param {Schema} schema @param {boolean} optional @param {unknown} initial */
export function typed(schema, optional, initial) {
  const type = `${schema.type}`;
  const line = FORMATS.get(schema.format ?? '');
  const isNumber = type === 'integer' || type === 'number';
  const placeholder = { integer: 'A whole number', number: 'A number', string: '' }[type];
  const shared = { required: !optional && type !== 'string', placeholder: placeholder ?? 'JSON' };
  const element =
    isNumber || line
      ? h('input', { ...shared, required: !optional, autocomplete: 'off', ...line })
      : h('textarea', { ...shared, rows: '1', class: type !== 'string' && 'code' });
  if (initial !== undefined && initial !== null) {
    element.value = type === 'string' ? `${initial}` : stringify(initial, 2);
  }
  // A text area turns CRLF into LF, which must not count as an edit.
  const untouched = element.value;
  const read = () => {
    const text = element.value;
    if (text === untouched && initial !== undefined) return initial;
    if (optional && text === '') return undefined;
    if (type === 'string') return line ? text.trim() : text;
    try {
      return parse(text);
    } catch {
      // The server names the field, and says what it expected.
      return text;
    }
  };
  return { element, read };
}
