// One request to the engine, and the replies to it.

import { AsyncLocalStorage } from 'node:async_hooks';

import { AlcError } from './errors.js';
import type { Failure } from './results.js';

export type Reply = { note: unknown } | { ok: unknown } | { error: Failure };

export class Exchange {
  /** Tools that are called for this request run in the async context of whoever made it. */
  readonly inContext: (work: () => void) => void = AsyncLocalStorage.snapshot();
  /** Keeps the client from being collected, which would end its engine. */
  owner: unknown;
  readonly #notes: unknown[] = [];
  #outcome: (() => unknown) | undefined;
  #waiters: (() => void)[] = [];
  readonly #signal: AbortSignal | undefined;

  constructor(
    readonly stop: () => void,
    signal?: AbortSignal,
  ) {
    this.#signal = signal;
    signal?.addEventListener('abort', this.#abort);
  }

  readonly #abort = (): void => {
    this.stop();
    this.#notes.length = 0;
    this.#end(() => this.#signal?.throwIfAborted());
  };

  #end(outcome: () => unknown): void {
    this.#outcome ??= outcome;
    this.#signal?.removeEventListener('abort', this.#abort);
    this.#wake();
  }

  #wake(): void {
    this.#waiters.splice(0).forEach((wake) => wake());
  }

  put(reply: Reply): void {
    if ('note' in reply) {
      if (!this.#outcome) this.#notes.push(reply.note);
      this.#wake();
    } else {
      this.#end(() => {
        if ('error' in reply) throw new AlcError(reply.error.code, reply.error.message);
        return reply.ok;
      });
    }
  }

  /** The next note, or with none left the reply. */
  async next<T>(): Promise<T> {
    while (!this.#outcome && this.#notes.length === 0) await this.#change();
    return (this.#notes.length > 0 ? this.#notes.shift() : this.#outcome?.()) as T;
  }

  async reply<T>(): Promise<T> {
    while (!this.#outcome) await this.#change();
    return this.#outcome() as T;
  }

  #change(): Promise<void> {
    return new Promise((wake) => this.#waiters.push(wake));
  }
}
