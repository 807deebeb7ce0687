// The engine's process, and the messages to and from it. The crate `alc-bridge` defines them.

import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { fileURLToPath } from 'node:url';

import { Exchange, type Reply } from './exchange.js';
import type { Failure } from './results.js';
import { type Asked, Calls, type Tools } from './tools.js';
import { encode } from './values.js';

type Message = Asked | { drop: number } | ({ id: number } & Reply);

/** A bundler leaves the package's own behind, so the `PATH` is the last resort. */
function findCommand(): string {
  const own = import.meta.url && fileURLToPath(new URL('../bin/alc.exe', import.meta.url));
  return process.env.ALC_BINARY || (own && existsSync(own) ? own : 'alc');
}

export class Link {
  readonly #child: ChildProcess;
  readonly #exchanges = new Map<number, Exchange>();
  readonly #calls: Calls;
  readonly #ended: Promise<void>;
  #lastId = 0;
  #startOfLine = '';
  #farewell: Failure | undefined;

  constructor(tools: Tools, folder?: string) {
    const command = findCommand();
    this.#calls = new Calls(tools, (op, id, args) => this.#send(op, id, args));
    this.#child = spawn(command, ['bridge'], {
      cwd: folder,
      stdio: ['pipe', 'pipe', 'inherit'],
      windowsHide: true,
    });
    // A write fails only once the engine has ended, which `close` tells.
    this.#child.stdin?.on('error', () => {});
    this.#child.stdout?.setEncoding('utf8').on('data', (chunk: string) => this.#read(chunk));
    this.#ended = new Promise((resolve) => {
      const end = (code: string, message: string) => {
        this.#fail({ code, message });
        resolve();
      };
      this.#child.on('error', (error) => {
        end('ERR_MISSING_PROGRAM', `cannot start \`${command}\`: ${error.message}`);
      });
      this.#child.on('close', (status, signal) => {
        const how = `with status ${status ?? signal}; its unfinished runs can be resumed`;
        end('ERR_IO', `the engine's process ended, ${how}`);
      });
    });
    this.#keepHostAlive(false);
  }

  get isAlive(): boolean {
    return !this.#farewell;
  }

  ask(op: string, args: unknown, signal?: AbortSignal): Exchange {
    signal?.throwIfAborted();
    const [encoded, id] = [encode(args), ++this.#lastId];
    const exchange = new Exchange(() => this.#send('stop', id, 'null'), signal);
    if (this.#farewell) {
      exchange.put({ error: this.#farewell });
    } else {
      this.#exchanges.set(id, exchange);
      this.#keepHostAlive(true);
      this.#send(op, id, encoded);
    }
    return exchange;
  }

  /** The engine ends at once, as it would if this process died. */
  async end(): Promise<void> {
    this.#keepHostAlive(true);
    this.#child.stdin?.end();
    await this.#ended;
  }

  /** A script that forgets `close` still ends, once no request is open. */
  #keepHostAlive(isBusy: boolean): void {
    for (const handle of [this.#child, this.#child.stdout as Socket | null]) {
      handle?.[isBusy ? 'ref' : 'unref']();
    }
  }

  #send(op: string, id: number, args: string): void {
    this.#child.stdin?.write(`{"op":"${op}","id":${id},"args":${args}}\n`);
  }

  #read(chunk: string): void {
    const lines = chunk.split('\n');
    lines[0] = this.#startOfLine + lines[0];
    this.#startOfLine = lines.pop() ?? '';
    lines.forEach((line) => this.#hear(JSON.parse(line)));
  }

  #hear(message: Message): void {
    if ('call' in message) {
      const begin = () => void this.#calls.begin(message);
      (this.#exchanges.get(message.for)?.inContext ?? queueMicrotask)(begin);
    } else if ('drop' in message) {
      this.#calls.drop(message.drop);
    } else {
      this.#exchanges.get(message.id)?.put(message);
      if (!('note' in message)) this.#exchanges.delete(message.id);
      if (this.#exchanges.size === 0 && !this.#child.stdin?.writableEnded)
        this.#keepHostAlive(false);
    }
  }

  #fail(error: Failure): void {
    this.#farewell ??= error;
    this.#calls.dropAll();
    this.#exchanges.forEach((exchange) => exchange.put({ error }));
    this.#exchanges.clear();
  }
}
