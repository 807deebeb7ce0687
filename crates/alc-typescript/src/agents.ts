/// <reference lib="esnext.disposable" preserve="true" />
// The client: an engine that starts when it is first needed, and what can be asked of it.

import { resolve } from 'node:path';

import { AlcError } from './errors.js';
import type { Exchange } from './exchange.js';
import { Link } from './link.js';
import type * as options from './options.js';
import type { Program } from './program.js';
import type {
  Erased,
  Event,
  Group,
  MemoryPage,
  Mended,
  Page,
  Report,
  Sent,
  Session,
  SessionPage,
  Tally,
} from './results.js';
import { type Driver, Run, type RunReply } from './run.js';
import { findTools, type Tools } from './tools.js';
import { forEngine } from './values.js';

const PROTOCOL = 1;

/** An `alc serve`. */
export class Remote {
  constructor(
    readonly url: string,
    readonly token?: string,
  ) {}
}

export interface Server {
  readonly url: string;
  /** The operator's, if the server had to make one. */
  readonly token: string | null;
  /** Takes no more work, and gives its runs `grace` seconds. */
  stop(): Promise<void>;
}

/** A client that is collected with no request open takes its engine with it. */
const forgotten = new FinalizationRegistry<Link>((link) => void link.end());

/** The base of a generated class. */
export class Agents {
  readonly #tools: Tools;
  readonly #opening: object;
  readonly #folder = process.cwd();
  #engine: { link: Link; opened: Exchange } | undefined;
  #closed: Promise<void> | undefined;

  constructor(program: Program, given: (options.Options & { tools?: object }) | Remote = {}) {
    const [remote, local] = given instanceof Remote ? [given, {}] : [null, given];
    this.#tools = findTools(program, local.tools);
    this.#opening = {
      protocol: PROTOCOL,
      language: 'javascript',
      bundle: program.bundle,
      tools: [...this.#tools.keys()],
      options: forEngine(local),
      remote,
    };
  }

  /** One that has died is replaced. */
  #open(): { link: Link; opened: Exchange } {
    if (this.#closed) throw new AlcError('ERR_USAGE', 'the client is closed');
    if (!this.#engine?.link.isAlive) {
      const link = new Link(this.#tools, this.#folder);
      forgotten.register(this, link);
      this.#engine = { link, opened: link.ask('open', this.#opening) };
    }
    return this.#engine;
  }

  #ask(op: string, args: unknown, signal?: AbortSignal): Exchange {
    const exchange = this.#open().link.ask(op, args, signal);
    exchange.owner = this;
    return exchange;
  }

  readonly #driver: Driver = {
    advance: async <T>(step: object, { wait = true, signal }: options.StepOptions) => {
      const exchange = this.#ask('advance', { step, early: !wait }, signal);
      const rest = wait ? undefined : () => exchange.reply<RunReply>();
      return new Run<T>(this.#driver, await exchange.next(), rest);
    },
    events: (runId, options) => this.events(runId, options),
  };

  /** Starts the engine and opens the store, which the first call would otherwise do. */
  async ready(): Promise<void> {
    await this.#open().opened.reply();
  }

