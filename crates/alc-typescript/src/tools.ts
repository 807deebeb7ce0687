// Runs the tools that the engine calls, and tells it how each call ended.

import { ToolError, UnknownOutcome } from './errors.js';
import type { Call, Program, Tool } from './program.js';
import { encode } from './values.js';

export type Tools = Map<string, Tool<unknown, unknown>>;

export interface Asked {
  call: number;
  for: number;
  tool: string;
  input: unknown;
  deps: Call['deps'];
  key: string;
}

/** The engine names any that a run needs and `given` lacks. */
export function findTools(program: Program, given: object = {}): Tools {
  const tools: Tools = new Map();
  for (const [key, method] of program.tools) {
    const found: unknown = Reflect.get(
      given,
      !(method in given) && Object.hasOwn(given, key) ? key : method,
    );
    if (typeof found === 'function') tools.set(key, found.bind(given));
  }
  return tools;
}

function failure(message: string, unknown: boolean): ['fail', string] {
  // Half of a surrogate pair is no text that the engine can read.
  return ['fail', encode({ message: Buffer.from(message).toString(), unknown })];
}

/** Those in flight. */
export class Calls {
  readonly #running = new Map<number, AbortController>();

  constructor(
    private readonly tools: Tools,
    private readonly send: (op: string, id: number, args: string) => void,
  ) {}

  async begin(asked: Asked): Promise<void> {
    const controller = new AbortController();
    this.#running.set(asked.call, controller);
    const [op, args] = await this.#outcome(asked, controller);
    if (this.#running.delete(asked.call)) this.send(op, asked.call, args);
  }

  async #outcome(asked: Asked, controller: AbortController): Promise<[string, string]> {
    const { tool, input, deps, key } = asked;
    const call = {
      key,
      deps,
      // Node makes it only when it is read, and it is slow to make.
      get signal() {
        return controller.signal;
      },
    };
    let result: unknown;
    try {
      result = await this.tools.get(tool)?.(input, call);
    } catch (error) {
      if (error instanceof ToolError) return failure(error.message, false);
      if (error instanceof UnknownOutcome) return failure(error.message, true);
      if (!controller.signal.aborted) console.error('alc: the tool `%s` threw', tool, error);
      // Its text could hold a password or another customer's data.
      return failure(`\`${tool}\` threw ${error instanceof Error ? error.name : 'a value'}`, true);
    }
    try {
      return ['return', encode(result)];
    } catch (error) {
      return failure(`\`${tool}\` ran, but ${(error as Error).message}`, true);
    }
  }

  drop(id: number): void {
    const controller = this.#running.get(id);
    this.#running.delete(id);
    controller?.abort();
  }

  dropAll(): void {
    [...this.#running.keys()].forEach((id) => this.drop(id));
  }
}
