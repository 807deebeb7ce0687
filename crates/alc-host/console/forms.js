// Makes a form from a type, and reads a value of that type from it.

/** @import { Schema, Type } from './types.js' */
import { Refused, messageOf } from './api.js';
import { button, h } from './dom.js';
import { isRecord, parse, stringify } from './json.js';

/**
 * `read` gives undefined for an optional value that is left blank.
 * @typedef {{element: HTMLElement, read: () => unknown}} Control
 * @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Input
 */

/** A question carries the program's own form of a type. @param {Type} type @returns {Schema} */
export function schemaOf(type) {
  if (typeof type === 'string') {
    if (type === 'image' || type === 'file') return { type: 'object', required: ['$file'] };
    /** @type {Record<string, string>} */
    const names = { bool: 'boolean', int: 'integer', number: 'number', string: 'string' };
    return { type: names[type] };
  }
  if (type.optional) return { anyOf: [schemaOf(type.optional), { type: 'null' }] };
  if (type.list) return { type: 'array', items: schemaOf(type.list) };
  if (type.enum) return { type: 'string', enum: type.enum.cases };
  if (!type.record) return {};
  const members = type.record.fields.map((f) => [
    f.name,
    { ...schemaOf(f.type), description: f.doc },
  ]);
  return { type: 'object', properties: Object.fromEntries(members) };
}

/** @param {[string, unknown][]} options @param {boolean} optional @param {unknown} initial */
function choice(options, optional, initial) {
  const items = options.map(([label, value]) =>
    h('option', { selected: value === initial }, label),
  );
  const blank = h('option', { value: '' }, optional ? 'None' : 'Choose…');
  const element = h('select', { required: !optional }, blank, ...items);
  return { element, read: () => options[element.selectedIndex - 1]?.[1] };
}

/** @param {boolean} optional @param {unknown} initial */
function file(optional, initial) {
  const kept = isRecord(initial) ? initial : undefined;
  const accept = 'image/png,image/jpeg,image/gif,image/webp,application/pdf';
  const element = h('input', { type: 'file', accept, required: !optional && !kept });
  /** @type {unknown} */
  let value = kept;
  element.addEventListener('change', () => {
    const [chosen, reader] = [element.files?.[0], new FileReader()];
    value = kept;
    if (!chosen) return;
    element.setCustomValidity('The file is still being read.');
    reader.addEventListener('load', () => {
      const base64 = `${reader.result}`.split(',').pop();
      value = { $file: { name: chosen.name, media_type: chosen.type, base64 } };
      element.setCustomValidity('');
    });
    reader.readAsDataURL(chosen);
  });
  return { element, read: () => value };
}

/** @param {string | undefined} type @param {boolean} optional @param {unknown} initial */
function typed(type, optional, initial) {
  const isNumber = type === 'integer' || type === 'number';
  const placeholder = { integer: 'A whole number', number: 'A number', string: '' }[type ?? ''];
  const shared = { required: !optional && type !== 'string', placeholder: placeholder ?? 'JSON' };
  const element = isNumber
    ? h('input', { ...shared, autocomplete: 'off' })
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
    if (type === 'string') return text;
    try {
      return parse(text);
    } catch {
      // The server names the field, and says what it expected.
      return text;
    }
  };
  return { element, read };
}

/** @param {Schema} item @param {string} path @param {unknown} initial */
function list(item, path, initial) {
  /** @type {Control[]} */
  const controls = [];
  const rows = h('div', 'stack');
  const add = (/** @type {unknown} */ value) => {
    const control = field(
      `Item ${controls.length + 1}`,
      item,
      `${path}[${controls.length}]`,
      value,
    );
    controls.push(control);
    rows.append(control.element);
    remove.hidden = false;
    return control.element;
  };
  const more = button('Add an item', 'small', () => focusFirst(add(undefined)));
  const remove = button('Remove the last', 'small', () => {
    controls.pop()?.element.remove();
    remove.hidden = controls.length === 0;
    if (remove.hidden) more.focus();
  });
  remove.hidden = true;
  if (Array.isArray(initial)) initial.forEach(add);
  const element = h('div', 'stack', rows, h('div', 'actions', more, remove));
  return { element, read: () => controls.map((control) => control.read() ?? null) };
}

