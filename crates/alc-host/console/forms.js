// Makes a form from a type, and reads a value of that type from it.

/** @import { Schema } from './types.js' */
import { Refused, messageOf } from './api.js';
import { button, h } from './dom.js';
import { anything, choice, describeFile, file, typed } from './inputs.js';
import { isRecord } from './json.js';
import { casesOf, hintOf, isAny, present } from './schemas.js';

/**
 * `read` gives undefined for an optional value that is left blank.
 * @typedef {{element: HTMLElement, read: () => unknown}} Control
 * @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Input
 */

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

/** @param {Schema} item @param {string} path @param {unknown} initial */
function map(item, path, initial) {
  /** @type {Map<HTMLInputElement, Control>} */
  const entries = new Map();
  const rows = h('div', 'stack');
  const checkKeys = () => {
    const keys = [...entries.keys()];
    keys.forEach((key, at) => {
      const isRepeated = keys.slice(0, at).some((other) => other.value === key.value);
      key.setCustomValidity(isRepeated ? 'Another entry has this key.' : '');
    });
  };
  const add = (/** @type {string} */ name, /** @type {unknown} */ value) => {
    const key = h('input', { value: name, autocomplete: 'off', class: 'key' });
    let own = `${path}.${name}`;
    const control = field('Value', item, own, value);
    // A refusal finds its control by the path.
    key.addEventListener('input', () => {
      const renamed = `${path}.${key.value}`;
      for (const input of control.element.querySelectorAll('[name]')) {
        input.setAttribute(
          'name',
          `${input.getAttribute('name')}`.replace(own, () => renamed),
        );
      }
      own = renamed;
      checkKeys();
    });
    const remove = button('Remove the entry', 'small', () => {
      entries.delete(key);
      row.remove();
      checkKeys();
      more.focus();
    });
    const keyField = h('label', 'field', h('span', 'label', 'Key'), key);
    const row = h('div', 'stack', keyField, control.element, h('div', 'actions', remove));
    entries.set(key, control);
    rows.append(row);
    return row;
  };
  const more = button('Add an entry', 'small', () => {
    focusFirst(add('', undefined));
    checkKeys();
  });
  if (isRecord(initial)) Object.entries(initial).forEach(([name, value]) => add(name, value));
  return {
    element: h('div', 'stack', rows, h('div', 'actions', more)),
    read: () => Object.fromEntries([...entries].map(([key, c]) => [key.value, c.read() ?? null])),
  };
}

/**
 * The fields of `initial` that the form does not show stay as they are.
 * @param {Schema} schema @param {string} path @param {unknown} initial
 */
function record({ properties = {}, required }, path, initial) {
  const given = new Map(isRecord(initial) ? Object.entries(initial) : []);
  const members = Object.entries(properties).map(([name, schema]) => {
    const value = given.has(name) ? given.get(name) : schema.default;
    const omissible = required?.includes(name) === false && value === undefined;
    return { name, omissible, control: field(name, schema, `${path}.${name}`, value, omissible) };
  });
  const read = () => {
    const values = new Map(given);
    for (const { name, omissible, control } of members) {
      const value = control.read();
      if (value !== undefined || !omissible) values.set(name, value ?? null);
    }
    return Object.fromEntries(values);
  };
  return { element: h('div', 'stack', ...members.map(({ control }) => control.element)), read };
}

/**
 * A chooser, and the fields of the case that is chosen.
 * @param {{tag: string, cases: Map<unknown, Schema>}} choices
 * @param {string} path @param {unknown} initial
 */
function union({ tag, cases }, path, initial) {
  const first = isRecord(initial) ? initial[tag] : undefined;
  const chooser = choice(
    [...cases.keys()].map((name) => [`${name}`, name]),
    false,
    first,
  );
  chooser.element.name = `${path}.${tag}`;
  /** What was typed for a case is still there when it is chosen again. @type {Map<unknown, ReturnType<typeof record>>} */
  const forms = new Map();
  const chosen = () => {
    const name = chooser.read();
    const schema = cases.get(name);
    const members = Object.entries(schema?.properties ?? {}).filter(([key]) => key !== tag);
    const own = { ...schema, properties: Object.fromEntries(members) };
    const form = forms.get(name) ?? record(own, path, name === first ? initial : undefined);
    forms.set(name, form);
    return form;
  };
  const body = h('div', '', chosen().element);
  chooser.element.addEventListener('change', () => body.replaceChildren(chosen().element));
  return {
    element: h('div', 'stack', h('label', 'field', h('span', 'label', tag), chooser.element), body),
    read: () => ({ ...chosen().read(), [tag]: chooser.read() }),
  };
}

