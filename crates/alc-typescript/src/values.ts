// Values as JSON. The engine writes them so that `JSON.parse` loses no digit.

import { AlcError } from './errors.js';

/** An exact number, such as `"19.90"`. */
export type Decimal = string;

/** An image or a PDF. Its content decides its media type, which the engine fills in. */
export interface File {
  $file: { name: string; base64: string; media_type?: string };
}

export function file(name: string, content: Uint8Array): File {
  return { $file: { name, base64: Buffer.from(content).toString('base64') } };
}

/** `JSON.stringify` would write `null` or `{}` for these, and say nothing. */
function refusing(_key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new TypeError(`JSON cannot hold ${value}`);
  }
  if (value instanceof Map || value instanceof Set || value instanceof Promise) {
    throw new TypeError(`JSON cannot hold a ${value.constructor.name}`);
  }
  return value;
}

export function encode(value: unknown): string {
  try {
    return JSON.stringify(value, refusing) ?? 'null';
  } catch (error) {
    const problem = error instanceof TypeError ? error.message : 'it cannot be written';
    throw new AlcError('ERR_INVALID_INPUT', `a value is not JSON: ${problem}`);
  }
}

/** The engine's names for options. Those that the package itself acts on are left out. */
export function forEngine(options: object): Record<string, unknown> {
  const snake = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const passed = Object.entries(options).filter(([name]) => !OURS.includes(name));
  return Object.fromEntries(passed.map(([name, value]) => [snake(name), value]));
}

const OURS = ['signal', 'tools', 'wait'];
