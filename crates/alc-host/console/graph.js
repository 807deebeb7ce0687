// What calls what, as a tree, with how often this run has used each part.

/** @import { Graph, Trace } from './types.js' */
import { get } from './api.js';
import { h } from './dom.js';

/** @param {string} agent @param {AbortSignal} signal */
export function graphCard(agent, signal) {
  const element = h('section', { class: 'card', hidden: true }, h('h2', '', 'Graph'));
  /** @type {{kind: string, name: string, chip: HTMLElement, uses: HTMLElement}[]} */
  const drawn = [];
  /** @type {Trace | undefined} */
  let latest;

  /** A part that several call is unfolded only once. @param {Graph} graph */
  function draw(graph) {
    const unfolded = new Set();
    /** @param {number} number @param {string} label @returns {HTMLElement} */
    const branch = (number, label) => {
      const { kind, name } = graph.nodes[number];
      const uses = h('span', 'uses');
      const chip = h('span', { class: `node ${kind}`, title: kind }, h('span', 'clip', name), uses);
      drawn.push({ kind, name, chip, uses });
      const edges = unfolded.has(number) ? [] : graph.edges.filter((edge) => edge.from === number);
      unfolded.add(number);
      const children = edges.map((edge) => branch(edge.to, edge.label));
      const row = h('div', 'branch', chip, label && h('span', 'edge', label));
      return h('li', '', row, children.length > 0 && h('ul', '', ...children));
    };
    if (graph.nodes.length === 0) return;
    element.append(h('ul', 'graph', branch(0, '')));
    element.hidden = false;
    if (latest) update(latest);
  }

  /** @param {Trace} trace */
  function update(trace) {
    latest = trace;
    const calls = trace.turns.flatMap((turn) => turn.calls);
    for (const { kind, name, chip, uses } of drawn) {
      const used =
        kind === 'tool'
          ? calls.filter((call) => call.action === name).length
          : trace.turns.filter((turn) => turn.agent === name).length;
      uses.textContent = used ? `×${used}` : '';
      chip.classList.toggle('idle', used === 0 && kind !== 'workflow');
    }
  }

  // A run of an agent that is no longer served has no graph.
  get(`v1/agents/${encodeURIComponent(agent)}/graph`, signal).then(draw, () => element.remove());
  return { element, update };
}
