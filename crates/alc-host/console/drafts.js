// Replies while they are being written.

/** @import { Draft, PartialAnswer } from './types.js' */
import { fill } from './dom.js';
import { inert, show } from './values.js';

/** Each is kept by the address of its turn. */
export class Drafts {
  /** @type {Map<string, string>} */
  #texts = new Map();
  /** @type {Map<string, unknown>} */
  #values = new Map();

  /** @param {string} name @param {unknown} data @returns {boolean} Whether it is of a new turn. */
  hear(name, data) {
    const { path, offset, text, value } = /** @type {Draft & PartialAnswer} */ (data);
    const isNew = !this.#texts.has(path) && !this.#values.has(path);
    if (name === 'partial') {
      this.#values.set(path, value);
    } else {
      if (!offset) this.#values.delete(path);
      this.#texts.set(path, (offset ? (this.#texts.get(path) ?? '…') : '') + text);
    }
    return isNew;
  }

  /** A typed answer is shown as its value, and not as the JSON that spells it. @param {Element} parent */
  showIn(parent) {
    for (const element of parent.querySelectorAll('.draft')) {
      const path = element.getAttribute('data-path') ?? '';
      const isTyped = this.#values.has(path);
      element.classList.toggle('typed', isTyped);
      fill(
        element,
        isTyped ? show(this.#values.get(path), true) : inert(this.#texts.get(path) ?? ''),
      );
    }
  }
}
