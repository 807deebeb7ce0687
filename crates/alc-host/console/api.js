// Requests to the gateway.

/** @import { Problem } from './types.js' */
import { byId } from './dom.js';
import { parse, stringify } from './json.js';
import { signIn, token } from './sign-in.js';

export class Refused extends Error {
  /** @param {Problem} problem */
  constructor({ code, message, field }) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

let [view, skew] = ['', 0];

/** The time by the server's clock, which dates the runs. */
export function now() {
  return Date.now() + skew;
}

/** Its `Date` is in whole seconds, so only a clock that is well off is corrected. @param {Headers} headers */
function note(headers) {
  view = headers.get('alc-view') ?? view;
  document.body.classList.toggle('operator', isOperator());
  const off = Date.parse(headers.get('date') ?? '') + 500 - Date.now();
  if (Math.abs(off - skew) > 2000) skew = Math.abs(off) > 2000 ? off : 0;
}

/** Whether the server's last reply was one for its operator. */
export function isOperator() {
  return view === 'operator';
}

/** Whether it was one for a user, who reaches only their own runs. */
export function isUser() {
  return view === 'user';
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {string} id */
export function runPath(id) {
  return `v1/runs/${encodeURIComponent(id)}`;
}

/**
 * @param {string} path
 * @param {RequestInit & {headers?: Record<string, string>}} init
 * @returns {Promise<Response>}
 */
async function send(path, init) {
  const used = token();
  const headers = { ...init.headers, ...(used && { authorization: `Bearer ${used}` }) };
  const response = await fetch(path, { ...init, headers }).catch((error) => {
    if (init.signal?.aborted) throw error;
    byId('offline').textContent = 'The server is out of reach';
    throw new Error('The server is out of reach.');
  });
  byId('offline').textContent = '';
  note(response.headers);
  if (response.ok) return response;
  /** @type {{error: Problem}} */
  const { error } = await response.json().catch(() => ({
    error: { code: '', message: `The server answered ${response.status}.` },
  }));
  const needsToken = response.status === 401 || (response.status === 403 && used && !isOperator());
  if (needsToken && (used !== token() || (await signIn(response.status === 403)))) {
    return send(path, init);
  }
  throw new Refused(error);
}

/** @template T @param {string} path @param {AbortSignal} [signal] @returns {Promise<T>} */
export async function get(path, signal) {
  return /** @type {T} */ (parse(await (await send(path, { signal })).text()));
}

/**
 * For one run, it replies as soon as the request is on record.
 * @template [T={run_id: string}]
 * @param {string} path @param {unknown} body @param {Record<string, string>} [more]
 * @returns {Promise<T>}
 */
export async function post(path, body, more) {
  const headers = { 'content-type': 'application/json', prefer: 'respond-async', ...more };
  return (await send(path, { method: 'POST', headers, body: stringify(body) })).json();
}

/** @param {string} path */
export async function remove(path) {
  await send(path, { method: 'DELETE' });
}

/**
 * `EventSource` cannot send a token. This gives false if the run is over and nothing was left.
 * @param {string} id @param {string} after @param {AbortSignal} signal
 * @param {(name: string, data: unknown, id: string | undefined) => void} hear
 */
export async function follow(id, after, signal, hear) {
  const headers = { 'last-event-id': after };
  const response = await send(`${runPath(id)}/events`, { signal, headers });
  if (response.status === 204 || !response.body) return false;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (rest + chunk.value).split('\n\n');
    rest = frames.pop() ?? '';
    for (const frame of frames) {
      const lines = frame.split('\n');
      const field = (/** @type {string} */ name) =>
        lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
      const [name, data] = [field('event'), field('data')];
      if (name && data) hear(name, parse(data), field('id'));
    }
  }
  return true;
}
