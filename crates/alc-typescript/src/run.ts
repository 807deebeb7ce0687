// A run, as it stood when the engine replied.

import { AlcError } from './errors.js';
import type { Abortable, Approval, Rejection, StepOptions } from './options.js';
import type { Event, Question, Status, Trace } from './results.js';
import { forEngine } from './values.js';

export interface RunReply {
  trace: Trace;
  answer: unknown;
  /** Why JavaScript cannot hold the answer. */
  unfit: string | null;
  pending: Question[];
}

/** What a run needs of its client. */
export interface Driver {
  advance<T>(step: object, options: StepOptions): Promise<Run<T>>;
  events(runId: string, options?: Abortable & { after?: number }): AsyncIterable<Event>;
}

export class Run<T> {
  readonly id: string;
  readonly status: Status;
  readonly pending: Question[];
  readonly error: AlcError | null;
  readonly #reply: RunReply;
  readonly #driver: Driver;
  readonly #rest: (() => Promise<RunReply>) | undefined;

  constructor(driver: Driver, reply: RunReply, rest?: () => Promise<RunReply>) {
    const { run_id, status, error } = reply.trace;
    this.id = run_id;
    this.status = status;
    this.pending = reply.pending;
    this.error = error && new AlcError(error.code, error.message);
    this.#reply = reply;
    this.#driver = driver;
    this.#rest = rest;
  }

  get trace(): Trace {
    return this.#reply.trace;
  }

  /** Throws unless the run has succeeded. */
  get answer(): T {
    if (this.status !== 'success') {
      const state = this.pending.length > 0 ? 'waits for a person' : 'has not finished';
      throw this.error ?? new AlcError('ERR_PAUSED', `run ${this.id} ${state}`);
    }
    if (this.#reply.unfit) throw new AlcError('ERR_VALUE_TYPE', this.#reply.unfit);
    return this.#reply.answer as T;
  }

  /** Says yes to a question, or gives what it asks for, and goes on with the run. */
  async approve(question?: Question | string, options: Approval = {}): Promise<Run<T>> {
    return this.#driver.advance({ approve: this.#answering(question, options) }, options);
  }

  /** Says no, and goes on with the run. */
  async reject(question?: Question | string, options: Rejection = {}): Promise<Run<T>> {
    return this.#driver.advance({ reject: this.#answering(question, options) }, options);
  }

  /** After `wait: false`: the run, once it has ended or paused. */
  async wait(): Promise<Run<T>> {
    return this.#rest ? new Run(this.#driver, await this.#rest()) : this;
  }

  events(options?: Abortable & { after?: number }): AsyncIterable<Event> {
    return this.#driver.events(this.id, options);
  }

  /** With no question named it is the one that the caller has seen, and never a later one. */
  #answering(question: Question | string | undefined, options: object): object {
    const count = this.pending.length;
    const asked = question ?? (count === 1 ? this.pending[0] : undefined);
    if (asked === undefined) {
      const code = count > 0 ? 'ERR_USAGE' : 'ERR_NOT_PENDING';
      throw new AlcError(code, `run ${this.id} has ${count} questions: name one`);
    }
    const id = typeof asked === 'string' ? asked : asked.id;
    return { run: this.id, body: { ...forEngine(options), id } };
  }
}