  /** Stops its runs at a safe point, which waits for a side effect in flight. */
  close(): Promise<void> {
    const link = this.#engine?.link;
    const closing = async () => {
      await link
        ?.ask('close', {})
        .reply()
        .catch(() => {});
      await link?.end();
    };
    return (this.#closed ??= closing());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Runs an agent or a workflow, by the source's name for it, until it ends or pauses. */
  async run<T = unknown>(
    entry: string,
    input?: unknown,
    options: options.RunOptions & { deps?: object } = {},
  ): Promise<Run<T>> {
    return this.#driver.advance({ start: { ...forEngine(options), entry, input } }, options);
  }

  /** A run as it stands. Any process with the same store can answer its questions. */
  async get<T = unknown>(runId: string): Promise<Run<T>> {
    return new Run(this.#driver, await this.#ask('get', { run: runId }).reply());
  }

  /** Goes on with a run that crashed or was stopped. */
  resume<T = unknown>(runId: string, options: options.StepOptions = {}): Promise<Run<T>> {
    return this.#driver.advance({ resume: { run: runId } }, options);
  }

  /** Goes on with a failed run, from the step that failed. */
  retry<T = unknown>(
    runId: string,
    options: options.StepOptions & { model?: string } = {},
  ): Promise<Run<T>> {
    return this.#driver.advance({ retry: { run: runId, model: options.model } }, options);
  }

  /** Does so for each failed run of this program's agents that could end otherwise. */
  async retryFailed(options: options.Selection & { model?: string } = {}): Promise<Mended[]> {
    return this.#ask('retry_failed', forEngine(options), options.signal).reply();
  }

  /** Moves a paused or failed run to this client's program, and goes on with it. */
  migrate<T = unknown>(
    runId: string,
    options: options.StepOptions & { by?: string } = {},
  ): Promise<Run<T>> {
    return this.#driver.advance({ migrate: { run: runId, body: { by: options.by } } }, options);
  }

  /** Does so for each paused or failed run of this program's agents. */
  async migrateAll(
    options: options.Selection & { status?: 'failed' | 'human_required'; by?: string } = {},
  ): Promise<Mended[]> {
    return this.#ask('migrate_all', forEngine(options), options.signal).reply();
  }

  /** What the model was sent in the turn with this index in the trace. */
  async request(runId: string, turn: number): Promise<Sent> {
    return this.#ask('sent', { run: runId, turn }).reply();
  }

  /** Undoes a run's side effects, the last first. */
  rollback(runId: string, options: options.StepOptions = {}): Promise<Run<unknown>> {
    return this.#driver.advance({ rollback: { run: runId } }, options);
  }

  /** Ends a run for good, once any side effect in flight has ended. */
  async cancel(runId: string, { by }: { by?: string } = {}): Promise<Run<unknown>> {
    return new Run(this.#driver, await this.#ask('cancel', { run: runId, by }).reply());
  }

  /** A run's events after the one with the id `after`, until it ends or pauses. */
  async *events(
    runId: string,
    { after, signal }: options.Abortable & { after?: number } = {},
  ): AsyncIterable<Event> {
    const exchange = this.#ask('events', { run: runId, after }, signal);
    try {
      for (let event; (event = await exchange.next<Event | null>());) yield event;
    } finally {
      exchange.stop();
    }
  }

  /** A page of the store's runs, the newest first. */
  async runs(search: options.Search = {}): Promise<Page> {
    return this.#ask('runs', search).reply();
  }

  /** What runs cost: the latest day first, or else the dearest group. */
  async sums(groupBy: options.Grouping, filter: options.Filter = {}): Promise<Group[]> {
    const asked = this.#ask('sums', { ...filter, group_by: groupBy });
    return (await asked.reply<{ groups: Group[] }>()).groups;
  }

  /** A page of the store's sessions, by user and id. */
  async sessions(search: options.SessionSearch = {}): Promise<SessionPage> {
    return this.#ask('sessions', search).reply();
  }

  /** Each of a session's runs, with its message, calls and answer. */
  async getSession(session: string, { user }: { user?: string } = {}): Promise<Session> {
    return this.#ask('get_session', { session, user }).reply();
  }

  /** The session's next run starts afresh. Its earlier runs stay in the store. */
  async deleteSession(session: string, { user }: { user?: string } = {}): Promise<void> {
    await this.#ask('delete_session', { session, user }).reply();
  }

  /** Deletes all that is stored of a user, of a session, or of one user's session. */
  async erase(whose: { user?: string; session?: string }): Promise<Erased> {
    return this.#ask('erase', whose).reply();
  }

  /** Makes one run for each row of a file. The same call goes on where it stopped. */
  async batch(inputs: string, out: string, options: options.BatchOptions = {}): Promise<Tally> {
    const request = { ...forEngine(options), inputs: resolve(inputs), out: resolve(out) };
    return this.#ask('batch', request, options.signal).reply();
  }

  /** A page of what programs remember. */
  async memory(
    search: options.Remembered & { limit?: number; cursor?: string } = {},
  ): Promise<MemoryPage> {
    return this.#ask('memory', search).reply();
  }

  /** Gives how many entries and files it deleted. */
  async deleteMemory(which: options.Remembered): Promise<number> {
    return this.#ask('delete_memory', which).reply();
  }

  /** Runs a `define-eval`. */
  async evaluate(options: options.EvalOptions = {}): Promise<Report> {
    const [dataset, against] = [options.dataset, options.against].map((it) => it && resolve(it));
    return this.#ask(
      'evaluate',
      { ...forEngine(options), dataset, against },
      options.signal,
    ).reply();
  }

  /** Serves HTTP as `alc serve` does, with this client's tools. It returns once it listens. */
  async serve(options: options.ServeOptions = {}): Promise<Server> {
    const exchange = this.#ask('serve', forEngine(options), options.signal);
    const stop = async () => {
      exchange.stop();
      await exchange.reply();
    };
    return { ...(await exchange.next<Omit<Server, 'stop'>>()), stop };
  }
}