/** What makes the controls of a value that has parts. @param {Schema} own @param {string} path @param {unknown} initial @returns {(() => Control) | undefined} */
function groupOf(own, path, initial) {
  const { items, additionalProperties: values } = own;
  const choices = casesOf(own);
  if (choices) return () => union(choices, path, initial);
  if (own.properties) return () => record(own, path, initial);
  if (items && !('prefixItems' in own)) return () => list(items, path, initial);
  return typeof values === 'object' ? () => map(values, path, initial) : undefined;
}

/**
 * @param {string} label @param {Schema} schema @param {string} path @param {unknown} [initial]
 * @param {boolean} omissible It may be left blank, even if it cannot be null.
 * @returns {Control}
 */
export function field(label, schema, path, initial, omissible = false) {
  const { own, nullable } = present(schema);
  const optional = nullable || omissible;
  const caption = [label, optional && h('span', 'muted', ' optional')];
  const hint = hintOf(own) && h('span', 'hint', hintOf(own));
  const makeGroup = groupOf(own, path, initial);
  if (makeGroup) {
    const given = h('input', { type: 'checkbox', checked: !optional || Boolean(initial) });
    const legend = h('legend', 'label', optional ? h('label', '', given, ' ', ...caption) : label);
    const element = h('fieldset', '', legend, hint);
    /** It is made once it is wanted, since it may hold its own type. @type {Control | undefined} */
    let group;
    const update = () => {
      if (given.checked && !group) element.append((group = makeGroup()).element);
      element.disabled = !given.checked;
      if (group) group.element.hidden = !given.checked;
    };
    given.addEventListener('change', update);
    update();
    return { element, read: () => (given.checked ? group?.read() : undefined) };
  }
  /** @type {[string, unknown][] | undefined} */
  const options =
    own.type === 'boolean'
      ? [
          ['Yes', true],
          ['No', false],
        ]
      : own.enum?.map((name) => [`${name}`, name]);
  const isFile = own.required?.[0] === '$file';
  const written = () => (isAny(own) ? anything(optional, initial) : typed(own, optional, initial));
  const plain = () => (isFile ? file(optional, initial) : written());
  /** @type {{element: Input, below?: HTMLElement, read: () => unknown}} */
  const { element, below, read } = options ? choice(options, optional, initial) : plain();
  element.name = path;
  const labelled = h('label', 'field', h('span', 'label', ...caption), hint, element);
  return { element: below ? h('div', 'field', labelled, below) : labelled, read };
}

/** A record's fields need no frame. @param {string} label @param {Schema} schema @param {string} path @param {unknown} [initial] @returns {Control} */
export function fields(label, schema, path, initial) {
  return schema.properties ? record(schema, path, initial) : field(label, schema, path, initial);
}

/** @param {HTMLElement} element */
export function focusFirst(element) {
  /** @type {HTMLElement | null} */ (element.querySelector('input, textarea, select'))?.focus();
}

/** The server knows only that the body was too large. @param {unknown} error @param {HTMLFormElement} form */
function explained(error, form) {
  const files = [...form.querySelectorAll('input')].flatMap((input) => [...(input.files ?? [])]);
  return error instanceof Refused && error.code === 'ERR_BODY_TOO_LARGE' && files.length > 0
    ? `Too large to send: ${files.map(describeFile).join(', ')}. In base64, ${error.message}.`
    : messageOf(error);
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
      const message = explained(error, form);
      problem.textContent = input ? message.replace(`\`${name}\`: `, '') : message;
      (input ?? form.lastElementChild)?.after(problem);
      input?.setAttribute('aria-invalid', 'true');
      input?.focus();
    } finally {
      form.ariaBusy = null;
    }
  });
}
