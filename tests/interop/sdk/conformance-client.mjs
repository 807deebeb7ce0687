// A person at the `alc` command, for a client scenario of the conformance suite. It speaks no MCP
// and no OAuth: it runs an agent, logs in when alc says to, and opens the page that alc prints.
// It takes the command and the server's URL, and prints what the agent's model was told.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const [command, url] = process.argv.slice(2);
const scenario = process.env.MCP_CONFORMANCE_SCENARIO ?? '';
/** @type {Record<string, string | undefined>} */
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const cwd = mkdtempSync(join(process.cwd(), 'client-'));
const MOST_LOGINS = 2;
const OPERATOR = 'the-operator';
const env = {
  ALC_LOGINS: join(cwd, 'logins'),
  ALC_APPROVE_TOKEN: OPERATOR,
  ALC_CLIENT_SECRET: given.client_secret,
  ALC_ID_TOKEN: given.idp_id_token,
};

/** @type {Record<string, object[]>} */
const calls = {
  initialize: [],
  tools_call: [{ tool: 'add_numbers', args: { a: 2, b: 3 } }],
  'sse-retry': [{ tool: 'test_reconnection', args: {} }],
  'elicitation-sep1034-client-defaults': [{ tool: 'test_client_elicitation_defaults', args: {} }],
};
const script = [...(calls[scenario] ?? [{ tool: 'test-tool', args: {} }]), 'done'];
writeFileSync(join(cwd, 'script.json'), JSON.stringify(script));
writeFileSync(
  join(cwd, 'agent.al'),
  `(define-agent main (:tools (import-mcp "${url}")) (:harness (:constrain :allow (*))))`,
);

/** @param {string[]} args */
const start = (args) => spawn(command, args, { cwd, env });

/** @returns {string[]} */
function loginFlags() {
  if (given.private_key_pem) {
    writeFileSync(join(cwd, 'key.pem'), given.private_key_pem);
  }
  return Object.entries({
    '--client-id': given.client_id,
    '--private-key': given.private_key_pem && 'key.pem',
    '--idp': given.idp_issuer,
    '--idp-client-id': given.idp_client_id,
    '--client-metadata':
      scenario === 'auth/basic-cimd' && 'https://conformance-test.local/client-metadata.json',
    '--client-credentials': scenario === 'auth/client-credentials-basic',
    '--no-browser': !/client-credentials|cross-app/.test(scenario),
  }).flatMap(([flag, value]) => (value === true ? [flag] : value ? [flag, value] : []));
}

/**
 * @param {string[]} args
 * @returns {Promise<boolean>}
 */
async function logIn(args) {
  const login = start([...args, ...loginFlags()]);
  const closed = once(login, 'close');
  for await (const line of createInterface({ input: login.stderr })) {
    console.error(line);
    if (line.startsWith('http://localhost:')) {
      await fetch(line);
    }
  }
  return (await closed)[0] === 0;
}

/** @returns {Promise<string>} The trace, or else why no run began. */
async function run() {
  const child = start(['run', 'agent.al', '--script', 'script.json', '--json', 'go']);
  const [trace, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  console.error(errors);
  return trace || JSON.stringify({ status: errors });
}

/** @returns {Promise<string>} */
async function runWithLogins() {
  let said = await run();
  for (let logins = 0; logins < MOST_LOGINS; logins += 1) {
    const advice = /`alc (login [^`]+)`/.exec(said);
    if (!advice || !(await logIn(advice[1].split(' ')))) {
      break;
    }
    said = await run();
  }
  return said;
}

/** @returns {Promise<string>} The trace of a run whose question is answered with no field. */
async function serveAndAnswer() {
  const server = start(['serve', 'agent.al', '--script', 'script.json', '--port', '0']);
  try {
    const greeting = await new Promise((hear) => {
      const lines = createInterface({ input: server.stderr });
      lines.on('line', (line) => line.startsWith('serving ') && hear(line));
    });
    /** @type {(path: string, body: object) => Promise<string>} */
    const post = async (path, body) => {
      const headers = { authorization: `Bearer ${OPERATOR}` };
      const request = { method: 'POST', headers, body: JSON.stringify(body) };
      return (await fetch(`${greeting.split(' at ')[1]}/v1/${path}`, request)).text();
    };
    const paused = JSON.parse(await post('agents/main/run', { inputs: 'go' }));
    return await post(`runs/${paused.run_id}/approve`, { answer: {} });
  } finally {
    server.kill();
  }
}

/** @type {{status: string, turns?: {action: string | null, observation: string}[]}} */
const trace = JSON.parse(await (/^elicit/.test(scenario) ? serveAndAnswer() : runWithLogins()));
const told = trace.turns?.filter((turn) => turn.action).map((turn) => turn.observation);
console.log(JSON.stringify({ status: trace.status, told }));
