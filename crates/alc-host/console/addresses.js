// Addresses such as `boss#0/turn#1/researcher#1`, which say where in a program something happened.

/** @param {string} path */
export function parentOf(path) {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** The name of its last step. @param {string} path */
export function nameOf(path) {
  return path.slice(path.lastIndexOf('/') + 1, path.lastIndexOf('#'));
}

/** A name as an address spells it. @param {string} name */
export function asStep(name) {
  return [...name].slice(0, 64).join('').replaceAll(/[/#]/g, '_');
}

/** @param {{path: string}} a @param {{path: string}} b */
export function inProgramOrder(a, b) {
  const steps = (/** @type {string} */ path) => path.split('/').map((s) => Number(s.split('#')[1]));
  const [first, second] = [steps(a.path), steps(b.path)];
  const index = first.findIndex((step, at) => step !== second[at]);
  return index < 0 || index >= second.length
    ? first.length - second.length
    : first[index] - second[index];
}
