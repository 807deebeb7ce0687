// What calls what, as a tree, with how often this run has called each part from each place.

/** @import { Graph, Trace } from './types.js' */
import { asStep, parentOf } from './addresses.js';
import { get, isUser } from './api.js';
import { h } from './dom.js';

/** A tree can be far larger than its graph. Past this, a part is unfolded only once. */
const MOST_PLACES = 300;

/**
 * `calls` holds the address of each call that was made there.
 * @typedef {{kind: string, step: string, chip: HTMLElement, uses: HTMLElement, inner: Place[],
 *   calls: Set<string>}} Place
 */

/** @param {Graph} graph */
function unfold(graph) {
  /** @type {Place[]} */
  const places = [];
  const [edges, unfolded] = [Map.groupBy(graph.edges, (edge) => edge.from), new Set()];
  /**
   * @param {number} number @param {string} label @param {number[]} around @param {Place[]} siblings
   * @returns {HTMLElement}
   */
  const branch = (number, label, around, siblings) => {
    const { kind, name } = graph.nodes[number];
    const uses = h('span', 'uses');
    const chip = h('span', { class: `node ${kind}`, title: kind }, h('span', 'clip', name), uses);
    /** @type {Place} */
    const place = { kind, step: asStep(name), chip, uses, inner: [], calls: new Set() };
    [places, siblings].forEach((list) => list.push(place));
    const isFolded =
      around.includes(number) || (unfolded.has(number) && places.length > MOST_PLACES);
    unfolded.add(number);
    const callees = Map.groupBy((!isFolded && edges.get(number)) || [], (edge) => edge.to);
    const children = [...callees].map(([to, ways]) => {
      const labels = ways.map((way) => way.label).filter(Boolean);
      return branch(to, labels.join(' · '), [...around, number], place.inner);
    });
    const row = h('div', 'branch', chip, label && h('span', 'edge', label));
    return h('li', '', row, children.length > 0 && h('ul', '', ...children));
  };
  const tree = h('ul', 'graph', branch(0, '', [], []));
  return { tree, places };
}

/**
 * Follows an address down the tree, and counts each agent and workflow on its way.
 * @param {Place} root @param {string} path @param {string} [tool] The one that ran there.
 */
function visit(root, path, tool) {
  let [candidates, address] = [[root], ''];
  const enter = (/** @type {string} */ step, /** @type {boolean} */ mayBeTool) => {
    const place = candidates.find((it) => it.step === step && (mayBeTool || it.kind !== 'tool'));
    place?.calls.add(address);
    candidates = place?.inner ?? candidates;
  };
  for (const step of path.split('/')) {
    address += `/${step}`;
    const isCall = tool !== undefined && address.length > path.length;
    enter(isCall ? asStep(tool) : step.split('#')[0], isCall);
  }
}

/** @param {Place[]} places @param {Trace} trace */
function count(places, { turns }) {
  const [root] = places;
  places.forEach((place) => place.calls.clear());
  for (const turn of turns) {
    if (turn.agent) visit(root, turn.path);
    for (const { path, action, observation, refused } of turn.calls) {
      if (observation === null || refused) visit(root, parentOf(path));
      else visit(root, path, action);
    }
  }
  for (const { kind, chip, uses, calls } of places) {
    uses.textContent = calls.size ? `×${calls.size}` : '';
    chip.classList.toggle('idle', calls.size === 0 && kind !== 'workflow');
  }
}

/** @param {string} agent @param {AbortSignal} signal */
export function graphCard(agent, signal) {
  const element = h('section', { class: 'card', hidden: true }, h('h2', '', 'Graph'));
  /** @type {Place[] | undefined} */
  let drawn;
  /** @type {Trace | undefined} */
  let latest;

  /** @param {Graph} graph */
  function draw(graph) {
    if (graph.nodes.length === 0) return;
    const { tree, places } = unfold(graph);
    element.append(tree);
    [element.hidden, drawn] = [false, places];
    if (latest) update(latest);
  }

  /** @param {Trace} trace */
  function update(trace) {
    latest = trace;
    if (drawn) count(drawn, trace);
  }

  if (isUser()) return { element, update };
  // A run of an agent that is no longer served has no graph.
  get(`v1/agents/${encodeURIComponent(agent)}/graph`, signal).then(draw, () => element.remove());
  return { element, update };
}
