// Starts a run, from a form made from the agent's types.

/** @import { Agent, Start, Visit } from './types.js' */
import { follow, get, post } from './api.js';
import { fill, h } from './dom.js';
import { count, dollars, runAddress } from './format.js';
import { field, fields, onSubmit } from './forms.js';
import { graphCard } from './graph.js';
import { isRecord, stringify } from './json.js';
import { linked } from './schemas.js';

/**
 * The form last shown for each agent and each run to repeat, with the files that were chosen. Once
 * it has been sent, only going back to its entry in the tab's history shows it again.
 * @type {Map<string, {form: HTMLElement, id: string, isSent: boolean}>}
 */
const kept = new Map();

/** @param {string} id @param {AbortSignal} signal @returns {Promise<Start>} */
export function startOf(id, signal) {
  const heard = new AbortController();
  return new Promise((resolve, reject) => {
    const hear = (/** @type {string} */ _, /** @type {unknown} */ data) => {
      resolve(/** @type {Start} */ (data));
      heard.abort();
    };
    follow(id, '', AbortSignal.any([signal, heard.signal]), hear).catch(reject);
  });
}

/** An event names a file and lacks its content. @param {unknown} value @returns {unknown} */
function withoutFiles(value) {
  if (Array.isArray(value)) return value.map(withoutFiles);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([name, part]) => [name, withoutFiles(part)]);
  return '$file' in value ? undefined : Object.fromEntries(entries);
}

/** @param {Agent} agent */
function boundCard({ bound, unattended }) {
  if (!bound) return null;
  const rows = [
    ['Cost', dollars(bound.usd)],
    ['Model calls', count(bound.model_calls)],
    ['Tool calls', count(bound.tool_calls)],
    ['Input tokens', count(bound.input_tokens)],
    ['Output tokens', count(bound.output_tokens)],
  ].flatMap(([name, value]) => [h('dt', '', name), h('dd', '', value)]);
  const tools = unattended.flatMap(({ tool, text }) => [h('dt', '', tool), h('dd', '', text)]);
  return h(
    'section',
    'card',
    h('h2', '', 'A run uses at most'),
    h('dl', 'fields figures', ...rows),
    ...(tools.length ? [h('h2', '', 'With nobody asked'), h('dl', 'fields', ...tools)] : []),
  );
}

/** A run keeps a mark in place of a secret, which must be given again. @param {unknown} deps */
function withoutSecrets(deps) {
  if (!isRecord(deps)) return deps;
  return Object.fromEntries(
    Object.entries(deps).filter(([name, it]) => it !== `[secret.deps.${name}]`),
  );
}

/** @param {Agent} agent @param {Partial<Start> | undefined} like @param {string} label */
export function inputFields(agent, like, label) {
  const inputs = fields(label, linked(agent.input_schema), 'inputs', withoutFiles(like?.inputs));
  const hasDeps = Object.keys(agent.deps_schema.properties ?? {}).length > 0;
  const deps = hasDeps
    ? field('Deps', linked(agent.deps_schema), 'deps', withoutSecrets(like?.deps))
    : undefined;
  return {
    element: h('div', 'stack', inputs.element, deps?.element),
    read: () => ({ inputs: inputs.read(), deps: deps?.read() }),
  };
}

/** @param {Agent} agent @param {Start | undefined} like @param {() => void} started */
function startForm(agent, like, started) {
  const given = inputFields(agent, like, 'Input');
  const description = 'Runs with the same name here share one conversation.';
  const named = { type: ['string', 'null'], description };
  const session = agent.takes_sessions
    ? field('Session', named, 'session_id', (!like?.user && like?.session_id) || undefined)
    : undefined;
  const form = h(
    'form',
    'card stack',
    given.element,
    session?.element,
    h(
      'div',
      'actions',
      h('button', 'button primary', 'Start run'),
      h('span', 'keys', h('span', '', h('kbd', '', 'Ctrl'), ' ', h('kbd', '', 'Enter'))),
    ),
  );
  const start = starter(agent.name);
  onSubmit(form, async () => {
    const id = await start({ ...given.read(), session_id: session?.read() });
    started();
    location.assign(runAddress(id));
  });
  return form;
}

export function freshKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

/** If a reply is lost, sending the same again starts no second run. @param {string} agent */
export function starter(agent) {
  let sent = { json: '', key: '' };
  return async (/** @type {object} */ body) => {
    const json = stringify(body);
    if (json !== sent.json) sent = { json, key: freshKey() };
    const path = `v1/agents/${encodeURIComponent(agent)}/run`;
    const { run_id } = await post(path, body, { 'idempotency-key': sent.key });
    sent = { json: '', key: '' };
    return run_id;
  };
}

/**
 * @param {Agent} agent @param {string | null} like A run whose input fills the form.
 * @param {AbortSignal} signal
 */
async function formFor(agent, like, signal) {
  const key = stringify([agent.name, like]);
  let own = kept.get(key);
  if (!own || (own.isSent && history.state?.form !== own.id)) {
    const earlier = like ? await startOf(like, signal) : undefined;
    const form = startForm(agent, earlier, () => (fresh.isSent = true));
    const fresh = { form, id: freshKey(), isSent: false };
    form.addEventListener('input', () => (fresh.isSent = false));
    kept.set(key, (own = fresh));
  }
  history.replaceState({ form: own.id }, '');
  return own.form;
}

/** @param {Visit} visit */
export async function showStart({ view, name, options, signal }) {
  /** @type {{agents: Agent[]}} */
  const { agents } = await get('v1/agents', signal);
  const named = (/** @type {string} */ wanted) => agents.find((agent) => agent.name === wanted);
  const agent = name ? named(name) : (named('main') ?? agents[0]);
  if (!agent) throw new Error(`This server has no agent named “${name}”.`);
  const form = await formFor(agent, options.get('like'), signal);
  const tabs = agents.map(({ name: other }) => {
    const href = `#/new/${encodeURIComponent(other)}`;
    return h('a', { href, 'aria-current': other === agent.name && 'page' }, other);
  });
  document.title = `${agent.name} · alc`;
  fill(
    view,
    agents.length > 1 && h('nav', { class: 'tabs', 'aria-label': 'Agents' }, ...tabs),
    h(
      'header',
      'heading start',
      h('div', 'title', h('h1', '', agent.name), h('span', 'tag', agent.kind)),
      agent.description && h('p', 'muted', agent.description),
    ),
    h(
      'div',
      'columns',
      form,
      h('div', 'stack', boundCard(agent), graphCard(agent.name, signal).element),
    ),
  );
}
