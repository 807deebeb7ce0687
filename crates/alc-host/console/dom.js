// The one way in which anything reaches the page. A string always becomes a text node.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Record<string, string | boolean | undefined>} attributes A string is the class.
 * @param {Child[]} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  const named = typeof attributes === 'string' ? { class: attributes || false } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} label @param {string} style @param {() => unknown} action */
export function button(label, style, action) {
  const element = h('button', { type: 'button', class: `button ${style}` }, label);
  element.addEventListener('click', action);
  return element;
}

/** Longer than the slowest double click. */
export const SETTLING_MILLIS = 600;

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

/**
 * A button that has just appeared, or moved, takes no click that was aimed at what was there.
 * @param {Element} parent
 */
export function settle(parent) {
  for (const element of parent.querySelectorAll('button')) {
    if (element.type !== 'submit') continue;
    element.disabled = true;
    clearTimeout(timers.get(element));
    const enable = () => (element.disabled = false);
    timers.set(element, window.setTimeout(enable, SETTLING_MILLIS));
  }
}

/** @type {WeakMap<Element, string>} */
const signatures = new WeakMap();

/**
 * Leaves alone each child whose signature is unchanged, so that focus, selection and what was
 * typed or unfolded survive an update.
 * @param {Element} parent
 * @param {{signature: string, render: () => Element}[]} items
 */
export function reconcile(parent, items) {
  const old = new Map([...parent.children].map((child) => [signatures.get(child), child]));
  const children = items.map(({ signature, render }) => {
    const child = old.get(signature) ?? render();
    old.delete(signature);
    signatures.set(child, signature);
    return child;
  });
  old.forEach((child) => child.remove());
  children.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
}