/** @param {Record<string, Schema>} properties @param {string} path @param {unknown} initial */
function record(properties, path, initial) {
  const members = Object.entries(properties).map(([name, schema]) => {
    const value = isRecord(initial) ? initial[name] : undefined;
    return /** @type {const} */ ([name, field(name, schema, `${path}.${name}`, value)]);
  });
  const element = h('div', 'stack', ...members.map(([, control]) => control.element));
  return {
    element,
    read: () => Object.fromEntries(members.map(([n, c]) => [n, c.read() ?? null])),
  };
}

/** @param {string} label @param {Schema} schema @param {string} path @param {unknown} [initial] @returns {Control} */
export function field(label, schema, path, initial) {
  const [own, optional] = [schema.anyOf?.[0] ?? schema, Boolean(schema.anyOf)];
  const caption = [label, optional && h('span', 'muted', ' optional')];
  const hint = schema.description && h('span', 'hint', schema.description);
  const { properties, items } = own;
  const group = properties
    ? record(properties, path, initial)
    : items && !('prefixItems' in own) && list(items, path, initial);
  if (group) {
    const given = h('input', { type: 'checkbox', checked: !optional || Boolean(initial) });
    const legend = h('legend', 'label', optional ? h('label', '', given, ' ', ...caption) : label);
    const element = h('fieldset', '', legend, hint, group.element);
    const update = () => {
      element.disabled = group.element.hidden = !given.checked;
    };
    given.addEventListener('change', update);
    update();
    return { element, read: () => (given.checked ? group.read() : undefined) };
  }
  /** @type {[string, unknown][] | undefined} */
  const options =
    own.type === 'boolean'
      ? [
          ['Yes', true],
          ['No', false],
        ]
      : own.enum?.map((name) => [name, name]);
  const isFile = own.required?.[0] === '$file';
  const plain = () => (isFile ? file(optional, initial) : typed(own.type, optional, initial));
  const { element, read } = options ? choice(options, optional, initial) : plain();
  element.name = path;
  return { element: h('label', 'field', h('span', 'label', ...caption), hint, element), read };
}

/** A record's fields need no frame. @param {string} label @param {Schema} schema @param {string} path @param {unknown} [initial] */
export function fields(label, schema, path, initial) {
  const { properties } = schema;
  return properties ? record(properties, path, initial) : field(label, schema, path, initial);
}

/** @param {HTMLElement} element */
export function focusFirst(element) {
  /** @type {HTMLElement | null} */ (element.querySelector('input, textarea, select'))?.focus();
}

/**
 * Sends a form once at a time, also on Ctrl+Enter, and shows a refusal at the field that it names.
 * @param {HTMLFormElement} form
 * @param {(action: string) => Promise<unknown>} send Gets the value of the button that was used.
 */
export function onSubmit(form, send) {
  const problem = h('p', { class: 'problem', role: 'alert' });
  form.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    // On a button, the keys mean that button.
    const first = /** @type {HTMLElement | null} */ (form.querySelector('button:not([type])'));
    if (!event.repeat) (event.target instanceof HTMLButtonElement ? event.target : first)?.click();
  });
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = 'true';
    problem.remove();
    form.querySelector('[aria-invalid]')?.removeAttribute('aria-invalid');
    try {
      await send(event.submitter?.getAttribute('value') ?? '');
    } catch (error) {
      const name = (error instanceof Refused && error.field) || '';
      const input = /** @type {Input | null} */ (form.elements.namedItem(name));
      const message = messageOf(error);
      problem.textContent = input ? message.replace(`\`${name}\`: `, '') : message;
      (input ?? form.lastElementChild)?.after(problem);
      input?.setAttribute('aria-invalid', 'true');
      input?.focus();
    } finally {
      form.ariaBusy = null;
    }
  });
}
