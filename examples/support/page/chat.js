// A chat with the agent, straight from the browser, under the customer's own token.

const name = new URLSearchParams(location.search).get('as') === 'bob' ? 'bob' : 'ann';
document.querySelector(`a[href="?as=${name}"]`)?.setAttribute('aria-current', 'true');
/** @type {{url: string, token: string}} */
const { url, token } = await (await fetch(`/sign-in/${name}`)).json();

const log = /** @type {HTMLElement} */ (document.querySelector('main'));
const form = /** @type {HTMLFormElement} */ (document.querySelector('form'));
const field = /** @type {HTMLInputElement} */ (form.querySelector('input'));

/**
 * @param {string} path
 * @param {Record<string, string>} headers
 * @param {object} [body]
 */
async function call(path, headers, body) {
  const response = await fetch(url + path, {
    method: body ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${token}`, ...headers },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

/** @type {(path: string, body: object) => Promise<{run_id: string}>} */
const post = async (path, body) => (await call(path, { Prefer: 'respond-async' }, body)).json();

/** @type {(within: HTMLElement, kind: string, text: string) => HTMLElement} */
function say(within, kind, text) {
  const line = Object.assign(document.createElement('p'), { className: kind, textContent: text });
  within.append(line);
  line.scrollIntoView();
  return line;
}

/** @type {(error: Error) => void} */
const complain = (error) => void say(log, 'aside', error.message);

/**
 * A run's events. A stream ends at each pause, and the next waits for what follows.
 * @param {string} run
 */
async function* events(run) {
  for (let last = '0'; ;) {
    const { status, body } = await call(`/v1/runs/${run}/events`, { 'Last-Event-ID': last });
    if (status === 204 || !body) return;
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = '', read; !(read = await reader.read()).done;) {
      const frames = (rest + read.value).split('\n\n');
      rest = frames.pop() ?? '';
      for (const frame of frames) {
        const parts = frame.split('\n').map((line) => line.split(/: (.*)/s));
        const { id, event, data } = Object.fromEntries(parts);
        last = id ?? last;
        if (event) yield { event, data: JSON.parse(data) };
      }
    }
  }
}

/** @typedef {{id: string, by?: string, args: {order: string, amount: number}}} Question */

/** @type {(within: HTMLElement, run: string, question: Question) => HTMLElement} */
function ask(within, run, { id, by, args }) {
  if (by !== 'user') return say(within, 'aside', 'A colleague will look at this.');
  const line = say(within, '', `Refund ${args.amount.toFixed(2)} euros for order ${args.order}?`);
  for (const [label, verb] of Object.entries({ Yes: 'approve', No: 'reject' })) {
    const button = Object.assign(document.createElement('button'), { textContent: label });
    button.onclick = () => post(`/v1/runs/${run}/${verb}`, { id }).catch(complain);
    line.append(button);
  }
  return line;
}

/** @typedef {{action: string, observation: string, is_error: boolean}} Call */

/** @type {(call: Call) => string} */
function described({ action, observation, is_error }) {
  if (is_error) return `${action} did not go through.`;
  if (action !== 'list-orders') return `${action} is done.`;
  /** @type {{order: string, item: string}[]} */
  const orders = JSON.parse(observation);
  return `Your orders: ${orders.map(({ order, item }) => `${order} (${item})`).join(', ')}`;
}

/** @param {string} run */
async function show(run) {
  const section = log.appendChild(document.createElement('section'));
  /** @type {HTMLElement[]} */
  let passing = [];
  let draft = '';
  for await (const { event, data } of events(run)) {
    passing.forEach((line) => line.remove());
    if (event === 'start') say(section, 'mine', data.inputs);
    if (event === 'turn') {
      for (const made of data.calls) say(section, 'aside', described(made));
    }
    if (event === 'delta') {
      draft = (data.offset === 0 ? '' : draft) + data.text;
      passing = [say(section, '', draft)];
    }
    if (event === 'human_required') {
      passing = data.pending.map((/** @type {Question} */ it) => ask(section, run, it));
    }
    if (event === 'done') say(section, '', data.final_answer);
    if (event === 'error') return void say(section, 'aside', data.error.message);
  }
}

form.addEventListener('submit', (submitted) => {
  submitted.preventDefault();
  // Each customer's `chat` is their own.
  const started = post('/v1/agents/support/run', { inputs: field.value, session_id: 'chat' });
  started.then(({ run_id }) => (form.reset(), show(run_id))).catch(complain);
});

const { runs } = await (await call('/v1/runs?limit=20', {})).json();
for (const { run_id } of runs.reverse()) show(run_id).catch(complain);
