// A button for what cannot be undone. It takes two separate acts.

import { messageOf } from './api.js';
import { SETTLING_MILLIS, button } from './dom.js';

/**
 * @param {string} label @param {string} question What it says after the first act.
 * @param {HTMLElement} problem @param {() => Promise<unknown>} action
 */
export function confirmButton(label, question, problem, action) {
  let [isArmed, armedAt] = [false, 0];
  const arm = (/** @type {boolean} */ armed) => {
    [isArmed, armedAt] = [armed, performance.now()];
    element.textContent = armed ? question : label;
  };
  const element = button(label, 'danger', async () => {
    if (element.ariaBusy) return;
    // A double click, or a key that is held down, is one act.
    if (isArmed && performance.now() - armedAt < SETTLING_MILLIS) return arm(true);
    arm(!isArmed);
    if (isArmed) return;
    [element.ariaBusy, problem.textContent] = ['true', ''];
    await action().catch((error) => (problem.textContent = messageOf(error)));
    element.ariaBusy = null;
  });
  element.addEventListener('blur', () => arm(false));
  return element;
}
